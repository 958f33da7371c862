package dev.cadastre.internal.cdc.debezium;

import dev.cadastre.internal.engine.DuckTypes;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Writes the dates and times of change events as ISO text. */
public final class DebeziumTimes {
  private static final Pattern COUNTED = Pattern.compile("Date|(Micro|Nano)?Time(stamp)?");
  private static final Pattern ZONED_TIME = Pattern.compile("\\d\\d:[\\d:.]+(Z|[+-]\\d\\d:\\d\\d)");
  private static final List<String> UNITS = List.of("days", "millis", "micros", "nanos");
  private static final long MILLIS_A_DAY = 86_400_000;
  private static final long YEAR_10000_IN_DAYS = 2_932_897;
  private static final long YEAR_2100_IN_MILLIS = 4_102_444_800_000L;

  /** Within 8 years of 1970, a count is also a date before 10000 in the next larger unit. */
  private static final long EIGHT_YEARS_IN_MILLIS = YEAR_10000_IN_DAYS * MILLIS_A_DAY / 1000;

  private DebeziumTimes() {}

  static boolean isCounted(String meaning) {
    return !meaning.isEmpty() && COUNTED.matcher(meaning).matches();
  }

  static boolean isUnit(String encoding) {
    return UNITS.contains(encoding);
  }

  public static boolean isTime(Type type) {
    return switch (type.typeId()) {
      case DATE, TIME, TIMESTAMP, TIMESTAMP_NANO -> true;
      default -> false;
    };
  }

  /** A count whose schema has a name such as {@code MicroTime}. */
  static String declared(long count, String meaning) {
    if (meaning.equals("Date")) {
      return counted(count, "days", null);
    }
    String unit = "millis";
    if (!meaning.startsWith("Time")) {
      unit = meaning.startsWith("Micro") ? "micros" : "nanos";
    }
    return counted(count, unit, meaning.endsWith("Time") ? Types.TimeType.get() : null);
  }

  /** A count since midnight if the type is a time, and otherwise since 1970. */
  static String counted(long count, String unit, @Nullable Type type) {
    ChronoUnit step = ChronoUnit.valueOf(unit.toUpperCase(Locale.ROOT));
    if (type instanceof Types.TimeType) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(
          LocalTime.ofNanoOfDay(Duration.of(count, step).toNanos()));
    }
    DateTimeFormatter format =
        step == ChronoUnit.DAYS
            ? DateTimeFormatter.ISO_LOCAL_DATE
            : DateTimeFormatter.ISO_LOCAL_DATE_TIME;
    return format.format(Instant.EPOCH.plus(count, step).atOffset(ZoneOffset.UTC));
  }

  /** The one unit in which a bare count is a likely value of a type; empty if there is none. */
  static String onlyUnit(long count, @Nullable Type type, String connector) {
    double size = Math.abs((double) count);
    if (type instanceof Types.DateType) {
      return size < YEAR_10000_IN_DAYS ? "days" : "";
    } else if (count == 0) {
      return "micros";
    } else if (type instanceof Types.TimeType) {
      if (size >= 1000 * MILLIS_A_DAY) {
        return "nanos";
      }
      return size < MILLIS_A_DAY || connector.matches("sqlserver|db2") ? "" : "micros";
    }
    for (String unit : UNITS.subList(1, UNITS.size())) {
      if (size >= EIGHT_YEARS_IN_MILLIS && size < YEAR_2100_IN_MILLIS) {
        return unit;
      }
      size /= 1000;
    }
    return "";
  }

  /**
   * Debezium writes the offset Z after dates, times and timestamps that have no zone. A time with a
   * zone becomes UTC, since no column can hold its offset.
   */
  static String withoutOffset(String text, String meaning, @Nullable Type type) {
    boolean local =
        type == null
            ? meaning.startsWith("Iso") || meaning.equals("ZonedTime")
            : isTime(type) && !DuckTypes.hasZone(type);
    if (!local) {
      return text;
    } else if (ZONED_TIME.matcher(text).matches()) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(
          OffsetTime.parse(text).withOffsetSameInstant(ZoneOffset.UTC));
    }
    return text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
  }
}
