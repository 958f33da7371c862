package dev.cadastre.bench;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Ranks TPC-DS's tables from its log, applies the ranking, and holds the saving to the prediction.
 */
final class StarLakeBenchmark implements Benchmark {
  @Override
  public String name() {
    return "star-lake";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Path warehouse = bench.warehouse(bench.tpcds());
    Path log = Tpcds.log(bench.folder("log"));
    JsonNode ranking = bench.json(warehouse, "advise", "--queries", log, "--apply");
    JsonNode status = bench.json(warehouse, "status", "--queries", log);
    Map<String, Double> found = new HashMap<>();
    status
        .path("tables")
        .forEach(
            table -> found.put(table.path("name").asText(), table.path("bytes_saved").asDouble()));
    Chart saved = figures.chart("Saved on one run of the log, in the ranking's order", "MB");
    for (JsonNode table : ranking.path("tables")) {
      if (table.path("applied").asBoolean()) {
        String name = table.path("table").asText();
        saved.bar(name + ", predicted", table.path("bytes_saved").asDouble() / 1e6);
        saved.bar(name + ", replayed", found.getOrDefault(name, 0.0) / 1e6);
      }
    }
    figures.ratio(
        "Predicted total over the replayed one",
        ranking.path("bytes_saved").asDouble() / status.path("bytes_saved").asDouble());
    figures.ratio(
        "Share of the bytes saved",
        status.path("bytes_saved").asDouble() / ranking.path("bytes_read").asDouble());
  }
}
