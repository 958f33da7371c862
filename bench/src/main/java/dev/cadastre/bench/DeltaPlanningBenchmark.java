package dev.cadastre.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** How the cost of planning grows with a Delta log's files and commits. */
final class DeltaPlanningBenchmark implements Benchmark {
  private static final int FILES_PER_COMMIT = 10;
  private static final Map<String, String> SMALL_HEAP = Map.of("CADASTRE_JAVA_OPTS", "-Xmx1g");

  @Override
  public String name() {
    return "delta-planning";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Chart replay = figures.chart("Planning from the commits alone, with a 1 GB heap", "seconds");
    Chart checkpoint = figures.chart("Planning from a checkpoint, with a 1 GB heap", "seconds");
    Path warehouse = bench.folder("unused");
    for (long commits : List.of(bench.scaled(2_500), bench.scaled(10_000))) {
      Path table = table(bench, warehouse, commits);
      String label =
          "Cadastre, %s, %s"
              .formatted(
                  Units.count(commits * FILES_PER_COMMIT, "file"), Units.count(commits, "commit"));
      Bench.Trial status = () -> bench.cadastre(SMALL_HEAP, warehouse, "status", table).seconds();
      replay.bar(label, bench.median(status));
      String alter = "ALTER TABLE delta.`%s` SET TBLPROPERTIES ('delta.checkpointInterval' = '1')";
      bench.cadastre(SMALL_HEAP, warehouse, "sql", alter.formatted(table));
      if (Files.notExists(table.resolve("_delta_log/_last_checkpoint"))) {
        throw new IllegalStateException("Cadastre wrote no checkpoint of " + table);
      }
      checkpoint.bar(label, bench.median(status));
    }
    for (Chart chart : List.of(replay, checkpoint)) {
      List<Double> seconds = List.copyOf(chart.bars().values());
      figures.ratio(
          "Four times the log over one: " + chart.title(), seconds.get(1) / seconds.get(0));
    }
  }

  /** The files exist only in the log, which is all that planning reads. */
  private static Path table(Bench bench, Path warehouse, long commits) throws IOException {
    Path table = bench.folder("delta");
    bench.cadastre(
        warehouse,
        "sql",
        "CREATE TABLE delta.`%s` USING DELTA CLUSTER BY (l_orderkey) AS FROM read_parquet(%s) LIMIT 1000"
            .formatted(table, Sql.path(bench.lineitem())));
    List<JsonNode> actions = new ArrayList<>();
    long version = 0;
    while (Files.exists(commit(table, version))) {
      for (String line : Files.readAllLines(commit(table, version++))) {
        actions.add(new ObjectMapper().readTree(line));
      }
    }
    JsonNode model = actions.stream().filter(action -> action.has("add")).findAny().orElseThrow();
    String path = model.at("/add/path").asText();
    for (long i = 0; i < commits; i++) {
      List<String> lines = new ArrayList<>();
      lines.add(
          "{\"commitInfo\":{\"timestamp\":%s,\"operation\":\"WRITE\"}}"
              .formatted(System.currentTimeMillis()));
      for (int file = 0; file < FILES_PER_COMMIT; file++) {
        ((ObjectNode) model.get("add")).put("path", path + "." + i + "." + file);
        lines.add(model.toString());
      }
      Files.write(commit(table, version + i), lines);
    }
    return table;
  }

  private static Path commit(Path table, long version) {
    return table.resolve(String.format(Locale.ROOT, "_delta_log/%020d.json", version));
  }
}
