package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.load.text.ColumnNames;
import dev.cadastre.internal.load.text.JsonRecords;
import dev.cadastre.internal.load.text.PlainText;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.text.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Turns Debezium's JSON change events, with or without their schema, into plain rows. */
final class Debezium {
  static final String PREFIX = "_cdc_";
  static final String DELETED = PREFIX + "deleted";
  static final String POSITION = PREFIX + "position";
  static final String UNCHANGED = PREFIX + "unchanged";
  static final String TIME = PREFIX + "time";
  private static final String OLD_KEY = PREFIX + "old_";

  /** The fields of {@code source} that order a log, for each kind of database. */
  private static final List<List<String>> POSITIONS =
      List.of(
          List.of("lsn"),
          List.of("file", "pos", "row"),
          List.of("commit_lsn", "change_lsn", "event_serial_no"),
          List.of("commit_scn", "scn"),
          List.of("scn"),
          List.of("ts_ms", "ord"),
          List.of("ts_ms"));

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

  private final Schema schema;
  private final List<NestedField> key;
  private final StringBuilder line = new StringBuilder();
  private @Nullable ObjectNode lastDelete;

  private Debezium(Schema schema, List<NestedField> key) {
    this.schema = schema;
    this.key = key;
  }

  /**
   * For each file of change events, a file of rows with the same line numbers. None if they are
   * plain files.
   */
  static Map<Path, Path> flattenAll(IcebergTable table, List<Path> files, MergeOptions options) {
    List<Path> events = files.stream().filter(Debezium::holdsEvents).toList();
    if (!events.isEmpty() && events.size() < files.size()) {
      throw badInput(
          events.get(0)
              + " holds Debezium events, but other files do not. Merge the two kinds separately.");
    }
    Debezium reader =
        new Debezium(
            table.schema(),
            options.key().stream().map(name -> Columns.find(table.schema(), name)).toList());
    Map<Path, Path> flattened = new LinkedHashMap<>();
    for (Path file : events) {
      Path folder = table.workspace().duck().newFolder("debezium");
      try (InputStream in = TextFiles.open(file)) {
        Files.copy(in, folder.resolve("events"));
        reader.flatten(
            PlainText.of(file.toString(), folder.resolve("events"), options.reading(), folder),
            folder.resolve("rows.jsonl"));
      } catch (IOException e) {
        throw TextFiles.unreadable(file, e);
      }
      flattened.put(file, folder.resolve("rows.jsonl"));
    }
    return flattened;
  }

  /** Only large values are ever withheld. */
  static boolean mayBeWithheld(Type type) {
    return type.isNestedType()
        || type.typeId() == Type.TypeID.STRING
        || type.typeId() == Type.TypeID.BINARY;
  }

  /**
   * A row that changed its key takes its withheld values from its old key's last change, or from
   * the table.
   */
  static void fillAcrossKeyChanges(ChangeSet changes, Schema staged) {
    List<NestedField> old =
        changes.key().stream()
            .flatMap(
                column -> Stream.ofNullable(staged.asStruct().field(OLD_KEY + column.fieldId())))
            .toList();
    if (old.isEmpty()) {
      return;
    }
    Duck duck = changes.target().workspace().duck();
    String asKey =
        IntStream.range(0, old.size())
            .mapToObj(
                i ->
                    "CAST(%s AS %s) AS %s"
                        .formatted(
                            Rows.column(old.get(i)),
                            DuckTypes.sql(changes.key().get(i).type()),
                            Rows.column(changes.key().get(i))))
            .collect(joining(", "));
    String moved =
        duck.keep(
            "moved",
            "SELECT %s, pos FROM %s WHERE coalesce(%s) IS NOT NULL"
                .formatted(
                    asKey,
                    changes.table(),
                    old.stream()
                        .map(column -> "CAST(" + Rows.column(column) + " AS VARCHAR)")
                        .collect(joining(", "))));
    String stored = changes.targetRows(moved);
    for (NestedField column : changes.partial()) {
      duck.execute(
          """
          UPDATE %2$s AS own SET c%1$s = found.value[1], u%1$s = false FROM (
            SELECT m.pos, arg_max([e.c%1$s], e.pos) AS value FROM %3$s m JOIN (
              SELECT %4$s, c%1$s, pos FROM %2$s WHERE NOT u%1$s AND NOT deleted UNION ALL SELECT %4$s, c%1$s, -1 FROM (%5$s)) e
            ON %6$s AND e.pos < m.pos GROUP BY m.pos) found
          WHERE own.pos = found.pos AND u%1$s"""
              .formatted(
                  column.fieldId(),
                  changes.table(),
                  moved,
                  Rows.columns(changes.key()),
                  stored,
                  changes.sameKey("m", "e")));
    }
  }

  private static boolean holdsEvents(Path file) {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try (InputStream in = TextFiles.open(file);
        JsonParser parser = JSON.createParser(in)) {
      JsonToken token = parser.nextToken();
      while (token == JsonToken.START_ARRAY || token == JsonToken.VALUE_NULL) {
        token = parser.nextToken();
      }
      JsonNode event =
          token == JsonToken.START_OBJECT
              ? payload(JSON.readTree(parser))
              : MissingNode.getInstance();
      return event.has("op")
          && (event.path("after").isObject()
              || event.path("before").isObject()
              || event.path("source").has("connector"));
    } catch (IOException e) {
      return false;
    }
  }

  private static JsonNode payload(JsonNode record) {
    return record.has("payload") && !record.has("op") ? record.path("payload") : record;
  }

  private void flatten(PlainText file, Path rows) throws IOException {
    try (Writer out = Files.newBufferedWriter(rows)) {
      long[] lines = {1};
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
            }
          });
    }
  }

  private List<ObjectNode> rows(JsonNode record, String place) {
    JsonNode event = payload(record);
    String operation = event.path("op").asText();
    if (event.isNull() || operation.equals("m")) {
      return List.of();
    } else if (!operation.matches("[crud]")) {
      throw badInput(
          place
              + (operation.equals("t")
                  ? " truncates the source table. Run TRUNCATE TABLE yourself, then merge the events after it."
                  : " is no Debezium change event."));
    } else if (!event.path(operation.equals("d") ? "before" : "after").isObject()) {
      throw badInput(
          place + " has no row. A delete needs the source's replica identity to include the key.");
    }
    ObjectNode before = event.path("before").isObject() ? row(record, "before", true, place) : null;
    ObjectNode previous = lastDelete;
    lastDelete = operation.equals("d") ? before : null;
    if (operation.equals("d")) {
      return List.of(requireNonNull(before));
    }
    ObjectNode after = row(record, "after", false, place);
    boolean keyChanged =
        before != null
            && key.stream()
                .anyMatch(column -> !before.path(column.name()).equals(after.path(column.name())));
    // A new key otherwise comes as a delete and a create at one position of the log.
    ObjectNode old =
        keyChanged
            ? before
            : previous != null && previous.path(POSITION).equals(after.path(POSITION))
                ? previous
                : null;
    if (old != null && after.has(UNCHANGED)) {
      key.forEach(column -> after.set(OLD_KEY + column.fieldId(), old.path(column.name())));
    }
    return keyChanged ? List.of(requireNonNull(before), after) : List.of(after);
  }

  private ObjectNode row(JsonNode record, String image, boolean deleted, String place) {
    JsonNode event = payload(record);
    JsonNode fields = DebeziumValues.field(record.path("schema"), image);
    ObjectNode row = JSON.createObjectNode();
    for (Map.Entry<String, JsonNode> entry : event.path(image).properties()) {
      NestedField column = ColumnNames.find(schema.columns(), entry.getKey());
      String name = column == null ? entry.getKey() : column.name();
      if (deleted && (column == null || !key.contains(column))) {
        continue;
      }
      if (DebeziumValues.isWithheld(entry.getValue())) {
        row.putNull(name).withArrayProperty(UNCHANGED).add(name);
      } else {
        row.set(
            name,
            new DebeziumValues(place + ", column '" + name + "'")
                .decode(
                    entry.getValue(),
                    DebeziumValues.field(fields, entry.getKey()),
                    column == null ? null : column.type()));
      }
    }
    for (NestedField column : key) {
      if (!row.has(column.name())) {
        throw badInput(place + " lacks the key column '" + column.name() + "'.");
      }
    }
    JsonNode source = event.path("source");
    long millis = source.path("ts_ms").asLong(event.path("ts_ms").asLong());
    return row.put(DELETED, deleted)
        .put(POSITION, position(source, millis))
        .put(TIME, Instant.ofEpochMilli(millis).toString());
  }

  /** Text that orders as the log does: each number in it is padded to one width. */
  private String position(JsonNode source, long millis) {
    line.setLength(0);
    POSITIONS.stream()
        .filter(names -> source.hasNonNull(names.get(0)))
        .findFirst()
        .ifPresentOrElse(
            names -> names.forEach(name -> line.append(source.path(name).asText("")).append(' ')),
            () -> line.append(millis));
    return "p "
        + Pattern.compile("(?<![\\p{XDigit}:])\\d{1,20}(?![\\p{XDigit}:])")
            .matcher(line)
            .replaceAll(number -> "0".repeat(20 - number.group().length()) + number.group())
            .strip();
  }
}
