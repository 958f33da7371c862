package dev.cadastre.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Makes each operation fail at random moments, in a process of its own. The table must then be
 * wholly before or after the commit, and the next run must work. {@code -Dcadastre.faults=500}
 * makes a long run.
 */
abstract class FaultHarness extends OnLake {
  /** The operations then write deletion vectors and a checkpoint, and vacuum. */
  static final String DELTA_PROPERTIES =
      "'delta.enableDeletionVectors' = 'true', 'cadastre.merge.rewrite-share' = '0.5', 'delta.checkpointInterval' = '5', 'delta.deletedFileRetentionDuration' = 'interval 0 hours'";

  final Random random = new Random(Long.getLong("cadastre.seed", 1));

  /** How a process ended, and what was done to it. */
  record Ending(String fault, int exit) {}

  /** What follows the columns in CREATE TABLE. */
  abstract String clauses();

  /** Runs the command without a fault, to learn where one can strike. */
  abstract void rehearse(Object[] arguments) throws Exception;

  /** Runs the command with a fault of one of four kinds. */
  abstract Ending strike(int kind, Object[] arguments) throws Exception;

  /** Runs the command again, and returns its exit code. */
  abstract int repeat(Object[] arguments) throws Exception;

  int usualFaults() {
    return 12;
  }

  @Test
  void everyFaultLeavesTheTableBeforeOrAfter() throws Exception {
    int faults = Integer.getInteger("cadastre.faults", usualFaults());
    Map<String, Integer> outcomes = new TreeMap<>();
    for (int operation = 0; operation < 4; operation++) {
      Object[] arguments = prepare(operation);
      String before = state();
      rehearse(arguments);
      String after = state();
      for (int fault = 0; fault < faults / 4; fault++) {
        prepare(operation);
        Ending ending = strike((fault + operation) % 4, arguments);
        String output = arguments[0] + ", " + ending + ": " + output();
        assertThat(state())
            .as(output)
            .isIn(ending.exit() == 0 ? List.of(after) : List.of(before, after));
        assertThat(output).doesNotContain("\tat ");

        outcomes.merge(ending.exit() == 0 ? "finished" : "stopped", 1, Integer::sum);
        if (operation > 0 || state().equals(before)) {
          assertThat(repeat(arguments)).as(output).isZero();
        }
        assertThat(state()).as(output).isEqualTo(after);
      }
    }
    System.err.println("Faults: " + outcomes);
    assertThat(outcomes.get("stopped")).isGreaterThan(faults / 3);
  }

  ProcessBuilder process(List<String> command) {
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(lake.folder.resolve("output").toFile());
  }

  String output() throws IOException {
    return Files.readString(lake.folder.resolve("output"));
  }

  static Object[] with(Object[] arguments, Object... options) {
    return Stream.concat(Stream.of(options), Stream.of(arguments)).toArray();
  }

  /** A fresh table with four small files, and the arguments of one operation on it. */
  private Object[] prepare(int operation) {
    lake.run("DROP TABLE IF EXISTS t PURGE; CREATE TABLE t (id BIGINT, v STRING) " + clauses());
    IntStream.range(0, 4)
        .forEach(i -> lake.run("INSERT INTO t SELECT range * 4 + %s, 'old' FROM range(50)", i));
    Path changes =
        lake.write(
            "changes.csv",
            "id,v\n1,new\n500,new\n"
                + IntStream.range(0, 20).mapToObj(i -> 4 * i + ",new\n").collect(joining()));
    return switch (operation % 4) {
      case 0 -> new Object[] {"load", "t", changes};
      case 1 -> new Object[] {"merge", "t", changes, "--key", "id"};
      case 2 -> new Object[] {"optimize", "t", "--sort", "id", "--target-file-rows", 70};
      default -> new Object[] {"maintain", "t"};
    };
  }

  private String state() {
    return lake.value("SELECT count(*), sum(hash(id, v)) FROM t");
  }
}
