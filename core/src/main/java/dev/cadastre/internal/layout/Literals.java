package dev.cadastre.internal.layout;

import static java.util.Objects.requireNonNull;

import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** How the conditions on one column vary among the queries of one shape. */
final class Literals {
  private static final long MICROS_A_DAY = 86_400_000_000L;

  /** A condition seen this many more times than once is as likely to be a habit as chance. */
  private static final double DOUBT = 2;

  private final RankedColumn column;
  private final long monthUnit;
  private final IdentityHashMap<Filter, List<Filter.Term>> conditions = new IdentityHashMap<>();
  private final Map<List<Filter.Term>, Double> uses = new HashMap<>();
  private final List<Object> anchors = new ArrayList<>();
  private final long grid;

  Literals(List<Query> queries, int id, RankedColumn column) {
    this.column = column;
    for (Query query : queries) {
      List<Filter.Term> terms = query.filter().terms().filter(t -> t.column() == id).toList();
      conditions.put(query.filter(), terms);
      uses.merge(terms, query.weight(), Double::sum);
      anchor(terms).ifPresent(anchors::add);
    }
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
   * moved.
   */
  List<Filter.Term> vary(Filter query, SplittableRandom random) {
    List<Filter.Term> terms = requireNonNull(conditions.get(query));
    Optional<Object> anchor = anchor(terms);
    double repeats = Math.max(0, uses.getOrDefault(terms, 0.0) - 1);
    if (anchor.isEmpty()
        || column.top() == 0
        || random.nextDouble() < repeats / (repeats + DOUBT)) {
      return terms;
    }
    int at = Collections.binarySearch(anchors, anchor.get(), Values::compare);
    int reach = (int) Math.ceil(Math.sqrt(anchors.size()));
    int gap = at + random.nextInt(-reach, reach);
    int last = anchors.size() - 1;
    gap = gap < 0 ? -1 - gap : gap >= last ? 2 * last - 1 - gap : gap;
    gap = Math.max(0, Math.min(gap, last - 1));
    UnaryOperator<Object> move =
        move(anchor.get(), anchors.get(gap), anchors.get(Math.min(last, gap + 1)), random);
    return terms.stream().map(term -> moved(term, move)).toList();
  }

  /** Moves all values alike, so that the anchor lands between two logged ones. */
  private UnaryOperator<Object> move(
      Object anchor, Object low, Object high, SplittableRandom random) {
    if (anchor instanceof Long from) {
      double to = (Long) low + random.nextDouble() * ((double) (Long) high - (Long) low);
      long shift =
          monthUnit > 0 ? monthStart(to, monthUnit) - from : Math.round((to - from) / grid) * grid;
      return value -> (Long) value + shift;
    }
    int lowest = column.ceiling(low);
    int highest = column.floor(high);
    if (lowest > highest) {
      return value -> value;
    }
    int place = random.nextInt(column.rowsBelow(lowest), column.rowsBelow(highest + 1));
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
