package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Delta tables, with logs that are damaged or unusual. Spark and delta-rs check them in other
 * modules.
 */
class DeltaTest extends OnLake {
  private static final String AT_ONCE = "'delta.deletedFileRetentionDuration' = 'interval 0 hours'";

  private Path root() {
    return lake.folder.resolve("a lake/events");
  }

  private Path commit(int version) {
    return root().resolve("_delta_log/%020d.json".formatted(version));
  }

  private void create(String clauses, String query) {
    lake.run("CREATE TABLE t USING DELTA LOCATION '%s' %s AS %s", root(), clauses, query);
  }

  private void edit(int version, String regex, String replacement) throws IOException {
    String before = Files.readString(commit(version));
    String after = before.replaceFirst(regex, replacement);
    assertThat(after).isNotEqualTo(before);
    Files.writeString(commit(version), after);
  }

  @Test
  void aFolderStandsForItsTableInEveryCommand() {
    create("", "SELECT i AS id, i * 7919 % 1000 AS k FROM range(20000) r(i)");
    lake.run("DROP TABLE t");
    String path = root().toString();
    String sql = "delta.`" + path + "`";
    Path log =
        lake.write(
            "log.sql",
            "SELECT * FROM events WHERE k = 5; SELECT id FROM " + sql + " WHERE k = 700;");
    assertThat(
            cadastre
                .advise(path, new AdviseOptions().queries(log).targetFileRows(2000))
                .count("queries_used"))
        .isEqualTo(2);
    cadastre.optimize(path + "/", new OptimizeOptions().queries(log).targetFileRows(2000));
    assertThat(cadastre.files(path)).hasSizeGreaterThan(5);
    assertThat(lake.filesRead("FROM " + sql + " WHERE k = 5")).isOne();
    cadastre.merge(
        path, List.of(lake.write("c.csv", "id,k\n1,-1\n-1,-1\n")), new MergeOptions("id"));
    cadastre.load(path, lake.write("d.csv", "id,k\n-2,-1\n"));
    assertThat(lake.rows("SELECT e.id FROM %s e WHERE k < 0 ORDER BY 1", sql))
        .containsExactly("-2", "-1", "1");
    assertThat(lake.value("SELECT count(*) FROM %s VERSION AS OF 0", sql)).isEqualTo("20000");
    assertThat(lake.rows("DESCRIBE HISTORY " + sql)).hasSize(4);
    assertThat(cadastre.status(path).as(TableStatus.class).rows()).isEqualTo(20002);
    assertThat(cadastre.maintain(path, new MaintainOptions()).all(TableFailure.class)).isEmpty();
    cadastre.report(path, new AdviseOptions().queries(log), lake.folder.resolve("report.html"));
    lake.run("CREATE TABLE again USING DELTA LOCATION '%s'", path);
    assertThat(lake.rows("SHOW TABLES")).containsExactly("again default delta");
    Lake.refuses(() -> cadastre.status(lake.folder.toString()), "no _delta_log");
    long versions = lake.snapshots("again");
    MergeOptions appending =
        new MergeOptions("id").orderBy("k").contract(MergeOptions.Contract.APPEND_ONLY);
    Lake.refuses(
        () -> cadastre.merge(path, List.of(lake.write("e.csv", "id,k\n-3,1\n")), appending),
        "needs a name");
    assertThat(lake.snapshots("again")).isEqualTo(versions);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gap", "first", "empty", "cut", "tail"})
  void aDamagedLogIsAnErrorAndNoSmallerTable(String damage) throws IOException {
    create("", "SELECT 1 AS a");
    lake.run("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)");
    switch (damage) {
      case "gap" -> Files.delete(commit(1));
      case "first" -> Files.delete(commit(0));
      case "empty" -> Files.writeString(commit(2), "");
      case "cut" -> edit(2, "(?s).{20}$", "");
      default -> {
        edit(2, "\\{\"add\".*", "");
        Files.writeString(root().resolve("_delta_log/%020d.crc".formatted(2)), "{\"numFiles\":3}");
      }
    }
    try (Lake other = new Lake(lake.folder)) {
      assertThatThrownBy(() -> other.rows("FROM t"))
          .hasMessageContainingAll("is damaged", "Restore");
    }
  }

  @ParameterizedTest
  @CsvSource({"catalogManaged, true", "icebergCompatV2, false", "collations, false"})
  void anUnknownFeatureIsRefusedByName(String feature, boolean forReaders) throws IOException {
    create("TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')", "SELECT 1 AS a");
    edit(
        0,
        forReaders ? "(readerFeatures\":\\[)" : "(writerFeatures\":\\[)",
        "$1\"" + feature + "\",");
    Map<Path, Long> before = Lake.contents(root());
    if (forReaders) {
      lake.refuses("FROM t", feature);
    } else {
      assertThat(lake.rows("FROM t")).containsExactly("1");
    }
    lake.refuses("INSERT INTO t VALUES (2)", feature);
    Lake.refuses(() -> cadastre.maintain("t", new MaintainOptions()), feature);
    assertThat(Lake.contents(root())).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "TIMESTAMPTZ '2026-01-01 00:00:00.0019Z' | \"2026-01-01T00:00:00.001Z\"",
        "12345678901234567891::DECIMAL(30,0) | 1.2345678901234567e19",
        "'abc😀' | \"abc\uFFFD\"",
        "12345678901234567891::DECIMAL(30,0) | 9223372036854775807",
        "'abcdef' | \"abc\"",
        "'nan'::DOUBLE | 1.0"
      })
  void boundsThatWritersCutOrRoundSkipNoRow(String value, String bound) throws IOException {
    create("", "SELECT " + value + " AS a");
    String stats = "{\"numRecords\":1,\"minValues\":{},\"maxValues\":{\"a\":" + bound + "}}";
    edit(
        0,
        "\"stats\":\".*\"tags\":\\{.*?}",
        Matcher.quoteReplacement("\"stats\":\"" + stats.replace("\"", "\\\"") + "\""));
    assertThat(lake.rows("FROM t WHERE a >= " + value)).hasSize(1);
    assertThat(lake.rows("FROM t WHERE a = " + value)).hasSize(1);
  }

  @Test
  void aFileWithoutStatisticsIsCountedByItsFooter() throws IOException {
    create("", "FROM range(5) r(a)");
    edit(0, "\"stats\":\".*\"tags\":\\{.*?}", "\"tags\":null");
    assertThat(lake.value("SELECT count(*) FROM t")).isEqualTo("5");
    assertThat(lake.value("SHOW CREATE TABLE t")).endsWith("USING DELTA");
    lake.run("DELETE FROM t WHERE a = 1; OPTIMIZE t ZORDER BY (a)");
    assertThat(lake.value("SELECT sum(a) FROM t")).isEqualTo("9");
  }

  @Test
  void vacuumLeavesWhatIsNotTheTablesOrIsStillNeeded() {
    create("", "SELECT 1 AS a");
    Path removed = Path.of(lake.files("t").get(0));
    lake.run("INSERT OVERWRITE t VALUES (2)");
    String name = "part-00000-" + UUID.randomUUID() + ".parquet";
    Path orphan = Lake.copy(removed, root().resolve(name));
    Path older = Lake.copy(removed, root().resolve("old/" + name));
    older.toFile().setLastModified(1_000_000_000_000L);
    lake.run("CREATE TABLE delta.`%s` AS SELECT 3 AS a", root().resolve("inner"));
    List<Path> kept =
        List.of(
            older,
            Lake.copy(removed, root().resolve("mine.parquet")),
            Lake.copy(removed, root().resolve("backup-" + UUID.randomUUID() + ".parquet")),
            Lake.copy(removed, root().resolve("_stream/" + name)),
            Path.of(cadastre.files(root().resolve("inner").toString()).get(0)));
    lake.age(Duration.ofDays(4));
    cadastre.maintain("t", new MaintainOptions());
    assertThat(List.of(removed, orphan)).allMatch(Files::exists);
    lake.run("ALTER TABLE t SET TBLPROPERTIES (" + AT_ONCE + ")");
    Path young = Lake.copy(removed, root().resolve("part-00001-" + UUID.randomUUID() + ".parquet"));
    assertThat(cadastre.status("t").as(TableStatus.class).problems())
        .containsExactly("removed files are past their retention");
    assertThat(
            cadastre
                .maintain(root().toString(), new MaintainOptions())
                .as(MaintainResult.class)
                .deletions())
        .containsExactlyInAnyOrder(removed.toString(), orphan.toString());
    assertThat(kept).allMatch(Files::exists);
    assertThat(young).exists();
    assertThat(lake.rows("FROM t")).containsExactly("2");
    lake.refuses("RESTORE TABLE t TO VERSION AS OF 0", "vacuumed");
  }

  @Test
  void aShallowClonesSourceKeepsItsFiles() throws IOException {
    create("TBLPROPERTIES (" + AT_ONCE + ")", "FROM range(3) r(a)");
    Path own = Path.of(lake.files("t").get(0));
    Path source = Lake.copy(own, lake.folder.resolve("source/" + own.getFileName()));
    Files.delete(own);
    edit(0, "\"path\":\"[^\"]*", "\"path\":\"" + source.toUri());
    assertThat(
            cadastre.erase("t", EraseOptions.where("a = 1")).as(EraseResult.class).filesWithRows())
        .containsExactly(source.toString());
    cadastre.maintain("t", new MaintainOptions());
    lake.run("DROP TABLE t PURGE");
    assertThat(source).exists();
    assertThat(Lake.filesUnder(root())).isEmpty();
  }

  /** Deletes the rows 1, 3 and 40 of 1,000, and returns the file of their deletion vector. */
  private Path createWithVector() {
    create(
        "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2', "
            + AT_ONCE
            + ")",
        "FROM range(1000) r(a)");
    lake.run("DELETE FROM t WHERE a IN (1, 3, 40)");
    return Lake.filesUnder(root()).stream()
        .filter(file -> file.toString().endsWith(".bin"))
        .findFirst()
        .orElseThrow();
  }

  /**
   * The edited vector is read from the commit and from a checkpoint, added to, folded in and
   * vacuumed.
   */
  private void assertVectorIsHonoured() {
    String missing = "FROM range(1000) EXCEPT FROM t ORDER BY 1";
    try (Lake other = new Lake(lake.folder)) {
      assertThat(other.rows(missing)).containsExactly("1", "3", "40");
      other.run("INSERT INTO t VALUES (1000)");
    }
    Folders.delete(commit(1));
    try (Lake other = new Lake(lake.folder)) {
      other.run("DELETE FROM t WHERE a = 5");
      assertThat(other.rows(missing)).containsExactly("1", "3", "5", "40");
      other.run("OPTIMIZE t ZORDER BY (a)");
      other.age(Duration.ofDays(30));
      assertThat(
              other
                  .cadastre
                  .maintain("t", new MaintainOptions())
                  .as(MaintainResult.class)
                  .deletions())
          .anyMatch(file -> file.endsWith(".bin"))
          .allMatch(file -> Path.of(file).startsWith(root()));
      assertThat(other.rows(missing)).containsExactly("1", "3", "5", "40");
      other.run("DROP TABLE t PURGE");
    }
  }

  @Test
  void anInlineVectorIsRead() throws IOException {
    Files.delete(createWithVector());
    // The bitmap has 38 bytes, which Base85 pads to 40.
    edit(
        1,
        "\"deletionVector\":\\{.*?\"cardinality\":3}",
        Matcher.quoteReplacement(
            "\"deletionVector\":{\"storageType\":\"i\",\"pathOrInlineDv\":\"^Bg9^0rr910000000000iXQKl0rr91000625c8Xg0rri4c&:kE\",\"sizeInBytes\":38,\"cardinality\":3}"));
    assertVectorIsHonoured();
  }

  @Test
  void aVectorOutsideTheTableIsReadAndNeverDeleted() throws IOException {
    Path own = createWithVector();
    Path outside =
        Lake.copy(own, root().resolveSibling("events source").resolve(own.getFileName()));
    Files.delete(own);
    edit(1, "\"u\",\"pathOrInlineDv\":\"[^\"]*", "\"p\",\"pathOrInlineDv\":\"" + outside.toUri());
    assertVectorIsHonoured();
    assertThat(outside).exists();
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "name", "id"})
  void anErasureFindsMaskedAndOldRowsUnderAnyMapping(String mapping) {
    create(
        "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = '"
            + mapping
            + "')",
        "SELECT i AS id, {name: 'secret' || i} AS who FROM range(100) r(i)");
    String first = lake.files("t").get(0);
    lake.run("DELETE FROM t WHERE id = 5");
    assertThat(lake.files("t")).containsExactly(first);
    assertThat(
            cadastre.erase("t", EraseOptions.where("who.name = 'secret5'")).as(EraseResult.class))
        .returns(1L, EraseResult::rowsFound)
        .returns(true, EraseResult::complete);
    assertThat(Path.of(first)).doesNotExist();
    assertThat(lake.value("SELECT count(id) FROM t")).isEqualTo("99");
  }

  @Test
  void wavesLandOnceAndChangeTheMetadataOnlyAtFirst() throws IOException {
    create("TBLPROPERTIES ('delta.checkpointInterval' = '2')", "SELECT 0 AS id, 0 AS n");
    MergeOptions options = new MergeOptions("id").orderBy("n").deleteWhen("op = 'd'");
    String inbox = lake.folder.resolve("in").toString();
    for (String change : List.of("1,1,u", "0,5,d", "0,4,u")) {
      lake.write("in/" + change + ".csv", "id,n,op\n" + change + "\n")
          .toFile()
          .setLastModified(1_000_000_000_000L);
      assertThat(cadastre.watch("t", inbox, options).as(WatchResult.class).filesMerged()).isOne();
    }
    assertThat(Files.readString(commit(2)) + Files.readString(commit(3)))
        .doesNotContain("metaData");
    lake.age(Duration.ofDays(30));
    cadastre.maintain("t", new MaintainOptions());
    Path copy = Lake.copy(root(), lake.folder.resolve("copy"));
    Folders.delete(root());
    assertThat(cadastre.watch(copy.toString(), inbox, options).as(WatchResult.class).filesMerged())
        .isZero();
    assertThat(
            cadastre
                .merge(
                    copy.toString(), List.of(lake.write("late.csv", "id,n,op\n0,3,u\n")), options)
                .as(ChangeCounts.class)
                .late())
        .isOne();
    assertThat(lake.rows("FROM delta.`%s`", copy)).containsExactly("1 1");
  }

  @Test
  void aLayoutsNewCutsChangeNoMetadata() throws IOException {
    create(
        "CLUSTER BY (a) TBLPROPERTIES ('cadastre.target-file-rows' = '100')",
        "FROM range(200) r(a)");
    for (int part = 0; part < 6; part++) {
      lake.run("INSERT INTO t FROM range(%s, 2000, 6)", 200 + part);
    }
    assertThat(cadastre.maintain("t", new MaintainOptions()).count("commits")).isPositive();
    assertThat(lake.rows("SHOW TBLPROPERTIES t"))
        .anyMatch(row -> row.startsWith("cadastre.layout ") && row.contains("characters"));
    for (int version = 1; Files.exists(commit(version)); version++) {
      assertThat(Files.readString(commit(version))).doesNotContain("metaData");
    }
    assertThat(cadastre.maintain("t", new MaintainOptions()).count("commits")).isZero();
    assertThat(lake.filesRead("FROM t WHERE a = 1234")).isOne();
  }

  @Test
  void whatDeltaCannotHoldIsRefusedWithNothingLeft() {
    lake.write(root().resolve("mine.txt").toString(), "mine");
    lake.refuses(
        "CREATE TABLE t (a INT) USING DELTA LOCATION '" + root() + "'", "already holds files");
    lake.refuses("CREATE TABLE t USING DELTA LOCATION '" + root() + "'", "holds no Delta table");
    lake.refuses("CREATE TABLE t (a UUID) USING DELTA", "which Delta lacks");
    lake.refuses("CREATE TABLE t (\"a b\" INT) USING DELTA", "column mapping");
    lake.refuses(
        "CREATE TABLE t (a INT, d DATE) USING DELTA PARTITIONED BY (months(d))", "plain values");
    lake.refuses(
        "CREATE TABLE t USING DELTA PARTITIONED BY (p) AS SELECT 1 AS a, '' AS p",
        "empty or binary");
    assertThat(lake.rows("SHOW TABLES")).isEmpty();
    lake.run(
        "CREATE TABLE t (a INT) USING DELTA TBLPROPERTIES ('delta.appendOnly' = 'true'); INSERT INTO t VALUES (1)");
    lake.refuses("DELETE FROM t", "delta.appendOnly");
    lake.refuses(
        "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')",
        "deletionVectors",
        "Spark");
    lake.refuses(
        "ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
        "cannot be changed here");
    lake.refuses("ALTER TABLE t ADD COLUMN at TIMESTAMP", "timestampNtz");
    lake.refuses("ALTER TABLE t RENAME COLUMN a TO b", "only be added");
    lake.refuses("CREATE OR REPLACE TABLE t AS SELECT 2 AS a", "already exists");
    assertThat(lake.rows("FROM t")).containsExactly("1");
  }

  @Test
  void aLogThatLostItsCheckpointedTailIsAnError() throws IOException {
    create("TBLPROPERTIES ('delta.checkpointInterval' = '2')", "SELECT 1 AS a");
    lake.run("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)");
    Files.delete(commit(0));
    Files.delete(commit(1));
    Path kept = Lake.copy(commit(2), lake.folder.resolve("kept"));
    Files.delete(commit(2));
    try (Lake other = new Lake(lake.folder)) {
      other.refuses("FROM t TIMESTAMP AS OF '2001-01-01'", "no snapshot");
    }
    Files.copy(kept, commit(2));
    Files.writeString(commit(2).resolveSibling("_last_checkpoint"), "{\"version\":4}");
    assertThatThrownBy(() -> cadastre.maintain("t", new MaintainOptions()))
        .hasMessageContaining("ends at version 2");
  }

  @Test
  void vacuumEntersNoFolderOfTheUsers() {
    create("", "SELECT 1 AS a");
    String name = "part-00000-" + UUID.randomUUID() + ".parquet";
    Path own = Path.of(lake.files("t").get(0));
    List<Path> users =
        Stream.of("backup/", "v2/", "day=1/")
            .map(folder -> Lake.copy(own, root().resolve(folder + name)))
            .toList();
    Path orphan = Lake.copy(own, root().resolve(name));
    lake.age(Duration.ofDays(10));
    cadastre.maintain("t", new MaintainOptions());
    assertThat(orphan).doesNotExist();
    assertThat(users).allMatch(Files::exists);
  }
}
