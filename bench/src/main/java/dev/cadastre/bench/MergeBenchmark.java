package dev.cadastre.bench;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * An upsert of 10,000 scattered keys: Cadastre's whole process against the statement in a warm
 * Spark.
 */
final class MergeBenchmark implements Benchmark {
  private static final int FILES = 64;

  /** Takes the target and the source. */
  static final String MERGE =
      "MERGE INTO %s t USING %s s ON t.l_orderkey = s.l_orderkey AND t.l_linenumber = s.l_linenumber"
          + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";

  @Override
  public String name() {
    return "merge";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Path data = bench.lineitem();
    Path warehouse = bench.warehouse("lineitem", data);
    bench.cadastre(
        warehouse,
        "optimize",
        "lineitem",
        "--sort",
        "l_orderkey",
        "--target-file-rows",
        bench.rows(data) / FILES + 1);
    String start =
        bench
            .cadastre(warehouse, "sql", "DESCRIBE HISTORY lineitem", "--format", "json")
            .json()
            .path(0)
            .path("snapshot_id")
            .asText();
    String rows = "read_parquet(" + Sql.path(data) + ")";
    Path scattered = changes(bench, "FROM " + rows);
    SparkPeer spark = new SparkPeer(warehouse);
    spark.view("changes", scattered);
    for (String mode : List.of("copy-on-write", "merge-on-read")) {
      // Both start from the very same files each time.
      String reset =
          "ALTER TABLE lineitem SET TBLPROPERTIES ('write.merge.mode' = '%s'); RESTORE TABLE lineitem TO VERSION AS OF %s"
              .formatted(mode, start);
      Bench.Trial inSpark =
          () -> {
            bench.cadastre(warehouse, "sql", reset);
            return Bench.seconds(() -> spark.sql(MERGE.formatted("lineitem", "changes")));
          };
      inSpark.measure();
      Chart time = figures.chart("Merging 10,000 scattered keys, " + mode, "seconds");
      double theirs = time.bar("Iceberg, warm Spark", bench.median(inSpark));
      double ours =
          bench.median(
              () -> {
                bench.cadastre(warehouse, "sql", reset);
                return bench
                    .cadastre(warehouse, "sql", MERGE.formatted("lineitem", Sql.path(scattered)))
                    .seconds();
              });
      figures.ratio(
          "Spark's time over Cadastre's, " + mode,
          theirs / time.bar("Cadastre, whole process", ours));
      bench.cadastre(warehouse, "sql", reset);
    }
    List<Path> files = bench.files(warehouse, "lineitem");
    Path ends =
        changes(
            bench,
            "FROM read_parquet("
                + Sql.paths(List.of(files.get(0), files.get(files.size() - 1)))
                + ")");
    JsonNode report =
        bench
            .cadastre(
                warehouse,
                "merge",
                "lineitem",
                ends,
                "--key",
                "l_orderkey,l_linenumber",
                "--format",
                "json")
            .json();
    Chart opened = figures.chart("10,000 keys from the first and the last file", "files");
    opened.bar("In the table", files.size());
    opened.bar("Cadastre opens", report.path("files_considered").asDouble());
  }

  /** A file that changes 10,000 of the rows, scattered by a hash of their key. */
  static Path changes(Bench bench, String rows) throws IOException {
    Path file = bench.folder("changes").resolve("changes.parquet");
    bench
        .duck()
        .execute(
            "COPY (SELECT * REPLACE ('changed' AS l_comment) %s ORDER BY hash(l_orderkey, l_linenumber) LIMIT 10000) TO %s"
                .formatted(rows, Sql.string(file.toString())));
    return file;
  }
}
