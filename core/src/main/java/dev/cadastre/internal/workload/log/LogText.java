package dev.cadastre.internal.workload.log;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.text.SqlLexer;
import dev.cadastre.internal.text.Token;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** A logged statement's text, before it is known to be SQL that can be read. */
public final class LogText {
  private static final Pattern ESCAPE = Pattern.compile("\\\\([\\\\'])");

  private LogText() {}

  /** Its words in lower case, those in strings and comments too. */
  public static Set<String> words(String text) {
    return Set.copyOf(List.of(text.toLowerCase(Locale.ROOT).split("[^\\p{L}\\d_]+", -1)));
  }

  /**
   * Spark and Snowflake escape a quote with a backslash, while in Trino a string may end with one.
   * The text is taken for Spark's if it makes no sense otherwise.
   */
  public static String withStandardQuotes(String text) {
    return !text.contains("\\'") || hasStandardQuotes(text)
        ? text
        : ESCAPE.matcher(text).replaceAll(escape -> escape.group(1).equals("'") ? "''" : "\\\\");
  }

  private static boolean hasStandardQuotes(String text) {
    try {
      return SqlLexer.tokenize(text).stream()
          .noneMatch(token -> token.kind() == Token.Kind.SYMBOL && token.text().contains("\\"));
    } catch (CadastreException e) {
      return false;
    }
  }
}
