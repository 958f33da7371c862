package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.cadastre.AdviseOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;

/** The nearest design that another system can make by itself, its statements, and its own gain. */
record OtherSystems(Recommendation advice, TableName name) {
  void describe(AdviseOptions.Dialect dialect, Report.Builder report) {
    PartitionSpec spec = advice.chosen().design().spec();
    // Delta's liquid clustering takes the place of partitions, and neither it nor Hudi has
    // Iceberg's buckets.
    boolean liquid = dialect == AdviseOptions.Dialect.DELTA;
    PartitionSpec kept =
        liquid
            ? PartitionSpec.unpartitioned()
            : dialect == AdviseOptions.Dialect.HUDI ? withoutBuckets(spec) : spec;
    Layout.Strategy curve =
        dialect == AdviseOptions.Dialect.SPARK ? Layout.Strategy.ZORDER : Layout.Strategy.HILBERT;
    boolean sortsOnly =
        dialect == AdviseOptions.Dialect.TRINO || dialect == AdviseOptions.Dialect.HIVE;
    Score best =
        requireNonNull(advice.scorer().learned(kept).choice()).candidates().stream()
            .filter(
                candidate ->
                    candidate.strategy() == Layout.Strategy.SORT
                        || (!sortsOnly && candidate.strategy() == curve))
            .map(
                candidate ->
                    Layout.declared(
                        candidate.strategy(),
                        liquid && candidate.strategy() == Layout.Strategy.SORT
                            ? candidate.keys().subList(0, 1)
                            : candidate.keys()))
            .map(layout -> advice.scorer().declared(new Design(kept, layout, Set.of())))
            .min(Comparator.comparingDouble(Score::seconds))
            .orElseGet(() -> advice.scorer().declared(new Design(kept, Layout.PACKED, Set.of())));
    List<String> statements =
        switch (dialect) {
          case SPARK -> spark(best.design());
          case TRINO -> trino(best.design());
          case DELTA -> delta(best.design());
          case HIVE -> hive(best.design());
          case HUDI -> hudi(best.design());
        };
    String system = dialect.name().charAt(0) + dialect.name().substring(1).toLowerCase(Locale.ROOT);
    report.line(
        "\nFor %s, the nearest is %s. It would read %s by file and %s by row group%s:"
            .formatted(
                system,
                best.label(),
                Units.percent(best.share().files()),
                Units.percent(best.share().rowGroups()),
                best.design().layout().strategy() == Layout.Strategy.ZORDER
                    ? ", or more, since Iceberg's Z-order works on raw bytes and not on ranks"
                    : ""));
    statements.forEach(statement -> report.line("  " + statement + ";"));
    report.put(
        "dialect",
        Report.builder()
            .put("name", dialect.name().toLowerCase(Locale.ROOT))
            .put("design", best.label())
            .put("statements", statements)
            .put("share_read_predicted", best.share().files())
            .put("row_group_share_read_predicted", best.share().rowGroups())
            .build());
  }

  private List<String> spark(Design design) {
    List<String> statements = new ArrayList<>();
    String alter = "ALTER TABLE " + table('`');
    PartitionSpec present = advice.facts().current().spec();
    if (!Judge.alike(present, design.spec())) {
      present
          .fields()
          .forEach(
              field ->
                  statements.add(alter + " DROP PARTITION FIELD " + quoted(field.name(), '`')));
      design
          .spec()
          .fields()
          .forEach(
              field ->
                  statements.add(
                      alter + " ADD PARTITION FIELD " + transform(field, '`', "s", true)));
    }
    String keys = keys(design, '`');
    String order =
        design.layout().strategy() == Layout.Strategy.ZORDER ? "zorder(" + keys + ")" : keys;
    if (design.layout().strategy() == Layout.Strategy.SORT) {
      statements.add(alter + " WRITE ORDERED BY " + keys);
    }
    statements.add(
        "CALL system.rewrite_data_files(table => %s, %soptions => map('rewrite-all', 'true', 'target-file-size-bytes', '%s'))"
            .formatted(
                escaped(table('`')),
                keys.isEmpty() ? "" : "strategy => 'sort', sort_order => " + escaped(order) + ", ",
                fileBytes()));
    return statements;
  }

  private List<String> trino(Design design) {
    String partitioning =
        design.spec().fields().stream()
            .map(field -> Sql.string(transform(field, '"', "", false)))
            .collect(joining(", "));
    String sorted =
        design.layout().keys().stream()
            .map(key -> Sql.string(column(key.column(), '"')))
            .collect(joining(", "));
    // Trino's sorted_by orders each file by itself, so only a rewrite with ORDER BY parts the
    // files.
    return List.of(
        "CREATE TABLE %s WITH (partitioning = ARRAY[%s], sorted_by = ARRAY[%s]) AS SELECT * FROM %s%s"
            .formatted(
                copy('"'),
                partitioning,
                sorted,
                table('"'),
                sorted.isEmpty() ? "" : " ORDER BY " + keys(design, '"')));
  }

  private List<String> delta(Design design) {
    return List.of(
        "ALTER TABLE %s SET TBLPROPERTIES ('delta.targetFileSize' = '%s')"
            .formatted(table('`'), fileBytes()),
        "ALTER TABLE "
            + table('`')
            + " CLUSTER BY "
            + (design.layout().keys().isEmpty() ? "NONE" : "(" + keys(design, '`') + ")"),
        "OPTIMIZE " + table('`') + (design.layout().keys().isEmpty() ? "" : " FULL"));
  }

  private List<String> hive(Design design) {
    List<PartitionField> folders = withoutBuckets(design.spec()).fields();
    String buckets =
        design.spec().fields().stream()
            .filter(OtherSystems::isBucket)
            .findFirst()
            .map(
                field ->
                    " CLUSTERED BY (%s) INTO %s BUCKETS"
                        .formatted(
                            column(field.sourceId(), '`'),
                            field.transform().toString().replaceAll("\\D", "")))
            .orElse("");
    return List.of(
        "CREATE TABLE %s%s%s STORED AS PARQUET AS SELECT *%s FROM %s%s"
            .formatted(
                copy('`'),
                partitionedBy(folders),
                buckets,
                derived(folders),
                table('`'),
                design.layout().keys().isEmpty() ? "" : " ORDER BY " + keys(design, '`')));
  }

  private List<String> hudi(Design design) {
    List<PartitionField> folders = design.spec().fields();
    String create =
        "CREATE TABLE %s USING hudi%s AS SELECT *%s FROM %s"
            .formatted(copy('`'), partitionedBy(folders), derived(folders), table('`'));
    String strategy = design.layout().strategy() == Layout.Strategy.HILBERT ? "hilbert" : "linear";
    return design.layout().keys().isEmpty()
        ? List.of(create)
        : List.of(
            create,
            "CALL run_clustering(table => %s, order => %s, order_strategy => '%s')"
                .formatted(
                    escaped(copy('`')), escaped(keys(design, '`').replace(", ", ",")), strategy));
  }

  private String partitionedBy(List<PartitionField> folders) {
    return folders.isEmpty()
        ? ""
        : folders.stream()
            .map(field -> quoted(field.name(), '`'))
            .collect(joining(", ", " PARTITIONED BY (", ")"));
  }

  /**
   * Without hidden partitions, a time's grain is a column of its own, which queries must then
   * filter.
   */
  private String derived(List<PartitionField> folders) {
    Map<String, String> patterns =
        Map.of("hour", "yyyy-MM-dd-HH", "day", "yyyy-MM-dd", "month", "yyyy-MM", "year", "yyyy");
    return folders.stream()
        .filter(field -> patterns.containsKey(field.transform().toString()))
        .map(
            field ->
                ", date_format(%s, '%s') AS %s"
                    .formatted(
                        column(field.sourceId(), '`'),
                        patterns.get(field.transform().toString()),
                        quoted(field.name(), '`')))
        .collect(joining());
  }

  private PartitionSpec withoutBuckets(PartitionSpec spec) {
    PartitionSpec.Builder builder = PartitionSpec.builderFor(advice.facts().schema());
    for (PartitionField field : spec.fields()) {
      String source = advice.facts().name(field.sourceId());
      switch (field.transform().toString()) {
        case "hour" -> builder.hour(source);
        case "day" -> builder.day(source);
        case "month" -> builder.month(source);
        case "year" -> builder.year(source);
        case "identity" -> builder.identity(source);
        default -> {}
      }
    }
    return builder.build();
  }

  private static boolean isBucket(PartitionField field) {
    return field.transform().toString().startsWith("bucket");
  }

  private String transform(PartitionField field, char quote, String plural, boolean widthFirst) {
    String column = column(field.sourceId(), quote);
    String[] parts = field.transform().toString().split("[\\[\\]]", -1);
    if (parts.length > 1) {
      return parts[0]
          + "("
          + (widthFirst ? parts[1] + ", " + column : column + ", " + parts[1])
          + ")";
    }
    return field.transform().isIdentity() ? column : parts[0] + plural + "(" + column + ")";
  }

  private long fileBytes() {
    return advice.target().rows() > 0
        ? Math.round(advice.target().rows() * advice.facts().bytesPerRow())
        : advice.target().bytes();
  }

  private String keys(Design design, char quote) {
    return design.layout().keys().stream()
        .map(key -> column(key.column(), quote))
        .collect(joining(", "));
  }

  private String column(int id, char quote) {
    return Fields.path(advice.facts().schema(), id).stream()
        .map(field -> quoted(field.name(), quote))
        .collect(joining("."));
  }

  private String table(char quote) {
    return (name.namespace().isEmpty() ? "" : quoted(name.namespace(), quote) + ".")
        + quoted(name.name(), quote);
  }

  private String copy(char quote) {
    return new OtherSystems(advice, new TableName(name.namespace(), name.name() + "_new"))
        .table(quote);
  }

  private static String quoted(String identifier, char quote) {
    return Sql.nameIfNeeded(identifier).equals(identifier)
        ? identifier
        : quote + identifier.replace("" + quote, "" + quote + quote) + quote;
  }

  /** A string in Spark's SQL, where a backslash escapes. */
  private static String escaped(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
