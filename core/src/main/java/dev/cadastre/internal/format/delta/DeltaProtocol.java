package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.table.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The features that a table's readers and writers must know. Any that is not listed here is
 * refused.
 */
record DeltaProtocol(
    int reader,
    int writer,
    Set<String> readerFeatures,
    Set<String> writerFeatures,
    Map<String, String> configuration) {
  static final String VECTORS = "deletionVectors";
  static final String MAPPING = "columnMapping";
  static final String LOCAL_TIMES = "timestampNtz";

  /**
   * The properties that turn features on, which may be set only where the table has the feature.
   */
  static final Map<String, String> SWITCHES =
      Map.of(
          "delta.enableDeletionVectors",
          VECTORS,
          "delta.appendOnly",
          "appendOnly",
          "delta.enableChangeDataFeed",
          "changeDataFeed");

  /** A variant column is refused with the schema, so its features alone do no harm. */
  private static final Set<String> READ =
      Set.of(
          MAPPING,
          VECTORS,
          LOCAL_TIMES,
          "v2Checkpoint",
          "vacuumProtocolCheck",
          "typeWidening",
          "typeWidening-preview",
          "variantType",
          "variantType-preview",
          "variantShredding",
          "variantShredding-preview");

  private static final Set<String> WRITTEN =
      Set.of(
          "appendOnly",
          "invariants",
          "checkConstraints",
          "changeDataFeed",
          "generatedColumns",
          "identityColumns",
          "allowColumnDefaults",
          "rowTracking",
          "domainMetadata",
          "clustering",
          "inCommitTimestamp",
          "checkpointProtection",
          "materializePartitionColumns");

  /** Before features had names, a writer's version implied them. */
  private static final Map<String, Integer> IMPLIED =
      Map.of("appendOnly", 2, "changeDataFeed", 4, MAPPING, 5);

  static DeltaProtocol of(DeltaState state) {
    JsonNode action = state.protocol();
    return new DeltaProtocol(
        action.path("minReaderVersion").asInt(),
        action.path("minWriterVersion").asInt(),
        new TreeSet<>(Actions.list(action.path("readerFeatures"))),
        new TreeSet<>(Actions.list(action.path("writerFeatures"))),
        state.configuration());
  }

  /** The lowest protocol with some features. */
  static JsonNode action(Set<String> features) {
    ObjectNode action = Actions.object();
    if (IMPLIED.keySet().containsAll(features)) {
      return action
          .put("minReaderVersion", features.contains(MAPPING) ? 2 : 1)
          .put("minWriterVersion", features.stream().mapToInt(IMPLIED::get).max().orElse(2));
    }
    action.put("minReaderVersion", 3).put("minWriterVersion", 7);
    ArrayNode read = action.putArray("readerFeatures");
    ArrayNode written = action.putArray("writerFeatures").add("invariants");
    new TreeSet<>(features).forEach(written::add);
    features.stream().filter(READ::contains).sorted().forEach(read::add);
    return action;
  }

  boolean has(String feature) {
    return writer >= 7
        ? writerFeatures.contains(feature)
        : writer >= IMPLIED.getOrDefault(feature, 7);
  }

  boolean isOn(String property) {
    return "true".equalsIgnoreCase(configuration.get(property));
  }

  /** One of none, name and id. */
  String mapping() {
    return reader == 2 || readerFeatures.contains(MAPPING)
        ? configuration.getOrDefault("delta.columnMapping.mode", "none").toLowerCase(Locale.ROOT)
        : "none";
  }

  boolean assignsRowIds() {
    return has("rowTracking") && !isOn("delta.rowTrackingSuspended");
  }

  boolean keepsRowIds() {
    return assignsRowIds() && isOn("delta.enableRowTracking");
  }

  void checkReadable(String table) {
    List<String> unknown =
        readerFeatures.stream().filter(feature -> !READ.contains(feature)).toList();
    if (reader > 3) {
      throw badInput(
          "The Delta table %s needs reader version %s, and 3 is the highest supported. Use the engine that wrote it."
              .formatted(table, reader));
    } else if (!unknown.isEmpty()) {
      throw badInput(
          "The Delta table %s has the feature %s, which is not supported. Use the engine that wrote it, or drop the feature there."
              .formatted(table, String.join(", ", unknown)));
    }
  }

  void checkWritable(TableName table) {
    List<String> unknown =
        writerFeatures.stream()
            .filter(feature -> !READ.contains(feature) && !WRITTEN.contains(feature))
            .toList();
    if (!configuration.getOrDefault("delta.universalFormat.enabledFormats", "").isBlank()) {
      throw badInput(
          "'%s' uses UniForm, whose other metadata a write here would leave stale. Write it with the engine that keeps that."
              .formatted(table));
    } else if (writer > 7 || !unknown.isEmpty()) {
      throw badInput(
          "'%s' needs %s, so it can only be read here. Write it with the engine that made it."
              .formatted(
                  table,
                  unknown.isEmpty()
                      ? "writer version " + writer
                      : "the Delta feature " + String.join(", ", unknown)));
    }
  }
}
