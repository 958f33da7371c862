package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.bench.workload.Workload;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The whole {@code optimize --queries} process, against Z-order in a warm Spark and a plain copy.
 */
final class OptimizeBenchmark implements Benchmark {
  private static final int FILES = 64;

  @Override
  public String name() {
    return "optimize";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Path data = bench.lineitem();
    Chart time = figures.chart("Clustering lineitem into " + FILES + " files", "seconds");
    double[] seconds =
        Bench.inTurns(
            bench.options().runs(),
            () -> optimize(bench, data, FILES).seconds(),
            () -> plainCopy(bench, data));
    double cadastre = time.bar("Cadastre, whole process", seconds[0]);
    double copy = time.bar("DuckDB, plain copy", seconds[1]);
    zorder(bench, data);
    double spark = time.bar("Iceberg Z-order, warm Spark", bench.median(() -> zorder(bench, data)));
    double engine =
        time.bar(
            "Cadastre on a local Spark, whole process",
            optimize(bench, data, FILES, "--engine", "spark", "--master", "local[*]").seconds());
    figures.ratio("On Spark over embedded", engine / cadastre);
    figures.ratio("Spark's time over Cadastre's", spark / cadastre);
    figures.ratio("Cadastre's time over the copy's", cadastre / copy);
  }

  /** Loads {@code data}, and measures only the process that learns its layout and rewrites it. */
  static ProcessRun optimize(Bench bench, Path data, int files, String... options)
      throws IOException {
    Path warehouse = bench.warehouse("lineitem", data);
    List<Object> arguments = new ArrayList<>(List.of("optimize", "lineitem"));
    arguments.addAll(List.of("--queries", bench.trainingLog(Workload.TPCH)));
    arguments.addAll(List.of("--target-file-rows", bench.rows(data) / files + 1));
    arguments.addAll(List.of(options));
    ProcessRun run = bench.cadastre(warehouse, arguments.toArray());
    Bench.delete(warehouse);
    return run;
  }

  /** The floor: one statement that reads the file and writes it again, with the same codec. */
  static double plainCopy(Bench bench, Path data) throws IOException {
    Path folder = bench.folder("copy");
    String copy =
        "COPY (FROM read_parquet(%s)) TO %s (COMPRESSION zstd)"
            .formatted(Sql.path(data), Sql.string(folder.resolve("copy.parquet").toString()));
    double seconds = Bench.seconds(() -> bench.duck().execute(copy));
    Bench.delete(folder);
    return seconds;
  }

  private static double zorder(Bench bench, Path data) throws IOException {
    SparkPeer spark = new SparkPeer(bench.folder("iceberg"));
    spark.createIceberg("lineitem", data);
    String order = "zorder(" + Workload.TPCH.curveKeys() + ")";
    return Bench.seconds(() -> spark.rewriteIceberg("lineitem", order, FILES));
  }
}
