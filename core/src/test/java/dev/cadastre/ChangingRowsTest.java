package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.session.CatalogConfig;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements give what DuckDB gives on a plain table, or are refused. */
class ChangingRowsTest extends OnLake {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t VALUES %s",
        "INSERT INTO t (VALUES %s)",
        "WITH unused AS (SELECT 1) INSERT INTO t VALUES %s"
      })
  void eachValueIsCastToItsOwnColumn(String insert) {
    lake.run("CREATE TABLE t (price DECIMAL(9,2), n BIGINT, zip STRING)");
    lake.run(insert, "(3, 2e0, 1000), ('4.25', 1152921504606846977, '01000'), (DEFAULT, 0, NULL)");
    assertThat(lake.rows("FROM t"))
        .containsExactly("3.00 2 1000", "4.25 1152921504606846977 01000", "null 0 null");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t (s) VALUES ({a: 1, extra: 2})",
        "INSERT INTO t (s) SELECT {a: 1, inside: {b: 1, extra: 2}}",
        "INSERT INTO t (list) VALUES ([{a: 1, extra: 2}])",
        "INSERT INTO t (map) SELECT MAP {1: {a: 1, extra: 2}}",
        "UPDATE t SET s = {a: id, extra: 2}",
        "UPDATE t SET s.inside = {b: 1, extra: 2}",
        "MERGE INTO t USING (SELECT {a: 1, extra: 2} AS v) ON false WHEN NOT MATCHED THEN INSERT VALUES (2, v, NULL, NULL)"
      })
  void aFieldThatTheColumnLacksIsRefused(String statement) {
    lake.run(
        "CREATE TABLE t (id INT, s STRUCT(a INT, inside STRUCT(b INT)), list STRUCT(a INT)[], map MAP(INT, STRUCT(a INT))); INSERT INTO t (id) VALUES (1)");
    lake.refuses(statement, "has no field 'extra'");
    assertThat(lake.snapshots("t")).isEqualTo(1);
    lake.run(statement.replace(", extra: 2", ""));
    assertThat(lake.snapshots("t")).isEqualTo(2);
  }

  @Test
  void theWholeRowHasTheTablesColumnsAlone() {
    lake.run("CREATE TABLE t AS FROM (VALUES (1, 'a'), (2, 'b'), (3, 'c')) v(id, s)");
    lake.run(
        "DELETE FROM t WHERE t::VARCHAR = {id: 1, s: 'a'}::VARCHAR; UPDATE t SET s = to_json(t) WHERE id = 2");
    lake.run(
        "MERGE INTO t USING (SELECT 3 AS k) n ON id = k WHEN MATCHED THEN UPDATE SET s = to_json(n)");
    assertThat(lake.rows("SELECT s FROM t ORDER BY id"))
        .containsExactly("{\"id\":2,\"s\":\"b\"}", "{\"k\":3}");
    lake.refuses("DELETE FROM t WHERE COLUMNS(*) IS NULL", "one by one");
  }

  @Test
  void aRowCannotTakeTwoClausesByChance() {
    lake.run("CREATE TABLE t AS FROM range(100) r(id)");
    lake.refuses(
        "MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED AND random() < 0.5 THEN UPDATE SET id = -1 WHEN MATCHED THEN DELETE",
        "random",
        "source query");
  }

  @Test
  void aStarViewGivesEachValueUnderItsOwnName() {
    lake.run(
        """
        CREATE TABLE t AS SELECT 1 AS a, 2 AS b, 3 AS c;
        CREATE VIEW plain AS SELECT * FROM t; CREATE VIEW named (x, y, z) AS SELECT * FROM t;
        CREATE VIEW unrecorded AS SELECT * FROM t; CREATE VIEW swapped (c, a) AS SELECT a, c FROM t
        """);
    ViewCatalog views = (ViewCatalog) CatalogConfig.local(lake.warehouse).open();
    for (String view : List.of("unrecorded", "swapped")) {
      views
          .loadView(TableIdentifier.of("default", view))
          .updateProperties()
          .remove("cadastre.query-columns")
          .commit();
    }
    lake.run("ALTER TABLE t ADD COLUMN d INT");
    assertThat(lake.rows("SELECT z FROM named")).containsExactly("3");
    lake.run("ALTER TABLE t DROP COLUMN b");
    assertThat(
            lake.rows(
                "SELECT c FROM plain UNION ALL SELECT c FROM unrecorded UNION ALL SELECT a FROM swapped"))
        .containsExactly("3", "3", "3");
    lake.refuses("FROM named", "by position", "CREATE OR REPLACE VIEW");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"\"name\"|double quotes", "tags[1]|counting from 0"})
  void aViewThatSparkWouldMisreadIsWarnedOf(String column, String warning) {
    lake.run(
        "CREATE TABLE t AS SELECT 'a' AS name, [1] AS tags; CREATE VIEW safe AS SELECT name, [1] AS l FROM t");
    assertThat(lake.notices).isEmpty();
    lake.run("CREATE VIEW v AS SELECT %s AS x FROM t", column);
    assertThat(lake.notices).singleElement().asString().contains("Spark", warning);
  }

  @Test
  void aWriteMeantForABranchIsRefused() {
    lake.refuses("SET spark.wap.branch = audit", "main branch");
    lake.refuses("SET spark.wap.id = 7", "main branch");
  }

  @Test
  void aBranchHasTheTablesColumnsAndATagItsOwn() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    Table table = lake.iceberg("t");
    long id = table.currentSnapshot().snapshotId();
    table.manageSnapshots().createBranch("work", id).createTag("then", id).commit();
    lake.run("ALTER TABLE t ADD COLUMN b INT; INSERT INTO t VALUES (2, 2)");
    assertThat(lake.rows("FROM t VERSION AS OF 'work' WHERE b IS NULL")).containsExactly("1 null");
    assertThat(lake.rows("FROM t VERSION AS OF 'then'")).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ts < TIMESTAMP '280000-01-01'", "ts > TIMESTAMP '280000-01-01 (BC)'"})
  void aFarBoundSkipsNoHour(String condition) {
    lake.run("CREATE TABLE t PARTITIONED BY (hours(ts)) AS SELECT TIMESTAMP '2026-01-01' AS ts");
    assertThat(lake.rows("FROM t WHERE " + condition)).hasSize(1);
  }

  @Test
  void aMetadataFileIsATableAnywhereInFrom() {
    lake.run("CREATE TABLE t AS SELECT 7 AS a");
    String file =
        ((HasTableOperations) lake.iceberg("t")).operations().current().metadataFileLocation();
    assertThat(lake.rows("SELECT t.*, '%1$s' = '' FROM (VALUES (1)) v(x), '%1$s' t", file))
        .containsExactly("7 false");
    assertThat(lake.rows("SELECT 1, '%s'", file)).containsExactly("1 " + file);
  }

  @Test
  void readingATablesFilesByPatternIsWarnedOf() {
    Path folder = lake.parquet("events/one.parquet", "SELECT 1 AS a").getParent();
    lake.rows("FROM '%s/*.parquet'", folder);
    assertThat(lake.notices).isEmpty();
    lake.write("events/_delta_log/0.json", "{}");
    lake.rows("FROM '%s/*.parquet'", folder);
    assertThat(lake.notices).singleElement().asString().contains("Delta", "deleted rows");
  }

  @Test
  void aRowRewrittenTwiceIsCountedOnce() {
    lake.run(
        """
        CREATE TABLE t (a INT) PARTITIONED BY (a); INSERT INTO t VALUES (1), (2);
        ALTER TABLE t DROP PARTITION FIELD a; INSERT INTO t VALUES (3)
        """);
    assertThat(lake.run("OPTIMIZE t").values())
        .containsEntry("rows_written", 3L)
        .containsEntry("files_rewritten", 3L)
        .containsEntry("files_written", 1L);
  }

  @Test
  void aFieldOfAStructThatOlderFilesLackIsNull() {
    cadastre.adopt("t", lake.parquet("source/one.parquet", "SELECT 0 AS id").getParent());
    lake.run(
        """
        INSERT INTO t VALUES (1); ALTER TABLE t ADD COLUMN s STRUCT(a INT); INSERT INTO t VALUES (2, {a: 2});
        ALTER TABLE t ADD COLUMN s.b INT; ALTER TABLE t ADD COLUMN s.deep STRUCT(c INT);
        INSERT INTO t VALUES (3, {a: 3, b: 3, deep: {c: 3}})
        """);
    assertThat(lake.rows("SELECT s.a, s.b, s.deep.c FROM t ORDER BY id"))
        .containsExactly("null null null", "null null null", "2 null null", "3 3 3");
    lake.run("DELETE FROM t WHERE s.deep.c IS NULL AND s.a IS NULL");
    assertThat(lake.rows("FROM t")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"(SELECT 'A' COLLATE NOCASE AS k)", "lenient"})
  void aSourcesCollationSkipsNoMatch(String source) {
    lake.run(
        "CREATE TABLE t AS SELECT 'a' AS s; CREATE VIEW lenient AS SELECT 'A' COLLATE NOCASE AS k");
    lake.run("MERGE INTO t USING %s x ON s = k WHEN MATCHED THEN DELETE", source);
    assertThat(lake.rows("FROM t")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "UPDATE t SET a = rowid|rowid",
        "UPDATE t SET a = unnest([7, 8])|unnest",
        "MERGE INTO t USING (SELECT 1) s ON false WHEN NOT MATCHED THEN INSERT VALUES (UNNEST([7, 8]))|unnest"
      })
  void aValueWithNoMeaningForARowIsRefused(String statement, String cause) {
    lake.run("CREATE TABLE t AS FROM range(2) r(a)");
    lake.refuses(statement, cause);
  }

  @Test
  void aWithClauseServesUpdateAndDelete() {
    lake.run(
        """
        CREATE TABLE t AS FROM range(3) r(a); WITH gone AS (SELECT 0) DELETE FROM t WHERE a IN (FROM gone);
        WITH n AS (SELECT 2 AS v) UPDATE t SET a = (SELECT v * 5 FROM n) WHERE a = (FROM n)
        """);
    assertThat(lake.rows("FROM t ORDER BY a")).containsExactly("1", "10");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "STRING[]|TEXTFILE|[NULL]|text",
        "STRING[]|TEXTFILE|['']|text",
        "STRUCT(x INT)|TEXTFILE|{x: NULL}|text",
        "TINYINT|PARQUET|300|tinyint"
      })
  void aValueThatAHiveTableCannotKeepIsRefused(
      String type, String format, String value, String cause) {
    lake.run("CREATE TABLE h (a %s) STORED AS %s", type, format);
    lake.refuses("INSERT INTO h VALUES (" + value + ")", "'a'", cause);
    assertThat(lake.rows("FROM h")).isEmpty();
  }
}
