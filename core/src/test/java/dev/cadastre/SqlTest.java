package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.junit.jupiter.api.Test;

class SqlTest extends OnLake {
  @Test
  void identityPartitionsAreFoldersAndHiddenOnesPruneByTheRawColumn() {
    lake.run(
        "CREATE TABLE v (id INT, ts TIMESTAMP) PARTITIONED BY (dt DATE, pays STRING); INSERT INTO v PARTITION (dt = '2026-09-13', pays = 'FR') VALUES (1, NULL)");
    assertThat(lake.files("v").get(0)).contains("/dt=2026-09-13/pays=FR/");
    lake.run(
        "CREATE TABLE t PARTITIONED BY (days(ts), bucket(4, id)) AS SELECT i AS id, TIMESTAMP '2026-01-01' + to_hours(i) AS ts FROM range(240) r(i)");
    assertThat(
            lake.explain("FROM t WHERE ts >= '2026-01-03' AND ts < '2026-01-04'")
                .count("files_after_partitions"))
        .isEqualTo(4);
    assertThat(lake.explain("FROM t WHERE id = 7").count("files_after_partitions")).isEqualTo(10);
    assertThat(lake.notices).anyMatch(notice -> notice.contains("tiny partitions"));
  }

  @Test
  void timesBefore1970FallInNegativePartitions() {
    lake.run("SET TIME ZONE 'Asia/Tokyo'");
    for (Map.Entry<String, Integer> grain :
        Map.of("years", -1, "months", -1, "days", -1, "hours", -2).entrySet()) {
      lake.run(
          "CREATE TABLE %1$s PARTITIONED BY (%1$s(ts)) AS SELECT TIMESTAMPTZ '1969-12-31 22:30:00+00' AS ts",
          grain.getKey());
      Table table = lake.iceberg(grain.getKey());
      assertThat(
              table
                  .currentSnapshot()
                  .addedDataFiles(table.io())
                  .iterator()
                  .next()
                  .partition()
                  .get(0, Integer.class))
          .isEqualTo(grain.getValue());
    }
  }

  @Test
  void partitionValuesStayText() {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (p) AS SELECT unnest(['R/D', NULL, 'null', '../x']) AS p");
    assertThat(lake.files("t"))
        .anyMatch(file -> file.contains("p=R%2FD"))
        .allMatch(
            file -> Path.of(file).normalize().startsWith(lake.warehouse.resolve("default/t/data")));
    assertThat(
            lake.value(
                "SELECT count(*) FILTER (p = 'R/D'), count(*) FILTER (p IS NULL), count(*) FILTER (p = 'null') FROM t"))
        .isEqualTo("1 1 1");
    Stream.of("p = 'R/D'", "p IS NULL", "p = 'null'")
        .forEach(filter -> assertThat(lake.filesRead("FROM t WHERE " + filter)).isEqualTo(1));
    lake.refuses("CREATE TABLE \"../up\" (a INT)", "cannot be a name");
  }

  @Test
  void anOverwriteReplacesOnlyThePartitionsWrittenUnlessTold() {
    lake.run(
        "CREATE TABLE t (v INT, p INT) PARTITIONED BY (p); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); INSERT OVERWRITE t VALUES (10, 1)");
    assertThat(lake.rows("SELECT v FROM t ORDER BY p")).containsExactly("10", "2", "3");
    lake.run("INSERT OVERWRITE TABLE t PARTITION (p = 2) SELECT 0 WHERE false");
    assertThat(lake.rows("SELECT v FROM t ORDER BY p")).containsExactly("10", "3");
    lake.run(
        "SET spark.sql.sources.partitionOverwriteMode = STATIC; INSERT OVERWRITE t SELECT v + 1, p FROM t WHERE p = 3");
    assertThat(lake.rows("FROM t")).containsExactly("4 3");
    lake.run("TRUNCATE TABLE t");
    assertThat(lake.rows("FROM t")).isEmpty();
  }

  @Test
  void valuesAreCastOrRefused() {
    lake.run(
        "CREATE TABLE t (id INT NOT NULL, d DECIMAL(9,2), day DATE, clock TIME, f FIXED(2), s STRUCT<a: INT>); INSERT INTO t (id, d) VALUES (1, 1.5); INSERT INTO t BY NAME SELECT 2 AS id, 'ab'::BLOB AS f, NULL AS day");
    assertThat(lake.rows("SELECT id, d, f FROM t WHERE d = 1.5 OR f = 'ab' ORDER BY id"))
        .containsExactly("1 1.50 null", "2 null 6162");
    lake.refuses("INSERT INTO t (id) VALUES (NULL)", "'id' is NOT NULL");
    lake.refuses("INSERT INTO t (id, day) VALUES (1, 'infinity')", "infinity");
    lake.refuses("INSERT INTO t (id, clock) VALUES (1, '24:00:00')", "24:00:00");
    lake.refuses("INSERT INTO t (id, f) VALUES (1, 'abc')", "exactly 2 bytes");
    lake.refuses("INSERT INTO t VALUES (1)", "1 column, but 6 are expected");
    lake.refuses("CREATE TABLE u AS SELECT INTERVAL 1 DAY AS i", "'i' has the type INTERVAL");
    lake.run(
        "CREATE TABLE u AS SELECT sum(id) AS total, 200::UTINYINT AS small, 18446744073709551615::UBIGINT AS huge, '2020-01-01'::TIMESTAMP_MS AS ms FROM t");
    assertThat(lake.rows("FROM u")).containsExactly("3 200 18446744073709551615 2020-01-01T00:00");
    assertThat(lake.snapshots("t")).isEqualTo(2);
  }

  @Test
  void columnsEvolveWithoutTouchingFiles() {
    lake.run(
        """
        CREATE TABLE t (id INT, old STRING, s STRUCT<a: INT, b: INT>, l ARRAY<STRUCT<x: FLOAT>>);
        INSERT INTO t VALUES (1, 'gone', {a: 1, b: 2}, [{x: 1.5}]);
        ALTER TABLE t DROP COLUMN old; ALTER TABLE t ADD COLUMN old STRING FIRST; ALTER TABLE t RENAME COLUMN s.a TO z;
        ALTER TABLE t ADD COLUMNS (s.c INT); ALTER TABLE t ALTER COLUMN id TYPE BIGINT; ALTER TABLE t RENAME COLUMN l.element.x TO y;
        INSERT INTO t (id) VALUES (5000000000)""");
    for (int pass = 0; pass < 2; pass++) {
      assertThat(lake.rows("FROM t WHERE id < 5"))
          .containsExactly("null 1 {z=1, b=2, c=null} [{y=1.5}]");
      lake.run("OPTIMIZE t");
    }
    lake.refuses("ALTER TABLE t ALTER COLUMN id TYPE INT", "cannot change from long to int");
    lake.refuses("ALTER TABLE t ADD COLUMN ID INT", "Two columns");
    lake.refuses("ALTER TABLE t DROP COLUMN idd", "Did you mean 'id'");
  }

  @Test
  void aNewPartitioningRewritesNothingUntilAsked() {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (months(d)) CLUSTER BY (k) AS SELECT DATE '2026-01-30' + (i % 4)::INT AS d, -i AS k FROM range(8) r(i)");
    List<String> before = lake.files("t");
    lake.run("ALTER TABLE t REPLACE PARTITION FIELD months(d) WITH days(d)");
    assertThat(lake.files("t")).isEqualTo(before);
    lake.refuses("INSERT OVERWRITE t VALUES ('2026-01-30', 0)", "earlier partitioning");
    lake.run("OPTIMIZE t");
    assertThat(lake.byFile("t", "k")).containsExactly("-4,0", "-5,-1", "-6,-2", "-7,-3");
    lake.run("ALTER TABLE t DROP PARTITION FIELD d_day; OPTIMIZE t");
    assertThat(lake.files("t")).hasSize(1);
  }

  @Test
  void droppingWholeFilesWritesNoData() {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (months(d), c) AS SELECT DATE '2026-01-15' + (31 * (i % 4))::INT AS d, 'c' || i % 3 AS c FROM range(24) r(i)");
    List<String> before = lake.files("t");
    lake.run(
        "ALTER TABLE t DROP PARTITION (d_month < '2026-02'), PARTITION (c = 'c0', d_month = '2026-02')");
    assertThat(lake.run("DELETE FROM t WHERE d >= '2026-04-01'").count("files_dropped"))
        .isEqualTo(3);
    assertThat(lake.files("t")).hasSize(5).isSubsetOf(before);
    assertThat(lake.rows("SHOW PARTITIONS t").get(0)).startsWith("d_month=2026-02/c=c1 1 2 ");
    lake.refuses("ALTER TABLE t DROP PARTITION (c = 'none')", "No partition");
  }

  @Test
  void tooManyPartitionsAreRefusedBeforeAnyIsWritten() {
    lake.refuses(
        "CREATE TABLE t PARTITIONED BY (id) AS SELECT range AS id FROM range(10001)",
        "10,001 partitions",
        "'id'",
        "bucket(16",
        "cadastre.max_partitions");
    assertThat(lake.warehouse.resolve("default/t")).doesNotExist();
    lake.run("SET cadastre.max_partitions = 2");
    lake.refuses("CREATE TABLE t PARTITIONED BY (range) AS FROM range(3)", "limit of 2");
  }

  @Test
  void earlierVersionsCanBeReadAndRestored() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    Snapshot first = lake.iceberg("t").currentSnapshot();
    lake.run("ALTER TABLE t ADD COLUMN b INT; INSERT INTO t VALUES (2, 2)");
    assertThat(
            lake.rows(
                "SELECT t.*, now.a FROM t VERSION AS OF %s JOIN t now ON now.a > t.a",
                first.snapshotId()))
        .containsExactly("1 2");
    assertThat(
            lake.rows(
                "FROM t TIMESTAMP AS OF '%s' x", Instant.ofEpochMilli(first.timestampMillis())))
        .containsExactly("1");
    assertThat(lake.rows("FROM t FOR TIMESTAMP AS OF now() + INTERVAL 1 HOUR WHERE a > 0"))
        .hasSize(2);
    lake.refuses("FROM t VERSION AS OF 5", "DESCRIBE HISTORY t");
    lake.run("RESTORE TABLE t TO VERSION AS OF %s", first.snapshotId());
    assertThat(lake.rows("FROM t")).containsExactly("1 null");
  }

  @Test
  void showCreateTableMakesTheSameTable() {
    lake.run(
        "CREATE TABLE t (id BIGINT NOT NULL COMMENT 'it''s', \"order\" MAP<STRING, ARRAY<INT>>, ts TIMESTAMPTZ) USING iceberg PARTITIONED BY (hours(ts), truncate(5, id)) TBLPROPERTIES ('format-version' = '3'); ALTER TABLE t WRITE ORDERED BY id DESC, ts NULLS LAST");
    String definition = lake.value("SHOW CREATE TABLE t");
    lake.run("DROP TABLE t; " + definition);
    assertThat(lake.value("SHOW CREATE TABLE t"))
        .isEqualTo(definition)
        .contains("hours(ts), truncate(5, id)", "id DESC, ts NULLS LAST");
    assertThat(lake.rows("DESCRIBE t")).first().isEqualTo("id BIGINT false it's");
    lake.refuses("ALTER TABLE t SET TBLPROPERTIES ('s3.secret-access-key' = 'x')", "credential");
  }

  @Test
  void filesStayUnlessPurgedAndANewTableNeverSharesTheirFolder() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    Path first = Path.of(lake.files("t").get(0));
    lake.run(
        "DROP TABLE t; CREATE TABLE t AS SELECT 2 AS a; CREATE OR REPLACE TABLE t CLUSTER BY (b) AS SELECT a + 1 AS b FROM t");
    assertThat(lake.rows("FROM t")).containsExactly("3");
    Path second = Path.of(lake.files("t").get(0));
    lake.run("DROP TABLE t PURGE");
    assertThat(first).exists().doesNotHaveToString(second.toString());
    assertThat(second.getParent()).isNotEqualTo(first.getParent());
    assertThat(second).doesNotExist();
  }

  @Test
  void viewsAndNamespacesResolveAsTheyWereDefined() {
    lake.run(
        "CREATE NAMESPACE sales; USE sales; CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v (b) AS FROM t; USE default; CREATE TABLE t AS SELECT 2 AS a; CREATE VIEW w AS FROM sales.v, t");
    assertThat(lake.rows("FROM w")).containsExactly("1 2");
    assertThat(lake.rows("SHOW TABLES IN sales"))
        .containsExactly("t sales iceberg", "v sales view");
    lake.refuses("CREATE OR REPLACE VIEW w AS FROM w", "by itself");
    lake.run("ALTER TABLE t RENAME TO sales.u");
    lake.refuses("FROM w", "no table 't'");
    assertThat(
            lake.rows(
                "SELECT a FROM sales.u JOIN '%s' USING (a)",
                lake.parquet("f.parquet", "SELECT 2 AS a")))
        .containsExactly("2");
  }

  @Test
  void errorsPointAtTheirPlace() {
    lake.run("CREATE TABLE flights (delay INT)");
    lake.refuses("SELECT 'é',\n  delay FORM flights", "line 2, column");
    lake.refuses("CREATE TABLE t (a INT)\nPARTITONED BY (a)", "line 2, column 1");
    lake.refuses("FROM fligts", "Did you mean 'flights'");
    lake.refuses("SELECT dely FROM flights", "delay");
    assertThat(lake.rows("SELECT count(delay) FROM flights")).containsExactly("0");
  }

  @Test
  void clusterByAutoLearnsFromTheQueriesRunHere() {
    lake.run(
        "CREATE TABLE t CLUSTER BY AUTO TBLPROPERTIES ('cadastre.target-file-rows' = '500') AS SELECT hash(i) % 100 AS a, hash(i, 1) % 100 AS b FROM range(5000) r(i)");
    lake.run("SET cadastre.query_log = off; FROM t WHERE a = 1; SET cadastre.query_log = on");
    Lake.refuses(
        () -> cadastre.optimize("t", new OptimizeOptions().queriesFromHistory()), "No query");
    IntStream.range(0, 20).forEach(i -> lake.rows("FROM t WHERE b = %s", 5 * i));
    lake.run("OPTIMIZE t");
    assertThat(lake.filesRead("FROM t WHERE b = 42")).isEqualTo(1);
  }

  @Test
  void aTableOpenedFromItsMetadataFileIsReadOnly() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    String file = TableUtil.metadataFileLocation(lake.iceberg("t"));
    assertThat(lake.rows("SELECT a FROM '%s' WHERE a = 1", file)).containsExactly("1");
    assertThat(cadastre.files(file)).hasSize(1);
    Lake.refuses(() -> cadastre.optimize(file, new OptimizeOptions()), "read-only");
  }

  @Test
  void largeResultsStreamAndLateErrorsKeepTheirText() {
    try (Result endless = cadastre.sql("FROM range(1000000000000)")) {
      assertThat(endless.next()).isTrue();
    }
    lake.refuses(
        "SELECT sum(CASE WHEN i = 3000000 THEN error('late') ELSE i END) FROM range(4000000) r(i)",
        "late");
    lake.refuses(
        "SELECT CASE WHEN i = 300000 THEN error('later') END FROM range(400000) r(i) WHERE i % 100 = 0",
        "later");
  }

  @Test
  void fixedValuesAreStoredAsSuchAtAnyDepth() {
    lake.run(
        "CREATE TABLE t (rare FIXED(2), many FIXED(16), l ARRAY<FIXED(1)>); INSERT INTO t SELECT nullif('a' || i % 3, 'a0')::BLOB, unhex(md5(i::VARCHAR)), [(i % 7)::VARCHAR::BLOB, NULL] FROM range(3000) r(i)");
    assertThat(
            lake.rows("SELECT DISTINCT type FROM parquet_metadata('%s')", lake.files("t").get(0)))
        .containsExactly("FIXED_LEN_BYTE_ARRAY");
    assertThat(lake.rows("SELECT rare, l[1] FROM t WHERE many = unhex(md5('1'))"))
        .containsExactly("6131 31");
  }
}
