package dev.cadastre.internal.load.value;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.table.TypePromotion;
import dev.cadastre.internal.text.DateOrder;
import dev.cadastre.internal.text.TextFiles;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What the values seen so far show of one column: its conventions and, if it is new, its type. */
public final class Evidence {
  /** A value, and the row of the file that holds it, counting from 0. */
  public record Sighting(String text, long row) {}

  /** A value, and the rest of a sentence that starts with it. */
  public record Remark(Sighting value, String text) {}

  private static final String KEPT_AS_TEXT =
      "is unlike most of the column, which is therefore kept as text. If it stands for no value,"
          + " pass it with --null.";
  private static final int MISSES_COUNTED = 25;
  private static final Type LONG_INTEGER = Types.DecimalType.of(38, 0);
  private static final Reading TEXT = new PlainReading(Types.StringType.get(), true);
  private static final List<Type> GUESSES =
      List.of(
          Types.BooleanType.get(),
          Types.LongType.get(),
          LONG_INTEGER,
          Types.DoubleType.get(),
          Types.DecimalType.of(38, 9),
          Types.DecimalType.of(38, 18),
          Types.DecimalType.of(38, 27),
          Types.DateType.get(),
          Types.TimestampType.withoutZone(),
          Types.TimestampType.withZone(),
          Types.TimeType.get());

  private final @Nullable Type declared;
  private final Origin origin;
  private final Map<Reading, Tally> tallies = new HashMap<>();
  private final Disguises disguises = new Disguises();
  private long seen;
  private long pointVotes;
  private long dayFirstVotes;
  private long strangers;
  private boolean zoned;
  private @Nullable Sighting firstWithoutZone;

  /** {@code declared} is the type of the table's column, or null when it is to be guessed. */
  public Evidence(@Nullable Type declared, Origin origin) {
    this.declared = declared;
    this.origin = origin;
    for (Type type : declared == null ? GUESSES : List.<Type>of()) {
      if (origin != Origin.QUOTED || isMoment(type)) {
        tallies.put(reading(type, Mark.POINT, DateOrder.DAY_FIRST), new Tally());
        tallies.put(reading(type, Mark.COMMA, DateOrder.MONTH_FIRST), new Tally());
      }
    }
  }

  public void see(Sighting sighting) {
    String text = TextFiles.strip(sighting.text());
    if (!text.isEmpty() && origin == Origin.BARE) {
      disguises.see(text, sighting);
    }
    if (text.isEmpty() || (declared != null && !isNumber(declared) && !isMoment(declared))) {
      return;
    }
    seen++;
    if (declared != null && DuckTypes.hasZone(declared)) {
      boolean stated = MomentReading.statesZone(text);
      zoned |= stated;
      if (!stated && firstWithoutZone == null) {
        firstWithoutZone = sighting;
      }
    }
    tallies.forEach((reading, tally) -> tally.count(reading, text, sighting));
    if (strangers < MISSES_COUNTED) {
      vote(text);
    }
  }

  private void vote(String text) {
    boolean point = Mark.POINT.plain(text) != null;
    boolean comma = Mark.COMMA.plain(text) != null;
    if (point || comma) {
      // 192.168.100.200 is no proof that a new column's points separate thousands.
      boolean proof = point || declared != null || text.contains(",");
      pointVotes += point == comma || !proof ? 0 : point ? 1 : -1;
      return;
    }
    boolean dayFirst = MomentReading.isDate(text, DateOrder.DAY_FIRST);
    boolean monthFirst = MomentReading.isDate(text, DateOrder.MONTH_FIRST);
    dayFirstVotes += dayFirst == monthFirst ? 0 : dayFirst ? 1 : -1;
    strangers += dayFirst || monthFirst ? 0 : 1;
  }

  Optional<Mark> mark() {
    boolean numbers = origin == Origin.BARE || (declared != null && origin == Origin.QUOTED);
    return pointVotes == 0 || !numbers || strangers * 2 > Math.min(seen, MISSES_COUNTED)
        ? Optional.empty()
        : Optional.of(pointVotes > 0 ? Mark.POINT : Mark.COMMA);
  }

  Optional<DateOrder> order() {
    return dayFirstVotes == 0
        ? Optional.empty()
        : Optional.of(dayFirstVotes > 0 ? DateOrder.DAY_FIRST : DateOrder.MONTH_FIRST);
  }

  /** The best reading so far. Its type is unknown while a new column has shown no value. */
  public Reading reading(Conventions file) {
    Conventions own = file.shownBy(List.of(this));
    Mark mark = origin == Origin.NUMERIC ? Mark.POINT : own.mark();
    if (declared != null && isMoment(declared)) {
      return new MomentReading(declared, own.order(), false, own.roundNanos());
    } else if (declared != null) {
      return reading(declared, mark, own.order());
    } else if (seen == 0) {
      return new PlainReading(Types.UnknownType.get(), true);
    }
    return guesses(own)
        .filter(type -> tally(type, own).misses == 0)
        .findFirst()
        // Digits beyond a long are an id, unless the format says that they are a number.
        .filter(type -> !type.equals(LONG_INTEGER) || origin == Origin.NUMERIC)
        .map(type -> reading(type, mark, own.order()))
        .orElse(TEXT);
  }

  /** What the user should know about how the column was read. */
  public List<Remark> remarks(Conventions file) {
    List<Remark> remarks = new ArrayList<>();
    if (zoned && firstWithoutZone != null) {
      String text = "has no zone, unlike other times of the column. " + TypePromotion.ASSUMED_ZONE;
      remarks.add(new Remark(firstWithoutZone, text));
    }
    Conventions own = file.shownBy(List.of(this));
    guesses(own)
        .map(type -> tally(type, own))
        .min(Comparator.comparingLong(tally -> tally.misses))
        .filter(tally -> tally.fits > tally.misses)
        .map(tally -> tally.firstMiss)
        .ifPresent(stray -> remarks.add(new Remark(stray, KEPT_AS_TEXT)));
    disguises.found(reading(file).type(), declared != null).ifPresent(remarks::add);
    return remarks;
  }

  private Stream<Type> guesses(Conventions own) {
    return GUESSES.stream().filter(type -> tallies.containsKey(concrete(type, own)));
  }

  private Tally tally(Type type, Conventions own) {
    return requireNonNull(tallies.get(concrete(type, own)));
  }

  private Reading concrete(Type type, Conventions own) {
    return reading(
        type,
        own.mark() == Mark.COMMA && origin != Origin.NUMERIC ? Mark.COMMA : Mark.POINT,
        own.order() == DateOrder.UNKNOWN ? DateOrder.DAY_FIRST : own.order());
  }

  private Reading reading(Type type, Mark mark, DateOrder order) {
    boolean guessed = declared == null;
    if (isNumber(type)) {
      return new NumberReading(type, mark, guessed);
    }
    return isMoment(type)
        ? new MomentReading(type, order, guessed, false)
        : new PlainReading(type, guessed);
  }

  /** Whether text reads as a number or a date under any convention. */
  public static boolean isNumberOrDate(String text) {
    return Mark.POINT.plain(text) != null
        || Mark.COMMA.plain(text) != null
        || MomentReading.isDate(text, DateOrder.DAY_FIRST)
        || MomentReading.isDate(text, DateOrder.MONTH_FIRST);
  }

  private static boolean isNumber(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> true;
      default -> false;
    };
  }

  private static boolean isMoment(Type type) {
    return switch (type.typeId()) {
      case DATE, TIME, TIMESTAMP, TIMESTAMP_NANO -> true;
      default -> false;
    };
  }

  /** How one candidate reading has fared. */
  private static final class Tally {
    private long fits;
    private long misses;
    private @Nullable Sighting firstMiss;

    void count(Reading reading, String text, Sighting sighting) {
      if (misses >= MISSES_COUNTED) {
        return;
      } else if (reading.canonical(text) != null
          // A mix of zones is to be refused, not kept as text.
          || (reading instanceof MomentReading moment && moment.missesOnlyTheZone(text))) {
        fits++;
      } else if (misses++ == 0) {
        firstMiss = sighting;
      }
    }
  }
}
