package dev.cadastre.internal.text;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.Collection;
import java.util.List;

/** Quotes users' text so that it stays text inside DuckDB's SQL. */
public final class Sql {
  private Sql() {}

  public static String name(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  public static String names(Collection<String> identifiers) {
    return identifiers.stream().map(Sql::name).collect(joining(", "));
  }

  public static String string(String text) {
    String quoted = '\'' + text.replace("'", "''") + '\'';
    // The parser stops at a NUL character.
    return text.indexOf(0) < 0 ? quoted : "(" + quoted.replace("\0", "' || chr(0) || '") + ")";
  }

  /** A file's path for a reader function, which would otherwise take it for a glob. */
  public static String path(Path file) {
    return string(file.toAbsolutePath().toString().replaceAll("[\\[*?]", "[$0]"));
  }

  public static String paths(Collection<Path> files) {
    return files.stream().map(Sql::path).collect(joining(", ", "[", "]"));
  }

  /**
   * A name for people to read and to run again: quoted only where it might not be taken for one.
   */
  public static String nameIfNeeded(String identifier) {
    boolean reserved =
        identifier.matches(
            "(?i)all|and|any|as|asc|by|case|cast|check|column|create|default|desc|distinct|else|end|false|for|from|group|having|in|into|is|join|limit|not|null|on|or|order|primary|select|table|then|to|true|union|unique|using|when|where|window|with");
    return identifier.matches("[A-Za-z_]\\w*") && !reserved ? identifier : name(identifier);
  }

  /** The rows of all the queries, nested evenly, since DuckDB limits the depth of a long chain. */
  public static String unionAll(List<String> queries) {
    if (queries.size() <= 16) {
      return String.join(" UNION ALL ", queries);
    }
    int middle = queries.size() / 2;
    return "("
        + unionAll(queries.subList(0, middle))
        + ") UNION ALL ("
        + unionAll(queries.subList(middle, queries.size()))
        + ")";
  }
}
