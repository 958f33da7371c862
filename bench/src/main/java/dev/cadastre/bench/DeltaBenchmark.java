package dev.cadastre.bench;

import dev.cadastre.bench.chart.Chart;
import dev.cadastre.bench.chart.Figures;
import dev.cadastre.bench.workload.Workload;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Clustering and merging a Delta table: Cadastre's whole process against a warm Spark. */
final class DeltaBenchmark implements Benchmark {
  private static final int FILES = 64;

  @Override
  public String name() {
    return "delta";
  }

  @Override
  public void run(Bench bench, Figures figures) throws IOException {
    Path warehouse = bench.folder("unused");
    Race race = new Race(bench, new SparkPeer(warehouse), warehouse, figures);
    long fileRows = bench.rows(bench.lineitem()) / FILES + 1;
    race.cluster(fileRows);
    race.merge(fileRows);
  }

  /** Changes the table in a folder, and returns the seconds that count. */
  private interface Entrant {
    double run(Path table) throws IOException;
  }

  /** Each run gets its own copy of a table that Spark wrote. */
  private record Race(Bench bench, SparkPeer spark, Path warehouse, Figures figures) {
    void cluster(long fileRows) throws IOException {
      Path table = bench.folder("delta");
      spark.createDelta(table, bench.lineitem(), "CLUSTER BY (" + Workload.TPCH.curveKeys() + ")");
      Path log = bench.trainingLog(Workload.TPCH);
      compare(
          "Clustering lineitem",
          table,
          copy -> {
            spark.sizeDeltaFiles(copy, FILES);
            return Bench.seconds(() -> spark.optimizeDeltaAgain(copy));
          },
          copy -> cadastre("optimize", copy, "--queries", log, "--target-file-rows", fileRows));
    }

    void merge(long fileRows) throws IOException {
      Path data = bench.lineitem();
      Path table = bench.folder("delta");
      // lineitem is generated in the order of its key, so this cuts it into ranges of keys.
      spark.session().conf().set("spark.sql.files.maxRecordsPerFile", fileRows);
      String name = spark.createDelta(table, data, "");
      spark.session().conf().unset("spark.sql.files.maxRecordsPerFile");
      Path changes = MergeBenchmark.changes(bench, "FROM read_parquet(" + Sql.path(data) + ")");
      spark.view("changes", changes);
      Entrant inSpark =
          copy -> {
            // A warm Spark has the table's log in memory.
            spark.deltaFiles(copy);
            String merge = MergeBenchmark.MERGE.formatted(SparkPeer.deltaName(copy), "changes");
            return Bench.seconds(() -> spark.sql(merge));
          };
      Entrant inCadastre =
          copy ->
              cadastre(
                  "sql", MergeBenchmark.MERGE.formatted("delta.`" + copy + "`", Sql.path(changes)));
      compare("Merging 10,000 scattered keys, copy-on-write", table, inSpark, inCadastre);
      spark.sql(
          "ALTER TABLE " + name + " SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')");
      compare("Merging 10,000 scattered keys, deletion vectors", table, inSpark, inCadastre);
    }

    private void compare(String title, Path table, Entrant inSpark, Entrant inCadastre)
        throws IOException {
      List<Path> theirs = new ArrayList<>();
      List<Path> ours = new ArrayList<>();
      Bench.Trial peer = onCopies(table, inSpark, theirs);
      peer.measure();
      double[] seconds =
          Bench.inTurns(bench.options().runs(), peer, onCopies(table, inCadastre, ours));
      Path bySpark = theirs.get(theirs.size() - 1);
      Path byCadastre = ours.get(ours.size() - 1);
      Chart time = figures.chart(title, "seconds");
      time.bar("Delta, warm Spark (" + files(bySpark) + ")", seconds[0]);
      time.bar("Cadastre, whole process (" + files(byCadastre) + ")", seconds[1]);
      figures.ratio("Spark's time over Cadastre's: " + title, seconds[0] / seconds[1]);
      if (!spark.deltaChecksum(bySpark).equals(spark.deltaChecksum(byCadastre))) {
        throw new IllegalStateException(title + ": Spark and Cadastre end with different rows.");
      }
    }

    private Bench.Trial onCopies(Path table, Entrant entrant, List<Path> copies) {
      return () -> {
        Path copy = bench.copy(table);
        copies.add(copy);
        return entrant.run(copy);
      };
    }

    private double cadastre(Object... arguments) throws IOException {
      return bench.cadastre(warehouse, arguments).seconds();
    }

    private String files(Path table) {
      return Units.count(spark.deltaFiles(table).size(), "file");
    }
  }
}
