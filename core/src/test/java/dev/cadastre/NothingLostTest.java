package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.format.iceberg.IcebergTable;
import dev.cadastre.internal.format.iceberg.Reachable;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import org.apache.iceberg.ExpireSnapshots;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ordinary mistakes, each of which must cost no file and no change. */
class NothingLostTest extends OnLake {
  @ParameterizedTest
  @ValueSource(strings = {"old.parquet", "_delta_log/00000000000000000000.json", "a/b/c.orc"})
  void aLocationThatHoldsFilesIsRefused(String name) {
    Path file = lake.write("taken/" + name, "x");
    Path taken = lake.folder.resolve("taken");
    lake.refuses("CREATE TABLE t (a INT) LOCATION '" + taken + "'", "already holds files", "adopt");
    lake.run("CREATE TABLE u AS SELECT 1 AS a");
    lake.refuses(
        "CREATE OR REPLACE TABLE u (a INT) LOCATION '" + taken + "'", "already holds files");
    assertThat(taken.resolve("metadata")).doesNotExist();
    assertThat(file).exists();
    assertThat(lake.rows("FROM u")).containsExactly("1");
  }

  @Test
  void aTableIsReplacedAtItsOwnLocation() {
    for (int value = 1; value <= 2; value++) {
      lake.run(
          "CREATE OR REPLACE TABLE t LOCATION '%s' AS SELECT %s AS a",
          lake.folder.resolve("own"), value);
    }
    assertThat(lake.rows("FROM t")).containsExactly("2");
  }

  @Test
  void purgeLeavesTheFilesThatAnotherTableAdopted() {
    lake.run("CREATE TABLE t STORED AS PARQUET AS SELECT 1 AS a");
    cadastre.adopt("adopted", lake.warehouse.resolve("default/t"));
    lake.refuses("DROP TABLE t PURGE", "adopted", "without PURGE");
    assertThat(lake.rows("FROM t UNION ALL FROM adopted")).containsExactly("1", "1");

    Path file = Path.of(lake.files("t").get(0));
    lake.run("DELETE FROM adopted");
    lake.refuses("DROP TABLE t PURGE", "adopted");
    lake.run("DROP TABLE adopted; DROP TABLE t PURGE");
    assertThat(file).doesNotExist();
  }

  @Test
  void anExpiryDeletesNothingOnceTheNameIsAnotherTables() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a; CREATE TABLE u AS SELECT 2 AS a");
    try (Workspace workspace = new Workspace(new Settings().warehouse(lake.warehouse))) {
      IcebergTable table =
          (IcebergTable) workspace.warehouse().load(workspace.warehouse().name("t"));
      ExpireSnapshots real = table.iceberg().expireSnapshots();
      ExpireSnapshots thenSwapped =
          (ExpireSnapshots)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {ExpireSnapshots.class},
                  (proxy, method, arguments) -> {
                    method.invoke(real, arguments);
                    if (method.getName().equals("commit")) {
                      lake.run("ALTER TABLE t RENAME TO old; ALTER TABLE u RENAME TO t");
                    }
                    return proxy;
                  });
      assertThatThrownBy(() -> new Reachable(table).expire(thenSwapped))
          .hasMessageContaining("another table");
    }
    assertThat(lake.rows("FROM old")).containsExactly("1");
  }

  @ParameterizedTest
  @CsvSource({"12M, minutes or months", "120m, minutes or months", "30s, at least 1h"})
  void aDoubtfulRetentionDropsNothing(String retention, String cause) {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (dt) AS SELECT current_date - i::INT AS dt FROM range(5) r(i)");
    String key = "cadastre.maintain.retention";
    lake.refuses("ALTER TABLE t SET TBLPROPERTIES ('%s' = '%s')".formatted(key, retention), cause);
    lake.iceberg("t").updateProperties().set(key, retention).commit();
    assertThat(cadastre.maintain(new MaintainOptions()).text()).contains(cause);
    assertThat(lake.rows("FROM t")).hasSize(5);
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('%s' = '365d')", key);
    assertThat(cadastre.maintain(new MaintainOptions()).count("failures")).isZero();
  }

  @Test
  void aWarehouseThatIsNotThereIsNotHealthy() {
    Lake.refuses(cadastre::status, "no warehouse");
    lake.write("warehouse", "a plain file");
    Lake.refuses(cadastre::status, "no warehouse");
    Lake.refuses(() -> cadastre.maintain(new MaintainOptions()), "no warehouse");
  }

  @Test
  void anErasureTellsTheClockFromTextThatNamesIt() {
    lake.run(
        "CREATE TABLE t AS FROM (VALUES ('jane.now@example.org', 1), ('select', 2), ('ben', 3)) v(email, today)");
    cadastre.erase(
        "t", EraseOptions.where("email IN ('jane.now@example.org', 'select') AND today < 3"));
    assertThat(lake.rows("SELECT email FROM t")).containsExactly("ben");
    for (String condition : new String[] {"today < year(now())", "today IN (FROM range(9))"}) {
      Lake.refuses(
          () -> cadastre.erase("t", EraseOptions.where(condition)), "subquery or the time");
    }
  }

  @Test
  void anUpdateIsStoredThoughACollationHidesIt() {
    lake.run("CREATE TABLE t AS SELECT 'abc' AS s; UPDATE t SET s = upper(s) COLLATE NOCASE");
    assertThat(lake.rows("FROM t")).containsExactly("ABC");
  }

  @Test
  void aPartitionValueTooLongForAFolderChangesNothing() {
    lake.run(
        "CREATE TABLE h (id INT) PARTITIONED BY (p STRING) STORED AS PARQUET; INSERT INTO h VALUES (1, 'a')");
    lake.refuses("INSERT OVERWRITE h VALUES (2, repeat('€', 90)), (3, 'a')", "too long");
    assertThat(lake.rows("SELECT id FROM h")).containsExactly("1");
  }

  @Test
  void anUpdatedRowLeavesThePartitionOfAnEarlierSpec() {
    lake.run(
        """
        CREATE TABLE t (id INT, land STRING) PARTITIONED BY (land); INSERT INTO t VALUES (1, 'FR'), (2, 'FR');
        ALTER TABLE t DROP PARTITION FIELD land; UPDATE t SET land = 'DE' WHERE id = 1
        """);
    assertThat(lake.rows("SELECT id FROM t WHERE land = 'DE'")).containsExactly("1");
    assertThat(lake.rows("SELECT id FROM t WHERE land = 'FR'")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"7 AS other", "7 AS email"})
  void aRestoreAcrossAReplaceIsRefusedWithAWayThatWorks(String columns) {
    lake.run("CREATE TABLE t AS SELECT 'ada' AS email");
    long first = lake.iceberg("t").currentSnapshot().snapshotId();
    lake.run("CREATE OR REPLACE TABLE t AS SELECT " + columns);
    lake.refuses("RESTORE TABLE t TO VERSION AS OF " + first, "other columns", "CREATE OR REPLACE");
    lake.run("CREATE OR REPLACE TABLE t AS FROM t VERSION AS OF " + first);
    assertThat(lake.rows("FROM t")).containsExactly("ada");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"SELECT ts::VARCHAR AS ts, land FROM t", "SELECT ts, land, 1 AS country FROM t"})
  void aReplaceThatWouldLeaveUnreadableMetadataIsRefused(String query) {
    lake.run(
        """
        CREATE TABLE t PARTITIONED BY (days(ts), country) AS SELECT TIMESTAMP '2026-01-01' AS ts, 'FR' AS country;
        ALTER TABLE t RENAME COLUMN country TO land
        """);
    lake.refuses("CREATE OR REPLACE TABLE t AS " + query, "earlier partitioning", "another name");
    assertThat(lake.rows("SELECT land FROM t")).containsExactly("FR");
  }

  @Test
  void aSampleOfABucketJoinIsDrawnOnce() {
    lake.run(
        """
        CREATE TABLE a PARTITIONED BY (bucket(4, k)) AS FROM range(100) r(k);
        CREATE TABLE b PARTITIONED BY (bucket(4, k)) AS FROM a; SET cadastre.bucket_join = always
        """);
    assertThat(
            lake.value(
                "SELECT count(*) FROM a JOIN b ON a.k = b.k WHERE a.k >= 0 USING SAMPLE 10 ROWS"))
        .isEqualTo("10");
  }

  @Test
  void aConditionOnTheWholeRowSeesEveryColumn() {
    lake.run("CREATE TABLE t AS FROM (VALUES (1, 'keep'), (2, 'drop')) v(id, s)");
    lake.run("DELETE FROM t WHERE id > 0 AND NOT contains(t::VARCHAR, 'keep')");
    assertThat(lake.rows("SELECT id FROM t")).containsExactly("1");
  }

  @Test
  void aRestoreCanBeTakenBackAfterAColumnWasDropped() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a, 'x' AS b");
    long first = lake.iceberg("t").currentSnapshot().snapshotId();
    lake.run("INSERT INTO t VALUES (2, 'y')");
    long second = lake.iceberg("t").currentSnapshot().snapshotId();
    lake.run(
        "RESTORE TABLE t TO VERSION AS OF %s; ALTER TABLE t DROP COLUMN b; RESTORE TABLE t TO VERSION AS OF %s",
        first, second);
    assertThat(lake.rows("FROM t ORDER BY a")).containsExactly("1", "2");
    lake.run("CREATE OR REPLACE TABLE t AS SELECT 'text' AS a");
    lake.refuses("RESTORE TABLE t TO VERSION AS OF " + second, "has other columns");
  }

  @Test
  void aDecimalWhosePartitionWouldOverflowIsRefusedByName() {
    lake.run(
        "CREATE TABLE t (d DECIMAL(4,2)) PARTITIONED BY (truncate(2, d)); INSERT INTO t VALUES (-99.98), (NULL)");
    lake.refuses(
        "INSERT INTO t VALUES (-99.99)",
        "-99.99 cannot be partitioned by truncate[2]",
        "Widen the column");
    assertThat(lake.rows("FROM t")).hasSize(2);
  }

  @Test
  void aPurgeLeavesAFileThatTheTableGaveUpAndAnotherUses() {
    Path file = lake.parquet("source/a.parquet", "SELECT 1 AS a");
    cadastre.adopt("t", file.getParent());
    cadastre.adopt("u", file.getParent());
    lake.run(
        "ALTER TABLE t SET TBLPROPERTIES ('gc.enabled' = 'true', 'history.expire.max-snapshot-age-ms' = '0'); TRUNCATE TABLE t");
    cadastre.maintain("t", new MaintainOptions());
    lake.run("DROP TABLE t PURGE");
    assertThat(lake.rows("FROM u")).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void aFilePartitionedByADroppedColumnIsNeverMasked(int version) {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '%s', 'write.delete.mode' = 'merge-on-read') AS SELECT i AS id, i // 5 AS p FROM range(10) r(i)",
        version);
    lake.run(
        "CREATE TABLE u PARTITIONED BY (p) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS FROM t; DELETE FROM u WHERE id = 1; ALTER TABLE u DROP PARTITION FIELD p");
    lake.refuses("ALTER TABLE u DROP COLUMN p", "Run OPTIMIZE first");
    lake.run(
        "ALTER TABLE t DROP PARTITION FIELD p; ALTER TABLE t DROP COLUMN p; DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 7");
    assertThat(lake.value("SELECT sum(id) FROM t")).isEqualTo("37");
  }
}
