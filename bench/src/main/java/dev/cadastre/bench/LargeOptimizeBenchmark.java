package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Path;

/** {@code optimize --queries} on ten times the rows, with far less memory than they need. */
final class LargeOptimizeBenchmark implements Benchmark {
  @Override
  public String name() {
    return "optimize-large";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Bench.Options options = bench.options();
    Path data = new Lineitem(bench.duck(), options.work(), options.scale()).repeated(10);
    ProcessRun run = OptimizeBenchmark.optimize(bench, data, 64, "--memory", "2GB");

    Chart time = figures.chart("Clustering " + Units.count(bench.rows(data), "row"), "seconds");
    time.bar("Cadastre, whole process", run.seconds());
    double copy = time.bar("DuckDB, plain copy", OptimizeBenchmark.plainCopy(bench, data));
    figures.ratio("Cadastre's time over the copy's", run.seconds() / copy);

    Chart memory = figures.chart("Memory", "GB");
    memory.bar("The --memory option", 2);
    memory.bar("Cadastre, peak resident", run.peakBytes() / (double) (1 << 30));
  }
}
