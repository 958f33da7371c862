package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.servers.Programs;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Kills the process, fills its disk or fails its writes, on a local Iceberg table. */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class FaultTest extends FaultHarness {
  private static final String WRITES =
      "write,pwrite64,fsync,fdatasync,rename,link,linkat,sendfile,copy_file_range";

  List<String> calls;
  private long nanos;

  @Override
  String clauses() {
    return "TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1')";
  }

  @Override
  void rehearse(Object[] arguments) throws Exception {
    long started = System.nanoTime();
    Programs.require(
        process(traced("", arguments)).start().waitFor() == 0, "strace cannot trace here");
    nanos = System.nanoTime() - started;
    calls =
        Files.readAllLines(lake.folder.resolve("trace")).stream()
            .filter(
                line -> line.contains(lake.folder.toString()) && line.matches("\\d+ +\\w+\\(.*"))
            .toList();
    assertSyncedBeforeCommit(calls);
  }

  @Override
  Ending strike(int kind, Object[] arguments) throws Exception {
    if (kind < 3) {
      return inject(
          List.of("signal=KILL", "error=ENOSPC", "error=EIO").get(kind),
          calls.get(random.nextInt(calls.size())),
          arguments);
    }
    Process process = process(plain(arguments)).start();
    if (!process.waitFor(nanos / 2 + random.nextLong(nanos / 2), TimeUnit.NANOSECONDS)) {
      process.destroyForcibly();
    }
    return new Ending("timed kill", process.waitFor());
  }

  @Override
  int repeat(Object[] arguments) {
    return Run.of(with(arguments, "-w", lake.warehouse)).exit();
  }

  Ending inject(String kind, String call, Object[] arguments) throws Exception {
    String inject = injection(kind, call);
    return new Ending(inject, process(traced(inject, arguments)).start().waitFor());
  }

  private List<String> traced(String inject, Object... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Programs.find("strace").toString(),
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
    return Run.command(with(arguments, "-w", lake.warehouse, "--scratch", lake.folder));
  }

  /** Aims at one of the writes of a clean run. strace counts calls of each kind for each thread. */
  private String injection(String kind, String call) {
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
  void assertSyncedBeforeCommit(List<String> calls) {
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
