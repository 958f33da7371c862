package dev.cadastre.bench;

import dev.cadastre.bench.chart.Figures;
import java.io.IOException;

/** One measurement. To add one, implement this and list it in {@link Main}. */
interface Benchmark {
  /** What {@code bench/run} calls it, and the name of its result files. */
  String name();

  void run(Bench bench, Figures figures) throws IOException;
}
