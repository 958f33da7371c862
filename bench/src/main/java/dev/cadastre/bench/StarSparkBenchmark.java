package dev.cadastre.bench;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The bytes of store_sales that Spark reads for TPC-DS, before and after advice that is for it. */
final class StarSparkBenchmark implements Benchmark {
  private static final String TABLE = "store_sales";
  private static final double MEGABYTE = 1 << 20;

  @Override
  public String name() {
    return "star-spark";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Map<String, Path> tables = bench.tpcds();
    Path warehouse = bench.warehouse(tables);
    long rows = bench.rows(requireNonNull(tables.get(TABLE))) / StarBenchmark.FILES + 1;
    Chart chart = figures.chart(TABLE + ", read by Spark", "MB");
    List<Integer> before = new ArrayList<>();
    double real = chart.bar("Before", megabytes(bench, warehouse, before));

    Path log = Tpcds.log(bench.folder("log"));
    JsonNode advice =
        bench.json(
            warehouse,
            "advise",
            TABLE,
            "--queries",
            log,
            "--reader",
            "spark",
            "--target-file-rows",
            rows,
            "--apply");
    System.out.println("Advice: " + advice.path("advice").asText());
    List<Integer> after = new ArrayList<>();
    double then = chart.bar("Cadastre, after", megabytes(bench, warehouse, after));
    if (!after.equals(before)) {
      throw new IllegalStateException("The queries return other numbers of rows after the rewrite");
    }
    double scans =
        advice.path("kinds").valueStream().mapToDouble(kind -> kind.path("scans").asDouble()).sum();
    double expected =
        chart.bar(
            "Predicted before", scans * advice.path("scan_bytes_before").asDouble() / MEGABYTE);
    double predicted =
        chart.bar(
            "Predicted after", scans * advice.path("scan_bytes_predicted").asDouble() / MEGABYTE);
    figures.ratio("Before over after, in Spark", real / then);
    figures.ratio("Before over after, predicted", expected / predicted);
  }

  /** Runs every statement that reads the table, and adds its number of rows to {@code answers}. */
  private static double megabytes(Bench bench, Path warehouse, List<Integer> answers)
      throws IOException {
    SparkPeer spark = new SparkPeer(warehouse);
    spark
        .session()
        .conf()
        .set("spark.sql.catalog.cadastre.io-impl", CountingFileIO.class.getName());
    for (String query : Tpcds.queries().values()) {
      if (query.matches("(?s).*\\b" + TABLE + "\\b.*")) {
        answers.add(spark.sql(query).size());
      }
    }
    return CountingFileIO.bytesRead(bench.files(warehouse, TABLE)) / MEGABYTE;
  }
}
