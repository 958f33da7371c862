package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EraseTest extends OnLake {
  @BeforeEach
  void createWithHistory() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.update.mode' = 'merge-on-read') AS SELECT i AS id, 'person' || i AS name FROM range(50) r(i); UPDATE t SET name = name || '!' WHERE id = 7; INSERT INTO t VALUES (99, 'other')");
  }

  private long copiesOnDisk() {
    return Long.parseLong(
        lake.value(
            "SELECT count(*) FROM read_parquet('%s/default/t/data/*.parquet', union_by_name = true) WHERE id = 7",
            lake.warehouse));
  }

  @Test
  void rowsLeaveOldSnapshotsAndMaskedFilesToo() {
    assertThat(cadastre.erase("t", EraseOptions.where("id = 7").dryRun(true)).text())
        .contains("2 rows", "would be lost: 3 of 3");
    assertThat(copiesOnDisk()).isEqualTo(2);
    Report receipt = cadastre.erase("t", EraseOptions.keys(lake.write("keys.csv", "id\n7\n")));
    assertThat(receipt.values()).containsEntry("complete", true);
    assertThat(receipt.text()).contains("bounds", "query log", "caches");
    assertThat(copiesOnDisk()).isZero();
    assertThat(lake.rows("FROM t")).hasSize(50);
  }

  @Test
  void aTagOrAStrayCopyFailsTheErasure() throws IOException {
    Table table = lake.iceberg("t");
    table.manageSnapshots().createTag("audit", table.currentSnapshot().snapshotId()).commit();
    Path original = Path.of(lake.files("t").get(0));
    Files.copy(original, original.resolveSibling("copy.parquet"));
    Report receipt = cadastre.erase("t", EraseOptions.where("id = 7"));
    assertThat(receipt.values()).containsEntry("complete", false);
    assertThat(receipt.text()).contains("tag or branch audit", "copy.parquet");
    assertThat(lake.rows("FROM t WHERE id = 7")).isEmpty();
  }

  private Report erase(String table, String condition) {
    return cadastre.erase(table, EraseOptions.where(condition));
  }

  private List<Path> filesHolding(String text) {
    return Lake.filesUnder(lake.warehouse).stream()
        .filter(file -> file.toString().endsWith(".parquet"))
        .filter(
            file ->
                !lake.rows(
                        "FROM read_parquet(%s) f WHERE contains(f::VARCHAR, '%s')",
                        Sql.path(file), text)
                    .isEmpty())
        .toList();
  }

  @Test
  void theDryRunNamesTagsAndBranchesAndChangesNothing() {
    Table table = lake.iceberg("t");
    long id = table.history().get(0).snapshotId();
    table.manageSnapshots().createTag("audit", id).createBranch("trial", id).commit();
    Map<Path, Long> before = Lake.contents(lake.warehouse.resolve("default"));
    Report plan = cadastre.erase("t", EraseOptions.where("id = 7").dryRun(true));
    assertThat(plan.text()).contains("the tag audit", "the branch trial", "would be lost: 2 of 3");
    assertThat(plan.values()).containsEntry("refs_in_the_way", List.of("audit", "trial"));
    assertThat(Lake.contents(lake.warehouse.resolve("default"))).isEqualTo(before);
  }

  @Test
  void wrongBoundsHideNoRow() {
    Table table = lake.iceberg("t");
    lake.run(
        "CREATE TABLE donor AS SELECT unnest([700, 701])::BIGINT AS id, 'hidden' || id AS name");
    Path file =
        Lake.copy(
            Path.of(lake.files("donor").get(0)),
            lake.warehouse.resolve("default/t/data/added.parquet"));
    lake.run("DROP TABLE donor PURGE");
    Map<Integer, ByteBuffer> bounds = Map.of(1, Conversions.toByteBuffer(Types.LongType.get(), 0L));
    table
        .newAppend()
        .appendFile(
            DataFiles.builder(table.spec())
                .withPath(file.toString())
                .withFileSizeInBytes(file.toFile().length())
                .withMetrics(new Metrics(2L, null, null, null, null, bounds, bounds))
                .build())
        .commit();
    assertThat(erase("t", "id = 700").values())
        .containsEntry("complete", true)
        .containsEntry("rows_deleted", 1L);
    assertThat(filesHolding("hidden700")).isEmpty();
    assertThat(lake.rows("SELECT name FROM t WHERE id > 600")).containsExactly("hidden701");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "CREATE OR REPLACE TABLE t AS SELECT id::VARCHAR AS id, name FROM t|id = '8'",
        "CREATE OR REPLACE TABLE t AS SELECT name, id FROM t WHERE id <> 8|id = 8",
        "ALTER TABLE t RENAME COLUMN name TO label; ALTER TABLE t RENAME COLUMN id TO name|name = 8",
        "ALTER TABLE t DROP COLUMN name; ALTER TABLE t ADD COLUMN name STRING|name = 'person8'"
      })
  void rowsAreFoundUnderEverySchemaThatTheTableHad(String change, String condition) {
    lake.run(change);
    Report receipt = erase("t", condition);
    assertThat(receipt.values()).as(receipt.text()).containsEntry("complete", true);
    assertThat(filesHolding("person8")).isEmpty();
  }

  @Test
  void aRenamedFieldOfAListIsSearched() {
    lake.run(
        """
        CREATE TABLE n AS SELECT [{mail: 'secret'}] AS contacts UNION ALL SELECT [{mail: 'other'}];
        ALTER TABLE n RENAME COLUMN contacts.element.mail TO address
        """);
    assertThat(erase("n", "contacts[1].address = 'secret'").values())
        .containsEntry("complete", true);
    assertThat(filesHolding("secret")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "SELECT id, name AS label FROM t|label = 'person8'|lacks a column",
        "SELECT id AS name FROM t|name = 8|do not convert"
      })
  void whatAReplaceHidMakesTheErasureIncomplete(String query, String condition, String why) {
    lake.run("CREATE OR REPLACE TABLE t AS " + query);
    Report receipt = erase("t", condition);
    assertThat(receipt.values()).containsEntry("complete", false).containsEntry("rows_deleted", 1L);
    assertThat(receipt.text()).contains("NOT CONFIRMED", why);
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0')");
    cadastre.maintain("t", new MaintainOptions());
    assertThat(erase("t", condition).values()).containsEntry("complete", true);
    assertThat(filesHolding("person8")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"data/export.csv", "data/cut.parquet", "old.orc"})
  void aFileThatCannotBeSearchedMakesItIncomplete(String name) {
    Path file = lake.write("warehouse/default/t/" + name, "8,person8");
    Report receipt = erase("t", "id = 8");
    assertThat(receipt.values()).containsEntry("complete", false);
    assertThat(receipt.text()).contains(file.toString());
    assertThat(file).exists();
  }

  @Test
  void aDataFolderElsewhereIsSearched() {
    Path copy =
        Lake.copy(Path.of(lake.files("t").get(0)), lake.folder.resolve("elsewhere/left.parquet"));
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('write.data.path' = '%s')", copy.getParent());
    assertThat(erase("t", "id = 8").text()).contains("NOT ERASED", copy.toString());
  }

  @Test
  void aPartitionValueOfAnAdoptedFileIsSearched() {
    Path file = lake.parquet("source/land=FR/one.parquet", "SELECT 1 AS id");
    cadastre.adopt("adopted", lake.folder.resolve("source"));
    assertThat(erase("adopted", "land = 'FR'").text())
        .contains("NOT ERASED", file.toString(), "gc.enabled");
  }

  @Test
  void earlierVersionsThatDidNotMeetTheConditionAreNamed() {
    String original = lake.files("t").get(0);
    assertThat(cadastre.erase("t", EraseOptions.where("id = 7").dryRun(true)).values())
        .containsEntry("earlier_versions_may_remain_in", List.of());
    assertThat(erase("t", "name = 'person7!'").text()).contains("other values before", original);
  }

  @Test
  void aRowThatGotItsColumnLaterMakesTheErasureIncomplete() {
    lake.run(
        "CREATE TABLE u AS SELECT 'ada' AS name; ALTER TABLE u ADD COLUMN mail STRING; UPDATE u SET mail = 'a@b'");
    assertThat(erase("u", "mail = 'a@b'").values()).containsEntry("complete", false);
    assertThat(erase("u", "name = 'ada'").values()).containsEntry("complete", true);
    assertThat(filesHolding("ada")).isEmpty();
  }

  @Test
  void aPartitionsFolderGoesWithItsLastRow() {
    lake.run("CREATE TABLE p PARTITIONED BY (mail) AS SELECT unnest(['ada', 'ben']) AS mail");
    erase("p", "mail = 'ada'");
    assertThat(lake.warehouse.resolve("default/p/data").toFile().list())
        .containsExactly("mail=ben");
  }
}
