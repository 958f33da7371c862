package dev.cadastre.internal.load.value;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.table.TypePromotion;
import dev.cadastre.internal.text.DateOrder;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads dates, times of day and timestamps.
 *
 * @param guessed whether the type is only a guess, which must show all that the text does
 * @param roundNanos whether digits that the type cannot keep are dropped
 */
record MomentReading(Type type, DateOrder order, boolean guessed, boolean roundNanos)
    implements Reading {
  private static final String CLOCK =
      "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?"
          + "(?:\\h?(?<half>[AaPp])[Mm])?";
  private static final Pattern TIME = Pattern.compile(CLOCK);
  private static final Pattern MOMENT =
      Pattern.compile(
          "(?<date>.{8,20}?)(?:(?:T|,? +)"
              + CLOCK
              + " ?(?<zone>Z|UTC|GMT|[-+](?:0\\d|1[0-7])(?::?[0-5]\\d)?)?)?");
  private static final String USUAL =
      "\\d{4}-\\d\\d-\\d\\d[T ]([01]\\d|2[0-3]):\\d\\d:\\d\\d(\\.\\d{1,6})?";
  private static final String USUAL_ZONE = "(Z|[-+](0\\d|1[0-7])(:[0-5]\\d)?)";
  private static final DateTimeFormatter CLOCK_FORMAT = DateTimeFormatter.ISO_LOCAL_TIME;

  /** The date in the text under an order, whatever follows it. */
  static @Nullable LocalDate date(String text, DateOrder order) {
    Matcher parts = MOMENT.matcher(text);
    return parts.matches() ? order.date(parts.group("date")) : null;
  }

  @Override
  public @Nullable String canonical(String text) {
    if (type.typeId() == Type.TypeID.TIME) {
      Matcher clock = TIME.matcher(text);
      // Without seconds, 12:30 is as likely a score or a duration.
      boolean timeLike = clock.matches() && !(guessed && clock.group("second") == null);
      LocalTime time = timeLike ? time(clock) : null;
      return time == null ? null : CLOCK_FORMAT.format(time);
    }
    Matcher parts = MOMENT.matcher(text);
    LocalDate date = parts.matches() ? order.date(parts.group("date")) : null;
    if (date == null) {
      return null;
    }
    boolean hasTime = parts.group("hour") != null;
    LocalTime time = hasTime ? time(parts) : LocalTime.MIDNIGHT;
    String zone = parts.group("zone");
    ZoneOffset offset = zone == null || zone.matches("\\w+") ? ZoneOffset.UTC : ZoneOffset.of(zone);
    if (guessed && hasZone() && zone == null) {
      return null;
    } else if (time == null
        || (!hasZone() && zone != null && (guessed || offset.getTotalSeconds() != 0))) {
      return null;
    } else if (type.typeId() == Type.TypeID.DATE) {
      return time.equals(LocalTime.MIDNIGHT) && !(guessed && hasTime) ? date.toString() : null;
    }
    return date + " " + CLOCK_FORMAT.format(time) + (hasZone() && zone != null ? offset : "");
  }

  private @Nullable LocalTime time(Matcher clock) {
    int hour = Integer.parseInt(clock.group("hour"));
    int minute = Integer.parseInt(clock.group("minute"));
    int second = Integer.parseInt(Objects.toString(clock.group("second"), "0"));
    String fraction = Objects.toString(clock.group("fraction"), "") + "000000000";
    int nanos = Integer.parseInt(fraction.substring(0, 9));
    String half = clock.group("half");
    boolean tooFine = nanos % 1000 != 0 && type.typeId() != Type.TypeID.TIMESTAMP_NANO;
    if (hour > (half == null ? 23 : 12) || minute > 59 || second > 59 || (tooFine && !roundNanos)) {
      return null;
    }
    int hourOfDay = half == null ? hour : hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0);
    return LocalTime.of(hourOfDay, minute, second, tooFine ? nanos - nanos % 1000 : nanos);
  }

  /** Whether this is a guess of instants, and the text lacks only a zone to be one. */
  boolean missesOnlyTheZone(String text) {
    return guessed
        && hasZone()
        && new MomentReading(Types.TimestampType.withoutZone(), order, true, false).canonical(text)
            != null;
  }

  /** Whether the text is a timestamp with a zone. */
  static boolean statesZone(String text) {
    Matcher parts = MOMENT.matcher(text);
    return parts.matches() && parts.group("zone") != null;
  }

  private boolean hasZone() {
    return type.equals(Types.TimestampType.withZone())
        || type.equals(Types.TimestampNanoType.withZone());
  }

  @Override
  public String isUsual(String text) {
    if (type.typeId() == Type.TypeID.DATE) {
      return "strlen(" + text + ") = 10 AND " + PlainReading.roundTrips(text, type);
    } else if (type.typeId() == Type.TypeID.TIME) {
      return text + " < '24' AND " + PlainReading.roundTrips(text, type);
    }
    return "regexp_full_match(%1$s, '%2$s%3$s') AND TRY_CAST(%1$s AS %4$s) IS NOT NULL"
        .formatted(
            text, USUAL, hasZone() ? USUAL_ZONE + (guessed ? "" : "?") : "", DuckTypes.sql(type));
  }

  @Override
  public String objection(String text) {
    boolean dayFirst = date(text, DateOrder.DAY_FIRST) != null;
    boolean monthFirst = date(text, DateOrder.MONTH_FIRST) != null;
    if (missesOnlyTheZone(text)) {
      return "is ambiguous: it has no zone, and other times of the column have one. "
          + TypePromotion.MIXED_ZONES;
    } else if (new MomentReading(type, order, guessed, true).canonical(text) != null) {
      return "has nanoseconds, but the table keeps microseconds. Pass --round-nanos to round them down.";
    } else if (date(text, order) != null) {
      Reading widest = new MomentReading(Types.TimestampType.withZone(), order, false, true);
      return widest.canonical(text) == null
          ? "does not fit type " + type + ": its time is impossible."
          : "does not fit type "
              + type
              + ": its time or zone would be lost. Correct it, or widen the column.";
    } else if (dayFirst && monthFirst) {
      return "is ambiguous: the day or the month may come first."
          + " Pass --date-order dmy or --date-order mdy to settle it.";
    } else if (dayFirst || monthFirst) {
      return "has its day and month in another order than the other dates. Correct it, or pass"
          + " --date-order.";
    }
    return "is not a "
        + type
        + ". Write it like "
        + (type.typeId() == Type.TypeID.TIME
            ? "23:59:00"
            : "2024-01-31 23:59:00, with a year of four digits,")
        + " or, if it stands for no value, pass it with --null.";
  }
}
