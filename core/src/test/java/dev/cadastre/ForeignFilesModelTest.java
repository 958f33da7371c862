package dev.cadastre;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random commands among planted files, neighbouring tables and copies of the warehouse. No command
 * may delete or change what is not its table's. {@code -Dcadastre.steps=20000} makes a long run.
 */
class ForeignFilesModelTest extends OnLake {
  private static final int STEPS = Integer.getInteger("cadastre.steps", 300);
  private static final int FIRST_SEED = Integer.getInteger("cadastre.seed", 0);
  private static final int STEPS_A_LAKE = 100;
  private static final String EXPIRING =
      "'history.expire.max-snapshot-age-ms' = '0', 'gc.enabled' = 'true'";
  private static final List<String> NAMES = List.of("a", "b", "c", "d");
  private static final Map<String, Integer> SEEN = new TreeMap<>();

  private final List<String> script = new ArrayList<>();
  private final Map<Path, Long> planted = new HashMap<>();

  /** Each table's data files after the last command on it. */
  private final Map<String, Map<Path, Long>> tables = new TreeMap<>();

  private Random random;
  private Lake copy;

  static IntStream seeds() {
    return IntStream.range(FIRST_SEED, FIRST_SEED + STEPS / STEPS_A_LAKE);
  }

  @AfterAll
  static void theCommandsDidDelete() {
    System.err.println("Steps: " + SEEN);
    assertThat(SEEN)
        .containsKeys("orphans removed", "files deleted", "planted", "refused", "relocated");
  }

  @AfterEach
  void closeCopy() {
    if (copy != null) {
      copy.close();
      copy = null;
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void nothingForeignIsTouched(int seed) {
    random = new Random(new Random(seed).nextLong() + seed);
    lake.run("CREATE TABLE donor AS SELECT 1 AS other");
    try {
      for (int step = 0; step < STEPS_A_LAKE; step++) {
        int kind = random.nextInt(10);
        if (kind < 2) {
          plant();
        } else if (kind < 4) {
          workOnACopy();
        } else {
          workOnTheOriginal();
        }
        planted.forEach(
            (file, sum) -> assertThat(Lake.checksum(file)).as(file.toString()).isEqualTo(sum));
      }
      tables.keySet().forEach(name -> lake.rows("FROM " + name));
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError(
          "Seed " + seed + ": " + e + "\nafter\n" + String.join(";\n", script), e);
    }
  }

  private <T> T any(Collection<T> choices) {
    return List.copyOf(choices).get(random.nextInt(choices.size()));
  }

  private static void seen(String what) {
    SEEN.merge(what, 1, Integer::sum);
  }

  private Path anyFolder() {
    return lake.warehouse.resolve("default").resolve(any(NAMES));
  }

  private void plant() {
    Path folder = anyFolder();
    String place =
        any(List.of("", "data/", "metadata/", "data/id=1/", "backup/", "_kept/", "_cadastre/"));
    if (Files.exists(folder.resolve(".cadastre"))) {
      // Every visible file in a Hive folder is the table's.
      place = any(List.of("_kept/", ".old/"));
    }
    String name =
        folder
            + "/"
            + place
            + any(List.of("mine" + script.size(), "part-0-" + new UUID(random.nextLong(), 0)));
    Path file =
        switch (random.nextInt(4)) {
          case 0 -> lake.parquet(name + ".parquet", "SELECT 1 AS id");
          case 1 -> lake.write(name + any(List.of(".csv", ".json", ".txt")), "id\n1\n");
          case 2 -> Lake.copy(Path.of(lake.files("donor").get(0)), Path.of(name + ".parquet"));
          default -> lake.write(folder + "/" + place + "log" + script.size() + ".avro", "x");
        };
    if (random.nextBoolean()) {
      file.toFile().setLastModified(1_000_000_000_000L);
    }
    script.add("-- plant " + file);
    planted.put(file, Lake.checksum(file));
    seen("planted");
  }

  private void workOnTheOriginal() {
    String name = any(NAMES);
    Map<Path, Long> copied = copy == null ? Map.of() : Lake.contents(copy.warehouse);
    List<Path> before = Lake.filesUnder(lake.warehouse);
    command(lake, name, tables.containsKey(name));
    if (!before.stream().allMatch(Files::exists)) {
      seen("files deleted");
    }
    tables.remove(name);
    tables.forEach(
        (other, files) ->
            files.forEach(
                (file, sum) ->
                    assertThat(Lake.checksum(file)).as(other + ": " + file).isEqualTo(sum)));
    if (exists(lake, name)) {
      tables.put(
          name,
          lake.files(name).stream().map(Path::of).collect(toMap(file -> file, Lake::checksum)));
    }
    if (copy != null) {
      assertThat(Lake.contents(copy.warehouse)).isEqualTo(copied);
    }
  }

  private void workOnACopy() {
    Map<Path, Long> original = outsideTheCopy();
    if (copy == null || random.nextInt(12) == 0) {
      closeCopy();
      script.add("-- copy");
      Folders.delete(lake.folder.resolve("copy"));
      Lake.copy(lake.warehouse, lake.folder.resolve("copy/warehouse"));
      copy = new Lake(lake.folder.resolve("copy"));
    } else if (random.nextInt(4) == 0) {
      script.add("-- relocate");
      attempt(
          () -> {
            copy.cadastre.relocate();
            seen("relocated");
          });
    } else {
      script.add("-- in the copy:");
      String name = any(NAMES);
      try {
        if (exists(copy, name)) {
          command(copy, name, true);
        }
      } catch (CadastreException e) {
        // The original is free to delete what a copy still names.
        assertThat(e).hasMessageFindingMatch("missing|No files found|Cannot read");
      }
    }
    assertThat(outsideTheCopy()).isEqualTo(original);
  }

  private Map<Path, Long> outsideTheCopy() {
    Map<Path, Long> files = new HashMap<>(Lake.contents(lake.warehouse));
    files.putAll(Lake.contents(lake.folder.resolve("outside")));
    return files;
  }

  private static boolean exists(Lake where, String name) {
    return where.rows("SHOW TABLES").stream().anyMatch(row -> row.startsWith(name + " "));
  }

  private void command(Lake where, String name, boolean exists) {
    int kind = random.nextInt(20);
    int id = random.nextInt(6);
    if (!exists) {
      create(name);
    } else if (kind < 4) {
      script.add("-- maintain " + name);
      where.age(Duration.ofDays(4));
      attempt(
          () -> {
            if (where
                .cadastre
                .maintain(name, new MaintainOptions())
                .text()
                .contains("orphan file")) {
              seen("orphans removed");
            }
          });
    } else if (kind < 6) {
      script.add("-- erase " + name + " " + id);
      attempt(() -> where.cadastre.erase(name, EraseOptions.where("id = " + id)));
    } else if (kind < 8
        && where == lake
        && lake.rows("SHOW TABLES").contains(name + " default iceberg")) {
      script.add("-- killed insert into " + name);
      attempt(() -> lake.killBeforeLanding("INSERT INTO " + name + " VALUES (0)"));
    } else {
      run(
          where,
          any(List.of(
                  "INSERT INTO %s VALUES (%s), (9)",
                  "INSERT OVERWRITE %s VALUES (%s), (8)",
                  "DELETE FROM %s WHERE id = %s",
                  "TRUNCATE TABLE %s",
                  "OPTIMIZE %s FULL",
                  "CREATE OR REPLACE TABLE %s AS SELECT %s AS id",
                  "DROP TABLE %s PURGE",
                  "DROP TABLE %s PURGE",
                  "DROP TABLE %s"))
              .formatted(name, id));
    }
  }

  private void create(String name) {
    String rows = " AS SELECT i::INT AS id FROM range(6) r(i)";
    String properties =
        " TBLPROPERTIES (%s, 'format-version' = '%s', 'write.delete.mode' = 'merge-on-read')"
            .formatted(EXPIRING, 2 + random.nextInt(2));
    List<String> hive =
        lake.rows("SHOW TABLES").stream()
            .filter(row -> row.endsWith("hive"))
            .map(row -> row.split(" ")[0])
            .toList();
    switch (random.nextInt(7)) {
      case 0, 1 -> run(lake, "CREATE TABLE " + name + " STORED AS PARQUET" + rows);
      case 2 -> {
        Path folder =
            any(List.of(anyFolder().resolve("data/_inner"), lake.folder.resolve("outside/table")));
        if (!folder.startsWith(lake.warehouse)
            || !Files.exists(folder.resolve("../../.cadastre").normalize())) {
          run(lake, "CREATE TABLE " + name + " LOCATION '" + folder + "'" + properties + rows);
        }
      }
      case 3, 4 -> adopt(name, hive.isEmpty() ? List.of() : lake.files(any(hive)));
      default -> run(lake, "CREATE TABLE " + name + properties + rows);
    }
  }

  /** Adopts a Hive table's folder, or one that other tables may have adopted too. */
  private void adopt(String name, List<String> hiveFiles) {
    Path file =
        hiveFiles.isEmpty()
            ? lake.parquet("outside/source/" + script.size() + ".parquet", "SELECT 1 AS id")
            : Path.of(hiveFiles.get(0));
    script.add("-- adopt " + name + " " + file.getParent());
    attempt(
        () -> {
          cadastre.adopt(name, file.getParent());
          lake.run("ALTER TABLE %s SET TBLPROPERTIES (%s)", name, EXPIRING);
        });
  }

  private void run(Lake where, String statement) {
    script.add(statement);
    attempt(() -> where.run(statement));
  }

  private void attempt(Runnable command) {
    try {
      command.run();
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      }
      script.add("-- refused: " + e.getMessage());
      seen("refused");
    }
  }
}
