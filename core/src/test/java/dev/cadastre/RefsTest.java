package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefsTest extends OnLake {
  private long first;

  @BeforeEach
  void writeTwice() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a, 2 AS tag");
    first = lake.iceberg("t").currentSnapshot().snapshotId();
    lake.run("INSERT INTO t VALUES (2, 2)");
  }

  @Test
  void tagsAndBranchesAreMadeListedReadAndDropped() {
    lake.run("ALTER TABLE t CREATE TAG `v-1` AS OF VERSION %s RETAIN 7 DAYS", first);
    lake.run(
        "ALTER TABLE t CREATE BRANCH audit RETAIN 2 HOURS WITH SNAPSHOT RETENTION 3 SNAPSHOTS 5 MINUTES");
    lake.run("ALTER TABLE t CREATE TAG IF NOT EXISTS `v-1`");
    assertThat(lake.rows("FROM t VERSION AS OF 'v-1'")).hasSize(1);
    assertThat(lake.rows("SHOW TAGS t"))
        .singleElement()
        .asString()
        .startsWith("v-1 tag " + first)
        .contains(" 604800000 ");
    assertThat(lake.rows("SHOW BRANCHES IN t"))
        .hasSize(2)
        .first()
        .asString()
        .endsWith("7200000 3 300000");

    lake.run(
        "ALTER TABLE t CREATE OR REPLACE TAG `v-1`; ALTER TABLE t REPLACE BRANCH audit AS OF VERSION %s",
        first);
    assertThat(lake.rows("FROM t VERSION AS OF 'v-1'")).hasSize(2);
    assertThat(lake.rows("FROM t VERSION AS OF 'audit'")).hasSize(1);

    lake.run(
        "ALTER TABLE t DROP TAG `v-1`; ALTER TABLE t DROP BRANCH audit; ALTER TABLE t DROP TAG IF EXISTS gone; ALTER TABLE t DROP tag");
    assertThat(lake.rows("SHOW REFS t")).singleElement().asString().startsWith("main branch");
    assertThat(lake.rows("FROM t ORDER BY a")).containsExactly("1", "2");
  }

  @Test
  void mistakesAreNamed() {
    lake.run("ALTER TABLE t CREATE TAG v; CREATE TABLE empty (a INT)");
    lake.refuses("ALTER TABLE t CREATE TAG v", "already exists");
    lake.refuses("ALTER TABLE t DROP BRANCH IF EXISTS v", "is a tag");
    lake.refuses("ALTER TABLE t REPLACE TAG w", "SHOW TAGS t");
    lake.refuses("ALTER TABLE t DROP BRANCH w", "SHOW BRANCHES t");
    lake.refuses("ALTER TABLE t DROP BRANCH main", "RESTORE");
    lake.refuses("ALTER TABLE t CREATE TAG w AS OF VERSION 7", "no snapshot named 7");
    lake.refuses("ALTER TABLE t CREATE TAG w RETAIN 3 WEEKS", "DAYS, HOURS or MINUTES");
    lake.refuses("ALTER TABLE t CREATE TAG w RETAIN 0 DAYS", "a number");
    lake.refuses("ALTER TABLE empty CREATE TAG w", "no snapshot yet");
  }

  @ParameterizedTest
  @CsvSource({"USING DELTA, Delta table", "STORED AS PARQUET, Hive folder"})
  void otherFormatsHaveNone(String clause, String name) {
    lake.run("CREATE TABLE o (a INT) " + clause);
    lake.refuses("ALTER TABLE o CREATE TAG v", "CREATE TAG needs an Iceberg table", name);
    lake.refuses(
        "ALTER TABLE o DROP BRANCH IF EXISTS v", "DROP BRANCH needs an Iceberg table", name);
    lake.refuses("SHOW TAGS o", "SHOW TAGS needs an Iceberg table", name);
  }

  @Test
  void anErasureNamesTheStatementThatClearsItsWay() {
    lake.run("ALTER TABLE t CREATE TAG `v-1`");
    String drop = "ALTER TABLE t DROP TAG \"v-1\"";
    assertThat(cadastre.erase("t", EraseOptions.where("a = 1").dryRun(true)).text()).contains(drop);
    assertThat(cadastre.erase("t", EraseOptions.where("a = 1")).text()).contains(drop);
    lake.run(drop);
    assertThat(cadastre.erase("t", EraseOptions.where("a = 1")).as(EraseResult.class).complete())
        .isTrue();
  }
}
