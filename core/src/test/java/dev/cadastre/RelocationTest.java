package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A copied or moved warehouse is refused for writing until it names its own files. */
class RelocationTest extends OnLake {
  private static final String ALL = "FROM v UNION ALL FROM three UNION ALL FROM h ORDER BY a";

  private Path elsewhere;
  private List<String> rows;

  @BeforeEach
  void createTables() {
    String masking =
        "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'history.expire.max-snapshot-age-ms' = '0'";
    lake.run(
        """
        CREATE TABLE t %1$s) AS FROM range(4) r(a); DELETE FROM t WHERE a = 1;
        CREATE TABLE three %1$s, 'format-version' = '3') AS FROM range(10, 14) r(a); DELETE FROM three WHERE a = 11;
        CREATE TABLE h STORED AS PARQUET AS SELECT 20 AS a; CREATE VIEW v AS FROM t
        """,
        masking);
    rows = lake.rows(ALL);
    elsewhere = lake.folder.resolve("else where");
  }

  private Lake copy() {
    Lake.copy(lake.warehouse, elsewhere.resolve("warehouse"));
    return new Lake(elsewhere);
  }

  /** The first release kept no record of a warehouse's place. */
  private void forgetHome() throws SQLException {
    try (Connection catalog =
        DriverManager.getConnection("jdbc:sqlite:" + lake.warehouse.resolve("catalog.db"))) {
      catalog.createStatement().execute("DROP TABLE cadastre_home");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCopyIsReadButNotWritten(boolean recorded) throws SQLException {
    if (!recorded) {
      forgetHome();
    }
    Map<Path, Long> original = Lake.contents(lake.warehouse);
    try (Lake copy = copy()) {
      for (String statement :
          List.of(
              "DROP TABLE t PURGE",
              "DROP TABLE h PURGE",
              "INSERT OVERWRITE h VALUES (9)",
              "TRUNCATE TABLE h",
              "ALTER TABLE h SET TBLPROPERTIES ('x' = '1')",
              "DELETE FROM t",
              "INSERT INTO t VALUES (9)",
              "OPTIMIZE t",
              "CREATE OR REPLACE TABLE t (a INT)",
              "CREATE OR REPLACE VIEW v AS SELECT 1 AS a",
              "DROP VIEW v",
              "CREATE TABLE u (a INT)")) {
        copy.refuses(statement, "is a copy of", "cadastre relocate");
      }
      Lake.refuses(() -> copy.cadastre.erase("t", EraseOptions.where("a = 2")), "is a copy of");
      assertThat(copy.cadastre.maintain(new MaintainOptions()).count("failures")).isEqualTo(2);
      assertThat(copy.rows(ALL)).isEqualTo(rows);
      assertThat(copy.notices).singleElement().asString().contains("is a copy of");
    }
    assertThat(Lake.contents(lake.warehouse)).isEqualTo(original);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRelocatedCopyLivesOnItsOwn(boolean recorded) throws SQLException {
    if (!recorded) {
      forgetHome();
    }
    long first = lake.iceberg("t").history().get(0).snapshotId();
    Map<Path, Long> original = Lake.contents(lake.warehouse);
    try (Lake copy = copy()) {
      assertThat(copy.cadastre.relocate().count("relocated")).isEqualTo(4);
      assertThat(copy.cadastre.relocate().count("relocated")).isZero();
      assertThat(copy.rows(ALL)).isEqualTo(rows);
      assertThat(copy.rows("FROM t VERSION AS OF " + first)).hasSize(4);
      copy.run("DELETE FROM three WHERE a = 12; INSERT OVERWRITE h VALUES (21)");
      assertThat(copy.cadastre.erase("t", EraseOptions.where("a = 2")).values())
          .containsEntry("complete", true);
      Lake.filesUnder(elsewhere).forEach(file -> file.toFile().setLastModified(1_000_000));
      assertThat(copy.cadastre.maintain(new MaintainOptions()).text())
          .doesNotContain("Left", "Failed");
      assertThat(copy.rows(ALL)).containsExactly("0", "3", "10", "13", "21");
      copy.run("DROP TABLE t PURGE; DROP TABLE three PURGE; DROP TABLE h PURGE");
    }
    assertThat(Lake.contents(lake.warehouse)).isEqualTo(original);
  }

  @Test
  void aMovedWarehouseIsNotReadAsEmpty() {
    try (Lake moved = copy()) {
      Folders.delete(lake.warehouse);
      moved.refuses("FROM h", "was moved from", "cadastre relocate");
      moved.refuses("FROM t", "was moved from", "cadastre relocate");
      moved.refuses("FROM v", "was moved from", "cadastre relocate");
      moved.cadastre.relocate();
      assertThat(moved.rows(ALL)).isEqualTo(rows);
    }
  }

  @Test
  void whatLiesOutsideStaysTheOriginals() {
    Path source = lake.parquet("outside/source/one.parquet", "SELECT 1 AS a").getParent();
    cadastre.adopt("adopted", source);
    lake.run(
        """
        ALTER TABLE adopted SET TBLPROPERTIES ('gc.enabled' = 'true');
        CREATE TABLE far LOCATION '%1$s/far' AS SELECT 1 AS a;
        CREATE TABLE hive STORED AS PARQUET LOCATION '%1$s/hive' AS SELECT 1 AS a
        """,
        source.getParent());
    Map<Path, Long> outside = Lake.contents(source.getParent());
    try (Lake copy = copy()) {
      copy.refuses("DROP TABLE far PURGE", "is a copy of");
      assertThat(copy.cadastre.relocate().text())
          .contains("can only be read here", "gc.enabled is now false");
      copy.refuses("DROP TABLE far PURGE", "copied from");
      copy.refuses("TRUNCATE TABLE hive", "copied from");
      copy.run("DROP TABLE adopted PURGE; DROP TABLE far");
    }
    assertThat(Lake.contents(source.getParent())).isEqualTo(outside);
  }

  @Test
  void anIncompleteCopyIsRefusedUntilItIsWhole() {
    Path file = Path.of(lake.files("three").get(0));
    try (Lake copy = copy()) {
      Path twin = copy.warehouse.resolve(lake.warehouse.relativize(file));
      Folders.delete(twin);
      Lake.refuses(copy.cadastre::relocate, twin + " is missing");
      copy.refuses("DELETE FROM t", "is a copy of");
      Lake.copy(file, twin);
      copy.cadastre.relocate();
      assertThat(copy.rows(ALL)).isEqualTo(rows);
    }
  }

  @Test
  void aCopysDatabaseIsNoWayRoundTheRefusal() {
    copy().close();
    Settings named =
        new Settings()
            .catalog(
                "cadastre",
                Map.of(
                    "uri",
                    "jdbc:sqlite:" + elsewhere.resolve("warehouse/catalog.db"),
                    "warehouse",
                    elsewhere.toString(),
                    "cadastre.state",
                    elsewhere + "/state"));
    try (Lake byName = new Lake(elsewhere, named)) {
      byName.refuses("DROP TABLE t PURGE", "is a copy of");
    }
  }

  @Test
  void aLinkToAWarehouseIsNoCopy() throws IOException {
    Files.createSymbolicLink(Files.createDirectory(elsewhere).resolve("warehouse"), lake.warehouse);
    try (Lake linked = new Lake(elsewhere)) {
      linked.run("INSERT INTO t VALUES (2)");
      assertThat(linked.notices).isEmpty();
    }
    assertThat(lake.rows("FROM t")).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "default",
        "default/t",
        "default/t/data",
        "default/h",
        "default/h/000000_0",
        "catalog.db"
      })
  void aCopyThatSharesAPartThroughALinkIsNotRelocated(String part) throws IOException {
    Path link = Lake.copy(lake.warehouse, elsewhere.resolve("warehouse")).resolve(part);
    Folders.delete(link);
    if (part.equals("catalog.db")) {
      Files.createLink(link, lake.warehouse.resolve(part));
    } else {
      Files.createSymbolicLink(link, lake.warehouse.resolve(part));
    }
    Map<Path, Long> original = Lake.contents(lake.warehouse);
    try (Lake copy = new Lake(elsewhere)) {
      Lake.refuses(copy.cadastre::relocate, "link");
      copy.refuses("DROP TABLE t PURGE", "is a copy of");
    }
    assertThat(Lake.contents(lake.warehouse)).isEqualTo(original);
  }
}
