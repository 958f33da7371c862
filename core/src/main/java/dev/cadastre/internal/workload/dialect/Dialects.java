package dev.cadastre.internal.workload.dialect;

import static java.util.Objects.requireNonNullElse;

import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Respells what other engines' queries say in their own way, so that DuckDB can plan them. */
public final class Dialects {
  private static final String[] CLOCKS = {
    "now",
    "current_timestamp",
    "getdate",
    "sysdate",
    "localtimestamp",
    "current_date",
    "curdate",
    "today"
  };

  private static final Map<String, String> TYPES =
      Map.of(
          "timestamp_ntz", "TIMESTAMP",
          "timestamp_ltz", "TIMESTAMPTZ",
          "timestamp_tz", "TIMESTAMPTZ",
          "long", "BIGINT");

  /** A time with a zone, which other engines write without seconds, or with a space before it. */
  private static final Pattern ZONED =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d)(:\\d\\d(?:\\.\\d+)?)? ?(Z|[+-]\\d\\d:?\\d\\d|UTC|\\w+/[\\w/+-]+)");

  private final Tokens tokens;
  private final long day;

  private Dialects(Tokens tokens, long day) {
    this.tokens = tokens;
    this.day = day;
  }

  /** Whether the statement asks for the time. */
  public static boolean readsClock(Tokens tokens) {
    return IntStream.range(0, tokens.size()).anyMatch(index -> isClock(tokens, index));
  }

  private static boolean isClock(Tokens tokens, int index) {
    return tokens.is(index, CLOCKS)
        && (tokens.is(index + 1, "(") || !tokens.is(index, "now", "today"));
  }

  /** Respells in place, with the clock stopped at noon of a day. */
  public static void respell(Tokens tokens, long day) {
    Dialects dialects = new Dialects(tokens, day);
    // From the end, so that a call's arguments are respelled before the call is.
    for (int index = tokens.size() - 1; index >= 0; index--) {
      if (!tokens.is(index - 1, ".")) {
        dialects.respell(index);
      }
    }
  }

  private void respell(int index) {
    switch (tokens.get(index).kind()) {
      case WORD -> word(index);
      case NUMBER -> suffixed(index);
      case STRING -> zoned(index);
      case SYMBOL -> symbol(index);
      default -> {}
    }
  }

  private void word(int index) {
    boolean call = tokens.is(index + 1, "(");
    String word = tokens.get(index).text().toLowerCase(Locale.ROOT);
    if (isClock(tokens, index)) {
      String date = "DATE '" + LocalDate.ofEpochDay(day) + "'";
      boolean time = !tokens.is(index, "current_date", "curdate", "today");
      replace(
          index,
          call ? tokens.closing(index + 1) + 1 : index + 1,
          time ? "(" + date + " + INTERVAL 12 HOUR)" : date);
    } else if (word.matches("timestamp(_ntz)?") && isZoned(index + 1)) {
      replace(index, index + 1, "TIMESTAMPTZ");
    } else if (TYPES.containsKey(word) && !call && isType(index)) {
      replace(index, index + 1, TYPES.getOrDefault(word, word));
    } else if (word.equals("top")
        && tokens.is(index - 1, "SELECT", "DISTINCT")
        && isNumber(index + 1)) {
      replace(index, index + 2, "");
    } else if (word.equals("minus")
        && tokens.is(index + 1, "SELECT", "(", "ALL")
        && !tokens.is(index - 1, "SELECT", ",", "(", "=")) {
      replace(index, index + 1, "EXCEPT");
    } else if (word.equals("with")
        && tokens.is(tokens.size() - 1, "DATA")
        && index + (tokens.is(index + 1, "NO") ? 3 : 2) == tokens.size()) {
      replace(index, tokens.size(), "");
    } else if (word.equals("left") && tokens.is(index + 1, "SEMI", "ANTI")) {
      replace(index, index + 1, "");
    } else if (word.equals("interval") && tokens.is(index + 1, "-") && isNumber(index + 2)) {
      replace(index + 1, index + 3, "(-" + tokens.get(index + 2).text() + ")");
    } else if (call && !tokens.is(index - 1, "AS", "::") && Functions.knows(word)) {
      int end = tokens.closing(index + 1);
      List<String> arguments =
          tokens.items(new Tokens.Span(index + 2, end)).stream().map(tokens::text).toList();
      Functions.respell(word, arguments).ifPresent(text -> replace(index, end + 1, text));
    }
  }

  private boolean isType(int index) {
    return tokens.is(index - 1, "::")
        || (tokens.is(index - 1, "AS") && tokens.is(index + 1, ")"))
        || tokens.get(index + 1).kind() == Token.Kind.STRING;
  }

  private boolean isNumber(int index) {
    return tokens.get(index).kind() == Token.Kind.NUMBER;
  }

  private boolean isZoned(int index) {
    Token token = tokens.get(index);
    return token.kind() == Token.Kind.STRING && ZONED.matcher(token.text()).matches();
  }

  /** Spark and Hive give a number its type with a letter, as in {@code 5L}. */
  private void suffixed(int index) {
    if (tokens.is(index + 1, "L", "S", "Y", "BD", "D", "F") && touches(index, index + 1)) {
      replace(index, index + 2, tokens.get(index).text());
    }
  }

  private void zoned(int index) {
    Matcher time = ZONED.matcher(tokens.get(index).text());
    if ((tokens.is(index - 1, "TIMESTAMP", "TIMESTAMPTZ") || tokens.is(index + 1, "::"))
        && time.matches()) {
      String zone = time.group(3).matches("[Z+-].*") ? time.group(3) : " " + time.group(3);
      replace(
          index,
          index + 1,
          Sql.string(time.group(1) + requireNonNullElse(time.group(2), ":00") + zone));
    }
  }

  private void symbol(int index) {
    if (tokens.is(index, "{")
        && tokens.is(index + 1, "d", "t", "ts", "fn", "oj", "escape", "limit")
        && !tokens.is(index + 2, ":")) {
      escape(index);
    } else if (tokens.is(index, ":")
        && tokens.get(index - 1).isName()
        && tokens.get(index + 1).isName()
        && touches(index - 1, index)
        && touches(index, index + 1)) {
      // Snowflake's way into a nested value.
      replace(index, index + 1, ".");
    }
  }

  /** The escapes of JDBC and ODBC, such as <code>{d '2026-01-31'}</code>. */
  private void escape(int index) {
    int end = tokens.closing(index);
    String kind =
        switch (tokens.get(index + 1).text().toLowerCase(Locale.ROOT)) {
          case "d" -> "DATE ";
          case "t" -> "TIME ";
          case "ts" -> "TIMESTAMP ";
          case "escape" -> "ESCAPE ";
          case "limit" -> "LIMIT ";
          default -> "";
        };
    replace(index, end + 1, " " + kind + tokens.text(new Tokens.Span(index + 2, end)) + " ");
  }

  private boolean touches(int first, int second) {
    return tokens.get(first).end() == tokens.get(second).start();
  }

  private void replace(int from, int to, String text) {
    tokens.replace(new Tokens.Span(from, to), text);
  }
}
