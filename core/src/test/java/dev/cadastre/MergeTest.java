package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MergeTest extends OnLake {
  private static final String UPSERT =
      "MERGE INTO t USING (%s) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";

  private void tenFiles(String properties) {
    lake.run(
        "CREATE TABLE t CLUSTER BY (id) TBLPROPERTIES ('cadastre.target-file-rows' = '100'"
            + properties
            + ") AS SELECT i AS id, 'old' AS v FROM range(1000) r(i)");
  }

  @Test
  void everyKindOfClauseAppliesInOrder() {
    lake.run(
        "CREATE TABLE t AS FROM (VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e')) v(id, v); CREATE TABLE keep AS SELECT 5 AS id");
    Report report =
        lake.run(
            """
            MERGE INTO t AS x USING (VALUES (1, 'del'), (2, 'B'), (6, 'F'), (7, 'no')) AS s(id, v) ON x.id = s.id
            WHEN MATCHED AND s.v = 'del' THEN DELETE
            WHEN MATCHED THEN UPDATE SET x.v = CASE WHEN x.v IS DISTINCT FROM s.v THEN x.v || s.v END
            WHEN NOT MATCHED AND v <> 'no' THEN INSERT (v, id) VALUES (v, id * 10)
            WHEN NOT MATCHED BY SOURCE AND id = 3 THEN UPDATE SET v = 'orphan'
            WHEN NOT MATCHED BY SOURCE AND id NOT IN (FROM keep) THEN DELETE""");
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("2 bB", "3 orphan", "5 e", "60 F");
    assertThat(report.text()).contains("1 row inserted, 2 updated, 2 deleted");
  }

  @Test
  void aRowMatchedTwiceIsAnErrorThatNamesItsKey() {
    lake.run("CREATE TABLE t AS SELECT 5 AS id, 'a' AS v");
    lake.refuses(UPSERT.formatted("SELECT 5 AS id, unnest(['b', 'c']) AS v"), "id = 5");
    assertThat(lake.snapshots("t")).isEqualTo(1);
  }

  @Test
  void sqlEqualityNeverMatchesANullKey() {
    lake.run("CREATE TABLE t (a INT, b INT)");
    for (int i = 0; i < 2; i++) {
      lake.run(
          "MERGE INTO t USING (SELECT 4 AS a, NULL::INT AS b) s ON t.a = s.a AND t.b = s.b WHEN NOT MATCHED THEN INSERT *");
    }
    assertThat(lake.rows("FROM t")).hasSize(2);
  }

  @Test
  void onlyTheFilesThatHoldTheActualKeysAreOpened() throws IOException {
    tenFiles("");
    for (String file : lake.files("t")) {
      if (!lake.value("SELECT min(id) FROM '%s'", file).matches("0|900")) {
        Files.delete(Path.of(file));
      }
    }
    Report report = lake.run(UPSERT.formatted("SELECT unnest([3, 7, 995]) AS id, 'new' AS v"));
    assertThat(report.count("files_considered")).isEqualTo(2);
    assertThat(
            lake.run(
                    "MERGE INTO t USING (SELECT '3' AS k) s ON s.k = id WHEN NOT MATCHED BY SOURCE AND id >= 990 THEN DELETE")
                .count("rows_deleted"))
        .isEqualTo(10);
  }

  @Test
  void rowsThatWouldNotChangeAreNotRewritten() {
    tenFiles("");
    assertThat(lake.run(UPSERT.formatted("FROM t")).count("rows_unchanged")).isEqualTo(1000);
    assertThat(lake.snapshots("t")).isEqualTo(1);
  }

  @Test
  void autoChoosesForEachFileAndAPropertyOverridesIt() {
    tenFiles("");
    Report dry = cadastre.explain("UPDATE t SET v = 'new' WHERE id < 50 OR id = 555");
    assertThat(lake.snapshots("t")).isEqualTo(1);
    Report done = lake.run("UPDATE t SET v = 'new' WHERE id < 50 OR id = 555");
    Stream.of(dry, done)
        .forEach(
            report ->
                assertThat(report.text()).contains("2 of 10 considered, 1 rewritten, 1 masked"));
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('write.delete.mode' = 'copy-on-write')");
    assertThat(lake.run("DELETE FROM t WHERE id = 777").count("files_rewritten")).isEqualTo(1);
  }

  @Test
  void rewrittenFilesKeepTheirPlaceInTheLayout() {
    tenFiles(", 'write.merge.mode' = 'copy-on-write'");
    lake.run(UPSERT.formatted("SELECT range * 50 AS id, 'new' AS v FROM range(20)"));
    assertThat(lake.byFile("t", "id"))
        .hasSize(10)
        .allMatch(
            ids ->
                Arrays.equals(
                    Stream.of(ids.split(",")).mapToInt(Integer::parseInt).toArray(),
                    IntStream.range(0, 100)
                        .map(i -> i + Integer.parseInt(ids.split(",")[0]))
                        .toArray()));
    assertThat(cadastre.optimize("t", new OptimizeOptions()).count("commits")).isZero();
  }

  @Test
  void scatteredKeysAreBlamedOnTheLayout() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '100') AS SELECT i * 7919 % 1000 AS id, 'old' AS v FROM range(1000) r(i)");
    assertThat(lake.run(UPSERT.formatted("SELECT 500 AS id, 'new' AS v")).string("advice"))
        .contains("--sort id");
    assertThat(
            cadastre.optimize("t", new OptimizeOptions().queriesFromHistory()).values().get("keys"))
        .isEqualTo(List.of("id"));
  }

  @Test
  void anUpdateMovesRowsBetweenPartitionsAndSetsStructMembers() {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (p) AS SELECT i % 2 AS p, {a: i, b: -0.0::DOUBLE} AS s FROM range(4) r(i); UPDATE t SET p = 7, s.a = s.a + 10 WHERE s.a = 1");
    assertThat(lake.rows("SELECT s.a FROM t WHERE p = 7")).containsExactly("11");
    assertThat(lake.rows("SHOW PARTITIONS t")).hasSize(3);
    lake.refuses("UPDATE t SET q = 1", "no column 'q'");
    lake.refuses("UPDATE t SET p = 'x'", "'x'");
  }

  @ParameterizedTest
  @CsvSource({"2, copy-on-write", "2, merge-on-read", "3, merge-on-read"})
  void aDeleteDuringARewriteIsNotUndone(int version, String mode) {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('format-version' = '%s', 'write.delete.mode' = '%s') AS SELECT unnest([10, 20, 30]) AS id",
        version, mode);
    lake.interfere("Committing", other -> other.run("DELETE FROM t WHERE id = 20"));
    cadastre.optimize("t", new OptimizeOptions().sort("id"));
    assertThat(lake.byFile("t", "id")).containsExactly("10,30");
    assertThat(lake.rows("FROM t")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void aRewriteDuringADeleteDoesNotLoseIt(String mode) {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = '%s') AS SELECT unnest([10, 20, 30]) AS id",
        mode);
    lake.interfere("Finding", other -> other.run("OPTIMIZE t ZORDER BY (id)"));
    lake.run("DELETE FROM t WHERE id = 20");
    assertThat(lake.rows("FROM t")).containsExactly("10", "30");
  }

  @Test
  void workOnOtherFilesDoesNotDisturbARewrite() {
    lake.run(
        "CREATE TABLE t (id INT) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read'); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)");
    lake.interfere(
        "Committing",
        other -> other.run("INSERT INTO t VALUES (8), (9); DELETE FROM t WHERE id = 9"));
    assertThat(cadastre.optimize("t", new OptimizeOptions()).count("files_rewritten")).isEqualTo(2);
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1", "2", "8");
  }

  @Test
  void anEqualityDeleteDuringARewriteStillApplies() {
    lake.run("CREATE TABLE t AS SELECT unnest([10, 20, 30]) AS id");
    lake.interfere("Committing", other -> other.deleteByEquality("t", 20));
    assertThat(cadastre.optimize("t", new OptimizeOptions().sort("id")).count("commits"))
        .isPositive();
    lake.run("INSERT INTO t VALUES (21)");
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("10", "21", "30");
  }

  @Test
  void twoUpsertsOfOneNewKeyAreSerial() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    lake.interfere(
        "Checking", other -> other.run(UPSERT.formatted("SELECT 1 AS id, 'first' AS v")));
    lake.run(UPSERT.formatted("SELECT 1 AS id, 'second' AS v"));
    assertThat(lake.rows("FROM t")).containsExactly("1 second");
  }
}
