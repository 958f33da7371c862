package dev.cadastre.internal.workload.log;

import static java.util.Objects.requireNonNullElse;

import dev.cadastre.internal.text.DateOrder;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the times at which a log's statements ran, however its dates are spelled. */
public record LogTimes(DateOrder order) {
  private static final Pattern SINCE_1970 = Pattern.compile("(\\d{10})(\\d{3})?([.,]\\d+)?");

  private static final long DAY = 86_400_000;
  private static final List<DateTimeFormatter> CLOCKS = List.of(clock("H", ""), clock("h", "a[ ]"));

  /** The milliseconds since 1970 between which a statement ran, as near as its time tells. */
  public record Moment(long earliest, long latest) {}

  /** One date such as 13/01/2026 settles the order of day and month for all. */
  public static LogTimes of(List<String> times) {
    long dayFirst = new LogTimes(DateOrder.DAY_FIRST).readable(times);
    long monthFirst = new LogTimes(DateOrder.MONTH_FIRST).readable(times);
    if (dayFirst == monthFirst) {
      return new LogTimes(DateOrder.UNKNOWN);
    }
    return new LogTimes(dayFirst > monthFirst ? DateOrder.DAY_FIRST : DateOrder.MONTH_FIRST);
  }

  /** The day since 1970 of a date, a time, or a number of seconds or milliseconds. */
  public OptionalLong day(String time) {
    Matcher parts = SINCE_1970.matcher(time);
    if (parts.matches()) {
      return OptionalLong.of(Long.parseLong(parts.group(1)) / 86_400);
    }
    DateOrder.Dated dated = order.read(time);
    return dated == null ? OptionalLong.empty() : OptionalLong.of(dated.date().toEpochDay());
  }

  /** When a statement ran. A time without a zone is taken for UTC. */
  public Optional<Moment> moment(String time) {
    Matcher parts = SINCE_1970.matcher(time);
    if (parts.matches()) {
      long millis = Long.parseLong(parts.group(1) + requireNonNullElse(parts.group(2), "000"));
      return Optional.of(new Moment(millis, millis + (parts.group(2) == null ? 999 : 0)));
    }
    DateOrder.Dated dated = order.read(time);
    if (dated == null) {
      return Optional.empty();
    }
    String clock = requireNonNullElse(dated.time(), "");
    for (DateTimeFormatter format : CLOCKS) {
      ParsePosition end = new ParsePosition(0);
      if (format.parseUnresolved(clock, end) != null && end.getIndex() == clock.length()) {
        try {
          TemporalAccessor read = format.parse(clock);
          ZoneId zone = requireNonNullElse(read.query(TemporalQueries.zone()), ZoneOffset.UTC);
          long millis =
              dated.date().atTime(LocalTime.from(read)).atZone(zone).toInstant().toEpochMilli();
          return Optional.of(
              new Moment(millis, millis + (read.get(ChronoField.MILLI_OF_SECOND) == 0 ? 999 : 0)));
        } catch (DateTimeException e) {
          break;
        }
      }
    }
    long midnight = dated.date().toEpochDay() * DAY;
    return Optional.of(new Moment(midnight, midnight + DAY - 1));
  }

  static boolean hasTimeOfDay(String time) {
    return time.contains(":") || SINCE_1970.matcher(time).matches();
  }

  private static DateTimeFormatter clock(String hour, String half) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(hour + ":mm[:ss]")
        .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
        .appendPattern("[ ]" + half + "[XXX][XX][X][VV]")
        .toFormatter(Locale.ENGLISH);
  }

  /** Why a time has no {@link #day}. */
  public static String objection(String time) {
    boolean ambiguous =
        new LogTimes(DateOrder.DAY_FIRST).day(time).isPresent()
            && new LogTimes(DateOrder.MONTH_FIRST).day(time).isPresent();
    return (ambiguous
            ? "the time of a statement, since the day or the month may come first"
            : "the time of a statement, which is not a date")
        + "; write times like 2026-01-31 23:59";
  }

  private long readable(List<String> times) {
    return times.stream().filter(time -> day(time).isPresent()).count();
  }
}
