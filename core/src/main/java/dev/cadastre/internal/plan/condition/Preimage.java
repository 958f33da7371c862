package dev.cadastre.internal.plan.condition;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.Expr;
import dev.cadastre.internal.plan.SqlTypes;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Turns a range of an expression's values into a filter on the column inside it. Only steps that
 * keep order are undone. Dates count days, and times microseconds.
 */
record Preimage(Zones zones) {
  static final BigDecimal DAY = BigDecimal.valueOf(86_400_000_000L);
  private static final BigDecimal SECOND = BigDecimal.valueOf(1_000_000);

  /** Beyond about the year 9000, either way, a bound is left open. */
  private static final BigDecimal FURTHEST = new BigDecimal("2.2e17");

  /** A filter that every row passes whose subject lies in the range. */
  Filter of(Expr subject, Range values) {
    String type = subject.type();
    Range range = values;
    if (SqlTypes.isExact(type) || SqlTypes.isMoment(type)) {
      range = values.in(BigDecimal.ONE, SqlTypes.scale(type));
    } else if (!SqlTypes.isFloating(type) || subject instanceof Expr.Field) {
      return Filter.all();
    }
    if (subject instanceof Expr.Field field) {
      return bounds(field, range);
    } else if (!(subject instanceof Expr.Call) || subject.arguments().isEmpty()) {
      return Filter.all();
    }
    Expr last = subject.argument(subject.arguments().size() - 1);
    return switch (((Expr.Call) subject).name() + "/" + subject.arguments().size()) {
      case "cast/1", "try_cast/1" -> cast(last, type, range);
      case "+/2", "-/2" -> sum(subject, range);
      case "year/1" -> local(last, years(range));
      case "date_trunc/2", "datetrunc/2" -> truncated(subject, range);
      case "timezone/2" -> zoned(subject, range);
      case "date_diff/3", "datediff/3" -> days(subject, range);
      case "strptime/2" -> reparsed(subject.argument(0), range);
      case "epoch/1" -> micros(last, range.widened(BigDecimal.ONE).times(SECOND));
      case "to_timestamp/1" -> of(last, range.in(SECOND, 0).widened(BigDecimal.ONE));
      default -> Filter.all();
    };
  }

  /** The same for a range of local times, which a date or a time is read as. */
  Filter local(Expr moment, Range times) {
    boolean instant = moment.type().equals(SqlTypes.INSTANT);
    return micros(moment, instant ? zones.shifted(times, zones.session(), true) : times);
  }

  private Filter micros(Expr moment, Range range) {
    if (!SqlTypes.isMoment(moment.type())) {
      return Filter.all();
    }
    return of(moment, moment.type().equals(SqlTypes.DATE) ? range.in(DAY, 0) : range);
  }

  /** The local times that fall on some dates, or that some times or instants stand for. */
  private Range times(Range range, String type) {
    if (type.equals(SqlTypes.DATE)) {
      return range.map(DAY::multiply, day -> DAY.multiply(day).add(DAY).subtract(BigDecimal.ONE));
    }
    return type.equals(SqlTypes.INSTANT) ? zones.shifted(range, zones.session(), false) : range;
  }

  private Filter cast(Expr source, String target, Range range) {
    if (SqlTypes.isMoment(target) && source.type().equals("VARCHAR")) {
      return reparsed(source, times(range, target));
    } else if (SqlTypes.isMoment(target)) {
      return local(source, times(range, target));
    } else if (SqlTypes.isFloating(target) && SqlTypes.isExact(source.type())) {
      // Far more than the rounding error.
      BigDecimal error = new BigDecimal(target.equals("FLOAT") ? "1e-5" : "1e-13");
      return of(
          source,
          range.map(
              end -> end.subtract(end.abs().multiply(error)),
              end -> end.add(end.abs().multiply(error))));
    } else if (SqlTypes.isExact(target) && SqlTypes.isExact(source.type())) {
      boolean rounds = SqlTypes.scale(target) < SqlTypes.scale(source.type());
      BigDecimal step = BigDecimal.ONE.movePointLeft(SqlTypes.scale(target));
      return of(source, rounds ? range.widened(step) : range);
    }
    return Filter.all();
  }

  private Filter sum(Expr sum, Range range) {
    boolean swapped = sum.is("+") && sum.argument(0) instanceof Expr.Constant;
    Expr operand = sum.argument(swapped ? 1 : 0);
    Expr added = sum.argument(swapped ? 0 : 1);
    BigDecimal back = BigDecimal.valueOf(sum.is("+") ? -1 : 1);
    if (added.value() instanceof Expr.Interval interval && interval.months() == 0) {
      BigDecimal days = DAY.multiply(BigDecimal.valueOf(interval.days()));
      BigDecimal shift = days.add(BigDecimal.valueOf(interval.micros())).multiply(back);
      return local(operand, times(range, sum.type()).plus(shift));
    }
    BigDecimal number = SqlTypes.isExact(added.type()) ? Range.number(added.value()) : null;
    boolean counts = SqlTypes.isExact(operand.type()) || operand.type().equals(SqlTypes.DATE);
    return number != null && counts ? of(operand, range.plus(number.multiply(back))) : Filter.all();
  }

  private Filter zoned(Expr call, Range range) {
    Expr moment = call.argument(1);
    if (!(call.argument(0).value() instanceof String zone) || !SqlTypes.isMoment(call.type())) {
      return Filter.all();
    }
    return micros(moment, zones.shifted(range, zone, moment.type().equals(SqlTypes.INSTANT)));
  }

  private Filter truncated(Expr call, Range range) {
    Period period = Period.named(String.valueOf(call.argument(0).value())).orElse(null);
    if (period == null || !SqlTypes.isMoment(call.type())) {
      return Filter.all();
    }
    return truncated(call.argument(1), period, times(range, call.type()));
  }

  private Filter truncated(Expr moment, Period period, Range starts) {
    return local(
        moment,
        starts.map(
            low -> isNear(low) ? BigDecimal.valueOf(period.next(low.longValue() - 1)) : null,
            high -> isNear(high) ? BigDecimal.valueOf(period.next(high.longValue()) - 1) : null));
  }

  /** Some dashboards cut a time by writing it as text, and reading that back. */
  private Filter reparsed(Expr text, Range range) {
    boolean midnight =
        (text.is("concat") || text.is("||"))
            && " 00:00:00".equals(text.argument(text.arguments().size() - 1).value());
    Expr written = midnight ? text.argument(0) : text;
    Period period = zones.estimating() ? DateText.period(written) : null;
    return period == null ? Filter.all() : truncated(written.argument(0), period, range);
  }

  /** The days between a moment and a constant, as in "at most 14 days ago". */
  private Filter days(Expr call, Range range) {
    boolean until = call.argument(2) instanceof Expr.Constant;
    Expr fixed = call.argument(until ? 2 : 1);
    if (!"day".equalsIgnoreCase(String.valueOf(call.argument(0).value()))
        || !(fixed.value() instanceof Long count)
        || !SqlTypes.isMoment(fixed.type())) {
      return Filter.all();
    }
    BigDecimal day =
        BigDecimal.valueOf(
            fixed.type().equals(SqlTypes.DATE) ? count : Math.floorDiv(count, DAY.longValue()));
    Range distances = until ? range.negated() : range;
    // The constant's own day depends on the zone.
    Range days =
        distances.plus(day).widened(BigDecimal.valueOf(fixed.type().equals(SqlTypes.DATE) ? 0 : 1));
    return local(call.argument(until ? 1 : 2), times(days, SqlTypes.DATE));
  }

  private static Range years(Range years) {
    Function<BigDecimal, @Nullable BigDecimal> start =
        year ->
            year.abs().compareTo(BigDecimal.valueOf(10_000)) > 0
                ? null
                : DAY.multiply(
                    BigDecimal.valueOf(LocalDate.of(year.intValue(), 1, 1).toEpochDay()));
    return years
        .map(start, year -> start.apply(year.add(BigDecimal.ONE)))
        .map(low -> low, high -> high.subtract(BigDecimal.ONE));
  }

  private static boolean isNear(BigDecimal micros) {
    return micros.abs().compareTo(FURTHEST) < 0;
  }

  private static Filter bounds(Expr.Field field, Range range) {
    if (range.isEmpty()) {
      return Filter.none();
    } else if (range.isPoint()) {
      return bound(field, Filter.Operator.EQUAL, range.low());
    }
    return Filter.and(
        List.of(
            bound(field, Filter.Operator.AT_LEAST, range.low()),
            bound(field, Filter.Operator.AT_MOST, range.high())));
  }

  private static Filter bound(Expr.Field field, Filter.Operator side, @Nullable BigDecimal value) {
    if (value == null) {
      return Filter.all();
    } else if (field.stored() instanceof Types.DecimalType decimal) {
      boolean fits = value.precision() <= decimal.precision();
      return fits ? new Filter.Compare(field.id(), side, value) : Filter.all();
    }
    boolean narrow = field.type().equals("INTEGER") || field.type().equals(SqlTypes.DATE);
    boolean fits = value.toBigInteger().bitLength() < (narrow ? Integer.SIZE : Long.SIZE);
    return fits ? new Filter.Compare(field.id(), side, value.longValueExact()) : Filter.all();
  }
}
