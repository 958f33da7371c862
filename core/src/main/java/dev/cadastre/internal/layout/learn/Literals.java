package dev.cadastre.internal.layout.learn;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Values;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** How the conditions on one column vary among the queries of one shape. */
final class Literals {
  private static final long MICROS_A_DAY = 86_400_000_000L;

  /**
   * Where most conditions differ, one seen this many more times than once is as likely to be a
   * habit as chance.
   */
  private static final double DOUBT = 2;

  /** A log that is up to this many times as uneven as chance makes it is taken to be even. */
  private static final double CHANCE = 2;

  private final RankedColumn column;
  private final long monthUnit;
  private final IdentityHashMap<Filter, List<Filter.Term>> conditions = new IdentityHashMap<>();
  private final Map<List<Filter.Term>, Double> uses = new LinkedHashMap<>();
  private final List<Object> anchors = new ArrayList<>();
  private final long grid;
  private final List<List<Filter.Term>> distinct;
  private final double doubt;
  private final double evenUse;
  private final double evenSpread;
  private final Deck picks = new Deck();
  private final Deck landings = new Deck();

  Literals(List<Query> queries, int id, RankedColumn column) {
    this.column = column;
    for (Query query : queries) {
      List<Filter.Term> terms = query.filter().terms().filter(t -> t.column() == id).toList();
      conditions.put(query.filter(), terms);
      uses.merge(terms, query.weight(), Double::sum);
      anchor(terms).ifPresent(anchors::add);
    }
    // Weights below 1 are shares, and the least of them stands for one run.
    double run = uses.values().stream().reduce(1.0, Math::min);
    uses.replaceAll((terms, use) -> use / run);
    anchors.sort(Values::compare);
    BigInteger step = BigInteger.ZERO;
    for (Object anchor : anchors) {
      if (anchor instanceof Long value) {
        step = step.gcd(BigInteger.valueOf(value - (Long) anchors.get(0)));
      }
    }
    this.grid = Math.max(1, step.longValue());
    this.monthUnit =
        LongStream.of(1, MICROS_A_DAY).filter(this::startsMonths).findFirst().orElse(0);
    double meanUse = uses.values().stream().mapToDouble(use -> use).average().orElse(1);
    this.distinct = List.copyOf(uses.keySet());
    this.doubt = DOUBT / Math.max(1, meanUse);
    this.evenUse = evenUse(meanUse);
    this.evenSpread = anchors.isEmpty() ? 0 : evenSpread();
  }

  /**
   * How far chance explains that some conditions are used more than others, by Pearson's statistic.
   */
  private double evenUse(double mean) {
    double uneven =
        uses.values().stream().mapToDouble(use -> (use - mean) * (use - mean) / mean).sum();
    return explained(uses.size() - 1, uneven);
  }

  /** How far chance explains that the anchors bunch, by the statistic of Cramér and von Mises. */
  private double evenSpread() {
    double[] places =
        anchors.stream()
            .mapToDouble(
                anchor ->
                    anchor instanceof Long value
                        ? (double) value
                        : column.rowsBelow(column.ceiling(anchor)))
            .toArray();
    double span = places[places.length - 1] - places[0];
    double uneven = 0;
    for (int i = 0; i < places.length && span > 0; i++) {
      double off = (places[i] - places[0]) / span - (i + 0.5) / places.length;
      uneven += off * off;
    }
    return explained(1 / 6.0, uneven);
  }

  private static double explained(double byChance, double observed) {
    return observed <= CHANCE * byChance ? 1 : CHANCE * byChance / observed;
  }

  /**
   * Whether the anchors, as counts of a unit of which this many make a day, are all firsts of
   * months.
   */
  private boolean startsMonths(long unit) {
    return grid / unit < 28
        && anchors.stream().distinct().count() >= 4
        && anchors.stream()
            .allMatch(
                anchor ->
                    anchor instanceof Long value
                        && Math.abs((double) value / unit) < 1_000_000
                        && monthStart(value, unit) == value);
  }

  private static long monthStart(double near, long unit) {
    return LocalDate.ofEpochDay(Math.round(near / unit) + 15).withDayOfMonth(1).toEpochDay() * unit;
  }

  /**
   * A query's conditions on the column: the more often they recur, the less likely they are to be
   * moved. Favourites and bunches are kept only as far as chance does not explain them.
   */
  List<Filter.Term> vary(Filter query, SplittableRandom random) {
    List<Filter.Term> terms =
        random.nextDouble() < evenUse
            ? distinct.get((int) (picks.deal(random) * distinct.size()))
            : requireNonNull(conditions.get(query));
    Optional<Object> anchor = anchor(terms);
    double repeats = Math.max(0, uses.getOrDefault(terms, 0.0) - 1);
    if (anchor.isEmpty()
        || column.top() == 0
        || random.nextDouble() < repeats / (repeats + doubt)) {
      return terms;
    }
    List<Object> room = random.nextDouble() < evenSpread ? anchors : gapNear(anchor.get(), random);
    UnaryOperator<Object> move =
        move(anchor.get(), room.get(0), room.get(room.size() - 1), landings.deal(random));
    return terms.stream().map(term -> moved(term, move)).toList();
  }

  /** Two neighbours among the anchors, not far from this one. */
  private List<Object> gapNear(Object anchor, SplittableRandom random) {
    int at = Collections.binarySearch(anchors, anchor, Values::compare);
    int reach = (int) Math.ceil(Math.sqrt(anchors.size()));
    int gap = at + random.nextInt(-reach, reach);
    int last = anchors.size() - 1;
    gap = gap < 0 ? -1 - gap : gap >= last ? 2 * last - 1 - gap : gap;
    gap = Math.max(0, Math.min(gap, last - 1));
    return anchors.subList(gap, Math.min(last, gap + 1) + 1);
  }

  /** Moves all values alike, so that the anchor lands between two logged ones. */
  private UnaryOperator<Object> move(Object anchor, Object low, Object high, double fraction) {
    if (anchor instanceof Long from) {
      double to = (Long) low + fraction * ((double) (Long) high - (Long) low);
      long shift =
          monthUnit > 0 ? monthStart(to, monthUnit) - from : Math.round((to - from) / grid) * grid;
      return value -> (Long) value + shift;
    }
    int lowest = column.ceiling(low);
    int highest = column.floor(high);
    if (lowest > highest) {
      return value -> value;
    }
    int before = column.rowsBelow(lowest);
    int place = before + (int) (fraction * (column.rowsBelow(highest + 1) - before));
    int shift = column.rankAt(place) - column.ceiling(anchor);
    return value ->
        column.value(Math.max(1, Math.min(column.top(), column.ceiling(value) + shift)));
  }

  private static Filter.Term moved(Filter.Term term, UnaryOperator<Object> move) {
    if (term instanceof Filter.Compare compare) {
      return new Filter.Compare(term.column(), compare.operator(), move.apply(compare.value()));
    } else if (term instanceof Filter.In in) {
      return new Filter.In(term.column(), in.values().stream().map(move).toList());
    }
    return term;
  }

  private static Optional<Object> anchor(List<Filter.Term> terms) {
    for (Filter.Term term : terms) {
      if (term instanceof Filter.Compare compare) {
        return Optional.of(compare.value());
      } else if (term instanceof Filter.In in && !in.values().isEmpty()) {
        return Optional.of(in.values().get(0));
      }
    }
    return Optional.empty();
  }
}
