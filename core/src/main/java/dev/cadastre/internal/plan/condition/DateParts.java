package dev.cadastre.internal.plan.condition;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Filters;
import dev.cadastre.internal.plan.Expr;
import dev.cadastre.internal.plan.SqlTypes;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Conditions on the parts of a date, such as {@code year(ts) = 2026 AND month(ts) = 3}. They are
 * tried on each month or day, and those that pass become ranges.
 */
public record DateParts(Preimage preimage) {
  private static final Set<String> PARTS = Set.of("year", "quarter", "month", "day", "dayofmonth");
  private static final Set<String> OPERATIONS =
      Set.of("and", "or", "not", "in", "=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "cast");

  /** Dates outside these years are not tried, and so are kept. */
  private static final LocalDate FIRST = LocalDate.of(1970, 1, 1);

  private static final LocalDate END = LocalDate.of(2100, 1, 1);
  private static final int MOST_RANGES = 32;

  /** The one date or time that a condition takes parts of, if it does nothing else. */
  public static Optional<Expr> subject(Expr condition) {
    Set<Expr> subjects = new HashSet<>();
    boolean only = collect(condition, subjects) && subjects.size() == 1;
    return only ? subjects.stream().findAny() : Optional.empty();
  }

  private static boolean collect(Expr expression, Set<Expr> subjects) {
    if (!(expression instanceof Expr.Call call)) {
      return expression.value() instanceof Long && SqlTypes.isExact(expression.type());
    } else if (PARTS.contains(call.name()) && SqlTypes.isMoment(call.argument(0).type())) {
      subjects.add(call.argument(0));
      return true;
    }
    return OPERATIONS.contains(call.name())
        && (call.type().equals(SqlTypes.BOOLEAN) ? !call.is("cast") : SqlTypes.isExact(call.type()))
        && call.arguments().stream().allMatch(argument -> collect(argument, subjects));
  }

  /** The filter for conditions on one subject. {@code known} is what else its rows must meet. */
  Filter of(Expr subject, List<Expr> conditions, Filter known) {
    Expr all = Expr.condition("and", conditions);
    boolean daily = all.parts().anyMatch(part -> part.is("day") || part.is("dayofmonth"));
    List<Filter> ranges = new ArrayList<>();
    for (LocalDate year = FIRST; year.isBefore(END); year = year.plusYears(1)) {
      if (allows(known, days(subject, year, year.plusYears(1)))) {
        addRuns(subject, all, daily, year, ranges);
      }
      if (ranges.size() > MOST_RANGES) {
        return Filter.all();
      }
    }
    if (!preimage.zones().estimating()) {
      Stream.of(new Range(null, start(FIRST)), new Range(start(END), null))
          .map(outside -> preimage.local(subject, outside))
          .filter(outside -> allows(known, outside))
          .forEach(ranges::add);
    }
    return Filter.or(ranges.stream().filter(range -> allows(known, range)).toList());
  }

  private void addRuns(Expr subject, Expr all, boolean daily, LocalDate year, List<Filter> runs) {
    LocalDate end = year.plusYears(1);
    LocalDate from = null;
    for (LocalDate at = year; !at.isAfter(end); at = daily ? at.plusDays(1) : at.plusMonths(1)) {
      boolean passes = at.isBefore(end) && evaluate(all, at) != 0;
      if (passes && from == null) {
        from = at;
      } else if (!passes && from != null) {
        runs.add(days(subject, from, at));
        from = null;
      }
    }
  }

  private static boolean allows(Filter known, Filter range) {
    return !Filters.tightened(List.of(known, range)).equals(Filter.none());
  }

  private Filter days(Expr subject, LocalDate from, LocalDate until) {
    return preimage.local(subject, new Range(start(from), start(until).subtract(BigDecimal.ONE)));
  }

  private static BigDecimal start(LocalDate day) {
    return Preimage.DAY.multiply(BigDecimal.valueOf(day.toEpochDay()));
  }

  /** The value on a day, where true is 1. */
  private static long evaluate(Expr expression, LocalDate day) {
    if (!(expression instanceof Expr.Call call)) {
      return (Long) requireNonNull(expression.value());
    } else if (PARTS.contains(call.name())) {
      return switch (call.name()) {
        case "year" -> day.getYear();
        case "quarter" -> day.get(IsoFields.QUARTER_OF_YEAR);
        case "month" -> day.getMonthValue();
        default -> day.getDayOfMonth();
      };
    }
    long[] values = call.arguments().stream().mapToLong(each -> evaluate(each, day)).toArray();
    return switch (call.name()) {
      case "cast" -> values[0];
      case "+" -> LongStream.of(values).sum();
      case "-" -> values.length == 1 ? -values[0] : values[0] - values[1];
      case "*" -> values[0] * values[1];
      default -> holds(call, values) ? 1 : 0;
    };
  }

  private static boolean holds(Expr.Call call, long[] values) {
    return switch (call.name()) {
      case "and" -> LongStream.of(values).allMatch(value -> value != 0);
      case "or" -> LongStream.of(values).anyMatch(value -> value != 0);
      case "not" -> values[0] == 0;
      case "in" -> LongStream.of(values).skip(1).anyMatch(value -> value == values[0]);
      default -> call.comparison().orElseThrow().holds(Long.compare(values[0], values[1]));
    };
  }
}
