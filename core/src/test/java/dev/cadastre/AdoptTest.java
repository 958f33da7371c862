package dev.cadastre;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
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

  @Test
  void aReusedNameStartsNullAndARenamedColumnKeepsItsValues() {
    Path file =
        lake.parquet("in/a.parquet", "SELECT 1 AS a, 2 AS b, 3 AS c, 4 AS d, {x: 5, y: 6} AS s");
    cadastre.adopt("t", file.getParent());
    lake.run(
        """
        ALTER TABLE t RENAME COLUMN a TO z; ALTER TABLE t RENAME COLUMN b TO a;
        ALTER TABLE t DROP COLUMN c; ALTER TABLE t ADD COLUMN C INT; ALTER TABLE t DROP COLUMN d;
        ALTER TABLE t DROP COLUMN s.x; ALTER TABLE t ADD COLUMN s.x INT""");
    cadastre.load(
        "t", List.of(lake.write("more.csv", "d\n9\n")), new LoadOptions().addColumns(true));
    for (int pass = 0; pass < 2; pass++) {
      assertThat(lake.rows("SELECT z, a, c, d, s FROM t ORDER BY z"))
          .containsExactly("1 2 null null {y=6, x=null}", "null null null 9 null");
      lake.run("OPTIMIZE t");
    }
  }

  @Test
  void aFolderAndItsFileMustAgreeUnlessAHiveTableSaysWhichCounts() {
    Path folder = lake.folder.resolve("in");
    lake.parquet("in/month=01/a.parquet", "SELECT 1 AS id, 1 AS month");
    cadastre.adopt("agreeing", folder);
    assertThat(lake.rows("FROM agreeing WHERE month = 1")).containsExactly("1 1");
    lake.parquet("in/month=02/a.parquet", "SELECT 2 AS id, 7 AS month");
    Lake.refuses(() -> cadastre.adopt("t", folder), "stores '7'", "'month'", "says '02'");
    Lake.refuses(() -> cadastre.load("t", folder), "stores '7'");
    lake.run(
        "CREATE EXTERNAL TABLE h (id INT) PARTITIONED BY (month INT) STORED AS PARQUET LOCATION '%s'",
        folder);
    assertThat(lake.rows("FROM h WHERE month = 2")).containsExactly("2 2");
  }

  @Test
  void columnsThatAHiveTableDoesNotDeclareAreNamed() {
    Path folder = lake.parquet("in/a.parquet", "SELECT 1 AS id, 2 AS forgotten").getParent();
    lake.run("CREATE EXTERNAL TABLE h (id INT) STORED AS PARQUET LOCATION '%s'", folder);
    cadastre.adopt("t", folder);
    assertThat(lake.notices).anyMatch(notice -> notice.contains("also hold forgotten"));
  }

  @Test
  void aFileWithMoreRowsThanItsTableRecordsIsNotRewritten() {
    cadastre.adopt("t", lake.parquet("in/a.parquet", "SELECT 1 AS n").getParent());
    Path file = lake.parquet("b.parquet", "SELECT unnest([2, 3]) AS n");
    Table table = lake.iceberg("t");
    table
        .newAppend()
        .appendFile(
            DataFiles.builder(table.spec())
                .withPath(file.toString())
                .withFileSizeInBytes(file.toFile().length())
                .withRecordCount(0)
                .build())
        .commit();
    assertThatThrownBy(() -> cadastre.optimize("t", new OptimizeOptions().sort("n")))
        .hasMessageContainingAll("b.parquet", "holds 2 rows", "records 0");
  }

  @Test
  void escapesInFolderNamesAreUtf8WhereTheyCanBe() {
    lake.parquet("in/city=Krak%C3%B3w%2F%E4%BA%AC/a.parquet", "SELECT 1 AS id");
    lake.parquet("in/city=M%E1laga+100%/a.parquet", "SELECT 2 AS id");
    cadastre.adopt("t", lake.folder.resolve("in"));
    assertThat(lake.rows("SELECT city FROM t ORDER BY id"))
        .containsExactly("Kraków/京", "Málaga+100%");
  }

  @Test
  void aStreamingSinksFolderHoldsWhatItsLogLists() throws IOException {
    for (int i = 0; i < 4; i++) {
      lake.parquet("in/k=a/part " + i + ".parquet", "SELECT " + i + " AS n");
    }
    String entry = "\n{\"path\":\"s3://moved/k=a/part%%20%s.parquet\",\"action\":\"add\"}";
    lake.write("in/_spark_metadata/9.compact", "v1" + entry.formatted(0) + entry.formatted(1));
    Path last = lake.write("in/_spark_metadata/10", "v1" + entry.formatted(3));
    holdsOnly("in", "0", "1", "3");
    cadastre.load("part", lake.folder.resolve("in/k=a"));
    assertThat(lake.rows("FROM part")).hasSize(3);
    Files.delete(lake.folder.resolve("in/k=a/part 2.parquet"));
    lake.run(
        "CREATE EXTERNAL TABLE h (n INT) PARTITIONED BY (k STRING) STORED AS PARQUET LOCATION '%s'",
        lake.folder.resolve("in"));
    lake.refuses("INSERT INTO h VALUES (4, 'a')", "streaming");
    Files.move(last, last.resolveSibling("11"));
    Lake.refuses(() -> cadastre.load("gap", lake.folder.resolve("in")), "_spark_metadata/10");
  }

  @Test
  void aDatabricksFolderHoldsWhatWasCommittedAndNotOverwritten() {
    for (int i = 0; i < 4; i++) {
      lake.parquet("in/part-tid-" + i + "-c0.parquet", "SELECT " + i + " AS n");
    }
    lake.write(
        "in/_committed_2",
        "{\"added\":[\"part-tid-2-c0.parquet\"],\"removed\":[\"part-tid-1-c0.parquet\"]}");
    lake.write("in/_started_3", "");
    holdsOnly("in", "0", "2");
  }

  private void holdsOnly(String name, String... values) {
    Path folder = lake.folder.resolve(name);
    cadastre.adopt("adopted", folder);
    cadastre.load("loaded", folder);
    assertThat(lake.rows("SELECT n FROM adopted ORDER BY n")).containsExactly(values);
    assertThat(lake.rows("SELECT n FROM loaded ORDER BY n")).containsExactly(values);
    assertThat(lake.notices).filteredOn(notice -> notice.startsWith("Left out")).hasSize(2);
    lake.refuses(
        "CREATE EXTERNAL TABLE h (n INT) STORED AS PARQUET LOCATION '" + folder + "'",
        "commit log");
  }

  @Test
  void everyFloatingPointColumnHasItsNaNsCountedAndItsZeroSigned() {
    String many = IntStream.range(0, 120).mapToObj(i -> "x AS f" + i).collect(joining(", "));
    Path file =
        lake.parquet(
            "in/a.parquet",
            "SELECT abs(z) AS plus, z AS minus, "
                + many
                + " FROM (SELECT unnest(['NaN', '1']::DOUBLE[]) AS x, unnest(['-0.0', '1']::DOUBLE[]) AS z)");
    cadastre.adopt("adopted", file.getParent());
    lake.run(
        "CREATE TABLE loaded TBLPROPERTIES ('write.metadata.metrics.default' = 'full') AS FROM adopted");
    for (String name : List.of("adopted", "loaded")) {
      Table table = lake.iceberg(name);
      DataFile data = table.currentSnapshot().addedDataFiles(table.io()).iterator().next();
      assertThat(data.nanValueCounts())
          .containsOnlyKeys(data.valueCounts().keySet())
          .allSatisfy((id, nans) -> assertThat(nans).isEqualTo(id < 3 ? 0 : 1));
      assertThat(
              Stream.of(1, 2)
                  .map(
                      id ->
                          ""
                              + Conversions.fromByteBuffer(
                                  Types.DoubleType.get(), data.lowerBounds().get(id))))
          .containsExactly("0.0", "-0.0");
    }
  }

  @Test
  void aManifestWithAFixedPartitionAsAvroPrescribesIsRefusedByName() throws IOException {
    lake.run(
        "CREATE TABLE t (code FIXED(3)) PARTITIONED BY (code) TBLPROPERTIES ('write.manifest.compression-codec' = 'uncompressed'); INSERT INTO t VALUES ('xyz'::BLOB)");
    Table table = lake.iceberg("t");
    Path manifest =
        Path.of(
            table.currentSnapshot().dataManifests(table.io()).get(0).path().replace("file:", ""));

    // The value takes the place of its length, and a longer count of rows keeps the block's size.
    String stored = Files.readString(manifest, ISO_8859_1);
    Files.writeString(manifest, stored.replace("\2\6xyz\2", "\2xyz\202\0"), ISO_8859_1);
    lake.refuses("FROM t", "'code'", "fixed[3]", "binary");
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

  @Test
  void folderValuesThatOtherReadersTakeForNullAreRefusedOrNoted() {
    lake.parquet("empty/k=/a.parquet", "SELECT 1 AS id");
    Lake.refuses(
        () -> cadastre.adopt("t", lake.folder.resolve("empty")), "k=/a.parquet", "cadastre load");
    lake.parquet("zero/hour=0/a.parquet", "SELECT 1 AS id");
    cadastre.adopt("t", lake.folder.resolve("zero"));
    assertThat(lake.notices).anyMatch(notice -> notice.contains("hour the value 0"));
  }
}
