package dev.cadastre;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Edit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UndoTest extends OnLake {
  private static final String ROWS =
      "SELECT i AS id, i * 37 % 100 AS k, i % 2 AS p FROM range(100) r(i)";

  private void create(String format) {
    create(format, "");
  }

  /** {@code format} is {@code delta} or an Iceberg format version. The table has two files. */
  private void create(String format, String properties) {
    String clauses =
        format.equals("delta")
            ? "USING DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = 'true'"
            : "TBLPROPERTIES ('format-version' = '" + format + "'";
    lake.run("CREATE TABLE t " + clauses + properties + ") AS " + ROWS + " WHERE i < 50");
    lake.run("INSERT INTO t " + ROWS + " WHERE i >= 50");
  }

  private Report optimize() {
    return cadastre.optimize("t", new OptimizeOptions().sort("k").targetFileRows(20));
  }

  private Report undo() {
    return cadastre.undo("t", false);
  }

  private List<String> rows() {
    return lake.rows("FROM t ORDER BY ALL");
  }

  /** Each file's rows, in their order. */
  private List<String> files() {
    return lake.byFile("t", "id");
  }

  private List<String> design() {
    return Stream.of("SHOW CREATE TABLE t", "SHOW TBLPROPERTIES t")
        .flatMap(show -> lake.rows(show).stream())
        .toList();
  }

  private void assertRefused(String... words) {
    Map<Path, Long> before = Lake.contents(lake.warehouse.resolve("default"));
    Lake.refuses(() -> cadastre.undo("t", true), words);
    Lake.refuses(this::undo, words);
    assertThat(Lake.contents(lake.warehouse.resolve("default"))).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "2", "3", "delta"})
  void theFilesAndTheDesignComeBackOnce(String format) {
    create(format);
    assertRefused("nothing to undo");
    lake.run("ALTER TABLE t CLUSTER BY (id, p)");
    List<String> files = files();
    List<String> design = design();
    Report optimized = optimize();
    assertThat(optimized.text()).contains("To take this back, until 2").endsWith("cadastre undo t");
    assertThat(Instant.parse(optimized.string("undo_until")))
        .isAfter(Instant.now().plus(Duration.ofDays(4)));
    assertThat(lake.value("SHOW CREATE TABLE t")).doesNotContain("undo");
    assertThat(optimize().values()).containsEntry("undo_command", null);

    Map<Path, Long> stored = Lake.contents(lake.warehouse.resolve("default"));
    assertThat(cadastre.undo("t", true).as(UndoResult.class).filesRestored()).isEqualTo(2);
    assertThat(Lake.contents(lake.warehouse.resolve("default"))).isEqualTo(stored);
    int versions = lake.rows("DESCRIBE HISTORY t").size();
    assertThat(undo().as(UndoResult.class).restored()).contains("layout", "properties");

    assertThat(files()).isEqualTo(files);
    assertThat(design()).isEqualTo(design);
    assertThat(lake.rows("DESCRIBE HISTORY t"))
        .hasSize(versions + 1)
        .filteredOn(row -> row.endsWith("true"))
        .singleElement()
        .asString()
        .containsPattern("(replace|OPTIMIZE) undo");
    assertRefused("nothing to undo");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3", "delta"})
  void whatWasWrittenSinceStaysAndWhatWasDeletedBeforeStaysOut(String format) {
    create(format, ", 'write.delete.mode' = 'merge-on-read'");
    lake.run("DELETE FROM t WHERE id = 3");
    if (!format.equals("delta")) {
      lake.deleteByEquality("t", 60);
    }
    optimize();
    lake.run(
        "ALTER TABLE t ADD COLUMN note STRING; INSERT INTO t VALUES (500, 500, 0, 'a'), (501, 500, 0, 'b'); DELETE FROM t WHERE id = 501");
    List<String> rows = rows();

    assertThat(undo().text()).contains("Written anew");

    assertThat(rows()).isEqualTo(rows);
    assertThat(files()).hasSize(3).anyMatch(file -> file.startsWith("0,1,2,4,"));
  }

  @ParameterizedTest
  @CsvSource({
    "2, copy-on-write",
    "2, merge-on-read",
    "3, merge-on-read",
    "delta, copy-on-write",
    "delta, merge-on-read"
  })
  void aDeletedRowDoesNotComeBack(String format, String mode) {
    create(format, ", 'write.delete.mode' = '" + mode + "'");
    List<String> design = design();
    optimize();
    lake.run("DELETE FROM t WHERE id = 3");
    assertRefused("had rows deleted (see delete in version", "cadastre undo t --design-only");

    List<String> files = lake.files("t");
    cadastre.undoDesign("t", false);
    assertThat(lake.files("t")).isEqualTo(files);
    assertThat(design()).isEqualTo(design);
    assertThat(rows()).hasSize(99);
  }

  @Test
  void norDoesOneThatAnotherEngineDeletedByKey() {
    create("2");
    optimize();
    lake.deleteByEquality("t", 3);
    assertRefused("had rows deleted");
  }

  @ParameterizedTest
  @CsvSource({"2, true", "2, false", "delta, true", "delta, false"})
  void norDoesAnErasedOne(String format, boolean maskedBefore) {
    create(format, ", 'write.delete.mode' = 'merge-on-read'");
    if (maskedBefore) {
      lake.run("DELETE FROM t WHERE id = 3");
    }
    optimize();
    cadastre.erase("t", EraseOptions.where("id = 3"));
    assertRefused("cannot be undone exactly");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void anErasureAfterwardsReachesEveryNameOfAFile(String format) {
    create(format);
    optimize();
    undo();
    assertThat(cadastre.erase("t", EraseOptions.where("id = 3")).as(EraseResult.class).complete())
        .isTrue();
    assertThat(rows()).hasSize(99);
  }

  @ParameterizedTest
  @CsvSource({
    "2, Comparing, DELETE FROM t WHERE id = 3, 99", "2, Committing, OPTIMIZE t ZORDER BY (id), 100",
    "3, Committing, DELETE FROM t WHERE id = 3, 99",
        "delta, Committing, DELETE FROM t WHERE id = 3, 99",
    "delta, Committing, ALTER TABLE t CLUSTER BY (p), 100",
        "2, Committing, ALTER TABLE t CLUSTER BY (p), 100",
    "2, Committing, 'INSERT INTO t VALUES (500, 0, 0)', 101",
        "delta, Committing, 'INSERT INTO t VALUES (500, 0, 0)', 101"
  })
  void aRivalIsNeverOverruled(String format, String step, String rival, int rows) {
    create(format, ", 'write.delete.mode' = 'merge-on-read'");
    List<String> old = lake.files("t");
    optimize();
    lake.interfere(step, other -> other.run(rival));
    if (rival.matches("(DELETE|ALTER).*")) {
      Lake.refuses(this::undo, "cannot be undone exactly");
    } else {
      undo();
    }
    assertThat(rows()).hasSize(rows);
    assertThat(old).allSatisfy(file -> assertThat(Path.of(file)).exists());
    lake.age(Duration.ofDays(4));
    assertThat(cadastre.maintain("t", new MaintainOptions()).text()).doesNotContain("orphan");
  }

  @Test
  void aDeleteByKeyThatRacesTheCommitStillApplies() {
    create("2");
    optimize();
    lake.interfere("Committing", other -> other.deleteByEquality("t", 3));
    undo();
    assertThat(rows()).hasSize(99);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void anInterruptedRunAndItsResumptionAreOne(String format) {
    lake.run(
        "CREATE TABLE t "
            + (format.equals("delta") ? "USING DELTA" : "")
            + " PARTITIONED BY (p) AS "
            + ROWS);
    List<String> files = files();
    List<String> design = design();
    OptimizeOptions options = new OptimizeOptions().sort("k").targetFileRows(20).groupSize(1);
    lake.onStep =
        step -> {
          if (step.startsWith("Group 2")) {
            throw CadastreException.failure("Stopped.");
          }
        };
    assertThatThrownBy(() -> cadastre.optimize("t", options))
        .hasMessageContaining("cadastre undo t");
    lake.onStep = step -> {};
    assertThat(cadastre.optimize("t", options).count("commits")).isPositive();

    undo();

    assertThat(files()).isEqualTo(files);
    assertThat(design()).isEqualTo(design);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void aWriteBetweenTwoGroupsIsKept(String format) {
    lake.run(
        "CREATE TABLE t "
            + (format.equals("delta") ? "USING DELTA" : "")
            + " PARTITIONED BY (p) AS "
            + ROWS);
    List<String> files = files();
    lake.interfere("Group 2", other -> other.run("INSERT INTO t VALUES (500, 0, 0)"));
    cadastre.optimize("t", new OptimizeOptions().sort("k").targetFileRows(20).groupSize(1));
    undo();
    assertThat(files()).containsAll(files).contains("500").hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void onlyTheLastRunIsTakenBack(String format) {
    create(format);
    optimize();
    List<String> files = files();
    String definition = lake.value("SHOW CREATE TABLE t");
    assertThat(lake.run("OPTIMIZE t ZORDER BY (id, p)").text()).contains("cadastre undo t");
    undo();
    assertThat(files()).isEqualTo(files);
    assertThat(lake.value("SHOW CREATE TABLE t")).isEqualTo(definition);
    assertThat(lake.run("OPTIMIZE t").count("commits")).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void appliedAdviceIsTakenBackWithItsPartitioning(int version) {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (days(ts)) TBLPROPERTIES ('format-version' = '"
            + version
            + "') AS SELECT i AS id, (hash(i) % 500)::INT AS a, TIMESTAMP '2026-01-01' + to_minutes(i) AS ts FROM range(20000) r(i)");
    List<String> files = files();
    List<String> design = design();
    Path log =
        lake.write(
            "log.sql",
            IntStream.range(0, 60)
                .mapToObj(i -> "SELECT 1 FROM t WHERE a = " + i * 97 % 500 + ";")
                .collect(joining()));
    assertThat(
            cadastre
                .advise("t", new AdviseOptions().queries(log).targetFileRows(2500).apply(true))
                .string("undo_command"))
        .isEqualTo("cadastre undo t");
    assertThat(lake.iceberg("t").spec().isUnpartitioned()).isTrue();
    lake.run("INSERT INTO t VALUES (-1, 1, '2026-01-01')");

    assertThat(undo().count("files_in_newer_partitioning")).isOne();

    assertThat(design()).isEqualTo(design);
    assertThat(lake.iceberg("t").spec().specId()).isZero();
    assertThat(files()).containsAll(files).hasSize(files.size() + 1);
    assertThat(lake.rows("FROM t WHERE ts = '2026-01-01'")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "2"})
  void aTableCanBePartitionedAgainAfterANewFieldIsTakenBack(String format) {
    create(format);
    try (Workspace workspace = new Workspace(new Settings().warehouse(lake.warehouse))) {
      workspace
          .warehouse()
          .load(workspace.warehouse().name("t"))
          .forWriting()
          .commit(
              Change.of(
                  new Edit.Repartition(List.of(), List.of(new Edit.Field("p", "identity", null))),
                  new Edit.NoteUndo(false)));
    }
    List<String> files = files();
    lake.run("OPTIMIZE t");
    undo();
    assertThat(files()).isEqualTo(files);
    assertThat(lake.iceberg("t").spec().isUnpartitioned()).isTrue();
    lake.run("ALTER TABLE t ADD PARTITION FIELD bucket(2, k); OPTIMIZE t");
    assertThat(rows()).hasSize(100);
  }

  @Test
  void columnsMayChangeMeanwhileButNotThoseOfTheOldOrder() {
    lake.run(
        "CREATE TABLE t AS SELECT i::INT AS id, 'k' || i % 7 AS k, 0 AS p FROM range(100) r(i); ALTER TABLE t WRITE ORDERED BY p");
    optimize();
    lake.run("ALTER TABLE t RENAME COLUMN k TO key; ALTER TABLE t ALTER COLUMN id TYPE BIGINT");
    undo();
    assertThat(lake.iceberg("t").properties().keySet()).noneMatch(key -> key.contains("metrics"));
    assertThat(lake.value("SELECT count(key) FROM t WHERE id > 49")).isEqualTo("50");

    lake.run("OPTIMIZE t ZORDER BY (id, key); ALTER TABLE t DROP COLUMN p");
    assertRefused("one of its columns was dropped");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void aRestoreLeavesOnlyTheDesign(String format) {
    create(format);
    List<String> design = design();
    List<String> files = lake.files("t");
    String version = lake.rows("DESCRIBE HISTORY t").get(0).split(" ")[0];
    optimize();
    lake.run("RESTORE TABLE t TO VERSION AS OF " + version);
    assertThat(undo().count("files_restored")).isZero();
    assertThat(lake.files("t")).containsExactlyInAnyOrderElementsOf(files);
    assertThat(design()).isEqualTo(design);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void filesThatWereCleanedUpAreMissed(String format) {
    create(
        format,
        format.equals("delta")
            ? ", 'delta.deletedFileRetentionDuration' = 'interval 0 hours'"
            : ", 'history.expire.max-snapshot-age-ms' = '0'");
    assertThat(optimize().text()).contains("until the next clean-up");
    cadastre.maintain("t", new MaintainOptions());
    assertRefused(format.equals("delta") ? "was cleaned up or erased" : "has expired");
  }

  @Test
  void maintainKeepsAnOldSnapshotUntilThePromisedTime() throws InterruptedException {
    create("2", ", 'history.expire.max-snapshot-age-ms' = '4000'");
    Thread.sleep(4000);
    optimize();
    cadastre.maintain("t", new MaintainOptions());
    assertThat(undo().count("files_restored")).isEqualTo(2);
  }

  @Test
  void icebergsOwnExpiryDeletesNoFileThatCameBack() {
    create("2");
    long first = lake.iceberg("t").currentSnapshot().snapshotId();
    optimize();
    undo();
    try (Workspace workspace = new Workspace(new Settings().warehouse(lake.warehouse))) {
      assertThat(
              workspace
                  .warehouse()
                  .load(workspace.warehouse().name("t"))
                  .history()
                  .appendedSince(first))
          .isEmpty();
    }
    lake.iceberg("t").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    assertThat(rows()).hasSize(100);
    assertThat(lake.snapshots("t")).isOne();
  }

  @Test
  void adoptedFilesAreCopiedAndLeftAsTheyAre() {
    Path theirs =
        lake.parquet("theirs/p=1/a.parquet", "SELECT i AS id, -i AS k FROM range(100) r(i)");
    cadastre.adopt("t", lake.folder.resolve("theirs"));
    long modified = theirs.toFile().lastModified();
    List<String> rows = rows();
    optimize();
    undo();
    assertThat(rows()).isEqualTo(rows);
    assertThat(lake.files("t"))
        .singleElement()
        .satisfies(file -> assertThat(Path.of(file)).hasSameBinaryContentAs(theirs));
    assertThat(theirs.toFile().lastModified()).isEqualTo(modified);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "delta"})
  void anOldFileWithOtherRowsIsNotCommitted(String format) throws IOException {
    create(format);
    List<String> old = lake.files("t");
    optimize();
    List<String> files = lake.files("t");
    Files.write(Path.of(old.get(0)), Files.readAllBytes(Path.of(old.get(1))));
    assertThatThrownBy(this::undo).hasMessageContaining("damaged");
    assertThat(lake.files("t")).isEqualTo(files);
    assertThat(Lake.filesUnder(lake.warehouse))
        .filteredOn(file -> file.toString().endsWith(".parquet"))
        .hasSize(files.size() + 2);
  }

  @Test
  void rowIdsThatWereGivenSinceAreNotTakenAway() {
    create("2");
    optimize();
    lake.run(
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3'); INSERT INTO t VALUES (500, 0, 0)");
    Lake.refuses(this::undo, "row ids");
  }

  @Test
  void aLaterReleasesNoteStopsOnlyUndo() {
    create("2", ", 'cadastre.undo' = '{\"version\": 2}'");
    assertThatThrownBy(this::undo).hasMessageContaining("newer Cadastre");
    cadastre.maintain("t", new MaintainOptions());
    optimize();
    undo();
    lake.run("CREATE TABLE h (a INT) STORED AS PARQUET");
    Lake.refuses(() -> cadastre.undo("h", false), "undo needs");
  }
}
