package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.bench.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What another engine gains: Spark runs the test queries on the learned layout and on Iceberg's
 * best.
 */
final class SparkQueriesBenchmark implements Benchmark {
  private static final int FILES = 64;
  private static final int WARM_UP_QUERIES = 20;

  /** Runs queries on one layout, and sums up what they cost. */
  private static final class Meter {
    private final SparkPeer spark;
    private final List<Object> answers = new ArrayList<>();
    private double seconds;
    private double megabytes;

    Meter(SparkPeer spark, List<String> warmUp) {
      this.spark = spark;
      warmUp.forEach(spark::sql);
    }

    void run(String query) throws IOException {
      long before = bytesRead();
      seconds += Bench.seconds(() -> answers.add(spark.sql(query)));
      megabytes += (bytesRead() - before) / (double) (1 << 20);
    }
  }

  @Override
  public String name() {
    return "spark-queries";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    for (Workload workload : Workload.values()) {
      Optional<Path> data = bench.data(workload);
      if (data.isPresent()) {
        compare(bench, figures, workload, data.get());
      }
    }
  }

  private static void compare(Bench bench, Figures figures, Workload workload, Path data)
      throws IOException {
    String table = workload.table();
    Path warehouse = bench.warehouse(table, data);
    Path log = bench.trainingLog(workload);
    long rows = bench.rows(data) / FILES + 1;
    bench.cadastre(warehouse, "optimize", table, "--queries", log, "--target-file-rows", rows);

    // In 64 files, the sort has the lowest share read of Iceberg's orders on every workload.
    SparkPeer peer = new SparkPeer(bench.folder("iceberg"));
    peer.createIceberg(table, data);
    peer.rewriteIceberg(table, workload.sortKeys(), FILES);

    String measure = workload == Workload.FLIGHTS ? "distance" : "l_extendedprice";
    List<String> queries =
        workload.test().stream()
            .limit(Math.max(WARM_UP_QUERIES, bench.scaled(workload.test().size())))
            .map(filter -> workload.query("count(*), sum(" + measure + ")", filter))
            .toList();
    Meter theirs = new Meter(peer, queries.subList(0, WARM_UP_QUERIES));
    Meter ours = new Meter(new SparkPeer(warehouse), queries.subList(0, WARM_UP_QUERIES));
    // In turns, so that neither gains from a warmer Spark or a faster minute.
    for (String query : queries) {
      theirs.run(query);
      ours.run(query);
    }
    if (!ours.answers.equals(theirs.answers)) {
      throw new IllegalStateException(
          "The two layouts answer " + workload.label() + " differently");
    }

    String label = "Iceberg, sort";
    Chart time = figures.chart(workload.label() + ", time in Spark", "seconds");
    figures.ratio(
        workload.label() + ": Iceberg's time over Cadastre's",
        time.bar(label, theirs.seconds) / time.bar("Cadastre, learned", ours.seconds));
    Chart bytes = figures.chart(workload.label() + ", read by Spark", "MB");
    figures.ratio(
        workload.label() + ": Iceberg's bytes over Cadastre's",
        bytes.bar(label, theirs.megabytes) / bytes.bar("Cadastre, learned", ours.megabytes));
  }

  /** All that this process has read, by Linux's count. Hadoop's own misses vectored reads. */
  private static long bytesRead() throws IOException {
    return ProcFile.counter(ProcessHandle.current().pid(), "io", "rchar").orElseThrow();
  }
}
