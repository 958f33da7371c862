package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.text.Sql;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * lineitem joined to its orders with too little memory for a plain hash join, and bucket by bucket.
 */
final class BucketJoinBenchmark implements Benchmark {
  private static final String JOIN =
      "SELECT o_orderpriority, count(*), sum(l_quantity), max(o_comment || l_comment), max(o_clerk) FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY 1 ORDER BY 1";

  @Override
  public String name() {
    return "bucket-join";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Path warehouse = bench.folder("buckets");
    Path orders =
        new Lineitem(bench.duck(), bench.options().work(), bench.options().scale()).orders();
    String create = "CREATE TABLE %s CLUSTERED BY (%s) INTO 32 BUCKETS AS FROM read_parquet(%s);";
    bench.cadastre(
        warehouse,
        "sql",
        create.formatted("lineitem", "l_orderkey", Sql.path(bench.lineitem()))
            + create.formatted("orders", "o_orderkey", Sql.path(orders)));
    Chart time = figures.chart("Joining lineitem to orders in 150 MB", "seconds");
    Chart spill = figures.chart("Peak spill", "MB");
    Set<String> answers = new HashSet<>();
    for (String setting : List.of("never", "auto")) {
      Path scratch = bench.folder("scratch");
      AtomicLong peak = new AtomicLong();
      ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
      Future<?> watching =
          watcher.scheduleAtFixedRate(
              () -> peak.accumulateAndGet(size(scratch.toFile()), Math::max),
              0,
              20,
              TimeUnit.MILLISECONDS);
      try {
        ProcessRun run =
            bench.cadastre(
                warehouse,
                "--memory",
                "150MB",
                "--scratch",
                scratch,
                "sql",
                "SET cadastre.bucket_join = " + setting + ";" + JOIN);
        String label = setting.equals("never") ? "Plain hash join" : "Cadastre, bucket by bucket";
        answers.add(run.output());
        time.bar(label, run.seconds());
        spill.bar(label, peak.get() / (double) (1 << 20));
      } finally {
        watching.cancel(false);
        watcher.shutdown();
      }
    }
    if (answers.size() != 1) {
      throw new IllegalStateException("The two joins answer differently");
    }
  }

  private static long size(File file) {
    File[] children = file.listFiles();
    return children == null
        ? file.length()
        : Stream.of(children).mapToLong(BucketJoinBenchmark::size).sum();
  }
}
