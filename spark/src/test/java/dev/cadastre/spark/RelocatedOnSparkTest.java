package dev.cadastre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.Lake;
import dev.cadastre.OnLake;
import dev.cadastre.internal.text.Folders;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Spark wrote survives a relocation, and Spark can go on with it. */
class RelocatedOnSparkTest extends OnLake {
  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void sparkReadsAndChangesAMovedTable(int version) {
    lake.run("CREATE TABLE first (a INT)");
    SharedSpark spark = SharedSpark.on(lake.warehouse);
    spark.sql(
        "CREATE TABLE t (id BIGINT, price DECIMAL(9,2)) USING iceberg PARTITIONED BY (price) TBLPROPERTIES ('format-version' = '%s', 'write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition')"
            .formatted(version));
    spark.sql("INSERT INTO t SELECT id, id % 2 FROM range(10)");
    spark.sql("INSERT INTO t SELECT id, id % 2 FROM range(10, 20)");
    spark.sql("ALTER TABLE t CREATE TAG whole");
    spark.sql("DELETE FROM t WHERE id % 3 = 0");
    String query = "SELECT *" + (version == 3 ? ", _row_id" : "") + " FROM t ORDER BY id";
    List<List<Object>> rows = spark.sql(query);

    Path moved = Lake.copy(lake.warehouse, lake.folder.resolve("moved/warehouse"));
    Folders.delete(lake.warehouse);
    try (Lake there = new Lake(moved.getParent())) {
      there.cadastre.relocate();
      SharedSpark again = SharedSpark.on(moved);
      assertThat(again.sql(query)).hasSize(13).isEqualTo(rows);
      assertThat(again.count("SELECT count(*) FROM t VERSION AS OF 'whole'")).isEqualTo(20);
      again.sql("DELETE FROM t WHERE id = 1");
      assertThat(there.rows("FROM t")).hasSize(12);
    }
    assertThat(lake.warehouse).doesNotExist();
  }
}
