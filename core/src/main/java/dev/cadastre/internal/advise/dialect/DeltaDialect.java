package dev.cadastre.internal.advise.dialect;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Delta Lake on Spark: liquid clustering, or a Z-order where partitions stay. */
record DeltaDialect(Subject table) implements SystemDialect {
  private static final String INDEXED_COUNT = "delta.dataSkippingNumIndexedCols";
  private static final String INDEXED_NAMES = "delta.dataSkippingStatsColumns";
  private static final int INDEXED_BY_DEFAULT = 32;
  private static final int MOST_KEYS = 4;

  @Override
  public PartitionSpec partitions(PartitionSpec advised) {
    if (table.is(TableDefinition.DELTA_FORMAT)
        && !table.definition().spec().isUnpartitioned()
        && isPresent(advised)) {
      return advised;
    }
    return Transforms.only(
        advised,
        table.schema(),
        field -> table.keepsPartitions() && Transforms.isFolder(field, table));
  }

  private boolean isPresent(PartitionSpec spec) {
    return sources(spec).equals(sources(table.definition().spec()));
  }

  private static List<String> sources(PartitionSpec spec) {
    return spec.fields().stream().map(field -> field.transform() + " " + field.sourceId()).toList();
  }

  @Override
  public Optional<Layout.Strategy> curve(PartitionSpec spec) {
    return Optional.of(spec.isUnpartitioned() ? Layout.Strategy.HILBERT : Layout.Strategy.ZORDER);
  }

  /** Delta keeps no bounds for these types, and refuses a key without bounds. */
  @Override
  public boolean takes(Layout.Strategy strategy, int column) {
    return !Set.of(Type.TypeID.BOOLEAN, Type.TypeID.BINARY, Type.TypeID.FIXED)
        .contains(table.type(column));
  }

  /** Its only sort is a curve on one key. */
  @Override
  public int mostKeys(Layout.Strategy strategy) {
    return strategy == Layout.Strategy.SORT ? 1 : MOST_KEYS;
  }

  @Override
  public Script script(PartitionSpec spec, Layout layout, long partitions) {
    List<String> statements = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    boolean inPlace = table.is(TableDefinition.DELTA_FORMAT) && isPresent(spec);
    boolean liquid = spec.isUnpartitioned() && !layout.keys().isEmpty();
    String name = inPlace ? table.inSpark() : Names.backticks(table.copy());
    String keys = "(" + table.columns(layout.keys()) + ")";
    List<String> properties =
        statistics(layout.keys(), inPlace ? table.definition().properties() : Map.of());
    if (inPlace) {
      properties.forEach(
          property ->
              statements.add("ALTER TABLE " + name + " SET TBLPROPERTIES (" + property + ")"));
      if (liquid) {
        statements.add("ALTER TABLE " + name + " CLUSTER BY " + keys);
      }
    } else {
      statements.add(create(name, spec.fields(), liquid ? " CLUSTER BY " + keys : "", properties));
      notes.add("This makes a copy in Delta's format.");
      notes.addAll(Transforms.notes(spec.fields(), table));
    }
    statements.add("SET spark.databricks.delta.optimize.maxFileSize = " + table.fileBytes());
    if (layout.keys().isEmpty()) {
      statements.add("OPTIMIZE " + name);
    } else {
      statements.add("OPTIMIZE " + name + (liquid ? " FULL" : " ZORDER BY " + keys));
    }
    return new Script(statements, notes);
  }

  private String create(
      String name, List<PartitionField> folders, String clustering, List<String> statistics) {
    List<String> properties = new ArrayList<>(statistics);
    if (table.fieldNames().anyMatch(field -> !field.matches("[^ ,;{}()\\n\\t=]*"))) {
      properties.add("'delta.columnMapping.mode' = 'name'");
    }
    return "CREATE TABLE %s USING delta%s%s AS %s"
        .formatted(
            name,
            folders.isEmpty()
                ? clustering
                : folders.stream()
                    .map(field -> Transforms.folder(field, table))
                    .collect(joining(", ", " PARTITIONED BY (", ")")),
            properties.isEmpty() ? "" : " TBLPROPERTIES (" + String.join(", ", properties) + ")",
            Transforms.select(folders, table, table.inSpark()));
  }

  /** The property, if one is needed, that gives the keys bounds and takes none from others. */
  private List<String> statistics(List<Key> keys, Map<String, String> present) {
    String listed = present.get(INDEXED_NAMES);
    if (listed != null) {
      List<Key> missing =
          keys.stream().filter(key -> !isListed(table.path(key.column()), listed)).toList();
      String all = (listed.isBlank() ? "" : listed + ", ") + table.columns(missing);
      return missing.isEmpty()
          ? List.of()
          : List.of("'" + INDEXED_NAMES + "' = " + Names.sparkString(all));
    }
    List<Integer> leaves = leaves(table.schema().columns()).toList();
    int needed = keys.stream().mapToInt(key -> leaves.indexOf(key.column()) + 1).max().orElse(0);
    String count = present.getOrDefault(INDEXED_COUNT, "").strip();
    int indexed = count.matches("-?\\d{1,9}") ? Integer.parseInt(count) : INDEXED_BY_DEFAULT;
    return indexed < 0 || needed <= indexed
        ? List.of()
        : List.of("'" + INDEXED_COUNT + "' = '" + needed + "'");
  }

  /** Whether a list of names has the column, or a struct around it. Delta refuses one twice. */
  private static boolean isListed(List<String> path, String listed) {
    Tokens tokens = new Tokens(listed);
    return tokens.items(new Tokens.Span(0, tokens.size())).stream()
        .map(tokens::name)
        .anyMatch(
            name ->
                !name.isEmpty()
                    && name.size() <= path.size()
                    && Names.backticks(name)
                        .equalsIgnoreCase(Names.backticks(path.subList(0, name.size()))));
  }

  private static Stream<Integer> leaves(List<NestedField> fields) {
    return fields.stream()
        .flatMap(
            field ->
                field.type().isStructType()
                    ? leaves(field.type().asStructType().fields())
                    : Stream.of(field.fieldId()));
  }
}
