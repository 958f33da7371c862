package dev.cadastre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.junit.jupiter.api.Test;

class SkippingTest extends OnLake {
  @Test
  void nanIsNeverSkipped() {
    lake.run("CREATE TABLE t AS SELECT unnest([8.0, 'NaN'::DOUBLE]) AS x");
    Stream.of("x <> 8", "x > 9", "x = 'NaN'", "NOT x <= 8", "x < 9")
        .forEach(filter -> assertThat(lake.rows("FROM t WHERE " + filter)).as(filter).hasSize(1));
  }

  @Test
  void aRowGroupWithoutBoundsLeavesItsFileWithoutBounds() {
    lake.run(
        "CREATE TABLE t AS SELECT CASE WHEN i = 130000 THEN 'NaN'::DOUBLE ELSE i END AS x, CASE WHEN i < 130000 THEN 'a' ELSE 'z' || repeat('é', 300) END AS s FROM range(130010) r(i)");
    assertThat(lake.rows("SELECT 1 FROM t WHERE x = 130005")).hasSize(1);
    assertThat(lake.rows("SELECT 1 FROM t WHERE s > 'b'")).hasSize(10);
  }

  @Test
  void boundsAreStoredAsTheSpecificationSays() {
    String text = "x".repeat(15) + "éz";
    lake.run(
        "CREATE TABLE t (d DECIMAL(9,2), s STRING, u UUID, z DOUBLE); INSERT INTO t VALUES (-0.01, '%1$s', uuid(), 0), (1.28, '%1$s', uuid(), 0)",
        text);
    Table table = lake.iceberg("t");
    DataFile file = table.currentSnapshot().addedDataFiles(table.io()).iterator().next();
    assertThat(ByteBuffers.toByteArray(file.lowerBounds().get(1))).containsExactly(0xFF);
    assertThat(ByteBuffers.toByteArray(file.upperBounds().get(1))).containsExactly(0x00, 0x80);
    assertThat(UTF_8.decode(file.lowerBounds().get(2)).toString()).isEqualTo("x".repeat(15) + "é");
    assertThat(UTF_8.decode(file.upperBounds().get(2)).toString()).isEqualTo("x".repeat(15) + "ê");
    assertThat(file.lowerBounds()).doesNotContainKey(3);
    assertThat(
            Conversions.<Double>fromByteBuffer(Types.DoubleType.get(), file.lowerBounds().get(4)))
        .isEqualTo(Double.valueOf(0.0));
    assertThat(lake.rows("FROM t WHERE s = '%s'", text)).hasSize(2);
  }

  /**
   * Ten files, the nth of which holds 100n to 100n + 99 in every column. This pins DuckDB's plan
   * format.
   */
  @Test
  void everyKindOfFilterSkipsWhatItShould() {
    lake.run(
        """
        CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '100') AS
        SELECT i::INT AS n, i::DECIMAL(30,2) AS wide, i::FLOAT AS f, lpad(i::VARCHAR, 3, '0') AS s, DATE '2020-01-01' + i::INT AS d,
          TIMESTAMP '2020-01-01' + to_days(i::INT) AS ts, TIMESTAMPTZ '2020-01-01' + to_days(i::INT) AS tz, i < 100 AS flag,
          CASE WHEN i >= 100 THEN i END AS gap, lpad(i::VARCHAR, 3, '0')::BLOB AS bin FROM range(1000) r(i);
        CREATE VIEW v AS SELECT n AS renamed FROM t""");
    Map<String, Integer> expected = new LinkedHashMap<>();
    Stream.of(
            "n = 5",
            "5 = n",
            "n BETWEEN 110 AND 120",
            "n IN (1, 2, NULL)",
            "n < 99.5",
            "NOT (n >= 100)",
            "n + 1 = 6",
            "n = '7'",
            "n < 300 / 4",
            "n IS NOT DISTINCT FROM 5",
            "wide = 150",
            "wide < 99.555",
            "f > 950.5",
            "s LIKE '12%'",
            "s LIKE '1_2%'",
            "starts_with(s, '9')",
            "d = '2020-01-05'",
            "d < TIMESTAMP '2020-01-05 10:00:00'",
            "ts::DATE = '2020-02-02'",
            "date_trunc('month', ts) = '2020-02-01'",
            "tz < '2020-02-02'",
            "tz::DATE = '2020-02-02'",
            "d < TIMESTAMPTZ '2020-01-05 10:00:00'",
            "flag",
            "gap IS NULL",
            "bin = '123'::BLOB",
            "n::BIGINT = 5")
        .forEach(filter -> expected.put(filter, 1));
    expected.putAll(
        Map.of(
            "n = 5 OR s LIKE '99%'",
            2,
            "n IN (5, 995)",
            2,
            "n NOT BETWEEN 50 AND 950",
            2,
            "NOT flag",
            9,
            "gap IS NOT NULL",
            9,
            "n = 5 AND n = 6",
            0,
            "ts > now()",
            0,
            "year(d) = 2020",
            4,
            "abs(n) = 5",
            10));
    Map<String, Integer> actual =
        expected.keySet().stream()
            .collect(
                toMap(filter -> filter, filter -> (int) lake.filesRead("FROM t WHERE " + filter)));
    assertThat(actual).containsAllEntriesOf(expected);
    assertThat(
            lake.filesRead(
                "WITH c AS (FROM t) SELECT * FROM c a JOIN v ON a.n = v.renamed WHERE renamed = 5"))
        .isEqualTo(1);
    assertThat(
            lake.filesRead("SELECT n FROM t WHERE n = 5 UNION ALL SELECT n FROM t WHERE n = 505"))
        .isEqualTo(2);
    assertThat(lake.explain("FROM t WHERE lower(s) = 'x' AND n < gap").text())
        .contains("s: lower() is applied", "compared with another column");
  }

  @Test
  void statementsWithoutAPlainScanStillSeeEveryRow() {
    lake.run("CREATE TABLE t AS SELECT i % 2 AS k, i AS t FROM range(10) r(i)");
    assertThat(lake.rows("PIVOT t ON k USING sum(t)")).containsExactly("20 25");
    assertThat(lake.rows("SELECT count FROM (SUMMARIZE t)")).containsExactly("10", "10");
    assertThat(lake.rows("SELECT max(t), count(*) FROM t WHERE EXISTS (FROM t)"))
        .containsExactly("9 10");
    assertThat(lake.rows("SELECT (SELECT count(*) FROM t), count(*) FROM t WHERE false"))
        .containsExactly("10 0");
    assertThat(lake.rows("WITH t AS (SELECT 1 AS x) FROM t")).containsExactly("1");
    assertThat(lake.rows("SELECT k, t FROM (SELECT 1 AS k, 2 AS t)")).containsExactly("1 2");
    assertThat(lake.rows("SELECT count(T.k) FROM cadastre.default.T")).containsExactly("10");
  }

  @Test
  void bloomFiltersSkipWhereBoundsCannot() {
    String properties =
        Stream.of("id", "name", "code", "money", "wide")
            .map(column -> "'write.parquet.bloom-filter-enabled.column." + column + "' = 'true'")
            .collect(joining(", "));
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '500', "
            + properties
            + ") AS SELECT id, 'n' || id AS name, md5(id::VARCHAR)::UUID AS code,"
            + " (id - 900)::DECIMAL(9,2) AS money, (id - 900)::DECIMAL(30,2) AS wide FROM (SELECT i * 7919 % 5000 AS id FROM range(5000) r(i))");
    for (String filter :
        List.of(
            "id = 2500",
            "name IN ('n2500')",
            "code = md5('2500')::UUID",
            "money = -100",
            "wide = -100")) {
      Report plan = lake.explain("FROM t WHERE " + filter);
      assertThat(plan.count("files_after_min_max")).as(filter).isGreaterThan(8);
      assertThat(plan.count("files_read")).as(filter).isBetween(1L, 2L);
      assertThat(lake.rows("FROM t WHERE " + filter)).as(filter).hasSize(1);
    }
    assertThat(
            lake.value(
                "SELECT count(*) FILTER (bloom_filter_excludes) FROM parquet_bloom_probe(['%s'], 'id', 2500)",
                String.join("', '", lake.files("t"))))
        .isIn("8", "9");
  }

  @Test
  void anUnfilteredCountOpensNoFileUnlessDeletesApply() throws IOException {
    lake.run("CREATE TABLE t AS FROM range(100); DELETE FROM t WHERE range = 5");
    assertThat(lake.value("SELECT count(*) FROM t")).isEqualTo("99");
    lake.run("OPTIMIZE t");
    Files.delete(Path.of(lake.files("t").get(0)));
    assertThat(lake.value("SELECT count(*) AS n FROM t")).isEqualTo("99");
  }
}
