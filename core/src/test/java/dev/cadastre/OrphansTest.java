package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What orphan removal deletes, and each thing that it must leave alone. */
class OrphansTest extends OnLake {
  private static final Duration DAYS = Duration.ofDays(4);

  private Path folder;

  @BeforeEach
  void createTable() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    folder = lake.warehouse.resolve("default/t");
  }

  private String maintainLater() {
    lake.age(DAYS);
    Report run = cadastre.maintain("t", new MaintainOptions());
    assertThat(run.count("failures")).as(run.text()).isZero();
    return run.text();
  }

  /** The files that some work adds to the table's folder. */
  private List<Path> addedBy(Runnable work) {
    List<Path> before = Lake.filesUnder(folder);
    work.run();
    return Lake.filesUnder(folder).stream().filter(file -> !before.contains(file)).toList();
  }

  private Path leftover() {
    return Lake.copy(
        Path.of(lake.files("t").get(0)), folder.resolve("data/" + UUID.randomUUID() + ".parquet"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s/", "file:%s", "file://%s/"})
  void onlyOldLeftoversAreRemovedHoweverTheLocationIsSpelled(String spelling) {
    lake.iceberg("t").updateLocation().setLocation(spelling.formatted(folder)).commit();
    lake.run("INSERT INTO t VALUES (2)");
    Path old = leftover();
    lake.age(DAYS);
    Path young = leftover();
    cadastre.maintain("t", new MaintainOptions().dryRun(true));
    assertThat(old).exists();
    cadastre.maintain("t", new MaintainOptions());
    assertThat(old).doesNotExist();
    assertThat(young).exists();
    assertThat(lake.rows("FROM t")).hasSize(2);
  }

  @Test
  void aFileOlderThanTheTableStays() {
    Path older = leftover();
    older.toFile().setLastModified(1_000_000_000_000L);
    assertThat(maintainLater()).contains("older than the table", older.toString());
    assertThat(older).exists();
  }

  @Test
  void aTableKnowsItsAgeAfterItsFirstVersionsAreGone() {
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('write.metadata.previous-versions-max' = '1')");
    Path second = addedBy(() -> lake.run("ALTER TABLE t SET TBLPROPERTIES ('x' = '1')")).get(0);
    Path early = leftover();
    lake.age(DAYS);
    lake.run("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)");
    assertThat(maintainLater()).doesNotContain("Left");
    assertThat(List.of(second, early)).noneMatch(Files::exists);
    assertThat(Lake.filesUnder(folder))
        .anyMatch(file -> file.getFileName().toString().startsWith("00000-"));
  }

  @Test
  void whatOthersPutInTheFolderStays() {
    lake.run("CREATE TABLE u AS SELECT 1 AS other");
    String id = UUID.randomUUID().toString();
    Path own = Path.of(lake.files("t").get(0));
    List<Path> foreign =
        List.of(
            lake.parquet(folder + "/data/part-00000-" + id + ".parquet", "SELECT 1 AS a"),
            lake.write(folder + "/data/events.avro", "x"),
            Lake.copy(own, folder.resolve("data/my-backup.parquet")),
            lake.write(folder + "/data/notes.txt", "x"),
            lake.write(folder + "/metadata/mine.metadata.json", "{"),
            Lake.copy(own, folder.resolve("backup").resolve(own.getFileName())),
            Lake.copy(own, folder.resolve("data/_kept/one.parquet")),
            Lake.copy(own, folder.resolve("data/delta/one.parquet")),
            lake.write(folder + "/data/delta/_delta_log/0.json", "{}"),
            Lake.copy(Path.of(lake.files("u").get(0)), folder.resolve("data/" + id + ".parquet")));
    Path leftover = leftover();
    maintainLater();
    assertThat(leftover).doesNotExist();
    assertThat(foreign).allMatch(Files::exists);
  }

  @Test
  void allThatAKilledCommitLeftIsRemoved() {
    List<Path> left = addedBy(() -> lake.killBeforeLanding("INSERT INTO t VALUES (2)"));
    lake.run("INSERT INTO t VALUES (3)");
    assertThat(left).hasSize(4);
    assertThat(maintainLater()).doesNotContain("Left");
    assertThat(left).noneMatch(Files::exists);
    assertThat(lake.rows("FROM t ORDER BY a")).containsExactly("1", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"format-version\": 2, \"table-u"})
  void metadataThatAFullDiskCutShortIsRemoved(String content) {
    Path cut =
        lake.write(folder + "/metadata/00001-" + UUID.randomUUID() + ".metadata.json", content);
    Path leftover = leftover();
    maintainLater();
    assertThat(List.of(cut, leftover)).noneMatch(Files::exists);
  }

  @Test
  void commitsThatARestoredCatalogForgotStay() {
    List<Path> forgotten =
        addedBy(() -> lake.killBeforeLanding("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)"));
    assertThat(maintainLater()).contains("outside the table's known history");
    assertThat(forgotten).isNotEmpty().allMatch(Files::exists);
  }

  @Test
  void aForkInAnotherCatalogKeepsItsFilesAndBlocksNothing() {
    try (Lake other = new Lake(lake.folder.resolve("other"))) {
      other.run("CREATE TABLE first (a INT)");
      other.register("fork", lake.iceberg("t"));
      other.run("INSERT INTO fork VALUES (2)");
      Path leftover = leftover();
      assertThat(maintainLater()).contains("outside the table's known history");
      assertThat(leftover).doesNotExist();
      assertThat(other.rows("FROM fork ORDER BY a")).containsExactly("1", "2");
    }
  }

  @Test
  void metadataOfANewerFormatStopsTheRemoval() {
    lake.write(
        folder + "/metadata/00001-" + UUID.randomUUID() + ".metadata.json",
        "{\"format-version\": 99}");
    Path leftover = leftover();
    assertThat(maintainLater()).contains("cannot be read");
    assertThat(leftover).exists();
  }

  @Test
  void aSecondNameForTheFolderStopsTheRemoval() throws IOException {
    Path alias = Files.createSymbolicLink(lake.folder.resolve("alias"), folder);
    lake.iceberg("t").updateLocation().setLocation(alias.toString()).commit();
    assertThat(maintainLater()).contains("under another prefix");
    assertThat(lake.rows("FROM t")).containsExactly("1");
  }

  @Test
  void otherTablesInsideTheFolderSurvive() {
    lake.run(
        """
        CREATE TABLE inner_table LOCATION '%1$s/data/inner' AS SELECT 2 AS a;
        CREATE TABLE hive (a INT) STORED AS PARQUET LOCATION '%1$s/hive'; INSERT INTO hive VALUES (3)
        """,
        folder);
    Path leftover = leftover();
    maintainLater();
    assertThat(leftover).doesNotExist();
    assertThat(lake.rows("FROM t UNION ALL FROM inner_table UNION ALL FROM hive")).hasSize(3);
  }

  @Test
  void aDataFolderElsewhereIsNamedAsNotSearched() {
    Path elsewhere = lake.folder.resolve("elsewhere");
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('write.data.path' = '%s')", elsewhere);
    Path theirs = Lake.copy(leftover(), elsewhere.resolve("theirs.parquet"));
    assertThat(maintainLater()).contains("orphan removal in " + elsewhere);
    assertThat(theirs).exists();
  }

  @ParameterizedTest
  @CsvSource({"90M, minutes or months", "59min, at least 1h"})
  void aDoubtfulAgeIsRefused(String age, String cause) {
    lake.refuses(
        "ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.orphan-age' = '" + age + "')", cause);
  }

  @Test
  void aTableThatDoesNotOwnItsFilesDeletesNone() {
    lake.run(
        "ALTER TABLE t SET TBLPROPERTIES ('gc.enabled' = 'false', 'history.expire.max-snapshot-age-ms' = '0'); INSERT OVERWRITE t VALUES (2)");
    leftover();
    List<Path> before = Lake.filesUnder(folder);
    maintainLater();
    assertThat(lake.snapshots("t")).isEqualTo(2);
    lake.run("DROP TABLE t PURGE");
    assertThat(before).allMatch(Files::exists);
  }
}
