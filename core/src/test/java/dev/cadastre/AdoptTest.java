package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdoptTest extends OnLake {
  @Test
  void renamedColumnsSurviveACompaction() {
    Path original =
        lake.parquet(
            "flat/a.parquet",
            "SELECT 'Lyon' AS city, {zip: 69, l: [{n: 1}]} AS place, MAP {'k': {x: 2}} AS m");
    lake.parquet("flat/b.parquet", "SELECT 5 AS extra, 'Nice' AS city");
    cadastre.adopt("t", lake.folder.resolve("flat"));
    lake.run(
        "ALTER TABLE t RENAME COLUMN city TO town; ALTER TABLE t RENAME COLUMN place.zip TO code; ALTER TABLE t RENAME COLUMN place.l.element.n TO m");
    for (int pass = 0; pass < 2; pass++) {
      assertThat(lake.rows("FROM t ORDER BY town"))
          .containsExactly("Lyon {code=69, l=[{m=1}]} {k={x=2}} null", "Nice null null 5");
      lake.run("OPTIMIZE t");
    }
    assertThat(lake.files("t")).singleElement().asString().startsWith(lake.warehouse.toString());
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1')");
    cadastre.maintain(new MaintainOptions());
    lake.run("DROP TABLE t PURGE");
    assertThat(original).exists();
  }

  @Test
  void partitionValuesComeFromFoldersAndBoundsFromTheRightColumns() {
    lake.parquet("hive/p=1/team=R%2FD/a.parquet", "SELECT unnest([40, 60]) AS amount");
    lake.parquet("hive/p=2/team=__HIVE_DEFAULT_PARTITION__/a.parquet", "SELECT 70 AS amount");
    cadastre.adopt("t", lake.folder.resolve("hive"));
    assertThat(lake.rows("FROM t WHERE amount = 60")).containsExactly("60 1 R/D");
    assertThat(
            Stream.of("amount < 40", "amount <= 40", "amount BETWEEN 61 AND 69", "team IS NULL")
                .map(filter -> lake.filesRead("FROM t WHERE " + filter)))
        .containsExactly(0L, 1L, 0L, 1L);
    cadastre.load("copy", lake.folder.resolve("hive"));
    lake.run("UPDATE t SET amount = 41 WHERE amount = 40");
    assertThat(lake.rows("FROM copy EXCEPT FROM t")).containsExactly("40 1 R/D");
  }

  @ParameterizedTest
  @CsvSource({
    "_delta_log/0.json, Delta",
    ".hoodie/x, Hudi",
    "metadata/v1.metadata.json, Iceberg",
    "delta_0000001_0000001/b, Hive ACID"
  })
  void aTableOfAnotherFormatIsRefusedWhereverAFolderIsTaken(String marker, String format) {
    Path folder = lake.parquet("other/a.parquet", "SELECT 1 AS a").getParent();
    lake.write("other/" + marker, "{}");
    Lake.refuses(() -> cadastre.adopt("t", folder), format);
    Lake.refuses(() -> cadastre.load("t", folder), format);
    Lake.refuses(() -> cadastre.advise(folder.toString(), new AdviseOptions()), format);
    lake.refuses(
        "CREATE EXTERNAL TABLE t (a INT) STORED AS PARQUET LOCATION '" + folder + "'", format);
  }
}
