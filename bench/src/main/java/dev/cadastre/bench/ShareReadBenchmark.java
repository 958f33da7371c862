package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.bench.workload.Workload;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How much of a table the test queries must open, under Cadastre's layouts and the peers'. */
final class ShareReadBenchmark implements Benchmark {
  @Override
  public String name() {
    return "share-read";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    for (int files : bench.options().files()) {
      List<Double> gains = new ArrayList<>();
      for (Workload workload : Workload.values()) {
        Optional<Path> data = bench.data(workload);
        if (data.isPresent()) {
          String title = workload.label() + ", about " + files + " files";
          Contest contest =
              new Contest(bench, workload, data.get(), files, figures.chart(title, "share read"));
          double gain = Math.min(contest.iceberg(), contest.delta()) / contest.cadastre();
          figures.ratio("Best peer over Cadastre: " + title, gain);
          gains.add(gain);
        }
      }
      double mean = Math.exp(gains.stream().mapToDouble(Math::log).average().orElseThrow());
      figures.ratio("Geometric mean at " + files + " files", mean);
    }
    atDefaultSizes(
        bench, figures.chart("tpch at the default file size", "share read by row group"));
  }

  /** lineitem then fits one file, and only its row groups can be skipped. */
  private static void atDefaultSizes(Bench bench, Chart chart) throws IOException {
    Path warehouse = bench.warehouse("lineitem", bench.lineitem());
    ShareRead scorer = new ShareRead(bench.duck(), Workload.TPCH.test());
    chart.bar("As loaded", scorer.byRowGroup(bench.files(warehouse, "lineitem")));
    bench.cadastre(
        warehouse, "optimize", "lineitem", "--queries", bench.trainingLog(Workload.TPCH));
    chart.bar("Cadastre, learned", scorer.byRowGroup(bench.files(warehouse, "lineitem")));
  }

  /** Each contestant lays out the same data, and returns its best score. */
  private record Contest(Bench bench, Workload workload, Path data, int files, Chart chart) {
    double cadastre() throws IOException {
      optimize("Cadastre, Hilbert", "--hilbert", workload.curveKeys());
      return optimize("Cadastre, learned", "--queries", bench.trainingLog(workload));
    }

    double iceberg() throws IOException {
      String keys = "(" + workload.curveKeys() + ")";
      double sort = rewrite("Iceberg, sort", workload.sortKeys());
      double zorder = rewrite("Iceberg, Z-order", "zorder" + keys);
      return Math.min(Math.min(sort, zorder), rewrite("Iceberg, Hilbert", "hilbert" + keys));
    }

    double delta() throws IOException {
      String keys = "(" + workload.curveKeys() + ")";
      return Math.min(
          cluster("Delta, ZORDER", "", "ZORDER BY " + keys),
          cluster("Delta, liquid", "CLUSTER BY " + keys, ""));
    }

    private double optimize(String label, String option, Object value) throws IOException {
      String table = workload.table();
      Path warehouse = bench.warehouse(table, data);
      long rows = Math.floorDiv(bench.rows(data) + files - 1, files);
      bench.cadastre(warehouse, "optimize", table, option, value, "--target-file-rows", rows);
      return score(label, bench.files(warehouse, table), warehouse);
    }

    private double rewrite(String label, String order) throws IOException {
      Path warehouse = bench.folder("iceberg");
      SparkPeer spark = new SparkPeer(warehouse);
      spark.createIceberg("peer", data);
      spark.rewriteIceberg("peer", order, files);
      return score(label, spark.icebergFiles("peer"), warehouse);
    }

    private double cluster(String label, String create, String optimize) throws IOException {
      Path folder = bench.folder("delta");
      SparkPeer spark = new SparkPeer(bench.folder("unused"));
      spark.createDelta(folder, data, create);
      spark.optimizeDelta(folder, optimize, files);
      return score(label, spark.deltaFiles(folder), folder);
    }

    private double score(String label, List<Path> written, Path folder) throws IOException {
      double share = new ShareRead(bench.duck(), workload.test()).byFile(written);
      Bench.delete(folder);
      return chart.bar(label + " (" + Units.count(written.size(), "file") + ")", share);
    }
  }

  /**
   * Whether a learned layout skips as much of a Delta table that Spark wrote as of an Iceberg one.
   */
  static final class OnDelta implements Benchmark {
    private static final int FILES = 64;

    @Override
    public String name() {
      return "delta-share-read";
    }

    @Override
    public void run(Bench bench, Figures figures) throws IOException {
      SparkPeer spark = new SparkPeer(bench.folder("unused"));
      Map<Path, Path> written = new HashMap<>();
      for (Workload workload : Workload.values()) {
        Optional<Path> found = bench.data(workload);
        if (found.isEmpty()) {
          continue;
        }
        Path data = found.get();
        if (!written.containsKey(data)) {
          Path folder = bench.folder("delta");
          spark.createDelta(folder, data, "");
          written.put(data, folder);
        }
        Path delta = bench.copy(written.get(data));
        Path warehouse = bench.warehouse(workload.table(), data);
        Path log = bench.trainingLog(workload);
        long rows = (bench.rows(data) + FILES - 1) / FILES;
        for (Object table : List.of(workload.table(), delta)) {
          bench.cadastre(
              warehouse, "optimize", table, "--queries", log, "--target-file-rows", rows);
        }
        Chart chart = figures.chart(workload.label() + ", about " + FILES + " files", "share read");
        ShareRead scorer = new ShareRead(bench.duck(), workload.test());
        double onIceberg =
            score(chart, scorer, "Iceberg", bench.files(warehouse, workload.table()));
        double onDelta = score(chart, scorer, "Delta", spark.deltaFiles(delta));
        figures.ratio("Delta over Iceberg: " + workload.label(), onDelta / onIceberg);
      }
    }

    private static double score(Chart chart, ShareRead scorer, String format, List<Path> files) {
      String label = "Cadastre on " + format + " (" + Units.count(files.size(), "file") + ")";
      return chart.bar(label, scorer.byFile(files));
    }
  }
}
