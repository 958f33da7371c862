package dev.cadastre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import dev.cadastre.OptimizeOptions;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.SortOrder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Undo on tables that Spark writes before and reads afterwards. */
class UndoOnSparkTest extends OnLake {
  private static final String ROWS =
      "SELECT id, CAST(id * 37 % 100 AS INT) AS k, CAST(id % 2 AS INT) AS p FROM ";

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void anIcebergTableKeepsItsRowsIdsOrderAndTags(int version) {
    lake.run("CREATE TABLE first (a INT)");
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    spark.sql(
        "CREATE TABLE t USING iceberg PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '"
            + version
            + "', 'write.delete.mode' = 'merge-on-read') AS "
            + ROWS
            + "range(100)");
    spark.sql("ALTER TABLE t WRITE ORDERED BY truncate(10, id) DESC");
    spark.sql("DELETE FROM t WHERE id = 3");
    Map<String, String> properties = lake.iceberg("t").properties();
    SortOrder order = lake.iceberg("t").sortOrder();
    lake.run("ALTER TABLE t CREATE TAG before RETAIN 3 DAYS");
    cadastre.optimize("t", new OptimizeOptions().sort("k").targetFileRows(20));
    spark.sql("INSERT INTO t VALUES (500, 0, 0)");
    String query =
        "SELECT *"
            + (version == 3 ? ", _row_id, _last_updated_sequence_number" : "")
            + " FROM t ORDER BY id";
    List<List<Object>> rows = spark.sql(query);

    cadastre.undo("t", false);

    assertThat(spark.sql(query)).hasSize(100).isEqualTo(rows);
    assertThat(lake.files("t")).hasSize(3);
    assertThat(lake.iceberg("t").properties()).isEqualTo(properties);
    assertThat(lake.iceberg("t").sortOrder()).isEqualTo(order);
    assertThat(spark.count("SELECT count(*) FROM t VERSION AS OF 'before'")).isEqualTo(99);
    spark.sql("DELETE FROM t WHERE id = 4");
    assertThat(lake.rows("FROM t")).hasSize(99);
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
  void aDeltaTableKeepsItsRowIdsAndItsChangeFeedSeesNothing() {
    SharedSpark spark = SharedSpark.forDelta();
    String path = lake.folder.resolve("events").toString();
    String table = "delta.`" + path + "`";
    spark.sql(
        "CREATE TABLE "
            + table
            + " USING DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.enableRowTracking' = 'true', 'delta.enableChangeDataFeed' = 'true', 'delta.checkpointInterval' = '1') AS "
            + ROWS
            + "range(0, 100, 1, 2)");
    spark.sql("DELETE FROM " + table + " WHERE id = 3");
    List<String> files = lake.files(path);
    assertThat(
            cadastre
                .optimize(path, new OptimizeOptions().sort("k").targetFileRows(20))
                .string("undo_command"))
        .isEqualTo("cadastre undo " + path);
    spark.sql("INSERT INTO " + table + " VALUES (500, 0, 0)");
    String query =
        "SELECT *, _metadata.row_id, _metadata.row_commit_version FROM " + table + " ORDER BY id";
    List<List<Object>> rows = spark.sql(query);

    cadastre.undo(path, false);

    assertThat(spark.sql(query)).hasSize(100).isEqualTo(rows);
    assertThat(lake.files(path)).hasSize(3).containsAnyElementsOf(files);
    assertThat(
            spark
                .session()
                .read()
                .format("delta")
                .option("readChangeFeed", true)
                .option("startingVersion", 2)
                .load(path)
                .count())
        .isOne();
  }
}
