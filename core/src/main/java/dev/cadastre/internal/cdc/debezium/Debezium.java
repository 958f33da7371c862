package dev.cadastre.internal.cdc.debezium;

import static dev.cadastre.CadastreException.badInput;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.load.text.ColumnNames;
import dev.cadastre.internal.load.text.JsonRecords;
import dev.cadastre.internal.load.text.PlainText;
import dev.cadastre.internal.text.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Turns Debezium's JSON change events, with or without their schema, into plain rows. */
public final class Debezium {
  public static final String PREFIX = "_cdc_";
  public static final String DELETED = PREFIX + "deleted";
  public static final String POSITION = PREFIX + "position";
  public static final String WITHHELD = PREFIX + "unchanged";
  public static final String TIME = PREFIX + "time";

  /** Followed by a key column's place in the key: its value before the key changed. */
  public static final String OLD_KEY = PREFIX + "old_";

  private static final String REPLICA_IDENTITY =
      " The source's replica identity must include the key.";

  private static final List<String> OPERATIONS = List.of("c", "r", "u", "d");

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

  private final List<NestedField> columns;
  private final MergeOptions options;
  private final SourceTables sources;
  private final List<String> key;
  private final DebeziumTypes declared;
  private final Map<String, Column> named = new HashMap<>();
  private @Nullable ObjectNode lastDelete;
  private @Nullable LogPosition lastPosition;
  private long skipped;
  private long written;

  /** How one field of the events is read, under the name of the column that it fills. */
  private record Column(String name, DebeziumValues values, boolean ignored, boolean identifies) {}

  /** {@code columns} are the table's, or none if it does not exist yet. */
  public Debezium(List<NestedField> columns, MergeOptions options, SourceTables sources) {
    this.columns = columns;
    this.declared = new DebeziumTypes(columns);
    this.options = options;
    this.sources = sources;
    this.key = new ArrayList<>(options.key());
  }

  /** The columns that the schemas of the events so far declare. Their ids mean nothing. */
  public List<NestedField> declared() {
    return declared.columns().stream()
        .filter(column -> !isAmong(options.reading().ignoredColumns(), column.name()))
        .toList();
  }

  /** Refuses values that a floating-point column would round, unless it is being widened. */
  public void refuseRounding(List<NestedField> widened) {
    for (Column column : named.values()) {
      Optional<String> rounding = column.values().rounding();
      if (rounding.isPresent() && ColumnNames.find(widened, column.name()) == null) {
        throw badInput(
            rounding.get()
                + " Pass --add-columns, which widens a FLOAT column to the DOUBLE of the events'"
                + " schema, or else give the column the source's type.");
      }
    }
  }

  /** How many records so far held no change to the table. */
  public long skipped() {
    return skipped;
  }

  /** The columns that every row gets, beside the source's own. */
  public static List<NestedField> ownColumns() {
    return List.of(
        NestedField.optional(0, DELETED, Types.BooleanType.get()),
        NestedField.optional(0, POSITION, Types.StringType.get()),
        NestedField.optional(0, WITHHELD, Types.ListType.ofOptional(0, Types.StringType.get())),
        NestedField.optional(0, TIME, Types.TimestampType.withZone()));
  }

  /** Whether a file starts with a change event, or holds only what comes between such events. */
  public static boolean holdsEvents(Path file) {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    boolean between = false;
    try (InputStream in = TextFiles.open(file);
        JsonParser parser = JSON.createParser(in)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token != JsonToken.START_ARRAY && token != JsonToken.END_ARRAY) {
          JsonNode event = payload(JSON.readTree(parser));
          if (!isBetweenChanges(event)) {
            return event.has("op")
                && (event.path("after").isObject()
                    || event.path("before").isObject()
                    || event.path("source").has("connector"));
          }
        }
        between = true;
      }
      return between;
    } catch (IOException e) {
      return false;
    }
  }

  private static JsonNode payload(JsonNode record) {
    return record.has("payload") && !record.has("op") ? record.path("payload") : record;
  }

  /** A tombstone, a heartbeat, the bound of a transaction, a change of schema or a message. */
  private static boolean isBetweenChanges(JsonNode event) {
    if (event.has("op")) {
      return event.path("op").asText().equals("m") && event.has("source");
    }
    return event.isNull()
        || (event.size() == 1 && event.has("ts_ms"))
        || (event.path("status").asText().matches("BEGIN|END")
            && event.has("id")
            && (event.has("event_count") || event.has("data_collections")))
        || (event.path("source").isObject() && (event.has("ddl") || event.has("tableChanges")));
  }

  /** A file of rows with the events' line numbers, unless no event is a change to the table. */
  public Optional<Path> flatten(Duck duck, Path file) {
    Path folder = duck.newFolder("debezium");
    Path rows = folder.resolve("rows.jsonl");
    long before = written;
    try (InputStream in = TextFiles.open(file);
        Writer out = Files.newBufferedWriter(rows)) {
      Files.copy(in, folder.resolve("events"));
      copy(PlainText.of(file.toString(), folder.resolve("events"), options.reading(), folder), out);
    } catch (IOException e) {
      throw TextFiles.unreadable(file, e);
    }
    return written > before ? Optional.of(rows) : Optional.empty();
  }

  private void copy(PlainText file, Writer out) throws IOException {
    long[] lines = {1};
    long tombstones =
        JsonRecords.forEach(
            file,
            parser -> {
              for (long number = parser.currentTokenLocation().getLineNr();
                  lines[0] < number;
                  lines[0]++) {
                out.write('\n');
              }
              String place = JsonRecords.place(file, parser);
              for (ObjectNode row : rows(JSON.readTree(parser), place)) {
                out.write(JSON.writeValueAsString(row));
                written++;
              }
            });
    skipped += tombstones;
  }

  private List<ObjectNode> rows(JsonNode record, String place) {
    JsonNode event = payload(record);
    if (isBetweenChanges(event) || !sources.takes(event.path("source"), place)) {
      skipped++;
      return List.of();
    }
    String operation = event.path("op").asText();
    check(event, operation, place);
    declared.see(record.path("schema"), place);
    LogPosition position = LogPosition.of(event);
    if (operation.equals("d")) {
      ObjectNode row = row(record, "before", position, place);
      if (key.stream().noneMatch(row::hasNonNull)) {
        throw badInput(place + " deletes a row without its key. Check --key." + REPLICA_IDENTITY);
      }
      lastDelete = row;
      lastPosition = position;
      return List.of(row);
    }
    ObjectNode after = row(record, "after", position, place);
    List<ObjectNode> rows = new ArrayList<>();
    ObjectNode old = null;
    if (event.path("before").isObject()) {
      ObjectNode before = row(record, "before", position, place);
      if (key.stream().anyMatch(name -> !before.path(name).equals(after.path(name)))) {
        old = before;
        rows.add(before);
      }
    } else if (operation.equals("c") && lastPosition != null && position.isAt(lastPosition)) {
      // A new key otherwise comes as a delete and a create at one position of the log.
      old = lastDelete;
    }
    lastPosition = null;
    if (old != null && after.has(WITHHELD)) {
      for (int i = 0; i < key.size(); i++) {
        after.set(OLD_KEY + i, old.path(key.get(i)));
      }
    }
    rows.add(after);
    return rows;
  }

  private static void check(JsonNode event, String operation, String place) {
    if (operation.equals("t")) {
      throw badInput(
          place
              + " truncates the source table. Run TRUNCATE TABLE yourself, then merge the events after it.");
    } else if (!OPERATIONS.contains(operation)) {
      throw badInput(place + " is no Debezium change event.");
    } else if (event.path("source").path("connector").asText().equals("mongodb")
        && !event.path("after").isObject()
        && !event.path("before").isObject()) {
      throw badInput(
          place
              + " is an event of MongoDB, whose documents come as text and whose deletes lack their key. Flatten the events with Debezium's ExtractNewDocumentState, and merge them as plain rows.");
    } else if (!event.path(operation.equals("d") ? "before" : "after").isObject()) {
      throw badInput(place + " has no row." + REPLICA_IDENTITY);
    }
  }

  /** The row before a change is a delete. Of that only the key and the order are read. */
  private ObjectNode row(JsonNode record, String image, LogPosition position, String place) {
    JsonNode event = payload(record);
    boolean deleted = image.equals("before");
    JsonNode fields = DebeziumTypes.field(record.path("schema"), image);
    String connector = event.path("source").path("connector").asText();
    ObjectNode row = JSON.createObjectNode();
    for (Map.Entry<String, JsonNode> entry : event.path(image).properties()) {
      Column column = column(entry.getKey(), event.path(image));
      String name = column.name();
      if (column.ignored() || (deleted && !column.identifies())) {
        continue;
      } else if (row.has(name)) {
        throw badInput(place + " has two fields for the column '" + name + "'.");
      }
      if (!DebeziumValues.isWithheld(entry.getValue())) {
        JsonNode schema = DebeziumTypes.field(fields, entry.getKey());
        row.set(name, column.values().decode(entry.getValue(), schema, connector, place));
      } else if (!isAmong(key, name)) {
        row.putNull(name).withArrayProperty(WITHHELD).add(name);
      }
    }
    for (String name : key) {
      if (!row.has(name)) {
        throw badInput(
            "%s lacks the key column '%s'. Check --key.%s"
                .formatted(place, name, deleted ? REPLICA_IDENTITY : ""));
      }
    }
    long time = position.committed();
    return row.put(DELETED, deleted)
        .put(POSITION, position.text("p"))
        .put(TIME, time == 0 ? null : Instant.ofEpochMilli(time).toString());
  }

  private Column column(String field, JsonNode image) {
    return named.computeIfAbsent(
        field,
        first -> {
          NestedField match = ColumnNames.find(columns, field);
          // Beside a field id, a field _id is not the column id.
          if (match != null && !match.name().equals(field) && image.has(match.name())) {
            match = null;
          }
          String name = match == null ? field : match.name();
          key.replaceAll(typed -> typed.equalsIgnoreCase(name) ? name : typed);
          return new Column(
              name,
              new DebeziumValues(name, match == null ? null : match.type(), options),
              isAmong(options.reading().ignoredColumns(), name),
              isAmong(key, name) || isAmong(options.orderBy(), name));
        });
  }

  private static boolean isAmong(List<String> names, String name) {
    return names.stream().anyMatch(name::equalsIgnoreCase);
  }
}
