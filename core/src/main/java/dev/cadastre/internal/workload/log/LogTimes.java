package dev.cadastre.internal.workload.log;

import dev.cadastre.internal.text.DateOrder;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the days on which a log's statements ran, however its dates are spelled. */
public record LogTimes(DateOrder order) {
  private static final Pattern SINCE_1970 = Pattern.compile("(\\d{10})(\\d{3})?([.,]\\d+)?");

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
