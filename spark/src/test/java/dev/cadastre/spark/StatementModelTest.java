package dev.cadastre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.CadastreException;
import dev.cadastre.EraseOptions;
import dev.cadastre.Lake;
import dev.cadastre.MaintainOptions;
import dev.cadastre.OnLake;
import dev.cadastre.Report;
import dev.cadastre.Settings;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.servers.ObjectStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionField;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random statements on a table, and the same on a plain DuckDB one. After each they hold the same
 * rows, and in the end Spark reads those too. {@code -Dcadastre.steps=20000} makes a long run.
 */
class StatementModelTest extends OnLake {
  private static final int STEPS = Integer.getInteger("cadastre.steps", 300);
  private static final int FIRST_SEED = Integer.getInteger("cadastre.seed", 0);
  private static final int STEPS_A_TABLE = 100;

  /** Why a statement may be refused that DuckDB takes. */
  private static final Pattern FAIR_REFUSAL =
      Pattern.compile(
          "has no field 'c'|cannot be altered so|partition field|partitioned by|earlier partitioning|has other columns than|Delta table can only be added to|partitioning is fixed|timestampNtz|already exists|vacuumed or erased|has other columns or|cannot be replaced here");

  private static final Map<String, Integer> TAKEN = new TreeMap<>();

  private final List<String> script = new ArrayList<>();

  /** Snapshots to go back to. The plain database has a table {@code at_ID} for each. */
  private final List<Long> saved = new ArrayList<>();

  private Duck plain;
  private Random random;
  private RandomSql sql;
  private String properties;
  private boolean delta;

  /** The store that holds the table, unless the warehouse does. */
  private ObjectStore store;

  private String location;

  static IntStream seeds() {
    return IntStream.range(FIRST_SEED, FIRST_SEED + STEPS / STEPS_A_TABLE);
  }

  @AfterAll
  static void everyKindOfStepWasTaken() {
    System.err.println("Steps: " + TAKEN);
    assertThat(TAKEN)
        .containsKeys(
            "INSERT",
            "UPDATE",
            "DELETE",
            "MERGE",
            "ALTER",
            "CREATE",
            "RESTORE",
            "OPTIMIZE",
            "erase",
            "undo",
            "maintain");
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void theTableHoldsWhatAPlainOneHolds(int seed) {
    random = new Random(new Random(seed).nextLong() + seed);
    sql = new RandomSql(random);
    String mode = sql.any(List.of("copy-on-write", "merge-on-read"));
    properties =
        "TBLPROPERTIES ('format-version' = '%s', 'cadastre.target-file-rows' = '16', 'history.expire.max-snapshot-age-ms' = '0', 'write.%s.mode' = '%s')"
            .formatted(2 + seed % 2, sql.any(List.of("merge", "update", "delete")), mode);
    if (delta) {
      String own =
          "'cadastre.target-file-rows' = '16', 'delta.deletedFileRetentionDuration' = 'interval 0 hours', 'delta.enableDeletionVectors' = '%s', 'cadastre.merge.rewrite-share' = '0.5'"
              .formatted(seed % 2 == 0);
      properties =
          store == null
              ? "USING DELTA TBLPROPERTIES (" + own + ")"
              : ObjectStore.deltaClauses(location, own);
    }
    try (Duck duck = new Duck(1L << 28, lake.folder.resolve("plain"))) {
      plain = duck;
      both(
          "CREATE TABLE t (" + sql.definitions() + ") " + properties,
          "CREATE TABLE t (" + sql.definitions() + ")");
      for (int step = 0; step < STEPS_A_TABLE; step++) {
        step();
        compare("true");
        if (step % 3 == 0) {
          compare(sql.condition());
        }
      }
      compareInSpark();
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError(
          "Seed " + seed + ": " + e + "\nafter\n" + String.join(";\n", script), e);
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  @EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
  void soDoesADeltaTable(int seed) {
    delta = true;
    theTableHoldsWhatAPlainOneHolds(seed);
  }

  /** A usual run has two tables: one with deletion vectors, and one without. */
  @Test
  @EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
  void soDoesADeltaTableOnS3() throws Exception {
    delta = true;
    try (ObjectStore started = new ObjectStore()) {
      store = started;
      store.start();
      Path root = lake.folder;
      for (int seed : seeds().limit(Math.max(1, STEPS / STEPS_A_TABLE - 2)).toArray()) {
        lake.close();
        Path home = Files.createDirectory(root.resolve("seed-" + seed));
        lake =
            new Lake(
                home, new Settings().catalog("store", ObjectStore.catalog(home, store.s3Port)));
        cadastre = lake.cadastre;
        location = ObjectStore.newLocation();
        script.clear();
        saved.clear();
        theTableHoldsWhatAPlainOneHolds(seed);
      }
    }
  }

  /** The warehouse, or a folder like it with a copy of what the store holds now. */
  private Path storedFiles() {
    if (store == null) {
      return lake.warehouse;
    }
    Path copy = lake.folder.resolve("downloaded");
    store.download(location, copy.resolve("default/t"));
    return copy;
  }

  private void step() {
    int kind = random.nextInt(100);
    if (plain.rowsOf("FROM t") < 8 || (kind < 20 && plain.rowsOf("FROM t") < 100)) {
      both(sql.insert());
    } else if (kind < 36) {
      both(sql.update());
    } else if (kind < 44) {
      both(sql.delete());
    } else if (kind < 60) {
      both(sql.merge());
    } else if (kind < 68) {
      evolveSchema();
    } else if (kind < 75) {
      evolvePartitions();
    } else if (kind < 78) {
      replace();
    } else if (kind < 87) {
      saveOrRestore();
    } else if (kind < 91) {
      erase();
    } else if (kind < 96) {
      optimizeAndUndo();
    } else {
      note("maintain");
      lake.age(Duration.ofDays(4));
      Report run = cadastre.maintain("t", new MaintainOptions());
      assertThat(run.count("failures")).as(run.text()).isZero();
      assertThat(delta || lake.snapshots("t") <= 1).isTrue();
    }
  }

  private boolean both(String statement) {
    return both(statement, statement);
  }

  /** Whether it was taken. A refusal must be DuckDB's too, or a fair one. */
  private boolean both(String ours, String theirs) {
    script.add(ours);
    try {
      lake.run(ours);
    } catch (CadastreException refusal) {
      assertThat(refusal.kind())
          .as(refusal.getMessage())
          .isEqualTo(CadastreException.Kind.BAD_INPUT);
      assertThat(FAIR_REFUSAL.matcher(refusal.getMessage()).find() || !plainTakes(theirs))
          .as(refusal.getMessage())
          .isTrue();
      TAKEN.merge("refused", 1, Integer::sum);
      return false;
    }
    TAKEN.merge(ours.substring(0, ours.indexOf(' ')), 1, Integer::sum);
    // If DuckDB refuses it, then ours must have changed no row either.
    return plainTakes(theirs);
  }

  private boolean plainTakes(String statement) {
    try {
      if (!statement.isEmpty()) {
        plain.execute(statement);
      }
      return true;
    } catch (CadastreException e) {
      script.add("-- DuckDB: " + e.getMessage());
      return false;
    }
  }

  private void note(String command) {
    script.add("-- " + command);
    TAKEN.merge(command.split(" ")[0], 1, Integer::sum);
  }

  private void evolveSchema() {
    String column = sql.anyColumn();
    String type = sql.columns.get(column);
    String name = sql.newName();
    int kind = random.nextInt(3);
    if (kind == 0 && sql.columns.size() < 7) {
      String added = sql.anyType();
      alter("ADD COLUMN " + name + " " + added, () -> sql.columns.put(name, added));
    } else if (kind == 1 && sql.columns.size() > 3) {
      alter("DROP COLUMN " + column, () -> sql.columns.remove(column));
    } else if (type.matches("INTEGER|FLOAT")) {
      String wider = type.equals("FLOAT") ? "DOUBLE" : "BIGINT";
      alter("ALTER COLUMN " + column + " TYPE " + wider, () -> sql.columns.put(column, wider));
    } else {
      alter("RENAME COLUMN " + column + " TO " + name, this::readColumns);
    }
  }

  /** A restore changes rows alone, so the saved tables follow the schema. */
  private void alter(String change, Runnable remember) {
    if (both("ALTER TABLE t " + change)) {
      saved.forEach(id -> plain.execute("ALTER TABLE at_" + id + " " + change));
      remember.run();
    }
  }

  private void readColumns() {
    List<String> types = List.copyOf(sql.columns.values());
    List<Duck.Column> now = plain.describe("t");
    sql.columns.clear();
    for (int i = 0; i < types.size(); i++) {
      sql.columns.put(now.get(i + 1).name(), types.get(i));
    }
  }

  private void evolvePartitions() {
    List<PartitionField> fields = delta ? List.of() : lake.iceberg("t").spec().fields();
    int kind = random.nextInt(4);
    if (kind == 0) {
      both(
          "ALTER TABLE t "
              + sql.any(List.of("CLUSTER BY (id)", "WRITE ORDERED BY id DESC", "CLUSTER BY NONE")),
          "");
    } else if (fields.size() > 1 || (kind == 1 && !fields.isEmpty())) {
      both("ALTER TABLE t DROP PARTITION FIELD " + sql.any(fields).name(), "");
    } else {
      both("ALTER TABLE t ADD PARTITION FIELD " + sql.partitionField(), "");
    }
  }

  private void replace() {
    String column = sql.anyColumn();
    boolean retyped = random.nextBoolean();
    String query =
        retyped
            ? "SELECT * REPLACE (CAST(%1$s AS VARCHAR) AS %1$s) FROM t".formatted(column)
            : "SELECT * RENAME (%s AS %s) FROM t".formatted(column, sql.newName());
    if (both(
        "CREATE OR REPLACE TABLE t " + properties + " AS " + query,
        "CREATE OR REPLACE TABLE t AS " + query)) {
      sql.columns.compute(column, (name, type) -> retyped ? "VARCHAR" : type);
      readColumns();
      saved.clear();
    }
  }

  private void saveOrRestore() {
    List<Long> versions =
        lake.rows("DESCRIBE HISTORY t").stream()
            .map(row -> Long.valueOf(row.split(" ")[0]))
            .toList();
    Optional<Long> current =
        lake.rows("DESCRIBE HISTORY t").stream()
            .filter(row -> row.endsWith(" true"))
            .map(row -> Long.valueOf(row.split(" ")[0]))
            .findFirst();
    saved.retainAll(versions);
    if (!saved.isEmpty()) {
      long id = saved.remove(0);
      both("RESTORE TABLE t TO VERSION AS OF " + id, "CREATE OR REPLACE TABLE t AS FROM at_" + id);
    } else if (current.isPresent()) {
      saved.add(current.get());
      plain.execute("CREATE OR REPLACE TABLE at_" + saved.get(0) + " AS FROM t");
    }
  }

  /** An undo changes no row, whatever came before it. Right after its optimize it must succeed. */
  private void optimizeAndUndo() {
    String definition = lake.value("SHOW CREATE TABLE t");
    boolean full = random.nextBoolean();
    boolean optimized =
        both("OPTIMIZE t" + (full ? " FULL" + sql.any(List.of("", " ZORDER BY (id)")) : ""), "");
    int steps = random.nextInt(4);
    if (steps == 3) {
      return;
    }
    for (int step = 0; step < steps; step++) {
      step();
      compare("true");
    }
    boolean fresh = optimized && full && steps == 0;
    try {
      cadastre.undo("t", false);
      note("undo");
    } catch (CadastreException refusal) {
      note("refused undo");
      assertThat(refusal.kind())
          .as(refusal.getMessage())
          .isEqualTo(CadastreException.Kind.BAD_INPUT);
      assertThat(refusal)
          .hasMessageFindingMatch(
              fresh
                  ? "column that was dropped"
                  : "nothing to undo|have since been|has expired|cleaned up or erased|later changes|was dropped");
      return;
    }
    if (fresh) {
      assertThat(lake.value("SHOW CREATE TABLE t")).isEqualTo(definition);
    }
  }

  private void erase() {
    int id = sql.any(plain.list("SELECT id FROM t ORDER BY id", row -> row.getInt(1)));
    note("erase id = " + id);
    Report receipt = cadastre.erase("t", EraseOptions.where("id = " + id));
    plain.execute("DELETE FROM t WHERE id = " + id);
    assertThat(receipt.values().get("complete")).as(receipt.text()).isEqualTo(true);
    for (Path file : Lake.filesUnder(storedFiles())) {
      if (file.toString().matches(".*/cad1-.*\\.parquet")) {
        String rows = "FROM read_parquet(%s, hive_partitioning = false) WHERE id + 0 = %s";
        assertThat(plain.rowsOf(rows.formatted(Sql.path(file), id))).as(file.toString()).isZero();
      }
    }
  }

  private void compare(String condition) {
    String query = "SELECT CAST(t AS VARCHAR) FROM t WHERE " + condition + " ORDER BY ALL";
    assertThat(lake.rows(query)).as(query).isEqualTo(plain.list(query, row -> row.getString(1)));
  }

  private void compareInSpark() {
    Path expected = lake.folder.resolve("expected.parquet");
    plain.execute("COPY t TO " + Sql.string(expected.toString()));
    SharedSpark spark = delta ? SharedSpark.forDelta() : SharedSpark.on(lake.warehouse);
    String table = delta ? "delta.`" + storedFiles().resolve("default/t") + "`" : "t";
    String rows = "SELECT to_json(struct(*)) FROM ";
    assertThat(spark.sql(rows + table))
        .containsExactlyInAnyOrderElementsOf(spark.sql(rows + "parquet.`" + expected + "`"));
  }
}
