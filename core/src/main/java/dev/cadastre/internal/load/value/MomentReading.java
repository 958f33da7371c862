package dev.cadastre.internal.load.value;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.table.TypePromotion;
import dev.cadastre.internal.text.DateOrder;
import java.time.DateTimeException;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
  private static final Pattern TIME =
      Pattern.compile(
          "(?<clock>\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?)(?:\\h?(?<half>[AaPp])[Mm])?"
              + " ?(?:(?<utc>Z|UTC|GMT)|(?<offset>[-+](?:0\\d|1[0-7])(?::?[0-5]\\d)?))?");
  private static final String USUAL =
      "\\d{4}-\\d\\d-\\d\\d[T ]([01]\\d|2[0-3]):\\d\\d:\\d\\d(\\.\\d{1,6})?";
  private static final String USUAL_ZONE = "(Z|[-+](0\\d|1[0-7])(:[0-5]\\d)?)";

  private record Time(LocalTime local, @Nullable ZoneOffset zone) {
    static @Nullable Time of(DateOrder.@Nullable Dated dated) {
      if (dated == null) {
        return null;
      }
      return dated.time() == null ? new Time(LocalTime.MIDNIGHT, null) : parse(dated.time());
    }

    static @Nullable Time parse(String text) {
      Matcher parts = TIME.matcher(text.indexOf(':') == 1 ? "0" + text : text);
      if (!parts.matches()) {
        return null;
      }
      try {
        LocalTime time = LocalTime.parse(parts.group("clock").replace(',', '.'));
        String half = parts.group("half");
        if (half != null && time.getHour() > 12) {
          return null;
        } else if (half != null) {
          time = time.with(ChronoField.AMPM_OF_DAY, half.equalsIgnoreCase("p") ? 1 : 0);
        }
        String zone = parts.group("utc") == null ? parts.group("offset") : "Z";
        return new Time(time, zone == null ? null : ZoneOffset.of(zone));
      } catch (DateTimeException e) {
        return null;
      }
    }
  }

  /** Whether the text is a date under an order, alone or before what looks like a time. */
  static boolean isDate(String text, DateOrder order) {
    DateOrder.Dated dated = order.read(text);
    return dated != null && (dated.time() == null || TIME.matcher(dated.time()).matches());
  }

  @Override
  public @Nullable String canonical(String text) {
    if (type.typeId() == Type.TypeID.TIME) {
      Time time = Time.parse(text);
      // Without seconds, 12:30 is as likely a score or a duration.
      boolean doubtful = guessed && text.indexOf(':') == text.lastIndexOf(':');
      return time == null || time.zone() != null || doubtful ? null : kept(time.local());
    }
    DateOrder.Dated dated = order.read(text);
    Time time = Time.of(dated);
    if (dated == null || time == null || !fits(time.zone())) {
      return null;
    } else if (type.typeId() == Type.TypeID.DATE) {
      boolean whole = dated.time() == null || (!guessed && "00:00:00".equals(kept(time.local())));
      return whole ? dated.date().toString() : null;
    }
    String clock = kept(time.local());
    String zone = hasZone() ? Objects.toString(time.zone(), "") : "";
    return clock == null ? null : dated.date() + " " + clock + zone;
  }

  /** The time of day as the type keeps it, or null if digits would be lost unasked. */
  private @Nullable String kept(LocalTime time) {
    int lost =
        type.typeId() == Type.TypeID.TIMESTAMP_NANO
            ? 0
            : time.get(ChronoField.NANO_OF_SECOND) % 1000;
    if (lost != 0 && !roundNanos) {
      return null;
    }
    String text = time.minusNanos(lost).toString();
    return text.length() == "00:00".length() ? text + ":00" : text;
  }

  private boolean fits(@Nullable ZoneOffset zone) {
    if (guessed) {
      return hasZone() == (zone != null);
    }
    return hasZone() || zone == null || zone.equals(ZoneOffset.UTC);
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
    return Stream.of(DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST)
        .map(order -> Time.of(order.read(text)))
        .anyMatch(time -> time != null && time.zone() != null);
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
    boolean dayFirst = isDate(text, DateOrder.DAY_FIRST);
    boolean monthFirst = isDate(text, DateOrder.MONTH_FIRST);
    if (missesOnlyTheZone(text)) {
      return "is ambiguous: it has no zone, and other times of the column have one. "
          + TypePromotion.MIXED_ZONES;
    } else if (new MomentReading(type, order, guessed, true).canonical(text) != null) {
      return "has nanoseconds, but the table keeps microseconds. Pass --round-nanos to round them down.";
    } else if (Time.of(order.read(text)) != null) {
      return "does not fit type %s: its time or zone would be lost. Correct it, or widen the column."
          .formatted(type);
    } else if (isDate(text, order)) {
      return "does not fit type " + type + ": its time is impossible.";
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
