package dev.cadastre.internal.load.value;

import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What is known of a file's decimal mark. */
public enum Mark {
  POINT,
  COMMA,
  /** Nothing has shown it, but 1.234 may be taken as it stands. */
  LIKELY_POINT,
  /** Nothing has shown it, and the file may well come from where 1.234 is over a thousand. */
  UNKNOWN;

  private static final int LONGEST_NUMBER = 400;
  private static final Pattern NOT_DIGIT = Pattern.compile("\\D");
  private static final Pattern WITH_POINT = grammar("\\.", ",");
  private static final Pattern WITH_COMMA = grammar(",", "\\.");

  private static Pattern grammar(String mark, String thousands) {
    String grouped = "[1-9]\\d{0,2}(?<gap>[" + thousands + "'’\\h])\\d{3}(?:\\k<gap>\\d{3})*";
    String lakhs = mark.equals(",") ? "" : "|[1-9]\\d?(?:,\\d\\d)+,\\d{3}";
    return Pattern.compile(
        "(?<sign>[-+−]?)(?<whole>\\d*|%s%s)(?:%s(?<fraction>\\d*))?(?<power>[eE][-+]?\\d{1,3})?"
            .formatted(grouped, lakhs, mark));
  }

  /** The number as Java writes it, or null if it is none or depends on a mark that is not known. */
  @Nullable String plain(String text) {
    return switch (this) {
      case POINT -> plain(text, WITH_POINT);
      case COMMA -> plain(text, WITH_COMMA);
      case LIKELY_POINT -> text.contains(",") ? null : POINT.plain(text);
      case UNKNOWN -> text.contains(".") ? null : LIKELY_POINT.plain(text);
    };
  }

  private static @Nullable String plain(String text, Pattern grammar) {
    Matcher number = grammar.matcher(text);
    if (text.length() > LONGEST_NUMBER || !number.matches()) {
      return null;
    }
    String whole = NOT_DIGIT.matcher(number.group("whole")).replaceAll("");
    String fraction = Objects.toString(number.group("fraction"), "");
    if (whole.isEmpty() && fraction.isEmpty()) {
      return null;
    }
    return number.group("sign").replace('−', '-')
        + whole
        + (fraction.isEmpty() ? "" : "." + fraction)
        + Objects.toString(number.group("power"), "");
  }
}
