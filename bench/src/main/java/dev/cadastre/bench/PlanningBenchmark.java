package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/** How the cost of a small query grows with the number of partitions, and of files. */
final class PlanningBenchmark implements Benchmark {
  private static final String ONE_DAY =
      "SELECT count(*), sum(id) FROM t WHERE day = DATE '2000-01-11'";

  @Override
  public String name() {
    return "planning";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Chart time = figures.chart("A one-day query, whole process", "seconds");
    Chart opened = figures.chart("Files that it opens", "files");
    List<Double> seconds = new ArrayList<>();
    for (long days : List.of(20L, Math.max(40, bench.scaled(20_000)))) {
      Path warehouse = bench.folder("days");
      bench.cadastre(
          warehouse,
          "sql",
          "SET cadastre.max_partitions = 100000; CREATE TABLE t PARTITIONED BY (day) AS SELECT i AS id, DATE '2000-01-01' + (i %% %1$s)::INT AS day FROM range(100 * %1$s) r(i)"
              .formatted(days));
      String label = "Cadastre, " + Units.count(days, "partition");
      seconds.add(
          time.bar(
              label,
              Bench.inTurns(9, () -> bench.cadastre(warehouse, "sql", ONE_DAY).seconds())[0]));
      opened.bar(
          label,
          bench
              .cadastre(warehouse, "explain", ONE_DAY, "--format", "json")
              .json()
              .at("/tables/0/files_read")
              .asDouble());
    }
    figures.ratio("Many partitions over 20", seconds.get(1) / seconds.get(0));
    Chart planning = figures.chart("Planning on every file, with a 1 GB heap", "seconds");
    double few =
        planning.bar(
            "Cadastre, " + Units.count(bench.scaled(25_000), "file"),
            plan(bench, bench.scaled(25_000)));
    double many =
        planning.bar(
            "Cadastre, " + Units.count(bench.scaled(100_000), "file"),
            plan(bench, bench.scaled(100_000)));
    figures.ratio("Four times the files over one", many / few);
  }

  /** The files exist only in the manifests, which is all that planning reads. */
  private static double plan(Bench bench, long files) throws IOException {
    Path warehouse = bench.folder("files");
    bench.cadastre(
        warehouse,
        "sql",
        "CREATE TABLE t CLUSTER BY (l_orderkey) AS FROM read_parquet("
            + Sql.path(bench.lineitem())
            + ") LIMIT 1000");
    Table table =
        CatalogConfig.local(warehouse).open().loadTable(TableIdentifier.of("default", "t"));
    DataFile model = SnapshotChanges.builderFor(table).build().addedDataFiles().iterator().next();
    AppendFiles append = table.newFastAppend();
    for (long i = 0; i < files; i++) {
      append.appendFile(
          DataFiles.builder(table.spec()).copy(model).withPath(model.location() + "." + i).build());
    }
    append.commit();
    return bench.median(
        () ->
            bench
                .cadastre(Map.of("CADASTRE_JAVA_OPTS", "-Xmx1g"), warehouse, "status", "t")
                .seconds());
  }
}
