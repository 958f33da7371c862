package dev.cadastre.bench;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** How much of TPC-DS's fact tables its own queries must open, most of whose filters are joins. */
final class StarBenchmark implements Benchmark {
  static final int FILES = 64;

  /** Each fact table, and the prefix of its columns. */
  private static final List<List<String>> FACTS =
      List.of(
          List.of("store_sales", "ss_"),
          List.of("catalog_sales", "cs_"),
          List.of("web_sales", "ws_"));

  @Override
  public String name() {
    return "star";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Map<String, Path> tables = bench.tpcds();
    Path warehouse = bench.warehouse(tables);
    Path log = Tpcds.log(bench.folder("log"));
    StarScans scorer = new StarScans(bench.duck(), tables);
    for (List<String> fact : FACTS) {
      String table = fact.get(0);
      String date = fact.get(1) + "sold_date_sk";
      Path data = requireNonNull(tables.get(table));
      long rows = bench.rows(data) / FILES + 1;
      List<List<StarScans.Wanted>> scans = scorer.of(table, Tpcds.queries().values());
      Chart chart = figures.chart(table + ", about " + FILES + " files", "share read");

      Path plain = bench.warehouse(table, data);
      bench.cadastre(plain, "optimize", table, "--target-file-rows", rows);
      chart.bar("As generated", scorer.shareRead(scans, bench.files(plain, table)));
      bench.cadastre(plain, "optimize", table, "--sort", date);
      chart.bar("Sorted by date", scorer.shareRead(scans, bench.files(plain, table)));

      Path folder = bench.folder("delta");
      SparkPeer spark = new SparkPeer(bench.folder("unused"));
      spark.createDelta(folder, data, "CLUSTER BY (" + date + ", " + fact.get(1) + "quantity)");
      spark.optimizeDelta(folder, "", FILES);
      double delta = chart.bar("Delta, liquid", scorer.shareRead(scans, spark.deltaFiles(folder)));

      JsonNode report =
          bench.json(warehouse, "optimize", table, "--queries", log, "--target-file-rows", rows);
      double own =
          chart.bar("Cadastre, learned", scorer.shareRead(scans, bench.files(warehouse, table)));
      figures.ratio(table + ": Delta over Cadastre", delta / own);
      figures.ratio(
          table
              + ": statements used, of the "
              + report.path("statements_on_table")
              + " that read it",
          report.path("queries_used").asDouble());
      double size = report.path("table_bytes_after").asDouble();
      figures.ratio(
          table + ": size over that before", size / report.path("table_bytes_before").asDouble());
      figures.ratio(
          table + ": predicted size over the real one",
          report.path("table_bytes_predicted").asDouble() / size);
    }
  }
}
