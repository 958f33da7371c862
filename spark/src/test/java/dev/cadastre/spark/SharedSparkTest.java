package dev.cadastre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedSparkTest {
  @Test
  void countsOnlyTheFilesThatMayMatch(@TempDir Path warehouse) {
    SharedSpark spark = SharedSpark.on(warehouse);
    spark.sql("CREATE TABLE t (id INT) USING iceberg");
    spark.sql("INSERT INTO t VALUES (1)");
    spark.sql("INSERT INTO t VALUES (2)");

    assertThat(spark.filesPlanned("SELECT * FROM t")).isEqualTo(2);
    assertThat(spark.filesPlanned("SELECT * FROM t WHERE id = 2")).isEqualTo(1);
    assertThat(warehouse.resolve("catalog.db")).exists();
  }
}
