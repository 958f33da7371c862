package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.engine.DuckDriver;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.duckdb.DuckDBDriver;

/** A selective query as a whole process, against a JVM that only opens DuckDB. */
final class StartupBenchmark implements Benchmark {
  private static final int RUNS = 15;

  @Override
  public String name() {
    return "startup";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Path data = bench.lineitem();
    Path warehouse = bench.warehouse("lineitem", data);
    long rows = bench.rows(data) / 64 + 1;
    bench.cadastre(
        warehouse, "optimize", "lineitem", "--sort", "l_shipdate", "--target-file-rows", rows);
    String query = "SELECT count(*), sum(l_quantity) FROM lineitem WHERE l_shipdate = '1995-03-14'";

    Path driver = codeOf(DuckDBDriver.class);
    Path unpacked = bench.folder("driver");
    DuckDriver.unpack(driver, unpacked);
    double[] medians =
        Bench.inTurns(
            RUNS,
            () -> bench.cadastre(warehouse, "sql", query).seconds(),
            () -> bare(driver),
            () -> bare(unpacked.resolve("duckdb.jar")));
    Chart chart = figures.chart("Whole process", "seconds");
    double ours = chart.bar("Cadastre, selective query", medians[0]);
    figures.ratio(
        "Cadastre over DuckDB as shipped",
        ours / chart.bar("Bare JVM, DuckDB as shipped", medians[1]));
    figures.ratio(
        "Cadastre over DuckDB unpacked", ours / chart.bar("Bare JVM, DuckDB unpacked", medians[2]));
  }

  private static double bare(Path driver) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = codeOf(BareJvm.class) + File.pathSeparator + driver;
    return ProcessRun.of(List.of(java, "-cp", classPath, BareJvm.class.getName())).seconds();
  }

  private static Path codeOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
