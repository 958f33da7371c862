package dev.cadastre.internal.advise.dialect;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Types;

/** A copy in Hudi, through Spark's SQL, which is then clustered. */
record HudiDialect(Subject table) implements SystemDialect {
  private static final String PLAN = "hoodie.clustering.plan.strategy.";

  @Override
  public PartitionSpec partitions(PartitionSpec advised) {
    return Transforms.only(advised, table.schema(), field -> Transforms.isFolder(field, table));
  }

  @Override
  public Optional<Layout.Strategy> curve(PartitionSpec spec) {
    return Optional.of(Layout.Strategy.HILBERT);
  }

  /** run_clustering knows only top-level columns, and its curves no time without a zone. */
  @Override
  public boolean takes(Layout.Strategy strategy, int column) {
    return !table.isNested(column)
        && (strategy == Layout.Strategy.SORT
            || !table.schema().findType(column).equals(Types.TimestampType.withoutZone()));
  }

  @Override
  public Script script(PartitionSpec spec, Layout layout, long partitions) {
    Optional<String> odd =
        table.fieldNames().filter(name -> !name.matches("[\\p{L}_][\\p{L}\\d_]*")).findFirst();
    if (odd.isPresent()) {
      return Script.impossible(
          "Hudi's columns have Avro's names, of letters, digits and underscores. Rename '"
              + odd.get()
              + "' first.");
    }
    List<PartitionField> folders = spec.fields();
    String partitioned =
        folders.stream()
            .map(field -> Transforms.folder(field, table))
            .collect(joining(", ", " PARTITIONED BY (", ")"));
    List<String> statements = new ArrayList<>();
    statements.add(
        "CREATE TABLE %s USING hudi%s AS %s"
            .formatted(
                Names.backticks(table.copy()),
                folders.isEmpty() ? "" : partitioned,
                Transforms.select(folders, table, table.inSpark())));
    if (!layout.keys().isEmpty()) {
      // The procedure cuts its arguments at dots and commas, and knows no quotes.
      statements.add(
          "CALL run_clustering(table => %s, order => '%s', order_strategy => '%s', options => '%s')"
              .formatted(
                  Names.sparkString(String.join(".", table.copy())),
                  layout.keys().stream()
                      .map(key -> table.path(key.column()).get(0))
                      .collect(joining(",")),
                  layout.strategy() == Layout.Strategy.HILBERT ? "hilbert" : "linear",
                  options(layout, partitions)));
    }
    List<String> notes =
        new ArrayList<>(
            List.of(
                "This makes a copy in Hudi's format, without a record key, which needs Hudi 0.14."));
    notes.addAll(Transforms.notes(folders, table));
    return new Script(statements, notes);
  }

  /**
   * By default Hudi orders at most 30 groups of 2 GB, each by itself, and a curve by raw values.
   */
  private String options(Layout layout, long partitions) {
    List<String> options =
        new ArrayList<>(
            List.of(
                PLAN + "target.file.max.bytes=" + table.fileBytes(),
                PLAN + "max.bytes.per.group=" + Math.max(2L << 30, 4 * table.bytes()),
                PLAN + "max.num.groups=" + Math.max(30, 10 * partitions)));
    if (layout.strategy() == Layout.Strategy.HILBERT) {
      options.add("hoodie.layout.optimize.curve.build.method=sample");
    }
    return String.join(",", options);
  }
}
