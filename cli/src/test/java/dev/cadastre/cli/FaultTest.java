package dev.cadastre.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Kills the process, fills its disk or fails its writes, at random moments. The table must then be
 * wholly before or after the commit, and the next run must work. {@code -Dcadastre.faults=500}
 * makes a long run.
 */
class FaultTest extends OnLake {
  private static final int FAULTS = Integer.getInteger("cadastre.faults", 12);
  private static final String WRITES =
      "write,pwrite64,fsync,fdatasync,rename,sendfile,copy_file_range";

  private List<String> traced(String inject, Object... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Run.program("strace").toString(),
                "-f",
                "-qq",
                "-y",
                "--seccomp-bpf",
                "-o",
                lake.folder.resolve("trace").toString(),
                "-e",
                "trace=" + WRITES));
    command.addAll(inject.isEmpty() ? List.of() : List.of("-e", "inject=" + inject));
    command.addAll(plain(arguments));
    return command;
  }

  private List<String> plain(Object... arguments) {
    return Run.command(
        Stream.concat(
                Stream.of("-w", lake.warehouse, "--scratch", lake.folder), Stream.of(arguments))
            .toArray());
  }

  private Process start(List<String> command) throws IOException {
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(lake.folder.resolve("output").toFile())
        .start();
  }

  /** A fresh table with four small files, and the arguments of one operation on it. */
  private Object[] prepare(int operation) {
    lake.run(
        "DROP TABLE IF EXISTS t PURGE; CREATE TABLE t (id BIGINT, v STRING) TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1')");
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

  @Test
  void everyFaultLeavesTheTableBeforeOrAfter() throws Exception {
    Random random = new Random(Long.getLong("cadastre.seed", 1));
    Map<String, Integer> outcomes = new TreeMap<>();
    for (int operation = 0; operation < 4; operation++) {
      Object[] arguments = prepare(operation);
      String before = state();
      long started = System.nanoTime();
      Run.require(start(traced("", arguments)).waitFor() == 0, "strace cannot trace here");
      long nanos = System.nanoTime() - started;
      String after = state();
      List<String> calls =
          Files.readAllLines(lake.folder.resolve("trace")).stream()
              .filter(
                  line -> line.contains(lake.folder.toString()) && line.matches("\\d+ +\\w+\\(.*"))
              .toList();
      assertSyncedBeforeCommit(calls);
      for (int fault = 0; fault < FAULTS / 4; fault++) {
        prepare(operation);
        String kind =
            List.of("signal=KILL", "error=ENOSPC", "error=EIO", "timed kill")
                .get((fault + operation) % 4);
        Process process =
            start(
                kind.equals("timed kill")
                    ? plain(arguments)
                    : traced(injection(kind, calls, random), arguments));
        if (kind.equals("timed kill")
            && !process.waitFor(nanos / 2 + random.nextLong(nanos / 2), TimeUnit.NANOSECONDS)) {
          process.destroyForcibly();
        }
        int exit = process.waitFor();
        String output = kind + ": " + Files.readString(lake.folder.resolve("output"));
        assertThat(state()).as(output).isIn(exit == 0 ? List.of(after) : List.of(before, after));
        assertThat(output).doesNotContain("\tat ");
        outcomes.merge(exit == 0 ? "finished" : "stopped", 1, Integer::sum);
        if (operation > 0 || state().equals(before)) {
          assertThat(
                  Run.of(
                          Stream.concat(Stream.of("-w", lake.warehouse), Stream.of(arguments))
                              .toArray())
                      .exit())
              .as(output)
              .isZero();
        }
        assertThat(state()).isEqualTo(after);
      }
    }
    System.err.println("Faults: " + outcomes);
    assertThat(outcomes.get("stopped")).isGreaterThan(FAULTS / 3);
  }

  /** Aims at one of the writes of a clean run. strace counts calls of each kind for each thread. */
  private String injection(String kind, List<String> calls, Random random) {
    String call = calls.get(random.nextInt(calls.size()));
    String prefix = call.substring(0, call.indexOf('(') + 1);
    long place =
        calls.subList(0, calls.indexOf(call) + 1).stream()
            .filter(earlier -> earlier.startsWith(prefix))
            .count();
    return prefix.replaceAll("^\\d+ +|\\($", "")
        + ":"
        + kind
        + ":when="
        + place
        + (kind.endsWith("ENOSPC") && !prefix.contains(" write(") ? "+" : "");
  }

  /** Every file that is written in the table's folder is synced before the catalog next changes. */
  private void assertSyncedBeforeCommit(List<String> calls) {
    Set<String> unsynced = new HashSet<>();
    for (String call : calls) {
      Matcher file = Pattern.compile("/default/[^>\"]*\\.(parquet|avro|json)").matcher(call);
      if (call.contains("catalog.db>")) {
        assertThat(unsynced).isEmpty();
      } else if (file.find() && !(call.contains(" fsync(") && unsynced.remove(file.group()))) {
        unsynced.add(file.group());
      }
    }
  }
}
