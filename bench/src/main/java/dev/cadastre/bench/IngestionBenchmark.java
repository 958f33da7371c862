package dev.cadastre.bench;

import static java.util.Objects.requireNonNull;

import dev.cadastre.Cadastre;
import dev.cadastre.MaintainOptions;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.bench.workload.Workload;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * Two days of micro-batches on a clustered table: what each kind of upkeep costs, and what queries
 * then read.
 */
final class IngestionBenchmark implements Benchmark {
  private static final int FILES = 64;
  private static final int MERGE_EVERY = 16;
  private static final int STRIDE = 12;

  @Override
  public String name() {
    return "ingestion";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Optional<Path> data = bench.data(Workload.FLIGHTS);
    for (String order :
        data.isPresent() ? List.of("in time order", "shuffled") : List.<String>of()) {
      Replay replay =
          new Replay(bench, data.orElseThrow(), order.equals("shuffled") ? "hash(id)" : "date, id");
      Map<String, Figures.Point> points = new LinkedHashMap<>();
      points.put("No maintenance", replay.inCadastre(1, cadastre -> 0));
      points.put(
          "Cadastre, maintain",
          replay.inCadastre(
              1,
              cadastre ->
                  cadastre.maintain("flights", new MaintainOptions()).count("bytes_written")));
      // A full rewrite does not depend on the ones before it, so some stand for all.
      points.put(
          "Full rewrites",
          replay.inCadastre(
              STRIDE,
              cadastre ->
                  STRIDE
                      * cadastre
                          .optimize("flights", new OptimizeOptions().full(true))
                          .count("bytes_written")));
      points.put("Delta, liquid (appends only)", replay.inDelta());
      figures.scatter("Batches " + order, "MB rewritten", "mean share read", points);
      Figures.Point ours = requireNonNull(points.get("Cadastre, maintain"));
      Figures.Point full = requireNonNull(points.get("Full rewrites"));
      figures.ratio(order + ": share read, maintain over full rewrites", ours.y() / full.y());
      figures.ratio(order + ": bytes, maintain over full rewrites", ours.x() / full.x());
    }
  }

  /** The flights, cut into a first half and then batches, in one order. */
  private static final class Replay {
    private final Bench bench;
    private final Path folder;
    private final int batches;
    private final long fileRows;

    Replay(Bench bench, Path data, String order) throws IOException {
      this.bench = bench;
      this.folder = bench.folder("batches");
      this.batches = (int) Math.max(STRIDE, bench.scaled(192));
      long rows = bench.rows(data);
      this.fileRows = rows / FILES + 1;
      bench
          .duck()
          .execute(
              """
          COPY (SELECT *, greatest(0, 1 + CAST(floor((row_number() OVER (ORDER BY %s) - 1 - %s) * %s / %2$s) AS INTEGER)) AS batch
            FROM (SELECT row_number() OVER () AS id, * FROM read_parquet(%s))) TO %s (FORMAT parquet, PARTITION_BY (batch), OVERWRITE)"""
                  .formatted(
                      order,
                      (rows + 1) / 2,
                      batches,
                      Sql.path(data),
                      Sql.string(folder.toString())));
    }

    Figures.Point inCadastre(int stride, ToLongFunction<Cadastre> upkeep) throws IOException {
      Path warehouse = bench.folder("warehouse");
      try (Cadastre cadastre = Cadastre.open(warehouse)) {
        cadastre.load("flights", batch(0));
        cadastre.optimize(
            "flights",
            new OptimizeOptions()
                .queries(bench.trainingLog(Workload.FLIGHTS))
                .targetFileRows(fileRows));
        return replay(
            stride,
            number -> {
              cadastre.load("flights", batch(number));
              if (number % MERGE_EVERY == 0) {
                String corrections =
                    "(SELECT id, delay + 1 AS delay FROM read_parquet("
                        + Sql.paths(Folders.children(batch(number - 3)))
                        + ") WHERE id % 20 = 0)";
                cadastre
                    .sql(
                        "MERGE INTO flights t USING "
                            + corrections
                            + " s ON t.id = s.id WHEN MATCHED THEN UPDATE SET delay = s.delay")
                    .close();
              }
            },
            () -> upkeep.applyAsLong(cadastre),
            () -> cadastre.files("flights").stream().map(Path::of).toList());
      } finally {
        Bench.delete(warehouse);
      }
    }

    Figures.Point inDelta() throws IOException {
      Path table = bench.folder("delta");
      SparkPeer spark = new SparkPeer(bench.folder("unused"));
      String name =
          spark.createDelta(table, batch(0), "CLUSTER BY (" + Workload.FLIGHTS.curveKeys() + ")");
      spark.optimizeDelta(table, "", FILES / 2);
      // Liquid clustering leaves finished cubes alone, but its default cube is far larger than this
      // table.
      long cube =
          spark.deltaFiles(table).stream().mapToLong(file -> file.toFile().length()).sum() / 2;
      spark
          .session()
          .conf()
          .set(
              "spark.databricks.delta.optimize.clustering.mergeStrategy.minCubeSize.threshold",
              cube);
      List<String> waiting = new ArrayList<>();
      return replay(
          STRIDE,
          number -> waiting.add(batch(number).toString()),
          () -> {
            spark
                .session()
                .read()
                .parquet(waiting.toArray(String[]::new))
                .createOrReplaceTempView("batch");
            waiting.clear();
            spark.sql("INSERT INTO " + name + " SELECT * FROM batch");
            Set<Path> before = Set.copyOf(spark.deltaFiles(table));
            spark.optimizeDeltaAgain(table);
            return spark.deltaFiles(table).stream()
                .filter(file -> !before.contains(file))
                .mapToLong(file -> file.toFile().length())
                .sum();
          },
          () -> spark.deltaFiles(table));
    }

    /**
     * Adds every batch; in the middle of each stride runs the upkeep, which gives its bytes, and
     * scores.
     */
    private Figures.Point replay(
        int stride, IntConsumer add, LongSupplier upkeep, Supplier<List<Path>> files) {
      ShareRead scorer = new ShareRead(bench.duck(), Workload.FLIGHTS.test());
      Map<Path, ShareRead.Reads> known = new HashMap<>();
      long bytes = 0;
      List<Double> shares = new ArrayList<>();
      for (int number = 1; number <= batches; number++) {
        add.accept(number);
        if (number % stride == stride / 2) {
          bytes += upkeep.getAsLong();
          shares.add(scorer.byFile(files.get(), known));
        }
      }
      return new Figures.Point(
          bytes / (double) (1 << 20),
          shares.stream().mapToDouble(Double::doubleValue).average().orElseThrow());
    }

    private Path batch(int number) {
      return folder.resolve("batch=" + number);
    }
  }
}
