package dev.cadastre.internal.text;

import java.time.LocalDate;
import java.time.Month;
import java.time.YearMonth;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is known of the order of day and month in a file's dates. */
public enum DateOrder {
  DAY_FIRST,
  MONTH_FIRST,
  UNKNOWN;

  private static final Pattern YEAR_FIRST = Pattern.compile("(\\d{4})([-/.])(\\d\\d?)\\2(\\d\\d?)");
  private static final Pattern YEAR_LAST = Pattern.compile("(\\d\\d?)([-/.])(\\d\\d?)\\2(\\d{4})");
  private static final Pattern NAME_SECOND =
      Pattern.compile("(\\d\\d?)[- ]([A-Za-z]{3,9})\\.?,?[- ](\\d{4})");
  private static final Pattern NAME_FIRST =
      Pattern.compile("([A-Za-z]{3,9})\\.? (\\d\\d?),? (\\d{4})");

  /** The date, or null if it is none or depends on an order that is not known. */
  public @Nullable LocalDate date(String text) {
    Matcher parts = YEAR_FIRST.matcher(text);
    if (parts.matches()) {
      return date(parts.group(1), Integer.parseInt(parts.group(3)), parts.group(4));
    } else if (parts.usePattern(NAME_SECOND).matches()) {
      return date(parts.group(3), month(parts.group(2)), parts.group(1));
    } else if (parts.usePattern(NAME_FIRST).matches()) {
      return date(parts.group(3), month(parts.group(1)), parts.group(2));
    } else if (!parts.usePattern(YEAR_LAST).matches()) {
      return null;
    }
    LocalDate dayFirst = date(parts.group(4), Integer.parseInt(parts.group(3)), parts.group(1));
    LocalDate monthFirst = date(parts.group(4), Integer.parseInt(parts.group(1)), parts.group(3));
    return switch (this) {
      case DAY_FIRST -> dayFirst;
      case MONTH_FIRST -> monthFirst;
      // Those who write dates with points put the day first.
      case UNKNOWN ->
          parts.group(2).equals(".") || Objects.equals(dayFirst, monthFirst) ? dayFirst : null;
    };
  }

  private static int month(String name) {
    return Stream.of(Month.values())
        .filter(month -> month.name().startsWith(name.toUpperCase(Locale.ROOT)))
        .mapToInt(Month::getValue)
        .findFirst()
        .orElse(0);
  }

  private static @Nullable LocalDate date(String year, int month, String day) {
    if (month < 1 || month > 12) {
      return null;
    }
    YearMonth period = YearMonth.of(Integer.parseInt(year), month);
    return period.isValidDay(Integer.parseInt(day)) ? period.atDay(Integer.parseInt(day)) : null;
  }
}
