package dev.cadastre.internal.text;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.Collection;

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
}
