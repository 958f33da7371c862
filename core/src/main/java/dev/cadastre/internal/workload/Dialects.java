package dev.cadastre.internal.workload;

import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;

/** Respells what other engines' queries say in their own way, so that DuckDB can plan them. */
final class Dialects {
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
  private static final String[] UNITS = {
    "year", "quarter", "month", "week", "day", "hour", "minute", "second"
  };

  private Dialects() {}

  /** Whether the statement asks for the time. */
  static boolean readsClock(Tokens tokens) {
    return IntStream.range(0, tokens.size()).anyMatch(index -> tokens.is(index, CLOCKS));
  }

  /** Respells in place, with the clock stopped at noon of a day. */
  static void respell(Tokens tokens, long day, Schema schema) {
    String date = "DATE '" + LocalDate.ofEpochDay(day) + "'";
    // From the end, so that a call's arguments are respelled before the call is.
    for (int index = tokens.size() - 1; index >= 0; index--) {
      Token token = tokens.get(index);
      boolean call = tokens.is(index + 1, "(");
      Tokens.Span whole = new Tokens.Span(index, call ? tokens.closing(index + 1) + 1 : index + 1);
      if (tokens.is(index - 1, ".")) {
        continue;
      }
      if (tokens.is(index, CLOCKS) && (call || !tokens.is(index, "now", "today"))) {
        tokens.replace(
            whole,
            tokens.is(index, "current_date", "curdate", "today")
                ? date
                : "(" + date + " + INTERVAL 12 HOUR)");
      } else if (token.kind() == Token.Kind.WORD
          && call
          && token.text().matches("(?i).*(date|time|month).*")) {
        call(tokens, index, tokens.items(new Tokens.Span(index + 2, whole.to() - 1)))
            .ifPresent(text -> tokens.replace(whole, text));
      } else if (token.kind() == Token.Kind.QUOTED_NAME && isSparkString(tokens, index, schema)) {
        tokens.replace(new Tokens.Span(index, index + 1), Sql.string(token.text()));
      }
    }
  }

  /** Spark and Hive write strings in double quotes too. */
  private static boolean isSparkString(Tokens tokens, int index, Schema schema) {
    int before = index - 1;
    while (tokens.is(before, ",")
        && tokens.get(before - 1).kind() == Token.Kind.QUOTED_NAME
        && index - before < 200) {
      before -= 2;
    }
    boolean value =
        before == index - 1
            && tokens.is(before, "=", "<>", "!=", "<", "<=", ">", ">=", "LIKE", "BETWEEN");
    return (value || (tokens.is(before, "(") && tokens.is(before - 1, "IN")))
        && !tokens.is(index + 1, ".")
        && schema.asStruct().caseInsensitiveField(tokens.get(index).text()) == null;
  }

  private static Optional<String> call(Tokens tokens, int index, List<Tokens.Span> spans) {
    List<String> arguments = spans.stream().map(tokens::text).toList();
    String unit =
        arguments.isEmpty()
            ? ""
            : arguments.get(0).replace("'", "").replaceFirst("(?i)s$", "").toLowerCase(Locale.ROOT);
    String text =
        switch (tokens.get(index).text().toLowerCase(Locale.ROOT) + arguments.size()) {
          case "date_add3", "dateadd3", "timestampadd3" ->
              List.of(UNITS).contains(unit)
                  ? "(%s + INTERVAL (%s) %s)"
                      .formatted(moment(arguments.get(2)), arguments.get(1), unit)
                  : null;
          case "date_add2", "dateadd2" ->
              "(CAST(%s AS DATE) + (%s))".formatted(arguments.get(0), arguments.get(1));
          case "date_sub2" ->
              "(CAST(%s AS DATE) - (%s))".formatted(arguments.get(0), arguments.get(1));
          case "add_months2" ->
              "(CAST(%s AS DATE) + INTERVAL (%s) MONTH)"
                  .formatted(arguments.get(0), arguments.get(1));
          case "to_date1", "date1", "from_iso8601_date1" ->
              "CAST(" + arguments.get(0) + " AS DATE)";
          case "to_timestamp1", "timestamp1", "to_timestamp_ntz1", "from_iso8601_timestamp1" ->
              "CAST(" + arguments.get(0) + " AS TIMESTAMP)";
          default -> null;
        };
    return Optional.ofNullable(text);
  }

  private static String moment(String argument) {
    return argument.startsWith("'") ? "CAST(" + argument + " AS TIMESTAMP)" : argument;
  }
}
