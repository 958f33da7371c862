package dev.cadastre.internal.workload.log;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.text.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;

/**
 * The time that a log covers, by which its bytes become bytes a month.
 *
 * @param account how that is known, as the end of a sentence on the log
 */
public record LogPeriod(double days, String account) {
  public static final int MONTH = 30;
  private static final double DAY = 86_400_000;

  public static LogPeriod of(LogSource log, Optional<Duration> given) {
    if (given.isPresent()) {
      double days = given.get().toMillis() / DAY;
      if (24 * days < 1) {
        throw badInput("--period must be at least 1h. The unit m means minutes; a month is 30d.");
      }
      return new LogPeriod(
          days,
          "taken to cover "
              + (days == Math.rint(days)
                  ? Units.count((long) days, "day")
                  : Units.decimal(24 * days, 1) + " hours"));
    }
    List<LogTimes.Moment> moments =
        log.entries().stream().flatMap(entry -> log.times().moment(entry.time()).stream()).toList();
    if (2 * moments.size() < log.entries().size() || moments.isEmpty()) {
      return new LogPeriod(
          MONTH,
          "without times that can be read, so taken for a month; --period 7d says otherwise");
    }
    int all = moments.size();
    moments = withoutStrays(moments);
    long first = moments.stream().mapToLong(LogTimes.Moment::earliest).min().orElseThrow();
    long last = moments.stream().mapToLong(LogTimes.Moment::latest).max().orElseThrow();
    // Whole days, so that one busy hour does not stand for the nights too.
    long days = Math.max(1, (long) Math.ceil((last - first) / DAY));
    return new LogPeriod(
        days,
        "over %s, from %s to %s%s"
            .formatted(
                Units.count(days, "day"),
                date(first),
                date(last),
                all == moments.size()
                    ? ""
                    : ", apart from " + Units.count(all - moments.size(), "stray time")));
  }

  /** What a month brings, if the log brought this. */
  public long monthly(double logged) {
    return Math.round(logged * MONTH / days);
  }

  private static LocalDate date(long millis) {
    return LocalDate.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC);
  }

  /** One statement dated 1970 must not stretch a week to decades. */
  private static List<LogTimes.Moment> withoutStrays(List<LogTimes.Moment> moments) {
    long[] times = moments.stream().mapToLong(LogTimes.Moment::earliest).sorted().toArray();
    long low = times[times.length / 10];
    long high = times[times.length - 1 - times.length / 10];
    double reach = Math.max(MONTH * DAY, (double) (high - low));
    return moments.stream()
        .filter(moment -> moment.earliest() >= low - reach && moment.earliest() <= high + reach)
        .toList();
  }
}
