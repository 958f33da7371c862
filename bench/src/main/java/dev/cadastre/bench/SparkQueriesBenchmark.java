package dev.cadastre.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;

/**
 * What another engine gains: Spark runs the test queries on the learned layout and on Iceberg's
 * best.
 */
final class SparkQueriesBenchmark implements Benchmark {
  private static final int FILES = 64;
  private static final int WARM_UP_QUERIES = 20;

  private record Pass(double seconds, double megabytes, List<Object> answers) {}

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
    Pass theirs = pass(peer, queries);
    Pass ours = pass(new SparkPeer(warehouse), queries);
    if (!ours.answers().equals(theirs.answers())) {
      throw new IllegalStateException(
          "The two layouts answer " + workload.label() + " differently");
    }

    String label = "Iceberg, sort";
    Chart time = figures.chart(workload.label() + ", time in Spark", "seconds");
    figures.ratio(
        workload.label() + ": Iceberg's time over Cadastre's",
        time.bar(label, theirs.seconds()) / time.bar("Cadastre, learned", ours.seconds()));
    Chart bytes = figures.chart(workload.label() + ", read by Spark", "MB");
    figures.ratio(
        workload.label() + ": Iceberg's bytes over Cadastre's",
        bytes.bar(label, theirs.megabytes()) / bytes.bar("Cadastre, learned", ours.megabytes()));
  }

  private static Pass pass(SparkPeer spark, List<String> queries) throws IOException {
    queries.subList(0, WARM_UP_QUERIES).forEach(spark::sql);
    List<Object> answers = new ArrayList<>();
    long before = bytesRead();
    double seconds = Bench.seconds(() -> queries.forEach(query -> answers.add(spark.sql(query))));
    return new Pass(seconds, (bytesRead() - before) / (double) (1 << 20), answers);
  }

  /** What this process has read through Hadoop's local file system, which Iceberg uses on Spark. */
  private static long bytesRead() {
    Long bytes = FileSystem.getGlobalStorageStatistics().get("file").getLong("bytesRead");
    return requireNonNull(bytes);
  }
}
