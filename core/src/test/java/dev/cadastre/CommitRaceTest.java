package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rivals that act between a commit's plan and its landing. */
class CommitRaceTest extends OnLake {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET v = 1 WHERE id = 5",
        "DELETE FROM t WHERE id = 5",
        "MERGE INTO t USING (SELECT 5 AS k) ON id = k WHEN MATCHED THEN UPDATE SET v = 1"
      })
  void aRowDeletedFromAFileThatIsBeingCopiedStaysDeleted(String statement) {
    lake.run("CREATE TABLE t AS SELECT i AS id, 0 AS v FROM range(4, 8) r(i)");
    lake.interfere("Checking", other -> other.deleteByEquality("t", 7));
    lake.run(statement);
    assertThat(lake.rows("SELECT id FROM t WHERE v = 0 ORDER BY id")).containsExactly("4", "6");
  }

  @Test
  void theChecksOfACommitAreMadeAgainAfterALostRace() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    List<String> seen = new ArrayList<>();
    try (Workspace workspace = new Workspace(new Settings().warehouse(lake.warehouse))) {
      LakeTable table = workspace.warehouse().load(workspace.warehouse().name("t"));
      List<TableFile> files =
          TableWriter.of(table)
              .append(table.rows(table.files(), table.schema().columns()), table.schema());
      Change check =
          Change.checking(
              now -> {
                seen.add(now.properties().getOrDefault("progress", "none"));
                if (seen.size() == 1) {
                  lake.run("ALTER TABLE t SET TBLPROPERTIES ('progress' = 'rival')");
                }
                return Optional.empty();
              });
      table.forWriting().commit(Change.of("insert", new FileChange.Append(files)).and(check));
    }
    assertThat(seen).containsExactly("none", "rival");
    assertThat(lake.snapshots("t")).isEqualTo(2);
    lake.age(Duration.ofDays(4));
    assertThat(cadastre.maintain("t", new MaintainOptions()).text())
        .contains("1 orphan file")
        .doesNotContain("Left");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE OR REPLACE TABLE t AS SELECT 'text' AS a",
        "CREATE OR REPLACE TABLE t AS SELECT 2 AS b",
        "DROP TABLE t; CREATE TABLE t AS SELECT 2 AS a"
      })
  void rowsForOneTableDoNotLandInItsSuccessor(String rival) {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    lake.interfere("Checking", other -> other.run(rival));
    assertThatThrownBy(() -> lake.run("INSERT INTO t VALUES (9)"))
        .isInstanceOfSatisfying(
            CadastreException.class,
            e -> assertThat(e.kind()).isEqualTo(CadastreException.Kind.CONFLICT));
    assertThat(lake.rows("FROM t")).hasSize(1);
  }

  @Test
  void aDeleteIsNotRetriedOnAnotherTableOfThatName() {
    lake.run("CREATE TABLE t AS FROM range(3) r(a); CREATE TABLE u AS FROM t");
    lake.interfere(
        "Finding", other -> other.run("ALTER TABLE t RENAME TO old; ALTER TABLE u RENAME TO t"));
    assertThatThrownBy(() -> lake.run("DELETE FROM t WHERE a = 1"))
        .hasMessageContaining("another table");
    assertThat(lake.rows("FROM t UNION ALL FROM old")).hasSize(6);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Finding", "Rewriting", "Checking"})
  void aChangeOutlivesAnExpiryOfTheFilesThatItPlannedOn(String step) {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0') AS FROM range(3) r(a)");
    lake.interfere(
        step,
        other -> {
          other.run("DELETE FROM t WHERE a = 0");
          other.cadastre.maintain("t", new MaintainOptions());
        });
    lake.run("UPDATE t SET a = 9 WHERE a = 1");
    assertThat(lake.rows("FROM t ORDER BY a")).containsExactly("2", "9");
  }

  @Test
  void aChangeThatARestoreOvertookIsPlannedAgain() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    long first = lake.iceberg("t").currentSnapshot().snapshotId();
    lake.run("INSERT INTO t VALUES (2)");
    lake.interfere("Checking", other -> other.run("RESTORE TABLE t TO VERSION AS OF " + first));
    lake.run("UPDATE t SET a = a + 10");
    assertThat(lake.rows("FROM t")).containsExactly("11");
  }

  @Test
  void aFileThatChangesBeforeItIsCheckedIsNotCommitted(@TempDir Path scratch) {
    try (Lake own =
        new Lake(lake.folder, new Settings().warehouse(lake.warehouse).scratch(scratch))) {
      own.run(
          "CREATE TABLE t AS SELECT unnest([2, 1, 3]) AS a; CREATE TABLE alike AS SELECT unnest([1, 2, 4]) AS a");
      List<String> files = own.files("t");
      Path otherRows = Path.of(own.files("alike").get(0));
      own.interfere(
          "Checking",
          other ->
              Lake.filesUnder(scratch).stream()
                  .filter(file -> file.endsWith("0.parquet"))
                  .forEach(file -> Lake.copy(otherRows, file)));
      assertThatThrownBy(() -> own.cadastre.optimize("t", new OptimizeOptions().sort("a")))
          .hasMessageContaining("The 3 rows written differ from the 3 scanned");
      assertThat(own.files("t")).isEqualTo(files);
      assertThat(lake.warehouse.resolve("default/t/data").toFile().list()).hasSize(1);
    }
  }
}
