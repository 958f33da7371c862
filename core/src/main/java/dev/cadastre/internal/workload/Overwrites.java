package dev.cadastre.internal.workload;

import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.log.LogText;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells whether a logged statement replaces or drops partitions of a table. A miss lets advice drop
 * partitions that a job depends on, so a doubtful statement counts.
 */
record Overwrites(String table, Predicate<List<String>> isTable) {
  boolean in(Tokens tokens) {
    for (int verb = 0; verb < tokens.size(); verb++) {
      if (tokens.is(verb, "INSERT", "ALTER", "TRUNCATE", "OVERWRITE") && replaces(tokens, verb)) {
        return true;
      }
    }
    return false;
  }

  /** For a statement that cannot be cut into tokens. */
  boolean in(Set<String> words) {
    return words.contains(table.toLowerCase(Locale.ROOT))
        && (words.contains("overwrite")
            || words.containsAll(Set.of("insert", "replace"))
            || words.containsAll(Set.of("drop", "partition"))
            || words.containsAll(Set.of("truncate", "partition")));
  }

  private boolean replaces(Tokens tokens, int verb) {
    int start = verb + 1;
    while (tokens.is(start, "INTO", "TABLE")) {
      start++;
    }
    int end =
        tokens.next(
            start,
            index ->
                tokens.is(
                        index,
                        "PARTITION",
                        "REPLACE",
                        "DROP",
                        "SELECT",
                        "VALUES",
                        "WITH",
                        "FROM",
                        "BY",
                        "INSERT",
                        "ALTER",
                        "TRUNCATE",
                        "OVERWRITE")
                    && !tokens.is(index - 1, "."));
    boolean replaces =
        tokens.is(verb, "OVERWRITE")
            || (tokens.is(verb, "INSERT") && tokens.is(end, "REPLACE"))
            || (tokens.is(verb, "TRUNCATE") && tokens.is(end, "PARTITION"))
            || (tokens.is(end, "DROP")
                && tokens.is(end + 1, "PARTITION", "IF")
                && !tokens.is(end + 2, "FIELD"));
    if (!replaces || start >= end) {
      return false;
    }
    List<String> name = tokens.name(new Tokens.Span(start, tokens.nameEnd(start)));
    boolean plain =
        !name.isEmpty()
            && !tokens.is(start, "IDENTIFIER")
            && !tokens.is(tokens.nameEnd(start), ".", "{", "$");
    return plain
        ? isTable.test(name)
        : LogText.words(tokens.text(new Tokens.Span(start, end)))
            .contains(table.toLowerCase(Locale.ROOT));
  }
}
