package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.table.state.UndoNote;
import dev.cadastre.internal.text.TokenCursor;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Changes a table's metadata and side state. It never raises the protocol, which would lock other
 * writers out.
 */
final class DeltaEdits {
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(?i)delta\\.((deletedFile|log)RetentionDuration|checkpointInterval|dataSkipping\\w+|targetFileSize|autoOptimize\\.\\w+|isolationLevel|parquet\\.compression\\.codec)");
  private static final String MAPPING_MODE = "delta.columnMapping.mode";

  private final DeltaTable table;
  private final Map<String, String> configuration;
  private final ObjectNode schema;
  private boolean columnsChanged;
  private SideState side;

  DeltaEdits(DeltaTable table) {
    this.table = table;
    this.configuration = table.state().configuration();
    this.schema = Actions.parse(table.state().metadata().path("schemaString").asText());
    this.side = table.side();
  }

  static DeltaState newTable(TableDefinition definition, long now) {
    Map<String, String> properties = new TreeMap<>(definition.properties());
    Set<String> features = new HashSet<>();
    String id = UUID.randomUUID().toString();
    boolean mapped =
        !new Props(properties).choice(MAPPING_MODE, "none", "none", "name", "id").equals("none");
    properties.forEach(
        (key, value) -> {
          if (!key.equals(MAPPING_MODE)) {
            feature(key, value).ifPresent(features::add);
          }
        });
    NewFields fields = new NewFields(id, mapped, 0);
    ObjectNode metadata =
        Actions.object()
            .put("id", id)
            .put("schemaString", Actions.text(fields.struct(definition.schema().columns())))
            .put("createdTime", now);
    metadata.putObject("format").put("provider", "parquet").putObject("options");
    if (mapped) {
      features.add(DeltaProtocol.MAPPING);
      properties.put(NewFields.HIGHEST_ID, Long.toString(fields.highestId()));
    }
    if (fields.hasLocalTimes()) {
      features.add(DeltaProtocol.LOCAL_TIMES);
    }
    ArrayNode partitioning = metadata.putArray("partitionColumns");
    for (PartitionField field : definition.spec().fields()) {
      NestedField column = definition.schema().asStruct().field(field.sourceId());
      if (column == null
          || !field.transform().isIdentity()
          || partitioning.size() + 1 == definition.schema().columns().size()) {
        throw badInput(
            "A Delta table is partitioned by the plain values of some, not all, of its columns. Add a column for the value, or use CLUSTER BY.");
      }
      partitioning.add(column.name());
    }
    properties.forEach(metadata.putObject("configuration")::put);
    return DeltaState.of(DeltaProtocol.action(features), metadata);
  }

  /**
   * The feature that a property turns on, if any. One whose consequences are not known is refused.
   */
  private static Optional<String> feature(String key, @Nullable String value) {
    if (DeltaProtocol.SWITCHES.containsKey(key)) {
      return Optional.of(DeltaProtocol.SWITCHES.get(key))
          .filter(name -> value != null && new Props(Map.of(key, value)).flag(key, false));
    } else if (key.toLowerCase(Locale.ROOT).startsWith("delta.")
        && !HARMLESS.matcher(key).matches()) {
      throw badInput(
          "The property "
              + key
              + " cannot be changed here. Use Spark, which also adjusts the table's protocol and files.");
    } else if (value != null && key.endsWith("RetentionDuration")) {
      Vacuum.interval(key, value);
    } else if (value != null
        && key.matches("delta\\.(checkpointInterval|dataSkippingNumIndexedCols)")) {
      new Props(Map.of(key, value)).number(key, 0);
    }
    return Optional.empty();
  }

  /** The metadata action's new body, which equals the old one if nothing there changed. */
  JsonNode metadata() {
    ObjectNode metadata = table.state().metadata().deepCopy();
    if (!configuration.equals(table.state().configuration())) {
      configuration.forEach(metadata.putObject("configuration")::put);
    }
    return columnsChanged ? metadata.put("schemaString", Actions.text(schema)) : metadata;
  }

  SideState side() {
    return side;
  }

  void apply(Edit edit) {
    if (edit instanceof Edit.SetProperties properties) {
      properties.set().forEach(this::set);
      properties.unset().forEach(key -> set(key, null));
    } else if (edit instanceof Edit.SetLayout layout) {
      store(layout);
    } else if (edit instanceof Edit.NoteUndo note) {
      apply(UndoNote.writing(note, table, side.over(configuration, table.location())));
    } else if (edit instanceof Edit.RestoreDesign design) {
      if (design.set().containsKey(StoredLayout.LAYOUT)
          || design.unset().contains(StoredLayout.LAYOUT)) {
        side = side.withoutCuts();
      }
      apply(new Edit.SetProperties(design.set(), design.unset()));
    } else if (edit instanceof Edit.SetRef || edit instanceof Edit.DropRef) {
      throw table.refusal(Feature.REFS, "This ALTER TABLE");
    } else if (edit instanceof Edit.Evolve evolve && evolve.widened().isEmpty()) {
      evolve.added().forEach(column -> add(column.asOptional()));
    } else if (edit instanceof Edit.AddColumns add
        && add.columns().stream()
            .allMatch(column -> column.path().size() == 1 && column.position() == null)) {
      add.columns()
          .forEach(
              column ->
                  add(
                      NestedField.optional(
                          0, column.path().get(0), column.type(), column.comment())));
    } else if (edit instanceof Edit.AddPartitions) {
      throw table.refusal(Feature.EMPTY_PARTITIONS, "ADD PARTITION");
    } else if (edit instanceof Edit.Repartition) {
      throw table.refusal(Feature.REPARTITIONING, "This ALTER TABLE");
    } else {
      throw badInput(
          "The columns of a Delta table can only be added to here, at the end. Use Spark to drop, rename, move or widen one.");
    }
  }

  private void set(String key, @Nullable String value) {
    if (SideState.holds(key)) {
      if (value != null
          && configuration.containsKey(SideState.EXPIRY)
          && !key.equals(UndoNote.PROPERTY)) {
        throw badInput(
            "'%s' sets %s, under which it would forget what was merged and erased. Unset that property with Spark."
                .formatted(table.name(), SideState.EXPIRY));
      }
      side = side.with(key, value, table.location());
      return;
    }
    if (key.equals(DeltaStatistics.COLUMNS) && value != null && !value.isBlank()) {
      TokenCursor in = new TokenCursor(value);
      for (List<String> name : in.list(() -> in.qualifiedName("a column in " + key))) {
        if (Fields.find(table.schema(), name).isEmpty()
            && !table.properties().getOrDefault(key, "").equals(value)) {
          throw badInput(
              "%s names '%s', which is no column of '%s'."
                  .formatted(key, String.join(".", name), table.name()));
        }
      }
    }
    feature(key, value).ifPresent(name -> require(name, "The property " + key));
    configuration.compute(key, (name, old) -> value);
  }

  private void require(String feature, String what) {
    if (!table.protocol().has(feature)) {
      throw badInput(
          "%s needs the Delta feature %s, which '%s' lacks. Add it with Spark, once all the table's readers and writers support it."
              .formatted(what, feature, table.name()));
    }
  }

  private void store(Edit.SetLayout edit) {
    Edit.SetProperties wanted =
        edit.layout().asProperties(table.properties(), table.host().today());
    if (!edit.cutsOnly()) {
      side = side.withoutCuts();
      apply(wanted);
      index(edit.layout().layout().columns());
    } else if (table.layout().stamp().equals(edit.layout().stamp())) {
      side = side.withCuts(wanted.set(), configuration);
    }
  }

  /** Naming any column replaces the count of indexed ones, so those are named too. */
  private void index(Set<Integer> keys) {
    Schema columns = table.schema();
    Set<Integer> indexed = DeltaStatistics.indexed(columns, table.spec(), configuration);
    Predicate<Integer> skips =
        id ->
            Fields.isKey(columns, id)
                && !table.spec().identitySourceIds().contains(id)
                && !EnumSet.of(Type.TypeID.BOOLEAN, Type.TypeID.BINARY)
                    .contains(columns.findType(id).typeId());
    if (indexed.addAll(keys.stream().filter(skips).toList())) {
      configuration.put(
          DeltaStatistics.COLUMNS,
          indexed.stream()
              .filter(skips)
              .map(
                  id ->
                      Fields.path(columns, id).stream()
                          .map(field -> "`" + field.name().replace("`", "``") + "`")
                          .collect(joining(".")))
              .collect(joining(",")));
    }
  }

  private void add(NestedField column) {
    ArrayNode columns = (ArrayNode) schema.path("fields");
    for (JsonNode other : columns) {
      if (other.path("name").asText().equalsIgnoreCase(column.name())) {
        throw badInput("Two columns would be named '" + column.name() + "'. Rename one.");
      }
    }
    boolean mapped = !table.protocol().mapping().equals("none");
    NewFields fields =
        new NewFields(table.id(), mapped, new Props(configuration).number(NewFields.HIGHEST_ID, 0));
    columns.add(fields.field(column));
    columnsChanged = true;
    if (fields.hasLocalTimes()) {
      require(
          DeltaProtocol.LOCAL_TIMES, "A timestamp without a zone, as in '" + column.name() + "',");
    }
    if (mapped) {
      configuration.put(NewFields.HIGHEST_ID, Long.toString(fields.highestId()));
    }
  }
}
