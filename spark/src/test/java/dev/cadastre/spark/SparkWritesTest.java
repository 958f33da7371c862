package dev.cadastre.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cadastre.MaintainOptions;
import dev.cadastre.OnLake;
import dev.cadastre.OptimizeOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cadastre on tables that Spark wrote. */
class SparkWritesTest extends OnLake {
  private SharedSpark spark;

  @BeforeEach
  void shareTheCatalog() {
    lake.run("CREATE TABLE first (a INT)");
    spark = SharedSpark.on(lake.warehouse);
  }

  private List<String> inSpark(String query) {
    return spark.sql(query).stream()
        .map(row -> row.stream().map(String::valueOf).collect(joining(" ")))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void evolvedTablesWithDeletesAreReadAndRewritten(int version) {
    String modes =
        version == 1
            ? ""
            : ", 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition'";
    Stream.of(
            "CREATE TABLE t (id INT, p STRING, s STRUCT<a: INT, b: FLOAT>) USING iceberg PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '"
                + version
                + "'"
                + modes
                + ")",
            "INSERT INTO t SELECT id, IF(id % 3 = 0, NULL, 'p'), named_struct('a', id, 'b', 0.5) FROM range(20)",
            "DELETE FROM t WHERE id IN (3, 4)",
            "ALTER TABLE t RENAME COLUMN s.a TO z",
            "ALTER TABLE t ALTER COLUMN id TYPE BIGINT",
            "ALTER TABLE t ADD COLUMN extra STRING",
            "ALTER TABLE t REPLACE PARTITION FIELD p WITH bucket(2, id)",
            "UPDATE t SET extra = 'x' WHERE id IN (5, 6)")
        .forEach(spark::sql);
    String query = "SELECT id, p, s.z, s.b, extra FROM t ORDER BY id";
    String lineage =
        version == 3
            ? "SELECT id, _row_id, _last_updated_sequence_number FROM t ORDER BY id"
            : query;
    List<String> expected = inSpark(query);
    List<String> ids = inSpark(lineage);
    assertThat(lake.rows(query)).hasSize(18).isEqualTo(expected);
    cadastre.optimize("t", new OptimizeOptions().sort("id"));
    assertThat(lake.files("t")).hasSize(2);
    assertThat(inSpark(query)).isEqualTo(expected);
    assertThat(inSpark(lineage)).isEqualTo(ids);
    assertThat(spark.count("SELECT count(*) FROM default.t.delete_files")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void anUpdateKeepsARowsIdAndAdvancesOnlyItsSequence(String mode) {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('format-version' = '3', 'write.update.mode' = '%s') AS SELECT range AS id, 0 AS v FROM range(3)",
        mode);
    lake.run("UPDATE t SET v = 1 WHERE id = 1; UPDATE t SET v = 2 WHERE id = 2");
    assertThat(inSpark("SELECT v, _row_id, _last_updated_sequence_number FROM t ORDER BY id"))
        .containsExactly("0 0 1", "1 1 2", "2 2 3");
  }

  @Test
  void importedFilesWithoutIdsOrPartitionColumnsAreRead() {
    Path folder = lake.folder.resolve("plain");
    spark
        .session()
        .sql(
            "SELECT id, TIMESTAMP '2026-01-01 10:00:00' AS ts, CAST(id % 2 AS INT) AS p FROM range(4)")
        .write()
        .partitionBy("p")
        .parquet(folder.toString());
    spark.sql("CREATE TABLE t (id BIGINT, ts TIMESTAMP, p INT) USING iceberg PARTITIONED BY (p)");
    spark.sql("CALL system.add_files('default.t', '`parquet`.`" + folder + "`')");
    lake.run("SET TIME ZONE 'Asia/Tokyo'");
    for (int pass = 0; pass < 2; pass++) {
      assertThat(lake.rows("FROM t WHERE p = 1 ORDER BY id"))
          .containsExactly("1 2026-01-01T19:00+09:00 1", "3 2026-01-01T19:00+09:00 1");
      lake.run("OPTIMIZE t ZORDER BY (id)");
    }
    cadastre.adopt("adopted", folder);
    assertThat(inSpark("SELECT id FROM adopted WHERE p = 1 AND id > 1")).containsExactly("3");
  }

  @Test
  void whatIsUnsupportedIsRefusedByName() {
    for (String format : List.of("orc", "avro")) {
      spark.sql(
          "CREATE TABLE %1$s USING iceberg TBLPROPERTIES ('write.format.default' = '%1$s') AS SELECT 1 AS a"
              .formatted(format));
      lake.refuses("FROM " + format, format.toUpperCase(Locale.ROOT));
    }
    spark.sql("CREATE TABLE v (a VARIANT) USING iceberg TBLPROPERTIES ('format-version' = '3')");
    lake.refuses("FROM v", "variant");
  }

  @Test
  void aRoutedDataFrameKeepsTheLayout() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '500') AS SELECT (hash(i) % 1000)::INT AS a, DATE '2020-01-01' + (hash(i, 1) % 1000)::INT AS d FROM range(8000) r(i); OPTIMIZE t ZORDER BY (a, d)");
    long before = lake.filesRead("FROM t WHERE a = 100");
    Dataset<Row> rows =
        spark
            .session()
            .sql(
                "SELECT CAST(pmod(hash(id), 1000) AS INT) AS a, date_add(DATE '2020-01-01', pmod(hash(id, 1), 1000)) AS d FROM range(8000)");
    assertThat(
            catchThrowable(
                () ->
                    Layouts.route(rows, lake.iceberg("t"))
                        .writeTo("t")
                        .options(Layouts.WRITE_OPTIONS)
                        .append()))
        .isNull();
    assertThat(lake.files("t")).hasSize(32);
    assertThat(lake.filesRead("FROM t WHERE a = 100")).isEqualTo(2 * before);
    // Two files in a leaf cost a query 1.4 times the rewritten leaf; unrouted ones would cost far
    // more.
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.tolerance' = '0.5')");
    assertThat(cadastre.maintain("t", new MaintainOptions()).count("bytes_written"))
        .isLessThan(cadastre.status("t").list("tables").get(0).count("bytes") / 4);
  }
}
