package dev.cadastre.internal.plan.condition;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.SqlTypes;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The numbers from {@code low} to {@code high}, both included. A null leaves that end open. */
record Range(@Nullable BigDecimal low, @Nullable BigDecimal high) {
  /** The values of a type that compare so with a number. Strict only where the type has steps. */
  static Range of(Filter.Operator operator, BigDecimal value, String type) {
    BigDecimal step =
        SqlTypes.isFloating(type)
            ? BigDecimal.ZERO
            : BigDecimal.ONE.movePointLeft(SqlTypes.scale(type));
    return switch (operator) {
      case LESS -> new Range(null, value.subtract(step));
      case AT_MOST -> new Range(null, value);
      case EQUAL -> new Range(value, value);
      case NOT_EQUAL -> new Range(null, null);
      case AT_LEAST -> new Range(value, null);
      case GREATER -> new Range(value.add(step), null);
    };
  }

  static Range of(long low, long high) {
    return new Range(BigDecimal.valueOf(low), BigDecimal.valueOf(high));
  }

  /** One of our values as a number, unless it is none or not finite. */
  static @Nullable BigDecimal number(@Nullable Object value) {
    if (value instanceof Long count) {
      return BigDecimal.valueOf(count);
    } else if (value instanceof Double real && Double.isFinite(real)) {
      return new BigDecimal(real);
    }
    return value instanceof BigDecimal exact ? exact : null;
  }

  /** Each closed end moved by a function, which may open it. */
  Range map(
      Function<BigDecimal, @Nullable BigDecimal> ofLow,
      Function<BigDecimal, @Nullable BigDecimal> ofHigh) {
    return new Range(
        low == null ? null : ofLow.apply(low), high == null ? null : ofHigh.apply(high));
  }

  Range plus(BigDecimal shift) {
    return map(shift::add, shift::add);
  }

  Range widened(BigDecimal slack) {
    return map(end -> end.subtract(slack), slack::add);
  }

  Range negated() {
    return new Range(high == null ? null : high.negate(), low == null ? null : low.negate());
  }

  boolean isPoint() {
    return low != null && high != null && low.compareTo(high) == 0;
  }

  Range times(BigDecimal factor) {
    return map(factor::multiply, factor::multiply);
  }

  /** The multiples of {@code unit} in the range, as counts of it with so many decimals. */
  Range in(BigDecimal unit, int scale) {
    return map(
        end -> end.divide(unit, scale, RoundingMode.CEILING),
        end -> end.divide(unit, scale, RoundingMode.FLOOR));
  }

  boolean isEmpty() {
    return low != null && high != null && low.compareTo(high) > 0;
  }
}
