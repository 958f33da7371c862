package dev.cadastre.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Holds what the commands print against the release, and against docs/json.md. */
@EnabledOnOs(OS.LINUX)
class JsonKeysTest {
  private static final Pattern CODE = Pattern.compile("`([^`]+)`");
  private static final Pattern LINK = Pattern.compile("]\\(#([\\w-]+)\\)");
  private static final List<Lake.Outcome> PRINTED = new ArrayList<>();

  @BeforeAll
  static void runEveryCommand(@TempDir Path folder) throws IOException {
    try (Lake lake = new Lake(folder, "warehouse")) {
      for (String command : Lake.script(Release.SCRIPTS.resolve("commands.txt"))) {
        PRINTED.add(lake.run(command));
      }
      for (String command : Lake.script(Release.SCRIPTS.resolve("new-commands.txt"))) {
        PRINTED.add(lake.run(command).successful());
      }
    }
  }

  @Test
  void keysTypesFlagsAndExitCodesAreTheReleases() throws IOException {
    List<Map.Entry<String, String>> noted = Release.noted("keys.txt");
    assertThat(Lake.script(Release.SCRIPTS.resolve("commands.txt")))
        .as("commands.txt as it was recorded: run .ci/record-release after changing it")
        .isEqualTo(noted.stream().map(Map.Entry::getKey).toList());
    List<String> lost = new ArrayList<>();
    for (int i = 0; i < noted.size(); i++) {
      Lake.Outcome outcome = PRINTED.get(i);
      Set<String> today = Shape.of(outcome);
      // What was null may have a value now.
      List.copyOf(today).forEach(word -> today.add(word.replaceFirst(":\\w+$", ":null")));
      Set<String> missing = new TreeSet<>(List.of(noted.get(i).getValue().split(" ")));
      missing.removeAll(today);
      missing.removeIf(word -> isValueOfAnEmptyArray(word, today));
      if (!missing.isEmpty()) {
        lost.add(outcome.command() + " lacks " + missing + " " + outcome.err());
      }
    }
    assertThat(noted).isNotEmpty();
    assertThat(lost).isEmpty();
  }

  @Test
  void theManualNamesEveryKeyWithItsType() throws IOException {
    Map<String, String> sections = sections();
    Set<String> unnamed = new TreeSet<>();
    for (Lake.Outcome outcome : PRINTED) {
      String command = outcome.command().split(" ")[0];
      Set<String> named = named(command, sections, new HashSet<>());
      named.addAll(named("messages", sections, new HashSet<>()));
      for (String word : Shape.of(outcome)) {
        // Rows come as an array, and the manual names their columns.
        String key = word.replaceFirst("^\\[]\\.", "");
        boolean isKey = key.matches(".*\\w:\\w+") && !key.equals("stderr:object");
        if (isKey && !named.contains(key)) {
          unnamed.add(command + " " + key);
        }
      }
    }
    assertThat(unnamed).as("keys that docs/json.md lacks").isEmpty();
  }

  @Test
  void everyCommandIsRunAndHasASection() throws IOException {
    String help =
        PRINTED.stream().filter(run -> run.command().equals("--help")).findAny().get().out();
    List<String> commands =
        Pattern.compile("(?m)^  ([a-z]+)  ")
            .matcher(help.substring(help.indexOf("Commands:")))
            .results()
            .map(found -> found.group(1))
            .filter(command -> !command.equals("completion"))
            .toList();
    assertThat(commands).contains("load");
    assertThat(sections().keySet()).containsAll(commands);
    assertThat(PRINTED)
        .filteredOn(run -> !run.command().endsWith("--help"))
        .map(run -> run.command().split(" ")[0])
        .containsAll(commands);
  }

  /**
   * A list of plain values may be empty now. One of objects may not: their keys would go unseen.
   */
  private static boolean isValueOfAnEmptyArray(String word, Set<String> today) {
    if (!word.matches(".*\\[]:(string|integer|number|boolean)")) {
      return false;
    }
    String array = word.substring(0, word.lastIndexOf("[]"));
    return today.contains(array + ":array")
        && today.stream().noneMatch(other -> other.startsWith(array + "[]"));
  }

  /** The manual's sections, by their anchors. */
  private static Map<String, String> sections() throws IOException {
    Map<String, String> sections = new HashMap<>();
    for (String section : Files.readString(Path.of("../docs/json.md")).split("\n## ")) {
      String title = section.lines().findFirst().orElseThrow();
      sections.put(title.toLowerCase(Locale.ROOT).replace(' ', '-'), section);
    }
    return sections;
  }

  /** Each {@code key:type} in the tables of a section, and of the sections that it links to. */
  private static Set<String> named(String anchor, Map<String, String> sections, Set<String> seen) {
    Set<String> named = new HashSet<>();
    String section = sections.getOrDefault(anchor, "");
    if (!seen.add(anchor)) {
      return named;
    }
    LINK.matcher(section)
        .results()
        .forEach(link -> named.addAll(named(link.group(1), sections, seen)));
    List<String> parents = List.of("");
    for (String line : section.lines().toList()) {
      if (line.startsWith("| In ")) {
        parents = codes(line).stream().map(parent -> parent + ".").toList();
      } else if (line.startsWith("| Key ")) {
        parents = List.of("");
      } else if (line.startsWith("| `")) {
        String[] cells = line.split("\\|");
        for (String key : codes(cells[1])) {
          for (String type : cells[2].strip().split(" or ")) {
            String word = key + ":" + type.replaceFirst(" of .*", "");
            parents.forEach(parent -> named.add(parent + word));
          }
        }
      }
    }
    return named;
  }

  private static List<String> codes(String text) {
    return CODE.matcher(text).results().map(code -> code.group(1)).toList();
  }
}
