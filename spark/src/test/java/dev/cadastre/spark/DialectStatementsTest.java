package dev.cadastre.spark;

import static dev.cadastre.AdviseOptions.Dialect.DELTA;
import static dev.cadastre.AdviseOptions.Dialect.SPARK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.AdviseOptions;
import dev.cadastre.OnLake;
import dev.cadastre.Report;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs what {@code advise --dialect} prints for Spark and Delta. */
class DialectStatementsTest extends OnLake {
  private static final String ROWS =
      """
      SELECT (i * 7919 % 100)::INT AS "order", (i * 31 % 97)::INT AS "it's a", (i * 53 % 89)::DECIMAL(9,2) AS money,
        {'id': (i * 17 % 83)::INT} AS "user", DATE '2026-01-01' + (i * 13 % 79)::INT AS "day", (i % 2)::INT AS part,
        TIMESTAMP '2026-01-01' + to_minutes(i) AS ts, (i * 59 % 73)::INT AS "a.b"
      FROM range(4000) t(i)""";

  /** Each condition gets a number for its {@code #}. */
  private List<String> statements(
      String table, AdviseOptions.Dialect dialect, String... conditions) {
    String name = table.contains("/") ? "events" : table;
    List<String> log =
        IntStream.range(0, 60)
            .mapToObj(
                i ->
                    "SELECT 1 FROM "
                        + name
                        + " WHERE "
                        + conditions[i % conditions.length].replace("#", "" + i * 37 % 70))
            .toList();
    Report advice =
        cadastre.advise(
            table, new AdviseOptions().queries(log).targetFileRows(250).dialect(dialect));
    return ((List<?>) ((Report) advice.values().get("dialect")).values().get("statements"))
        .stream().map(String.class::cast).toList();
  }

  private static String run(SharedSpark spark, List<String> statements) {
    statements.forEach(spark::sql);
    return String.join(";\n", statements);
  }

  @Test
  void sparkRewritesAnIcebergTableInPlace() {
    lake.run(
        "CREATE TABLE \"my events\" PARTITIONED BY (months(ts), bucket(2, \"order\")) AS " + ROWS);
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    assertThat(
            run(
                spark,
                statements(
                    "\"my events\"", SPARK, "\"it's a\" = #", "\"day\" = DATE '2026-01-01' + #")))
        .contains("DROP PARTITION FIELD", "zorder(");
    assertThat(lake.iceberg("my events").spec().isUnpartitioned()).isTrue();
    assertThat(lake.value("SELECT count(*) FROM \"my events\"")).isEqualTo("4000");
  }

  @ParameterizedTest
  @ValueSource(strings = {"money", "\"user\".id", "\"a.b\""})
  void sparkSortsByAKeyThatItsZOrderRefuses(String key) {
    lake.run("CREATE TABLE events AS " + ROWS);
    assertThat(
            run(
                SharedSpark.on(lake.warehouse),
                statements("events", SPARK, key + " = #", key + " = # + 1", "\"order\" = #")))
        .contains("WRITE ORDERED BY `" + key.replace("\"", "").charAt(0))
        .doesNotContain("zorder");
  }

  @Test
  void sparkCopiesPlainFiles() {
    lake.run("CREATE TABLE other (n INT)");
    String file = lake.parquet("my-events.parquet", ROWS).toString();
    run(SharedSpark.on(lake.warehouse), statements(file, SPARK, "\"order\" = #"));
    assertThat(lake.value("SELECT count(*) FROM my_events_new")).isEqualTo("4000");
  }

  @ParameterizedTest
  @EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = '1') | CLUSTER BY (",
        "PARTITIONED BY (part) TBLPROPERTIES ('delta.dataSkippingStatsColumns' = 'money') | ZORDER BY ("
      })
  void deltaRewritesItsTableInPlace(String clauses, String words) {
    String path = lake.folder.resolve("events").toString();
    lake.run(
        "CREATE TABLE delta.`"
            + path
            + "` USING DELTA "
            + clauses
            + " AS SELECT money, \"user\", part FROM ("
            + ROWS
            + ")");
    assertThat(run(SharedSpark.forDelta(), statements(path, DELTA, "money = #", "\"user\".id = #")))
        .contains(words, "`user`.`id`")
        .doesNotContain("CREATE");
    assertThat(lake.value("SELECT count(*) FROM delta.`" + path + "`")).isEqualTo("4000");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
  void deltaCopiesPlainFilesWithOddNames() {
    String name = "t" + UUID.randomUUID().toString().replace("-", "");
    String file = lake.parquet(name + ".parquet", ROWS).toString();
    SharedSpark spark = SharedSpark.forDelta();
    try {
      assertThat(run(spark, statements(file, DELTA, "\"it's a\" = #", "\"a.b\" = #")))
          .contains("USING delta CLUSTER BY (");
    } finally {
      spark.sql("DROP TABLE IF EXISTS " + name + "_new");
    }
  }
}
