package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.TextFiles;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The same faults on a local Delta table. */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class DeltaFaultTest extends FaultTest {
  private static final String COMMIT = "\\d+ +link(at)?\\(.*/_delta_log/\\d+\\.json\".*";
  private static final Pattern ADDED = Pattern.compile("\\{\"add\":.*?\"path\":\"([^\"]*)");

  @Override
  String clauses() {
    return "USING DELTA TBLPROPERTIES (" + DELTA_PROPERTIES + ")";
  }

  /** The fourth kind is a kill at a commit's link, or at the call after it. */
  @Override
  Ending strike(int kind, Object[] arguments) throws Exception {
    if (kind < 3) {
      return super.strike(kind, arguments);
    }
    int[] links =
        IntStream.range(0, calls.size()).filter(call -> calls.get(call).matches(COMMIT)).toArray();
    return inject(
        "signal=KILL",
        calls.get(links[random.nextInt(links.length)] + random.nextInt(2)),
        arguments);
  }

  /**
   * When a commit's link appears, its own content and every data file and deletion vector written
   * so far are synced. The log's folder is synced after it.
   */
  @Override
  void assertSyncedBeforeCommit(List<String> calls) {
    Path root = Path.of(lake.files("t").get(0)).getParent();
    Pattern inTable = Pattern.compile(".*[<\"]" + Pattern.quote(root + "/") + "([^>\"]*)");
    Set<String> unsynced = new HashSet<>();
    Set<String> synced = new HashSet<>();
    Set<String> added = new HashSet<>();
    for (String call : calls) {
      Matcher file = inTable.matcher(call);
      if (!file.lookingAt() || call.contains("checkpoint")) {
        continue;
      }
      String name = file.group(1);
      if (call.matches(COMMIT)) {
        assertThat(unsynced).as(call).isEmpty();
        assertThat(synced)
            .as(call)
            .anyMatch(draft -> draft.endsWith(".tmp") && call.contains(draft));
        added.addAll(newDataFiles(root.resolve(name)));
        assertThat(synced).as(call).containsAll(added);
        unsynced.add("_delta_log");
      } else if (call.contains(" fsync(")) {
        unsynced.remove(name);
        synced.add(name);
      } else {
        unsynced.add(name);
      }
    }
    assertThat(added).isNotEmpty();
    assertThat(unsynced).isEmpty();
  }

  /** A file that is added with a deletion vector was there before. */
  private static List<String> newDataFiles(Path commit) {
    return TextFiles.read(commit, 1 << 20)
        .lines()
        .filter(line -> !line.contains("\"pathOrInlineDv\""))
        .flatMap(line -> ADDED.matcher(line).results())
        .map(found -> found.group(1))
        .toList();
  }
}
