package dev.cadastre.cli;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.CadastreException;
import dev.cadastre.Lake;
import dev.cadastre.MaintainOptions;
import dev.cadastre.OnLake;
import dev.cadastre.Report;
import dev.cadastre.internal.format.iceberg.IcebergCommit;
import dev.cadastre.internal.text.TextFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/**
 * Five processes append, merge, optimize, maintain and write equality deletes on one table, whose
 * snapshots expire at once. It must end as a serial replay of what they acknowledged. {@code
 * -Dcadastre.seconds=600} makes a long run.
 */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class ConcurrencyTest extends OnLake {
  private static final int SECONDS = Integer.getInteger("cadastre.seconds", 25);
  private static final List<String> ROLES =
      List.of("append", "merge", "delete", "optimize", "maintain");

  /** Plays one role, and prints each commit that was acknowledged. */
  public static void main(String[] arguments) {
    String role = arguments[1];
    Random random = new Random(role.hashCode());
    try (Lake lake = new Lake(Path.of(arguments[0]))) {
      long end = System.nanoTime() + Duration.ofSeconds(Long.parseLong(arguments[2])).toNanos();
      for (int turn = 0; turn < 3 || System.nanoTime() < end; turn++) {
        try {
          System.out.println(play(lake, role, turn, random));
        } catch (CadastreException e) {
          assertThat(e.kind()).as(e.getMessage()).isEqualTo(CadastreException.Kind.CONFLICT);
        } catch (CommitFailedException | NotFoundException e) {
          System.out.println("lost a race");
        }
        LockSupport.parkNanos(
            Duration.ofMillis(random.nextInt(role.equals("append") ? 800 : 3000)).toNanos());
      }
    }
    System.exit(0);
  }

  private static String play(Lake lake, String role, int turn, Random random) {
    int id = random.nextInt(100);
    switch (role) {
      case "append" -> lake.run("INSERT INTO t VALUES (%s, %s)", id, turn);
      case "merge" ->
          lake.run(
              "MERGE INTO t USING (SELECT %s AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = v * 3 %% 1000003 + 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id, -1)",
              id);
      case "delete" -> lake.deleteByEquality("t", id);
      case "optimize" -> lake.run("OPTIMIZE t");
      default -> {
        Path leftover =
            lake.write("warehouse/default/t/data/" + UUID.randomUUID() + ".parquet", "");
        leftover
            .toFile()
            .setLastModified(System.currentTimeMillis() - Duration.ofDays(4).toMillis());
        Report run = lake.cadastre.maintain("t", new MaintainOptions());
        assertThat(run.count("failures")).as(run.text()).isZero();
        return "maintained: " + run.text().replace('\n', ' ');
      }
    }
    return role + " " + id + " " + turn;
  }

  @Test
  void theResultIsASerialReplay() throws Exception {
    lake.run(
        "CREATE TABLE t (id INT, v BIGINT) CLUSTER BY (id) TBLPROPERTIES ('cadastre.target-file-rows' = '25', 'history.expire.max-snapshot-age-ms' = '0', 'write.metadata.previous-versions-max' = '100000'); INSERT INTO t SELECT range, 0 FROM range(100)");
    lake.age(Duration.ofDays(5));
    Map<String, Process> processes = new LinkedHashMap<>();
    for (String role : ROLES) {
      List<String> command =
          List.of(
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-XX:TieredStopAtLevel=1",
              "-cp",
              System.getProperty("java.class.path"),
              getClass().getName(),
              lake.folder.toString(),
              role,
              "" + SECONDS);
      processes.put(
          role,
          new ProcessBuilder(command)
              .redirectOutput(lake.folder.resolve(role).toFile())
              .redirectError(lake.folder.resolve(role + ".err").toFile())
              .start());
    }
    Map<String, Deque<String>> acknowledged = new HashMap<>();
    for (String role : ROLES) {
      assertThat(processes.get(role).waitFor())
          .as(() -> TextFiles.read(lake.folder.resolve(role + ".err"), 1 << 20))
          .isZero();
      acknowledged.put(
          role,
          Files.readAllLines(lake.folder.resolve(role)).stream()
              .filter(line -> line.startsWith(role))
              .collect(toCollection(ArrayDeque::new)));
    }
    System.err.println(
        "Acknowledged: "
            + ROLES.stream().map(role -> role + " " + acknowledged.get(role).size()).toList());
    List<long[]> model =
        LongStream.range(0, 100)
            .mapToObj(id -> new long[] {id, 0})
            .collect(toCollection(ArrayList::new));
    List<Snapshot> history = history();
    for (Snapshot snapshot : history.subList(1, history.size())) {
      String role =
          snapshot
              .summary()
              .getOrDefault(IcebergCommit.OPERATION, "delete")
              .replace("insert", "append");
      if (!snapshot.operation().equals(DataOperations.REPLACE)) {
        replay(acknowledged.get(role).remove().split(" "), model);
      }
    }
    Stream.of("append", "merge", "delete")
        .forEach(role -> assertThat(acknowledged.get(role)).as(role).isEmpty());
    assertThat(acknowledged.get("maintain"))
        .anyMatch(line -> line.matches(".*Did: expire \\d+ snapshots?, and delete [1-9].*"))
        .anyMatch(line -> line.contains("orphan file"));
    assertThat(lake.snapshots("t")).isLessThan(history.size());
    assertTheyTookTurns(history);
    assertThat(lake.rows("FROM t"))
        .containsExactlyInAnyOrderElementsOf(
            model.stream().map(row -> row[0] + " " + row[1]).toList());
  }

  /** Every snapshot that the table has had, in order. Only its metadata files still know them. */
  private List<Snapshot> history() {
    Table table = lake.iceberg("t");
    Map<Long, Snapshot> bySequence = new TreeMap<>();
    for (String file : ReachableFileUtil.metadataFileLocations(table, false)) {
      TableMetadataParser.read(table.io(), file)
          .snapshots()
          .forEach(snapshot -> bySequence.put(snapshot.sequenceNumber(), snapshot));
    }
    return List.copyOf(bySequence.values());
  }

  /** Had they run one after another, each writer's commits would lie together. */
  private static void assertTheyTookTurns(List<Snapshot> history) {
    List<String> writers =
        history.stream()
            .skip(1)
            .map(snapshot -> snapshot.summary().getOrDefault(IcebergCommit.OPERATION, "delete"))
            .toList();
    assertThat(
            IntStream.range(1, writers.size())
                .filter(i -> !writers.get(i).equals(writers.get(i - 1)))
                .count())
        .isGreaterThanOrEqualTo(ROLES.size());
  }

  private static void replay(String[] commit, List<long[]> model) {
    long id = Long.parseLong(commit[1]);
    List<long[]> matched = model.stream().filter(row -> row[0] == id).toList();
    if (commit[0].equals("delete")) {
      model.removeAll(matched);
    } else if (commit[0].equals("append") || matched.isEmpty()) {
      model.add(new long[] {id, commit[0].equals("append") ? Long.parseLong(commit[2]) : -1});
    } else {
      matched.forEach(row -> row[1] = row[1] * 3 % 1000003 + 1);
    }
  }
}
