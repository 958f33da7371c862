package dev.cadastre.internal.advise.dialect;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.text.Sql;
import java.util.List;

/** Quoting. Every name is quoted, since each system and version reserves other words. */
final class Names {
  private Names() {}

  static String backticks(List<String> parts) {
    return parts.stream().map(part -> "`" + part.replace("`", "``") + "`").collect(joining("."));
  }

  static String doubleQuotes(List<String> parts) {
    return parts.stream().map(Sql::name).collect(joining("."));
  }

  /** A string in Spark's SQL, where a backslash escapes. */
  static String sparkString(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
