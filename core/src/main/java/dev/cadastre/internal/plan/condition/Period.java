package dev.cadastre.internal.plan.condition;

import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.util.DateTimeUtil;

/** What {@code date_trunc} cuts a time to. */
enum Period {
  YEAR,
  QUARTER,
  MONTH,
  WEEK,
  DAY,
  HOUR,
  MINUTE,
  SECOND;

  static Optional<Period> named(String unit) {
    return Stream.of(values()).filter(period -> period.name().equalsIgnoreCase(unit)).findAny();
  }

  /** The first start of a period after a local time, both in microseconds. */
  long next(long micros) {
    LocalDateTime time = DateTimeUtil.timestampFromMicros(micros);
    LocalDateTime midnight = time.truncatedTo(ChronoUnit.DAYS);
    return DateTimeUtil.microsFromTimestamp(
        switch (this) {
          case YEAR -> midnight.withDayOfYear(1).plusYears(1);
          case QUARTER -> midnight.with(IsoFields.DAY_OF_QUARTER, 1).plusMonths(3);
          case MONTH -> midnight.withDayOfMonth(1).plusMonths(1);
          case WEEK -> midnight.with(DayOfWeek.MONDAY).plusWeeks(1);
          case DAY -> midnight.plusDays(1);
          case HOUR -> time.truncatedTo(ChronoUnit.HOURS).plusHours(1);
          case MINUTE -> time.truncatedTo(ChronoUnit.MINUTES).plusMinutes(1);
          case SECOND -> time.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        });
  }
}
