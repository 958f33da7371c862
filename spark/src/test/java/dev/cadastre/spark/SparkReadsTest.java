package dev.cadastre.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import dev.cadastre.OptimizeOptions;
import java.time.LocalDateTime;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Spark as the independent reader of what Cadastre writes. */
class SparkReadsTest extends OnLake {
  private static final String AS_TEXT =
      "SELECT id, flag, big, single, real, money, wide, day, local, instant, text, code, hex(bytes), hex(fixed), to_json(list), to_json(struct), to_json(map) FROM %s ORDER BY id";

  @Test
  void everyTypeSurvivesEveryRewrite() {
    lake.run(
        "CREATE TABLE t AS SELECT "
            + EVERY_TYPE
            + " FROM range(40) r(i); ALTER TABLE t ADD COLUMN fixed FIXED(16); UPDATE t SET fixed = bytes WHERE id > 0");
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    List<List<Object>> before = spark.sql(AS_TEXT.formatted("t"));
    assertThat(before.get(1).toString())
        .isEqualTo(
            "[1, false, 999996, 0.25, -2.857142857142857, -7.75, 12345678901234567.000000000, 1969-12-21, 1969-12-31T20:31, 2025-12-31T22:01:00Z, é1,"
                + " c4ca4238-a0b9-2382-0dcc-509a6f75849b, C4CA4238A0B923820DCC509A6F75849B, C4CA4238A0B923820DCC509A6F75849B, [1,null], {\"a\":1,\"b\":{\"c\":\"x1\"}}, {\"k1\":[{\"v\":1}]}]");
    for (OptimizeOptions options :
        List.of(
            new OptimizeOptions().sort("text DESC"),
            new OptimizeOptions().hilbert("code", "money"))) {
      cadastre.optimize("t", options.targetFileRows(8));
      assertThat(spark.sql(AS_TEXT.formatted("t"))).isEqualTo(before);
    }
    assertThat(spark.sql("SELECT hex(fixed), code FROM t WHERE id = 1").get(0))
        .containsExactly(
            "C4CA4238A0B923820DCC509A6F75849B", "c4ca4238-a0b9-2382-0dcc-509a6f75849b");
  }

  @Test
  void sparkItselfPlansFewerFilesUnderALearnedLayout() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '1000', 'write.parquet.bloom-filter-enabled.column.id' = 'true') AS SELECT i AS id, (hash(i) % 100)::INT AS a, (hash(i, 1) % 100)::INT AS b FROM range(16000) r(i)");
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    String query = "SELECT sum(id) FROM t WHERE b = 42";
    List<List<Object>> answer = spark.sql(query);
    assertThat(spark.filesPlanned(query)).isEqualTo(16);
    cadastre.optimize(
        "t",
        new OptimizeOptions()
            .queries(
                lake.write(
                    "log.sql",
                    IntStream.range(0, 60)
                        .mapToObj(
                            i ->
                                "SELECT 1 FROM t WHERE "
                                    + (i % 2 == 0 ? "a" : "b")
                                    + " = "
                                    + i * 37 % 100
                                    + ";")
                        .collect(joining()))));
    assertThat(spark.sql(query)).isEqualTo(answer);
    assertThat(spark.filesPlanned(query)).isLessThan(8).isEqualTo(lake.filesRead(query));
    assertThat(spark.count("SELECT count(*) FROM t WHERE id IN (7, 15999)")).isEqualTo(2);
  }

  @Test
  void bothPruneThePartitionsThatEitherWrote() {
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    String create =
        "CREATE TABLE %s (id BIGINT, ts TIMESTAMP_NTZ, name STRING, p STRING) USING iceberg PARTITIONED BY (days(ts), bucket(3, id), truncate(1, name), p)";
    String rows =
        IntStream.range(-6, 6)
            .mapToObj(
                i ->
                    "(%s, CAST('%s' AS %%1$s), '%s', %s)"
                        .formatted(
                            i,
                            LocalDateTime.of(1970, 1, 1, 0, 0, 1).plusHours(9L * i),
                            i % 2 == 0 ? "éa" : "b",
                            i % 3 == 0 ? "NULL" : "'R/D'"))
            .collect(joining(", "));
    lake.run(create.formatted("ours") + "; INSERT INTO ours VALUES " + rows.formatted("TIMESTAMP"));
    spark.sql(create.formatted("theirs"));
    spark.sql("INSERT INTO theirs VALUES " + rows.formatted("TIMESTAMP_NTZ"));
    assertThat(lake.rows("SELECT * FROM ours EXCEPT SELECT * FROM theirs")).isEmpty();
    for (String filter :
        List.of(
            "id = -4",
            "ts >= '1970-01-02'",
            "ts < '1969-12-31'",
            "name = 'éa'",
            "p IS NULL",
            "p = 'R/D' AND id IN (1, 2)")) {
      Set<List<Long>> outcomes = new HashSet<>();
      for (String table : List.of("ours", "theirs")) {
        String query = "SELECT sum(id + 100) FROM " + table + " WHERE " + filter;
        outcomes.add(List.of(spark.filesPlanned(query), spark.count(query)));
        outcomes.add(List.of(lake.filesRead(query), Long.valueOf(lake.value(query))));
      }
      assertThat(outcomes)
          .as(filter)
          .singleElement()
          .satisfies(outcome -> assertThat(outcome.get(0)).isLessThan(lake.files("ours").size()));
    }
  }

  @Test
  void bucketedTablesJoinWithoutAnExchange() {
    Stream.of("a", "b")
        .forEach(
            name ->
                lake.run(
                    "CREATE TABLE "
                        + name
                        + " CLUSTERED BY (id) INTO 4 BUCKETS AS SELECT range AS id FROM range(50)"));
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    Map.of(
            "spark.sql.sources.v2.bucketing.enabled",
            "true",
            "spark.sql.iceberg.planning.preserve-data-grouping",
            "true",
            "spark.sql.autoBroadcastJoinThreshold",
            "-1",
            "spark.sql.adaptive.enabled",
            "false")
        .forEach(spark.session().conf()::set);
    String join = "SELECT a.id FROM a JOIN b ON a.id = b.id";
    assertThat(spark.sql("EXPLAIN " + join).toString()).contains("Join").doesNotContain("Exchange");
    assertThat(spark.sql(join)).hasSize(50);
  }

  @Test
  void sparkReadsHiveFolders() {
    String rows =
        " AS SELECT i::INT AS id, nullif('n' || i, 'n1') AS name, ['R/D', NULL][1 + i % 2] AS team FROM range(2) r(i)";
    lake.run(
        "CREATE TABLE p PARTITIONED BY (team) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS PARQUET"
            + rows
            + "; CREATE TABLE t PARTITIONED BY (team) STORED AS TEXTFILE"
            + rows);
    DataFrameReader reader =
        SharedSpark.on(lake.warehouse)
            .session()
            .read()
            .schema("id INT, name STRING")
            .option("sep", "\u0001")
            .option("nullValue", "\\N");
    for (Dataset<Row> table :
        List.of(
            reader.parquet(lake.warehouse + "/default/p"),
            reader.csv(lake.warehouse + "/default/t"))) {
      assertThat(table.orderBy("id").collectAsList().toString())
          .isEqualTo("[[0,n0,R/D], [1,null,null]]");
    }
  }

  @Test
  void sparkFindsEveryLongDecimalThroughItsBloomFilter() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.id' = 'true') AS SELECT (i * 2 - 500)::DECIMAL(22, 1) AS id FROM range(500) r(i)");
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    for (String id : List.of("-500.0", "2.0", "498.0")) {
      String query = "SELECT count(*) FROM t WHERE id = " + id;
      assertThat(spark.count(query)).isOne();
      assertThat(lake.value(query)).isEqualTo("1");
    }
    assertThat(lake.filesRead("FROM t WHERE id = 3.0")).isZero();
  }

  @Test
  void sparksOldFormatIsAdoptedWithItsValuesAndItsNaN() {
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    spark.sql("SET spark.sql.parquet.writeLegacyFormat = true");
    spark
        .session()
        .sql(
            """
            SELECT x, TIMESTAMP '2021-02-03 04:05:06.789012Z' AS seen, 1.25 AS price,
              array(named_struct('a', 1, 'b', 2), NULL) AS bag,
              map('k', named_struct('v', 4)) AS m
            FROM VALUES (1D), (DOUBLE('NaN')), (2D) AS v(x)""")
        .coalesce(1)
        .write()
        .parquet(lake.folder.resolve("in").toString());
    cadastre.adopt("t", lake.folder.resolve("in"));
    assertThat(lake.rows("SELECT typeof(seen), epoch_us(seen), price, bag, m FROM t"))
        .containsOnly(
            "TIMESTAMP WITH TIME ZONE 1612325106789012 1.25 [{a=1, b=2}, null] {k={v=4}}");
    spark.sql("DELETE FROM t WHERE x < 100");
    assertThat(lake.rows("SELECT x, bag FROM t")).containsExactly("NaN [{a=1, b=2}, null]");
  }
}
