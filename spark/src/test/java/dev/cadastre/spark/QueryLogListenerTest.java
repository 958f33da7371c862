package dev.cadastre.spark;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.AdviseOptions;
import dev.cadastre.OnLake;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Report;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** What the listener writes, as Cadastre reads it. */
class QueryLogListenerTest extends OnLake {
  private static final String EVENTS =
      """
      SELECT i::INT AS id, (i * 7919 % 500)::INT AS k, (i % 4)::INT AS part, (i % 100 * 1.25)::DECIMAL(9,2) AS money, (i / 10)::FLOAT AS single,
        TIMESTAMPTZ '2026-03-28 00:00:00+00' + to_minutes(i * 3) AS instant, TIMESTAMP '2026-03-28 00:00:00' + to_minutes(i) AS "local",
        DATE '2026-01-01' + (i % 50)::INT AS "day", ['it''s', 'back\\', 'a\\''b; --', 'é"' || chr(10)][i % 4 + 1] AS "odd ""name`",
        {'id': i % 10, 'a b': 'x'} AS "user", unhex('ff0' || i % 3) AS bytes
      FROM range(2000) t(i)""";

  private SharedSpark spark;
  private Path folder;

  private void listen(SharedSpark session) {
    spark = session;
    folder = lake.folder.resolve("log");
    lake.parquet("last.parquet", "SELECT 1 AS n");
    spark.session().conf().set(QueryLogListener.FOLDER, folder.toUri().toString());
    spark.session().conf().set(QueryLogListener.FLUSH_INTERVAL, "20ms");
    spark.session().listenerManager().register(new QueryLogListener());
  }

  private void onIceberg() {
    lake.run("CREATE TABLE events PARTITIONED BY (part) AS " + EVENTS);
    lake.run("CREATE TABLE kinds AS SELECT i::INT AS k, i // 10 AS family FROM range(500) t(i)");
    listen(SharedSpark.on(lake.warehouse));
  }

  /** The records so far. A last query shows when all before it have been written. */
  private List<JsonNode> records() throws Exception {
    spark.sql("SELECT * FROM parquet.`" + lake.folder.resolve("last.parquet") + "`");
    for (int wait = 0; wait < 600; wait++) {
      List<JsonNode> records = new ArrayList<>();
      String[] days = requireNonNullElse(folder.toFile().list(), new String[0]);
      for (String day : days) {
        for (File file :
            folder.resolve(day).toFile().listFiles((parent, name) -> !name.startsWith("."))) {
          for (String line : Files.readAllLines(file.toPath())) {
            records.add(new ObjectMapper().readTree(line));
          }
        }
      }
      if (records.removeIf(record -> record.path("query").asText().contains("last.parquet"))) {
        records.sort(Comparator.comparingLong(record -> record.path("execution_id").asLong()));
        assertThat(records).noneMatch(record -> record.has("lost_before"));
        return records;
      }
      Thread.sleep(50);
    }
    throw new AssertionError("Nothing was written in time.");
  }

  private List<String> queries() throws Exception {
    return records().stream().map(record -> record.path("query").asText()).toList();
  }

  private Report advise(String table, List<JsonNode> records) {
    Path log =
        lake.write(
            UUID.randomUUID() + ".jsonl",
            records.stream().map(record -> record + "\n").collect(joining()));
    return cadastre.advise(table, new AdviseOptions().queries(log).targetFileRows(100));
  }

  @Test
  void namesAndLiteralsSelectTheSameRowsHere() throws Exception {
    onIceberg();
    spark.session().conf().set("spark.sql.session.timeZone", "Europe/Paris");
    List<String> conditions =
        List.of(
            "part = 2 AND k < 100",
            "part IN (1, 3) OR part < 1",
            "`odd \"name``` IN ('it\\'s', 'back\\\\')",
            "`odd \"name``` = 'a\\\\\\'b; --' OR `odd \"name``` LIKE 'é\"%'",
            "money BETWEEN 2.5 AND 10.01 AND single > 0.3F",
            "instant >= '2026-03-29 01:30:00.000001' AND instant < '2026-03-29 03:30'",
            "to_date(instant) = '2026-03-29'",
            "date_trunc('DAY', instant) = '2026-03-30'",
            "local < TIMESTAMP_NTZ '2026-03-28 01:00:00' AND month(day) = 2",
            "user.id = 3 AND user.`a b` <=> 'x' AND bytes = X'FF01'",
            "k IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -12)");
    List<Integer> counts =
        conditions.stream()
            .map(condition -> spark.sql("SELECT id FROM events WHERE " + condition).size())
            .toList();
    List<JsonNode> records = records();
    assertThat(counts).allMatch(count -> count > 0 && count < 2000);
    assertThat(
            records.stream()
                .map(
                    record ->
                        lake.rows(
                                record
                                    .path("query")
                                    .asText()
                                    .replace("<=>", "IS NOT DISTINCT FROM"))
                            .size()))
        .isEqualTo(counts);
    assertThat(records)
        .allSatisfy(
            record -> {
              assertThat(record.path("format_version").asInt()).isEqualTo(1);
              assertThat(record.path("read_bytes").asLong()).isPositive();
              assertThat(Instant.parse(record.path("start_time").asText()))
                  .isBetween(Instant.now().minusSeconds(600), Instant.now());
            });
    assertThat(advise("events", records).text()).contains("11 are used");
  }

  @Test
  void dataFramesAndJoinsGuideTheAdvice() throws Exception {
    onIceberg();
    Dataset<Row> events = spark.session().table("events");
    Dataset<Row> kinds = spark.session().table("kinds");
    events
        .join(kinds.where("family = 3"), "k")
        .groupBy("day")
        .agg(functions.sum("money"), functions.collect_set("id"))
        .collect();
    events
        .join(kinds.where("family = 9"), events.col("k").equalTo(kinds.col("k")), "left_semi")
        .select("id")
        .collect();
    spark.sql("SELECT id FROM events WHERE k = (SELECT max(k) FROM kinds WHERE family = 20)");
    spark.sql(
        "SELECT e.id, family FROM kinds d RIGHT JOIN events e ON e.k = d.k WHERE e.k = 7 ORDER BY money LIMIT 3");
    spark.sql(
        "SELECT * FROM (SELECT id, rank() OVER (ORDER BY money) r FROM events WHERE k = 77) WHERE r = 1 UNION ALL SELECT id, 1 FROM events WHERE k = 300");
    Dataset<Row> cached = events.where("k = 411").select("id").cache();
    cached.count();
    cached.count();
    cached.unpersist();
    List<JsonNode> records = records();
    assertThat(records).hasSize(6);
    Report advice = advise("events", records);
    assertThat(advice.text()).contains("6 are used").doesNotContain("cannot");
    assertThat(advice.string("keys")).isEqualTo("[k]");
  }

  @Test
  void whatCannotBeTranslatedProtectsTheOrderOfItsColumns() throws Exception {
    onIceberg();
    lake.run("ALTER TABLE events CLUSTER BY (k)");
    cadastre.optimize("events", new OptimizeOptions().targetFileRows(100));
    spark
        .session()
        .udf()
        .register("wanted", (UDF1<Integer, Boolean>) k -> k == 5, DataTypes.BooleanType);
    Dataset<Row> events = spark.session().table("events").select("k");
    events.where("wanted(k)").collect();
    events.filter((FilterFunction<Row>) row -> row.getInt(0) == 5).collect();
    events.join(spark.session().range(3).selectExpr("CAST(id AS INT) AS k"), "k").collect();
    events
        .where(functions.col("k").isin(IntStream.range(0, 5001).map(i -> i * 3).boxed().toArray()))
        .collect();
    List<JsonNode> records = records();
    assertThat(records)
        .hasSize(4)
        .allSatisfy(
            record ->
                assertThat(advise("events", List.of(record)).text())
                    .containsPattern("k: .*its present order is protected"));
  }

  @Test
  void changesAreLoggedAndUpkeepIsNot() throws Exception {
    onIceberg();
    spark.sql("SELECT * FROM default.events.files");
    spark.sql(
        "CALL system.rewrite_data_files(table => 'default.kinds', options => map('rewrite-all', 'true'))");
    spark.sql("CREATE TABLE copy AS SELECT id, part FROM events WHERE k = 1");
    spark.sql(
        "MERGE INTO events e USING copy c ON e.id = c.id AND e.k > 0 WHEN MATCHED THEN UPDATE SET money = 0");
    spark.sql("DELETE FROM events WHERE part = 3");
    spark.sql("INSERT OVERWRITE kinds SELECT 1, 1");
    List<JsonNode> records = records();
    assertThat(records.stream().map(record -> record.path("query").asText()))
        .satisfiesExactly(
            query ->
                assertThat(query).endsWith("FROM \"default\".\"events\" AS t1 WHERE t1.\"k\" = 1"),
            query ->
                assertThat(query)
                    .startsWith("MERGE INTO \"default\".\"events\"")
                    .contains("t1.\"id\" = s2._1", "t1.\"k\" > 0"),
            query -> assertThat(query).contains("\"copy\"").doesNotContain("events"),
            query ->
                assertThat(query)
                    .isEqualTo("DELETE FROM \"default\".\"events\" AS t1 WHERE t1.\"part\" = 3"),
            query -> assertThat(query).startsWith("INSERT OVERWRITE TABLE \"default\".\"kinds\""));
    assertThat(advise("events", records).text())
        .contains("3 are used", "Writers overwrite or drop whole partitions");
  }

  @Test
  void aPlanTooLargeIsLoggedScanByScan() throws Exception {
    onIceberg();
    String values =
        IntStream.range(0, 300)
            .mapToObj(i -> "'" + "x".repeat(2000) + i + "'")
            .collect(joining(","));
    spark.sql(
        "SELECT id FROM events JOIN kinds USING (k) WHERE family = 1 AND `odd \"name``` NOT IN ("
            + values
            + ")");
    assertThat(queries())
        .hasSize(2)
        .allMatch(
            query ->
                query.length() < 1000
                    && query.contains("unknown_value(CAST(NULL AS BOOLEAN), t1.\"k\""));
  }

  @Test
  void aFolderThatCannotBeWrittenFailsNoJob() throws Exception {
    Path file = lake.parquet("plain.parquet", "SELECT 1 AS n");
    onIceberg();
    spark.session().conf().set(QueryLogListener.FOLDER, file.resolve("below").toString());
    assertThat(spark.session().read().parquet(file.toString()).where("n = 1").count()).isEqualTo(1);
    spark.session().sparkContext().listenerBus().waitUntilEmpty();
    spark.session().conf().set(QueryLogListener.FOLDER, folder.toString());
    spark.session().read().parquet(file.toString()).where("n = 2").collect();
    assertThat(queries())
        .containsExactly("SELECT t1.\"n\" FROM parquet.`" + file + "` AS t1 WHERE t1.\"n\" = 2");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
  void deltaIsLoggedByItsPathWithoutItsOwnScans() throws Exception {
    String path = lake.folder.resolve("events").toString();
    String table = "delta.`" + path + "`";
    lake.run(
        "CREATE TABLE "
            + table
            + " USING DELTA AS SELECT i AS id, i * 7919 % 500 AS k FROM range(2000) t(i)");
    listen(SharedSpark.forDelta());
    spark.session().read().format("delta").load(path).where("k = 7").collect();
    spark.sql(
        "MERGE INTO "
            + table
            + " e USING (SELECT 5L AS id) c ON e.id = c.id WHEN MATCHED THEN UPDATE SET k = 0");
    spark.sql("DELETE FROM " + table + " WHERE k = '9'");
    spark
        .session()
        .range(2000)
        .selectExpr("id", "id % 500 AS k")
        .write()
        .format("delta")
        .mode("overwrite")
        .save(path);
    List<JsonNode> records = records();
    assertThat(records.stream().map(record -> record.path("query").asText()))
        .satisfiesExactly(
            query -> assertThat(query).endsWith("FROM " + table + " AS t1 WHERE t1.\"k\" = 7"),
            query -> assertThat(query).startsWith("MERGE INTO " + table),
            query ->
                assertThat(query).isEqualTo("DELETE FROM " + table + " AS t1 WHERE t1.\"k\" = 9"),
            query -> assertThat(query).startsWith("INSERT OVERWRITE TABLE " + table));
    assertThat(advise(path, records).text()).contains("3 are used");
  }
}
