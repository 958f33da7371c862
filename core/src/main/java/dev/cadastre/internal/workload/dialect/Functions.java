package dev.cadastre.internal.workload.dialect;

import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Other engines' functions in DuckDB's words. Only those matter that compute what a column is
 * compared with; any other becomes an unknown value when its statement is planned.
 */
final class Functions {
  private static final Pattern UNIT =
      Pattern.compile(
          "(?i)['\"]?(?:SQL_TSI_)?(year|quarter|month|week|day|hour|minute|second)s?['\"]?");

  private static final Map<String, String> SHORT_UNITS =
      Map.of(
          "'yyyy'", "year", "'yy'", "year", "'mm'", "month", "'mon'", "month", "'dd'", "day", "'q'",
          "quarter");

  /**
   * By name and number of arguments. {@code $1} is the first argument; {@code @1} the same as a
   * time, {@code #1} as a unit of time, and {@code %1} as a format.
   */
  private static final Map<String, String> RULES =
      rules(
          """
          date_add/3 dateadd/3 timestampadd/3 = (@3 + INTERVAL ($2) #1)
          date_add/2 dateadd/2 = (CAST($1 AS DATE) + ($2))
          date_sub/2 = (CAST($1 AS DATE) - ($2))
          add_months/2 = (CAST($1 AS DATE) + INTERVAL ($2) MONTH)
          date_diff/3 datediff/3 timestampdiff/3 = date_diff('#1', @2, @3)
          date_diff/2 datediff/2 = date_diff('day', CAST($2 AS DATE), CAST($1 AS DATE))
          date_trunc/2 = date_trunc('#1', @2)
          trunc/2 = date_trunc('#2', CAST($1 AS DATE))
          date_part/2 datepart/2 = date_part('#1', @2)
          last_day/1 = last_day(CAST($1 AS DATE))
          to_date/1 date/1 from_iso8601_date/1 = CAST($1 AS DATE)
          to_timestamp/1 timestamp/1 to_timestamp_ntz/1 = CAST($1 AS TIMESTAMP)
          to_timestamp_tz/1 to_timestamp_ltz/1 from_iso8601_timestamp/1 = CAST($1 AS TIMESTAMPTZ)
          to_date/2 = CAST(strptime($1, %2) AS DATE)
          to_timestamp/2 date_parse/2 parse_datetime/2 = strptime($1, %2)
          date_format/2 format_datetime/2 to_char/2 to_varchar/2 = strftime(@1, %2)
          date_from_parts/3 = make_date($1, $2, $3)
          from_unixtime/1 timestamp_seconds/1 = to_timestamp($1)
          to_unixtime/1 unix_timestamp/1 = epoch(@1)
          unix_timestamp/2 = epoch(strptime($1, %2))
          from_utc_timestamp/2 = timezone($2, CAST($1 AS TIMESTAMPTZ))
          convert_timezone/2 = timezone($1, CAST($2 AS TIMESTAMPTZ))
          convert_timezone/3 = timezone($2, timezone($1, CAST($3 AS TIMESTAMP)))
          to_utc_timestamp/2 with_timezone/2 = timezone($2, CAST($1 AS TIMESTAMP))
          at_timezone/2 = timezone($2, $1)
          equal_null/2 = ($1 IS NOT DISTINCT FROM $2)
          iff/3 = if($1, $2, $3)
          startswith/2 = starts_with($1, $2)
          from_utf8/1 = decode($1)
          approx_distinct/1 = approx_count_distinct($1)
          """);

  private static final Set<String> NAMES =
      Stream.concat(
              RULES.keySet().stream().map(key -> key.substring(0, key.indexOf('/'))),
              Stream.of("convert", "decode", "identifier", "unknown_value"))
          .collect(toSet());

  private static final Pattern ARGUMENT = Pattern.compile("([$@#%])([123])");

  /** The letters of Java's, Snowflake's and MySQL's formats that differ from DuckDB's. */
  private static final Pattern FORMAT_PART =
      Pattern.compile("%.|yyyy|YYYY|MM|dd|DD|HH24|HH|MI|mm|ss|SS|\\p{Alpha}");

  private Functions() {}

  private static Map<String, String> rules(String text) {
    Map<String, String> rules = new HashMap<>();
    for (String line : text.lines().toList()) {
      String[] sides = line.split(" = ", 2);
      Stream.of(sides[0].split(" ", -1)).forEach(name -> rules.put(name, sides[1]));
    }
    return rules;
  }

  static boolean knows(String name) {
    return NAMES.contains(name);
  }

  static Optional<String> respell(String name, List<String> arguments) {
    String last = arguments.isEmpty() ? "" : arguments.get(arguments.size() - 1);
    if (name.equals("convert") && arguments.size() == 2 && last.matches("(?i)SQL_\\w+")) {
      String type = last.replaceFirst("(?i)SQL_(TYPE_|W)?", "");
      return Optional.of("CAST(" + arguments.get(0) + " AS " + type + ")");
    } else if (name.equals("decode") && last.matches("(?i)'utf-?8'")) {
      return Optional.of("decode(" + arguments.get(0) + ")");
    } else if (name.equals("unknown_value")) {
      // Cadastre's listener for Spark writes this for what it cannot translate.
      return Optional.of(Repairs.unknown(arguments));
    } else if (name.equals("identifier") && last.matches("'[\\w.]+'")) {
      return Optional.of(last.substring(1, last.length() - 1));
    }
    String rule = RULES.get(name + "/" + arguments.size());
    // DuckDB's own forms of two of these names.
    if (rule == null
        || last.matches("(?is)interval\\b.*")
        || (name.equals("to_timestamp") && last.matches("[\\d.]+"))) {
      return Optional.empty();
    }
    Matcher holes = ARGUMENT.matcher(rule);
    StringBuilder text = new StringBuilder();
    while (holes.find()) {
      String filling = fill(holes.group(1), arguments.get(Integer.parseInt(holes.group(2)) - 1));
      if (filling == null) {
        return Optional.empty();
      }
      holes.appendReplacement(text, Matcher.quoteReplacement(filling));
    }
    return Optional.of(holes.appendTail(text).toString());
  }

  private static @Nullable String fill(String kind, String argument) {
    Matcher unit = UNIT.matcher(argument);
    return switch (kind) {
      case "@" -> argument.startsWith("'") ? "CAST(" + argument + " AS TIMESTAMP)" : argument;
      case "#" ->
          unit.matches()
              ? unit.group(1).toLowerCase(Locale.ROOT)
              : SHORT_UNITS.get(argument.toLowerCase(Locale.ROOT));
      case "%" -> argument.matches("'[^']*'") ? format(argument) : null;
      default -> argument;
    };
  }

  private static String format(String quoted) {
    return FORMAT_PART
        .matcher(quoted)
        .replaceAll(
            part ->
                switch (part.group()) {
                  case "yyyy", "YYYY" -> "%Y";
                  case "MM" -> "%m";
                  case "dd", "DD" -> "%d";
                  case "HH", "HH24" -> "%H";
                  case "mm", "MI", "%i" -> "%M";
                  case "ss", "SS", "%s" -> "%S";
                  case "%T" -> "%H:%M:%S";
                  default -> Matcher.quoteReplacement(part.group());
                });
  }
}
