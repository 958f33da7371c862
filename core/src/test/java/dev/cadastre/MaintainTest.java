package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.Folders;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

class MaintainTest extends OnLake {

  private Report maintain() {
    return cadastre.maintain("t", new MaintainOptions());
  }

  private Report status() {
    return cadastre.status("t").list("tables").get(0);
  }

  private void clustered() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '500') AS SELECT hash(i) % 1000 AS a, hash(i, 1) % 1000 AS b FROM range(8000) r(i); OPTIMIZE t ZORDER BY (a, b)");
  }

  private void append(int batch, int rows) {
    lake.run(
        "INSERT INTO t SELECT hash(i, %1$s) %% 1000, hash(i, -%1$s) %% 1000 FROM range(%2$s) r(i)",
        batch + 2, rows);
  }

  @Test
  void aFewNewRowsAreMergedWithoutTouchingSettledFiles() {
    clustered();
    List<String> settled = lake.files("t");
    IntStream.range(0, 4).forEach(batch -> append(batch, 20));
    assertThat(status().values())
        .containsEntry("healthy", false)
        .containsEntry("next_action", "cadastre maintain t");
    maintain();
    assertThat(lake.files("t")).containsAll(settled).hasSize(settled.size() + 1);
    assertThat(status().values()).containsEntry("healthy", true);
    assertThat(maintain().count("commits")).isZero();
  }

  @Test
  void aStreamKeepsItsLayoutForAFractionOfTheRewrites() {
    clustered();
    double rewritten = 0;
    for (int batch = 0; batch < 24; batch++) {
      append(batch, 200);
      rewritten += (double) maintain().count("bytes_written") / status().count("bytes");
      assertThat(maintain().count("commits")).isZero();
      assertThat(status().number("share_read"))
          .isLessThan(1.5 * status().number("share_read_after_clustering"));
    }
    assertThat(rewritten).isLessThan(24 / 3.0);
    assertThat(lake.value("SELECT count(a) FROM t")).isEqualTo("12800");
  }

  @Test
  void keysThatMoveOnExtendTheLayout() {
    lake.run(
        "CREATE TABLE t CLUSTER BY (k) TBLPROPERTIES ('cadastre.target-file-rows' = '100') AS SELECT range AS k FROM range(800)");
    List<String> settled = lake.files("t");
    for (int from = 800; from < 1600; from += 40) {
      lake.run("INSERT INTO t FROM range(%s, %s)", from, from + 40);
      maintain();
    }
    assertThat(lake.files("t")).containsAll(settled).hasSizeLessThan(22);
    assertThat(status().number("overlap_depth")).isEqualTo(1);
  }

  @Test
  void newDaysAreCutForTheQueriesThatIgnoreTheDay() {
    String days = "SELECT i // 100 AS day, hash(i) % 100 AS shop FROM range(SPAN) r(i)";
    lake.run("CREATE TABLE t AS " + days.replace("SPAN", "6400"));
    String log =
        IntStream.range(0, 64)
            .mapToObj(i -> "FROM t WHERE day = %1$s; FROM t WHERE shop = %1$s;".formatted(i))
            .collect(Collectors.joining());
    cadastre.optimize(
        "t", new OptimizeOptions().queries(lake.write("q.sql", log)).targetFileRows(200));

    for (int from = 6400; from < 8400; from += 200) {
      lake.run("INSERT INTO t " + days.replace("SPAN", from + ", " + (from + 200)));
      maintain();
      assertThat(maintain().count("commits")).isZero();
      assertThat(status().number("share_read"))
          .isLessThan(1.25 * status().number("share_read_after_clustering"));
    }
  }

  @Test
  void aBudgetLeavesWorkAndSaysSo() {
    lake.run("CREATE TABLE t (p INT, k BIGINT) PARTITIONED BY (p)");
    IntStream.range(0, 4)
        .forEach(i -> lake.run("INSERT INTO t SELECT range % 3, hash(range) >> 1 FROM range(300)"));
    Report run =
        cadastre.maintain("t", new MaintainOptions().byteBudget(status().count("bytes") / 2));
    assertThat(run.text()).contains("over the budget");
    assertThat(lake.files("t")).hasSizeBetween(4, 11);
    assertThat(status().values()).containsEntry("healthy", false);
    maintain();
    assertThat(status().values()).containsEntry("healthy", true);
  }

  @Test
  void deletesOfEveryKindAreFoldedIn() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS FROM range(100); DELETE FROM t WHERE range < 20");
    lake.deleteByEquality("t", 50);
    assertThat(status().values())
        .containsEntry("masked_rows", 20L)
        .containsEntry("equality_deletes", 1L);
    maintain();
    assertThat(lake.iceberg("t").currentSnapshot().summary())
        .containsEntry("total-delete-files", "0")
        .containsEntry("total-records", "79");
  }

  @Test
  void aConflictCostsOnlyItsGroupAndYoungPartitionsWait() {
    lake.run(
        "CREATE TABLE t (p INT, k INT) PARTITIONED BY (p) TBLPROPERTIES ('cadastre.maintain.min-partition-age' = '1h', 'cadastre.maintain.group-size' = '2KB')");
    IntStream.range(0, 4).forEach(i -> lake.run("INSERT INTO t VALUES (1, %1$s), (2, %1$s)", i));
    assertThat(maintain().text()).contains("2 partitions still being written");
    lake.run("ALTER TABLE t UNSET TBLPROPERTIES ('cadastre.maintain.min-partition-age')");
    lake.interfere("Committing", other -> other.run("DELETE FROM t WHERE p = 1 AND k = 0"));
    assertThat(maintain().text()).contains("another writer changed them");
    assertThat(lake.byFile("t", "p")).containsExactly("1", "1", "1", "2,2,2,2");
  }

  @Test
  void dataIsDroppedOnlyPastADeclaredRetention() {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (days(ts)) AS SELECT now() - to_days(unnest([0, 9, 12, NULL])) AS ts");
    assertThat(maintain().count("commits")).isZero();
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.retention' = '10d')");
    List<String> before = lake.files("t");
    String listed = cadastre.maintain("t", new MaintainOptions().dryRun(true)).text();
    assertThat(lake.files("t")).isEqualTo(before);
    maintain();
    assertThat(before.stream().filter(file -> !lake.files("t").contains(file)))
        .singleElement()
        .satisfies(file -> assertThat(listed).contains(file));
    lake.refuses(
        "ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.retension' = '1d')",
        "Did you mean 'retention'");
  }

  @Test
  void expiryKeepsTagsAndFlinksLastCheckpoint() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1') AS SELECT 1 AS a");
    Table table = lake.iceberg("t");
    table.manageSnapshots().createTag("first", table.currentSnapshot().snapshotId()).commit();
    lake.run("INSERT OVERWRITE t VALUES (2)");
    Path expired = Path.of(lake.files("t").get(0));
    lake.run("INSERT OVERWRITE t VALUES (3)");
    table
        .newAppend()
        .set("flink.job-id", "j")
        .set("flink.max-committed-checkpoint-id", "7")
        .commit();
    lake.run("INSERT INTO t VALUES (4); INSERT INTO t VALUES (5)");
    assertThat(status().count("reclaimable_bytes")).isPositive();
    maintain();
    assertThat(lake.snapshots("t")).isEqualTo(4);
    assertThat(expired).doesNotExist();
    assertThat(lake.rows("FROM t VERSION AS OF 'first'")).containsExactly("1");
  }

  @Test
  void smallFilesOfAnEarlierPartitioningAreStillCompacted() {
    lake.run("CREATE TABLE t (a INT)");
    IntStream.range(0, 5).forEach(i -> lake.run("INSERT INTO t VALUES (%s)", i));
    long before = lake.iceberg("t").currentSnapshot().snapshotId();
    lake.run("ALTER TABLE t ADD PARTITION FIELD truncate(10, a); OPTIMIZE t");
    lake.run("RESTORE TABLE t TO VERSION AS OF " + before);
    assertThat(status().values()).containsEntry("healthy", false);
    maintain();
    assertThat(lake.byFile("t", "a")).containsExactly("0,1,2,3,4");
    assertThat(status().values()).containsEntry("healthy", true);
  }

  @Test
  void manifestsAreRewrittenAndOneBrokenTableStopsNoOther() {
    lake.run("CREATE TABLE broken AS SELECT 1 AS a; CREATE TABLE t (p INT) PARTITIONED BY (p)");
    Folders.delete(lake.warehouse.resolve("default/broken/metadata"));
    IntStream.range(0, 19).forEach(i -> lake.run("INSERT INTO t VALUES (%s)", i));
    Report run = cadastre.maintain(new MaintainOptions());
    assertThat(run.count("failures")).isEqualTo(1);
    Table table = lake.iceberg("t");
    assertThat(table.currentSnapshot().dataManifests(table.io())).hasSize(1);
  }

  @Test
  void changedQueriesAreRelearnedAndTheLayoutThenSettles() {
    lake.run(
        "CREATE TABLE t CLUSTER BY AUTO TBLPROPERTIES ('cadastre.target-file-rows' = '500', 'cadastre.maintain.relearn-after' = '0s') AS SELECT hash(i) % 1000 AS a, hash(i, 1) % 1000 AS b FROM range(8000) r(i)");
    List<Boolean> relearned = new ArrayList<>();
    for (String column : List.of("a", "a", "b", "b", "a", "b")) {
      IntStream.range(0, 25)
          .forEach(
              i ->
                  lake.rows(
                      "SELECT count(*) FROM t WHERE %s = %s", column, 39 * i + relearned.size()));
      relearned.add(maintain().text().contains("relearn"));
    }
    assertThat(relearned).containsExactly(true, false, false, true, false, false);
    assertThat(lake.filesRead("FROM t WHERE b = 500")).isLessThan(9);
  }
}
