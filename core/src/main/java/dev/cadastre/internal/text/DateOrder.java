package dev.cadastre.internal.text;

import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What is known of whether a file's dates put the day or the month first. */
public enum DateOrder {
  DAY_FIRST,
  MONTH_FIRST,
  UNKNOWN;

  /** A date, and the text of the time that follows it, if any. */
  public record Dated(LocalDate date, @Nullable String time) {}

  // The shape picks the format: trying each in turn is three times slower, and takes 2026-001-015.
  private static final Pattern SHAPE =
      Pattern.compile(
          """
          (?x) (?<date> \\d{4} (?<iso>[-/.]) \\d\\d? \\k<iso> \\d\\d?
            | \\d\\d? (?<mark>[-/.]) \\d\\d? \\k<mark> \\d{4}
            | (?<day>\\d\\d?[-\\ ])? (?<month>\\p{Alpha}{3,9}) \\.? (?:\\ \\d\\d?)? ,? [-\\ ] \\d{4} )
          (?: (?:T|,?\\ +) (?<time>\\d\\d?:.*) )?""");
  private static final DateTimeFormatter YEAR_MONTH_DAY = format("u-M-d");
  private static final DateTimeFormatter DAY_MONTH_YEAR = format("d-M-u");
  private static final DateTimeFormatter MONTH_DAY_YEAR = format("M-d-u");
  private static final DateTimeFormatter DAY_NAME_YEAR = format("d-MMM-u");
  private static final DateTimeFormatter NAME_DAY_YEAR = format("MMM-d-u");

  /** The date that starts the text, or null if there is none or it depends on an unknown order. */
  public @Nullable Dated read(String text) {
    Matcher shape = SHAPE.matcher(text);
    LocalDate date = shape.matches() ? date(shape) : null;
    return date == null ? null : new Dated(date, shape.group("time"));
  }

  private @Nullable LocalDate date(Matcher shape) {
    String text = shape.group("date");
    String month = shape.group("month");
    if (month != null) {
      // Sep, Sept. and September are all the month.
      text = text.replace(month, month.substring(0, 3)).replace(".", "").replace(",", "");
      LocalDate date = parse(text, shape.group("day") == null ? NAME_DAY_YEAR : DAY_NAME_YEAR);
      String name = month.toUpperCase(Locale.ROOT);
      return date != null && date.getMonth().name().startsWith(name) ? date : null;
    } else if (shape.group("iso") != null) {
      return parse(text, YEAR_MONTH_DAY);
    } else if (this == MONTH_FIRST) {
      return parse(text, MONTH_DAY_YEAR);
    }
    LocalDate date = parse(text, DAY_MONTH_YEAR);
    // Those who write dates with points put the day first.
    boolean settled = this == DAY_FIRST || text.contains(".");
    return settled || Objects.equals(date, parse(text, MONTH_DAY_YEAR)) ? date : null;
  }

  private static @Nullable LocalDate parse(String text, DateTimeFormatter format) {
    try {
      return LocalDate.parse(text.replace('/', '-').replace('.', '-').replace(' ', '-'), format);
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  private static DateTimeFormatter format(String pattern) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(pattern)
        .toFormatter(Locale.ENGLISH)
        .withResolverStyle(ResolverStyle.STRICT);
  }
}
