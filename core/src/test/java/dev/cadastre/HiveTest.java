package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.TextFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HiveTest extends OnLake {
  private List<String> contents(String table) {
    return lake.files(table).stream()
        .map(Path::of)
        .map(
            file ->
                file.getFileName()
                    + ":"
                    + TextFiles.read(file, 1000)
                        .replaceAll("\u0001.*", "")
                        .replace("\n", " ")
                        .strip())
        .toList();
  }

  private void bucketed(String name, int buckets, String rest, String query) {
    lake.run(
        "CREATE TABLE "
            + name
            + " CLUSTERED BY (id) INTO "
            + buckets
            + " BUCKETS "
            + rest
            + " AS "
            + query);
  }

  @Test
  void bucketFilesAreNamedAndFilledAsHiveDoes() {
    lake.run(
        """
        set hive.enforce.bucketing=true;
        set mapreduce.job.reduces=4;
        CREATE TABLE source AS SELECT 11 - i AS id, 'n' AS name, 20 AS age FROM range(1, 11) r(i);
        CREATE TABLE staff (id INT, name STRING, age INT) CLUSTERED BY (id) INTO 3 BUCKETS STORED AS TEXTFILE;
        INSERT INTO staff SELECT id, name, age FROM source DISTRIBUTE BY id SORT BY id ASC;
        CREATE TABLE v2 (id INT) CLUSTERED BY (id) SORTED BY (id) INTO 3 BUCKETS STORED AS TEXTFILE TBLPROPERTIES ('bucketing_version'='2');
        INSERT INTO v2 SELECT id FROM source""");
    assertThat(contents("staff"))
        .containsExactly("000000_0:3 6 9", "000001_0:1 4 7 10", "000002_0:2 5 8");
    assertThat(contents("v2"))
        .containsExactly("000000_0:7 9", "000001_0:1 5 8 10", "000002_0:2 3 4 6");
    assertThat(lake.notices)
        .anyMatch(notice -> notice.contains("hive.enforce.bucketing has no effect"));
    assertThat(lake.value("SHOW CREATE TABLE staff")).contains("'bucketing_version' = '1'");
    assertThat(lake.filesRead("FROM staff WHERE id IN (3, 6)")).isEqualTo(1);
    assertThat(
            lake.rows("SELECT s.id FROM staff TABLESAMPLE(BUCKET 3 OUT OF 3 ON id) s ORDER BY 1"))
        .containsExactly("2", "5", "8");
    assertThat(lake.rows("SELECT id FROM staff TABLESAMPLE(BUCKET 2 OUT OF 6) ORDER BY 1"))
        .containsExactly("1", "7");
    assertThat(lake.filesRead("FROM staff TABLESAMPLE(BUCKET 2 OUT OF 6)")).isEqualTo(1);
    lake.refuses("DELETE FROM staff", "needs an Iceberg table");
  }

  @Test
  void icebergHasItsOwnBuckets() {
    bucketed("t", 3, "", "SELECT i::INT AS id FROM range(1, 11) r(i)");
    assertThat(lake.byFile("t", "id")).containsExactly("1,5,6,8,10", "2,3,4,7,9");
    assertThat(lake.rows("FROM t TABLESAMPLE(BUCKET 1 OUT OF 3)")).hasSize(5);
    assertThat(lake.filesRead("FROM t TABLESAMPLE(BUCKET 2 OUT OF 3)")).isZero();
  }

  @Test
  void distributeByKeepsEqualKeysInOneFile() {
    lake.run(
        "CREATE TABLE t (k INT, v INT); SET mapreduce.job.reduces = 3; INSERT INTO t SELECT i % 9 AS k, i AS v FROM range(90) r(i) DISTRIBUTE BY k SORT BY v DESC");
    assertThat(lake.files("t")).hasSizeBetween(2, 3);
    assertThat(
            lake.byFile(
                "t", "count(*) = 10 * count(DISTINCT k), list(v) = list(v ORDER BY v DESC)"))
        .containsOnly("true true");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "STORED AS PARQUET",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\' STORED AS TEXTFILE"
      })
  void everyTypeSurvivesAndPartitionsCanBeReplaced(String format) {
    String rows =
        "SELECT * EXCLUDE (struct, map), {a: 'x,y'} AS struct, MAP {'k': 1} AS map, '\"a,\\b' AS tricky, 'NaN'::DOUBLE AS nan, id % 2 AS p FROM (SELECT "
            + EVERY_TYPE
            + " FROM range(12) r(i))";
    lake.run("CREATE TABLE t PARTITIONED BY (p) " + format + " AS " + rows);
    assertThat(lake.rows("FROM t ORDER BY id")).isEqualTo(lake.rows(rows));
    lake.run(
        "INSERT OVERWRITE TABLE t PARTITION (p) FROM t WHERE id = 1; INSERT INTO t PARTITION (p = 5) SELECT * EXCLUDE (p) FROM t WHERE id = 0");
    assertThat(lake.rows("SELECT p, count(*) FROM t GROUP BY p ORDER BY p"))
        .containsExactly("0 6", "1 1", "5 1");
    lake.run("ALTER TABLE t DROP PARTITION (p = 0)");
    assertThat(lake.rows("SHOW PARTITIONS t").stream().map(row -> row.split(" ")[0]))
        .containsExactly("p=1", "p=5");
  }

  @Test
  void textThatWouldBeMisreadIsRefused() {
    lake.run(
        "CREATE TABLE t (a STRING) PARTITIONED BY (p STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','; INSERT INTO t VALUES ('', 'x'), (NULL, 'x')");
    Stream.of("'a,b'", "'a' || chr(10)", "'\\N'")
        .forEach(value -> lake.refuses("INSERT INTO t VALUES (" + value + ", 'x')", "Column 'a'"));
    lake.refuses("INSERT INTO t VALUES ('a', '')", "back as null");
    assertThat(lake.rows("FROM t")).containsExactly(" x", "null x");
  }

  @Test
  void foldersOfOthersAreAttachedAndKept() {
    Stream.of("__HIVE_DEFAULT_PARTITION__", "null", "x")
        .forEach(value -> lake.write("ext/p=" + value + "/part-0", "1\n"));
    lake.run(
        "CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (p STRING) LOCATION '%s'",
        lake.folder.resolve("ext"));
    assertThat(
            Stream.of("p IS NULL", "p = 'null'", "p IS NOT NULL")
                .map(filter -> lake.rows("FROM t WHERE " + filter).size()))
        .containsExactly(1, 1, 2);
    Path late = lake.write("ext/p=R%2FD/part-0", "2\n");
    assertThat(lake.rows("FROM t WHERE p = 'R/D'")).containsExactly("2 R/D");
    lake.run("DROP TABLE t PURGE");
    assertThat(late).exists();
  }

  @Test
  void bucketsThatDoNotMatchTheDeclaredHashAreRefused() {
    lake.write("b/000000_0", "7\n9\n");
    String attach =
        "CREATE EXTERNAL TABLE t (id INT) CLUSTERED BY (id) INTO 3 BUCKETS LOCATION '"
            + lake.folder.resolve("b")
            + "'";
    lake.refuses(attach, "000000_0", "'bucketing_version'='2'");
    lake.run(attach + " TBLPROPERTIES ('bucketing_version'='2')");
    assertThat(lake.rows("FROM t WHERE id = 7")).hasSize(1);
    lake.refuses(
        "CREATE TABLE d (id DOUBLE) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS PARQUET",
        "not supported");
  }

  @Test
  void onlyTablesWithOneHashAreJoinedBucketByBucket() {
    String keys = "SELECT i::INT AS id, i * 10 AS v FROM range(8) r(i)";
    bucketed("four", 4, "STORED AS PARQUET", keys);
    bucketed("two", 2, "STORED AS TEXTFILE", keys);
    bucketed("three", 3, "STORED AS PARQUET", keys);
    bucketed("second", 4, "STORED AS PARQUET TBLPROPERTIES ('bucketing_version'='2')", keys);
    bucketed("ice", 4, "", keys);
    String join =
        "SELECT a.id FROM four a JOIN %s b ON a.id = b.id WHERE a.id IN (2, 3, 6, 7) ORDER BY 1";
    assertThat(cadastre.explain(join.formatted("two")).text()).contains("fits in memory");
    lake.run("SET cadastre.bucket_join = always");
    Map.of(
            "two",
            "in 2 pairs",
            "three",
            "multiple of the other",
            "second",
            "version 2",
            "ice",
            "Iceberg's hash")
        .forEach(
            (table, reason) -> {
              assertThat(cadastre.explain(join.formatted(table)).string("bucket_join_reason"))
                  .contains(reason);
              assertThat(lake.rows(join, table)).containsExactly("2", "3", "6", "7");
            });
  }

  @Test
  void aBucketJoinAnswersAsAPlainOneDoes() {
    bucketed(
        "a", 8, "", "SELECT nullif(i % 40, 3) AS id, i AS v, 'a' AS only_a FROM range(100) r(i)");
    bucketed("b", 4, "", "SELECT nullif(i, 25)::INT AS id, -i AS v FROM range(20, 60) r(i)");
    for (String query :
        List.of(
            "SELECT * FROM a FULL JOIN b USING (id)",
            "SELECT a.*, b.v FROM a LEFT JOIN b ON b.id = a.id AND b.v < -30",
            "SELECT x.id, only_a, sum(x.v + y.v) FROM a x, b y WHERE x.id = y.id AND x.v > 5 GROUP BY x.id, only_a HAVING count(*) > 1",
            "SELECT abs(id) % 3 AS k, round(avg(a.v), 3), count(b.v), min(only_a) FROM a LEFT JOIN b USING (id) WHERE a.v > 2 GROUP BY k ORDER BY count(*)",
            "SELECT count(DISTINCT a.v % 7), median(b.v), count(*) FROM a JOIN b ON a.id = b.id",
            "SELECT count(*), max(c.v) FROM a RIGHT JOIN b ON a.id = b.id JOIN a c ON c.v = -b.v WHERE a.v IS NULL")) {
      lake.run("SET cadastre.bucket_join = never");
      List<String> columns = cadastre.sql(query).columns();
      List<String> plain = lake.rows(query);
      lake.run("SET cadastre.bucket_join = always");
      assertThat(cadastre.explain(query).values()).as(query).containsEntry("bucket_join", true);
      assertThat(cadastre.sql(query).columns()).isEqualTo(columns);
      assertThat(lake.rows(query)).isNotEmpty().containsExactlyInAnyOrderElementsOf(plain);
    }
  }
}
