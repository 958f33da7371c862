package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.session.CatalogConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a program sees: typed results, queries as strings, advice to apply, and its own catalog. */
class JavaApiTest extends OnLake {
  private static final List<String> LOOK_UPS =
      IntStream.range(0, 40).mapToObj(i -> "SELECT * FROM t WHERE k = " + i * 23).toList();

  private void scattered() {
    lake.run(
        "CREATE TABLE t AS SELECT i AS id, i * 7919 % 1000 AS k, md5(i::VARCHAR) AS v FROM range(40000) r(i)");
  }

  private AdviseOptions lookUps() {
    return new AdviseOptions().queries(LOOK_UPS).targetFileRows(4000);
  }

  @Test
  void writesAndMergesCountTheirRows() {
    WriteResult loaded =
        cadastre.load("t", lake.write("a.csv", "id,v,n\n1,a,5\n2,b,5\n")).as(WriteResult.class);
    assertThat(List.of(loaded.table(), loaded.created(), loaded.rows(), loaded.files()))
        .isEqualTo(List.of("t", true, 2L, 1L));
    assertThat(lake.run("INSERT INTO t VALUES (3, 'c', 5)").as(WriteResult.class).created())
        .isFalse();
    assertThat(lake.run("CREATE TABLE u AS FROM t").as(WriteResult.class).rows()).isEqualTo(3);
    Report merge =
        cadastre.merge(
            "t",
            List.of(lake.write("c.csv", "id,v,n\n1,x,6\n1,y,7\n2,old,1\n4,d,1\n")),
            new MergeOptions("id").orderBy("n"));
    MergeResult rows = merge.as(MergeResult.class);
    ChangeCounts changes = merge.as(ChangeCounts.class);
    assertThat(List.of(rows.rowsInserted(), rows.rowsUpdated(), rows.rowsDeleted()))
        .containsExactly(1L, 1L, 0L);
    assertThat(List.of(changes.read(), changes.applied(), changes.superseded(), changes.late()))
        .containsExactly(4L, 2L, 1L, 1L);
    assertThat(cadastre.explain("DELETE FROM t WHERE id > 2").as(MergeResult.class))
        .returns(true, MergeResult::dryRun)
        .returns(2L, MergeResult::rowsDeleted);
    assertThatThrownBy(() -> merge.as(EraseResult.class))
        .isInstanceOf(NoSuchElementException.class)
        .hasMessageContaining("0 results of the type EraseResult");
  }

  @Test
  void aWatcherAndAnErasureSayWhetherTheyAreComplete() {
    lake.run("CREATE TABLE t (id BIGINT, v STRING)");
    Path inbox = lake.write("in/1.csv", "id,v\n1,a\n2,b\n").getParent();
    lake.age(Duration.ofMinutes(1));
    assertThat(cadastre.watch("t", inbox.toString(), new MergeOptions("id")).as(WatchResult.class))
        .returns(true, WatchResult::complete)
        .returns(1L, WatchResult::filesMerged)
        .returns(2L, WatchResult::rowsInserted);
    assertThat(cadastre.erase("t", EraseOptions.where("id = 1").dryRun(true)).as(EraseResult.class))
        .returns(false, EraseResult::complete)
        .returns(lake.files("t"), EraseResult::filesWithRows);
    Table table = lake.iceberg("t");
    table.manageSnapshots().createTag("audit", table.currentSnapshot().snapshotId()).commit();
    assertThat(cadastre.erase("t", EraseOptions.where("id = 1")).as(EraseResult.class))
        .returns(false, EraseResult::complete)
        .returns(1L, EraseResult::rowsDeleted)
        .returns(List.of("audit"), EraseResult::refsInTheWay);
  }

  @Test
  void aLayoutIsLearnedFromStrings() {
    scattered();
    OptimizeResult done =
        cadastre
            .optimize("t", new OptimizeOptions().queries(LOOK_UPS).targetFileRows(4000))
            .as(OptimizeResult.class);
    assertThat(done.keys()).containsExactly("k");
    assertThat(done.shareReadBefore()).hasValue(1);
    assertThat(done.shareReadAchieved().orElseThrow()).isLessThan(0.2);
    assertThat(cadastre.explain(LOOK_UPS.get(1)).as(ScanResult.class))
        .returns(done.filesAfter(), ScanResult::filesTotal)
        .returns(1L, ScanResult::filesRead);
    Lake.refuses(
        () -> cadastre.optimize("t", new OptimizeOptions().queries(List.of())),
        "the list of queries holds no statement");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void adviceIsInspectedAndThenApplied(boolean rowsArrive) {
    scattered();
    Advice advice = cadastre.advise("t", lookUps()).as(Advice.class);
    assertThat(advice.keys()).containsExactly("k");
    assertThat(advice.shareReadPredicted()).isLessThan(advice.shareReadBefore() / 4);
    assertThat(lake.snapshots("t")).isOne();
    if (rowsArrive) {
      lake.run("INSERT INTO t SELECT i, 1000 + i % 1000, 'new' FROM range(40000, 80000) r(i)");
    }
    String rows = lake.value("SELECT count(*), sum(hash(t)) FROM t");
    OptimizeResult done = cadastre.apply(advice).as(OptimizeResult.class);
    assertThat(done.shareReadAchieved().orElseThrow()).isLessThan(0.2);
    assertThat(done.filesAfter()).isBetween(rowsArrive ? 16L : 8L, rowsArrive ? 26L : 13L);
    assertThat(lake.value("SELECT count(*), sum(hash(t)) FROM t")).isEqualTo(rows);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t DROP COLUMN v",
        "ALTER TABLE t ADD PARTITION FIELD bucket(2, id)",
        "ALTER TABLE t CLUSTER BY (id)",
        "DROP TABLE t; CREATE TABLE t AS SELECT 1 AS k"
      })
  void adviceForAnotherDesignIsNotApplied(String change) {
    scattered();
    Advice advice = cadastre.advise("t", lookUps()).as(Advice.class);
    lake.run(change);
    List<String> files = lake.files("t");
    assertThatThrownBy(() -> cadastre.apply(advice))
        .isInstanceOfSatisfying(
            CadastreException.class,
            e -> assertThat(e.kind()).isEqualTo(CadastreException.Kind.CONFLICT));
    assertThat(lake.files("t")).isEqualTo(files);
  }

  @Test
  void adviceOnFilesOrFromAnotherInstanceIsRefused() {
    scattered();
    Advice advice = cadastre.advise("t", lookUps()).as(Advice.class);
    try (Lake other = new Lake(lake.folder)) {
      Lake.refuses(() -> other.cadastre.apply(advice), "Call advise again");
    }
    Advice onFile =
        cadastre.advise(lake.parquet("t.parquet", "FROM t").toString(), lookUps()).as(Advice.class);
    Lake.refuses(() -> cadastre.apply(onFile), "needs a table");
  }

  @Test
  void eachTableHasItsStatusOrItsFailure() {
    lake.run("CREATE TABLE t (a INT); CREATE TABLE broken AS SELECT 1 AS a");
    for (int i = 0; i < 6; i++) {
      lake.run("INSERT INTO t VALUES (%s)", i);
    }
    lake.iceberg("broken").updateProperties().set("cadastre.maintain.tolerance", "much").commit();
    Report status = cadastre.status();
    assertThat(status.as(TableStatus.class))
        .returns("t", TableStatus::table)
        .returns(6L, TableStatus::smallFiles);
    assertThat(status.as(TableStatus.class).problems()).hasSize(1);
    assertThat(status.as(TableFailure.class).message()).contains("tolerance");
    Report run = cadastre.maintain(new MaintainOptions());
    assertThat(run.all(MaintainResult.class))
        .extracting(MaintainResult::commits)
        .containsExactly(0L, 1L);
    assertThat(run.as(TableFailure.class).table()).isEqualTo("broken");
    assertThat(cadastre.status("t").as(TableStatus.class).problems()).isEmpty();
  }

  @Test
  void aCallersCatalogIsUsedAndLeftOpen() throws IOException {
    try (JdbcCatalog catalog = new JdbcCatalog()) {
      catalog.initialize(
          "mine",
          CatalogConfig.local(Files.createDirectory(lake.folder.resolve("own"))).properties());
      Settings settings =
          new Settings()
              .icebergCatalog(
                  catalog, Map.of("cadastre.state", lake.folder.resolve("state").toString()));
      try (Lake own = new Lake(lake.folder, settings)) {
        own.run("CREATE TABLE t AS FROM range(5) r(a); DELETE FROM t WHERE a = 0; OPTIMIZE t");
        assertThat(own.value("SELECT sum(a) FROM t")).isEqualTo("10");
      }
      assertThat(catalog.loadTable(TableIdentifier.of("default", "t")).currentSnapshot().summary())
          .containsEntry("total-records", "4");
    }
  }

  @Test
  void aFileIoOfItsOwnIsNotMixedWithTheDisk() throws IOException {
    Path onDisk = lake.folder.resolve("elsewhere");
    for (String warehouse : List.of(onDisk.toString(), "mem://bucket")) {
      try (InMemoryCatalog memory = new InMemoryCatalog()) {
        memory.initialize("memory", Map.of("warehouse", warehouse));
        try (Lake own =
            new Lake(
                lake.folder,
                new Settings()
                    .icebergCatalog(
                        memory,
                        Map.of("cadastre.state", lake.folder.resolve("state").toString())))) {
          if (warehouse.startsWith("/")) {
            own.refuses("CREATE TABLE t AS FROM range(3) r(a)", "has no scheme");
            assertThat(onDisk).doesNotExist();
          } else {
            own.run("CREATE TABLE t AS FROM range(3) r(a)");
            Report receipt = own.cadastre.erase("t", EraseOptions.where("a = 1"));
            assertThat(receipt.as(EraseResult.class))
                .returns(List.of(), EraseResult::filesWithRows)
                .returns(false, EraseResult::complete);
            assertThat(receipt.text()).contains("cannot list");
            assertThat(own.rows("FROM t ORDER BY a")).containsExactly("0", "2");
          }
        }
      }
    }
  }

  @Test
  void aReplaceNamesThePropertyInItsWay() {
    lake.run("CREATE TABLE t (id INT, c STRING) CLUSTER BY (c); ALTER TABLE t CLUSTER BY NONE");
    lake.refuses(
        "CREATE OR REPLACE TABLE t AS SELECT 1 AS a",
        "UNSET TBLPROPERTIES ('write.metadata.metrics.column.c')");
    lake.run(
        "ALTER TABLE t UNSET TBLPROPERTIES ('write.metadata.metrics.column.c'); CREATE OR REPLACE TABLE t AS SELECT 1 AS a");
    assertThat(lake.run("CREATE TABLE IF NOT EXISTS t (b INT)").as(WriteResult.class).created())
        .isFalse();
  }
}
