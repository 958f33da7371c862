package dev.cadastre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.Lake;
import dev.cadastre.LoadOptions;
import dev.cadastre.MaintainOptions;
import dev.cadastre.MaintainResult;
import dev.cadastre.MergeOptions;
import dev.cadastre.OnLake;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Report;
import dev.cadastre.Settings;
import dev.cadastre.internal.text.Folders;
import io.delta.kernel.internal.deletionvectors.Base85Codec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Delta tables that Spark and Cadastre take turns to write. */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class DeltaSparkTest extends OnLake {
  private static final String ROWS =
      """
  SELECT id, CAST(id * 7919 % 1000 AS INT) AS k, element_at(array('a b/c%+=é', NULL), CAST(id % 2 AS INT) + 1) AS p,
   CAST(id % 100 AS TINYINT) AS tiny, CAST(id / 3 AS FLOAT) AS single, IF(id = 7, double('NaN'), id / 7) AS real,
   CAST(id * 1.25 AS DECIMAL(9,2)) AS money, CAST(id AS DECIMAL(38,9)) * 12345678901 AS wide, id % 3 = 0 AS flag,
   date_add(DATE '1969-12-01', CAST(id AS INT)) AS day, timestamp_micros(id * 1000001 - 5) AS instant,
   CAST(timestamp_micros(id * 61000001) AS TIMESTAMP_NTZ) AS local, repeat('x', 40) || id AS text, CAST(CAST(id AS STRING) AS BINARY) AS bytes,
   IF(id % 5 = 0, NULL, named_struct('n', id, 'tags', array(named_struct('t', 'x')))) AS nested, map('m', named_struct('v', id)) AS lookup""";

  private SharedSpark spark;
  private String path;
  private String table;

  @BeforeEach
  void name() {
    spark = SharedSpark.forDelta();
    path = lake.folder.resolve("events").toString();
    table = "delta.`" + path + "`";
  }

  private List<List<Object>> inSpark(String statement) {
    return spark.sql(statement.replace("$t", table));
  }

  private Report here(String statement) {
    return lake.run(statement.replace("$t", table));
  }

  /** Spark, Cadastre and Delta Kernel each read the table, and Spark compares their rows. */
  private void assertAllReadAlike(long rows) {
    Path seen = lake.parquet("seen/" + UUID.randomUUID() + ".parquet", "FROM " + table);
    KernelReader.read(path, spark.session()).createOrReplaceTempView("by_kernel");
    String json = "SELECT to_json(struct(*)) FROM ";
    assertThat(inSpark(json + "$t ORDER BY id"))
        .hasSize((int) rows)
        .isEqualTo(inSpark(json + "parquet.`" + seen + "` ORDER BY id"))
        .isEqualTo(inSpark(json + "by_kernel ORDER BY id"));
  }

  private int filesSparkReads(String condition) {
    return spark
                    .session()
                    .sql("SELECT * FROM " + table + " WHERE " + condition)
                    .queryExecution()
                    .optimizedPlan()
                    .collectLeaves()
                    .head()
                instanceof LogicalRelation scan
            && scan.relation() instanceof HadoopFsRelation files
        ? files.location().inputFiles().length
        : -1;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "TBLPROPERTIES ('delta.checkpointInterval' = '2', 'delta.dataSkippingNumIndexedCols' = '1')",
        "PARTITIONED BY (p) TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2')",
        "TBLPROPERTIES ('delta.columnMapping.mode' = 'id', 'delta.enableDeletionVectors' = 'true', 'delta.enableRowTracking' = 'true', 'delta.enableInCommitTimestamps' = 'true', 'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = '2', 'delta.checkpoint.writeStatsAsJson' = 'false', 'delta.checkpoint.writeStatsAsStruct' = 'true')"
      })
  void theyTakeTurns(String clauses) {
    spark.session().conf().set("spark.databricks.delta.checkpoint.partSize", 3);
    inSpark(
        "CREATE TABLE $t USING DELTA " + clauses + " AS " + ROWS + " FROM range(0, 1000, 1, 2)");
    inSpark("INSERT INTO $t " + ROWS + " FROM range(1000, 1200, 1, 1)");
    inSpark("DELETE FROM $t WHERE id IN (3, 600)");
    if (clauses.contains("Mapping")) {
      inSpark("ALTER TABLE $t RENAME COLUMN nested.n TO renamed");
    }
    assertAllReadAlike(1198);
    assertThat(lake.filesRead("FROM " + table + " WHERE id = 1100")).isLessThanOrEqualTo(2);
    for (String condition :
        List.of(
            "real > 1e9",
            "instant >= TIMESTAMP '1970-01-01 00:19:59.001194'",
            "local >= TIMESTAMP '1970-01-01 20:18:59.001199'",
            "text >= repeat('x', 40) || '999'",
            "wide = 1199 * 12345678901",
            "single >= 399.66",
            "p IS NULL",
            "nested IS NULL")) {
      assertThat(lake.rows("FROM " + table + " WHERE " + condition))
          .as(condition)
          .hasSameSizeAs(inSpark("SELECT id FROM $t WHERE " + condition))
          .isNotEmpty();
    }
    String identified =
        clauses.contains("RowTracking")
            ? "SELECT id, _metadata.row_id, _metadata.row_commit_version FROM $t ORDER BY id"
            : "SELECT to_json(struct(*)) FROM $t ORDER BY id";
    List<List<Object>> before = inSpark(identified);
    cadastre.optimize(path, new OptimizeOptions().sort("k").targetFileRows(150));
    assertThat(inSpark(identified)).isEqualTo(before);
    assertThat(filesSparkReads("k = 500")).isBetween(1, 2);
    assertThat(cadastre.files(path)).hasSizeGreaterThan(6);
    here(
        "DELETE FROM $t WHERE id = 10; UPDATE $t SET text = 'new' WHERE id = 11; INSERT INTO $t (id, p) VALUES (5000, 'q')");
    cadastre.merge(
        path,
        List.of(lake.write("c.csv", "id,k,extra\n12,1,a\n5001,2,b\n")),
        new MergeOptions("id").reading(new LoadOptions().addColumns(true)));
    assertAllReadAlike(1199);
    if (clauses.contains("RowTracking")) {
      assertThat(
              inSpark(
                      "SELECT count(DISTINCT _metadata.row_id), max(IF(id = 11, _metadata.row_id, NULL)) FROM $t")
                  .get(0))
          .containsExactly(1199L, before.get(10).get(1));
    }
    inSpark("UPDATE $t SET k = -1 WHERE id = 13");
    inSpark("OPTIMIZE $t");
    here(
        "ALTER TABLE $t SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours'); DELETE FROM $t WHERE id = 14");
    assertThat(cadastre.maintain(path, new MaintainOptions()).as(MaintainResult.class).deletions())
        .isNotEmpty();
    inSpark("VACUUM $t");
    DeltaLog.clearCache();
    assertAllReadAlike(1198);
  }

  @Test
  void aStreamSeesNoRowOfARewriteAndSparkReadsOurCheckpoint() throws Exception {
    here(
        "CREATE TABLE $t TBLPROPERTIES ('delta.checkpointInterval' = '2', 'delta.enableDeletionVectors' = 'true') AS SELECT i AS id FROM range(100) r(i)");
    StreamingQuery stream =
        spark
            .session()
            .readStream()
            .format("delta")
            .load(path)
            .writeStream()
            .format("memory")
            .queryName("streamed")
            .option("checkpointLocation", lake.folder.resolve("stream").toString())
            .start();
    try {
      stream.processAllAvailable();
      cadastre.optimize(path, new OptimizeOptions().sort("id").targetFileRows(30));
      here("INSERT INTO $t VALUES (100)");
      stream.processAllAvailable();
      assertThat(spark.count("SELECT count(*) FROM streamed")).isEqualTo(101);
    } finally {
      stream.stop();
    }
    here("DELETE FROM $t WHERE id = 1; DELETE FROM $t WHERE id = 2");
    for (int version = 0; version < 4; version++) {
      Files.delete(Path.of(path, "_delta_log/%020d.json".formatted(version)));
    }
    DeltaLog.clearCache();
    assertAllReadAlike(99);
  }

  @Test
  void liquidFilesAreTakenOverOnlyWhenAskedAndThenLeftAlone() {
    inSpark(
        "CREATE TABLE $t USING DELTA CLUSTER BY (id) AS SELECT id, id % 10 AS k FROM range(0, 400, 1, 2)");
    inSpark("OPTIMIZE $t");
    OptimizeOptions sort = new OptimizeOptions().sort("k").targetFileRows(100);
    Lake.refuses(
        () -> cadastre.optimize(path, sort), "liquid clustering", "cadastre.take-over-clustering");
    here("ALTER TABLE $t SET TBLPROPERTIES ('cadastre.take-over-clustering' = 'true')");
    cadastre.optimize(path, sort);
    List<String> ours = cadastre.files(path);
    inSpark("OPTIMIZE $t");
    assertThat(cadastre.files(path))
        .hasSizeGreaterThan(2)
        .containsExactlyInAnyOrderElementsOf(ours);
    assertAllReadAlike(400);
  }

  @Test
  void rulesAreCheckedOrRefusedByName() {
    inSpark(
        "CREATE TABLE $t (id BIGINT NOT NULL, tiny TINYINT, code VARCHAR(2)) USING DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.enableTypeWidening' = 'true')");
    here("INSERT INTO $t SELECT i, 1, 'ab' FROM range(100) r(i)");
    Lake.refuses(() -> here("INSERT INTO $t VALUES (NULL, 1, 'a')"), "NOT NULL");
    Lake.refuses(() -> here("UPDATE $t SET tiny = 128 WHERE id = 1"), "'tiny' is a byte");
    Lake.refuses(() -> here("INSERT INTO $t VALUES (1, 1, 'abc')"), "varchar(2)");
    inSpark("ALTER TABLE $t ALTER COLUMN tiny TYPE DOUBLE");
    inSpark("ALTER TABLE $t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')");
    Lake.refuses(() -> here("UPDATE $t SET tiny = 2 WHERE id = 1"), "change data feed");
    here("DELETE FROM $t WHERE id = 1");
    assertThat(inSpark("SELECT id, _change_type FROM table_changes('$t', 4)"))
        .containsExactly(List.of(1L, "delete"));
    inSpark("ALTER TABLE $t ADD CONSTRAINT positive CHECK (id >= 0)");
    Lake.refuses(() -> here("INSERT INTO $t VALUES (-1, 1, 'a')"), "CHECK constraint positive");
    here("OPTIMIZE $t ZORDER BY (id, tiny)");
    assertAllReadAlike(99);
  }

  @Test
  void racesAgainstSparksCommitsLoseNothing() {
    inSpark(
        "CREATE TABLE $t USING DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS SELECT id, 0 AS v FROM range(0, 100, 1, 2)");
    lake.interfere("Committing", other -> inSpark("DELETE FROM $t WHERE id = 1"));
    here("OPTIMIZE $t ZORDER BY (id, v)");
    lake.interfere("Checking", other -> inSpark("INSERT INTO $t VALUES (100, 0)"));
    here("UPDATE $t SET v = v + 1");
    lake.interfere("Checking", other -> inSpark("OPTIMIZE $t"));
    here("UPDATE $t SET v = v + 1 WHERE id = 100");
    assertThat(inSpark("SELECT count(*), sum(v) FROM $t").get(0)).containsExactly(100L, 101L);
  }

  @Test
  void theSparkEngineRewritesIt() {
    inSpark(
        "CREATE TABLE $t USING DELTA TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = 'true') AS "
            + ROWS
            + " FROM range(0, 400, 1, 2)");
    here("DELETE FROM $t WHERE id = 3");
    try (Lake onSpark =
        new Lake(lake.folder, new Settings().warehouse(lake.warehouse).spark("local[2]"))) {
      onSpark.cadastre.optimize(path, new OptimizeOptions().sort("k").targetFileRows(100));
    }
    assertAllReadAlike(399);
    assertThat(filesSparkReads("k = 919")).isOne();
  }

  @Test
  void aShallowCloneIsReadThroughItsSourcesVectorAndVacuumLeavesThat() throws IOException {
    Path source = lake.folder.resolve("source");
    inSpark(
        "CREATE TABLE delta.`"
            + source
            + "` USING DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.deletedFileRetentionDuration' = 'interval 0 hours') AS SELECT id FROM range(0, 100, 1, 2)");
    inSpark("DELETE FROM delta.`" + source + "` WHERE id IN (3, 60)");
    inSpark("CREATE TABLE $t SHALLOW CLONE delta.`" + source + "`");
    assertThat(Files.readString(Path.of(path, "_delta_log/%020d.json".formatted(0))))
        .contains("\"storageType\":\"p\"");
    Map<Path, Long> before = Lake.contents(source);
    here("DELETE FROM $t WHERE id = 4");
    assertAllReadAlike(97);
    cadastre.optimize(path, new OptimizeOptions().sort("id").targetFileRows(30));
    lake.age(Duration.ofDays(30));
    assertThat(cadastre.maintain(path, new MaintainOptions()).as(MaintainResult.class).deletions())
        .singleElement()
        .asString()
        .startsWith(path + "/deletion_vector_");
    assertThat(Lake.contents(source)).isEqualTo(before);
    assertThat(lake.value("SELECT count(id), sum(id) FROM " + table)).isEqualTo("97 4883");
  }

  /** Spark writes no inline vector, so the one that it stored is moved into the log. */
  @Test
  void anInlineVectorIsReadAsTheOthersReadIt() throws IOException {
    here(
        "CREATE TABLE $t TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS FROM range(100) r(id)");
    inSpark("DELETE FROM $t WHERE id IN (1, 3, 40)");
    Path vector =
        Lake.filesUnder(Path.of(path)).stream()
            .filter(file -> file.toString().endsWith(".bin"))
            .findFirst()
            .orElseThrow();
    byte[] stored = Files.readAllBytes(vector);
    String inline = Base85Codec.encodeBytes(Arrays.copyOfRange(stored, 5, stored.length - 4));
    Path commit = Path.of(path, "_delta_log/%020d.json".formatted(1));
    Files.writeString(
        commit,
        Files.readString(commit)
            .replaceFirst(
                "\"u\",\"pathOrInlineDv\":\"[^\"]*\",\"offset\":1",
                Matcher.quoteReplacement("\"i\",\"pathOrInlineDv\":\"" + inline + "\"")));
    Lake.filesUnder(Path.of(path)).stream()
        .filter(file -> file.toString().matches(".*\\.(crc|bin)"))
        .forEach(Folders::delete);
    DeltaLog.clearCache();
    assertAllReadAlike(97);
    here("DELETE FROM $t WHERE id = 5");
    assertAllReadAlike(96);
  }
}
