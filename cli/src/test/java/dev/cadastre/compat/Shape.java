package dev.cadastre.compat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** What a program may rely on in a command's output, as words such as {@code a[].b:integer}. */
final class Shape {
  private static final Pattern FLAG =
      Pattern.compile("(?m)(?<=^ {2,6}|^  -\\w, )--?[a-zA-Z][\\w-]*");

  private Shape() {}

  /** The exit code, and the keys with their types or, of a help page, the flags. */
  static Set<String> of(Lake.Outcome outcome) throws IOException {
    Set<String> words = new TreeSet<>(Set.of("exit=" + outcome.exit()));
    if (outcome.command().endsWith("--help")) {
      FLAG.matcher(outcome.out()).results().forEach(flag -> words.add(flag.group()));
      return words;
    }
    for (JsonNode value : outcome.values()) {
      add("", value, words);
    }
    for (String line : outcome.err().lines().toList()) {
      if (line.startsWith("{")) {
        add("stderr", new ObjectMapper().readTree(line), words);
      }
    }
    return words;
  }

  private static void add(String path, JsonNode value, Set<String> words) {
    // A reader that expects an integer may refuse 1.0, so integers are a type of their own.
    String type = value.isIntegralNumber() ? "integer" : value.getNodeType().name();
    words.add(path + ":" + type.toLowerCase(Locale.ROOT));
    if (value.isArray()) {
      value.forEach(item -> add(path + "[]", item, words));
    } else {
      String parent = path.isEmpty() ? "" : path + ".";
      value.properties().forEach(entry -> add(parent + entry.getKey(), entry.getValue(), words));
    }
  }
}
