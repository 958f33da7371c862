package dev.cadastre.bench;

import static java.util.stream.Collectors.joining;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** Ranks a lake of many tables from one long log. */
final class LakeBenchmark implements Benchmark {
  private static final int TABLES = 200;
  private static final int BUSIEST = 10;
  private static final Map<String, String> HEAP = Map.of("CADASTRE_JAVA_OPTS", "-Xmx2g");

  private static final String TABLE =
      """
      CREATE TABLE t%1$s AS
      SELECT i AS id, DATE '2025-01-01' + CAST(hash(i, %1$s, 1) %% 730 AS INTEGER) AS day,
        CAST(hash(i, %1$s, 2) %% 100000 AS BIGINT) AS client, 'kind ' || hash(i, %1$s, 3) %% 20 AS kind,
        CAST(hash(i, %1$s, 4) %% 100000 / 100 AS DECIMAL(9, 2)) AS amount
      FROM range(%2$s) AS rows(i)""";

  @Override
  public String name() {
    return "lake";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    // Both sizes and runs follow Zipf's law, in unrelated orders. The busiest table is t1.
    List<Integer> sizes = new ArrayList<>(IntStream.rangeClosed(1, TABLES).boxed().toList());
    Collections.shuffle(sizes, new Random(1));
    Path warehouse = bench.folder("warehouse");
    bench.cadastre(
        warehouse,
        "sql",
        "CREATE TABLE kinds AS SELECT 'kind ' || i AS kind, i % 5 AS family FROM range(20) AS rows(i)");
    bench.cadastre(
        warehouse,
        "sql",
        IntStream.rangeClosed(1, TABLES)
            .mapToObj(
                table -> TABLE.formatted(table, bench.scaled(10_000_000 / sizes.get(table - 1))))
            .collect(joining(";\n")));
    Path log = log(bench, bench.scaled(100_000));

    Chart time =
        figures.chart(
            TABLES + " tables, " + Units.count(bench.scaled(100_000), "statement"), "seconds");
    ProcessRun ranking =
        bench.cadastre(HEAP, warehouse, "advise", "--queries", log, "--format", "json");
    time.bar("Cadastre, all tables ranked", ranking.seconds());
    double oneByOne = 0;
    for (int table = 1; table <= BUSIEST; table++) {
      oneByOne +=
          bench.cadastre(HEAP, warehouse, "advise", "t" + table, "--queries", log).seconds();
    }
    time.bar("The ten busiest, one by one", oneByOne);
    double tenth =
        time.bar(
            "Ranked from a tenth of the log",
            bench
                .cadastre(HEAP, warehouse, "advise", "--queries", log(bench, bench.scaled(10_000)))
                .seconds());
    figures.ratio("Ranking over the ten busiest", ranking.seconds() / oneByOne);
    figures.ratio("Time for ten times the statements", ranking.seconds() / tenth);
    figures.ratio(
        "Tables that were sampled",
        (double)
            ranking.json().findValuesAsText("verdict").stream()
                .filter(verdict -> verdict.matches("change|no_gain"))
                .count());
    figures.ratio("Peak resident GB", ranking.peakBytes() / 1e9);
  }

  private static Path log(Bench bench, long statements) throws IOException {
    Random random = new Random(statements);
    List<String> lines = new ArrayList<>(List.of("start_time,query_text"));
    for (long i = 0; i < statements; i++) {
      int table = (int) Math.pow(TABLES + 1, random.nextDouble());
      LocalDate day = LocalDate.of(2025, 1, 1).plusDays(random.nextInt(700));
      String week = "day BETWEEN DATE '%s' AND DATE '%s'".formatted(day, day.plusDays(6));
      String query =
          switch ((table + random.nextInt(3)) % 5) {
            case 0 ->
                "SELECT * FROM t%s WHERE client = %s".formatted(table, random.nextInt(100_000));
            case 1 ->
                "SELECT kind, sum(amount) FROM t%s WHERE %s GROUP BY 1".formatted(table, week);
            case 2 ->
                "SELECT count(*) FROM t%s JOIN kinds USING (kind) WHERE family = %s AND %s"
                    .formatted(table, random.nextInt(5), week);
            case 3 ->
                "SELECT id FROM t%s WHERE amount > %s".formatted(table, 900 + random.nextInt(100));
            default -> "SELECT day, count(*) FROM t%s GROUP BY 1".formatted(table);
          };
      lines.add(
          Instant.parse("2026-06-01T00:00:00Z").plusSeconds(i * 30 * 86_400 / statements)
              + ",\""
              + query
              + "\"");
    }
    return Files.write(bench.folder("log").resolve("history.csv"), lines);
  }
}
