package dev.cadastre.internal.write;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.layout.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A column as a BIGINT that compares with some borders as the column does. Integers, dates, times
 * and short decimals are counts of their unit. Any other value gets its place among the borders:
 * odd on one, and even between two.
 */
final class KeyCode {
  /** DuckDB multiplies decimals of more digits than this slowly, in 128 bits. */
  private static final int SHORT_DIGITS = 18;

  private final String column;
  private final Type type;
  private final List<Object> borders;

  KeyCode(String column, Type type, List<Object> borders) {
    this.column = column;
    this.type = type;
    Set<Object> searched = new TreeSet<>(Values::compare);
    borders.stream()
        .filter(border -> !(border instanceof Long || isShortDecimal(type)))
        .forEach(searched::add);
    this.borders = List.copyOf(searched);
  }

  long of(Object border) {
    if (border instanceof BigDecimal number && isShortDecimal(type)) {
      return number.setScale(scale(), RoundingMode.HALF_UP).unscaledValue().longValueExact();
    }
    return border instanceof Long count
        ? count
        : 2L * Collections.binarySearch(borders, border, Values::compare) + 1;
  }

  /** How many comparisons {@link #sql} holds. */
  int comparisons() {
    return 2 * borders.size();
  }

  /** The code of the column's value, which is null for a null. */
  String sql() {
    String code =
        switch (type.typeId()) {
          case INTEGER, LONG, TIME -> DuckValues.fetch(type, column);
          case DATE, TIMESTAMP, TIMESTAMP_NANO -> countOrInfinity();
          default ->
              isShortDecimal(type)
                  ? "%s * %s::DECIMAL(%s, 0)"
                      .formatted(column, BigInteger.TEN.pow(scale()), scale() + 1)
                  : "CASE WHEN %s IS NOT NULL THEN %s END"
                      .formatted(column, search(0, borders.size()));
        };
    return "CAST(" + code + " AS BIGINT)";
  }

  private String countOrInfinity() {
    return "CASE WHEN isfinite(%1$s) THEN %2$s WHEN %1$s > %3$s THEN %4$s WHEN %1$s < %3$s THEN -%4$s END"
        .formatted(
            column, DuckValues.fetch(type, column), DuckValues.literal(type, 0L), Long.MAX_VALUE);
  }

  private String search(int from, int to) {
    if (from == to) {
      return Long.toString(2L * from);
    }
    int middle = (from + to) >>> 1;
    return "CASE WHEN %1$s < %2$s THEN %3$s WHEN %1$s = %2$s THEN %4$s ELSE %5$s END"
        .formatted(
            column,
            DuckValues.literal(type, borders.get(middle)),
            search(from, middle),
            2L * middle + 1,
            search(middle + 1, to));
  }

  private int scale() {
    return ((Types.DecimalType) type).scale();
  }

  private static boolean isShortDecimal(Type type) {
    return type instanceof Types.DecimalType decimal
        && decimal.precision() + decimal.scale() < SHORT_DIGITS;
  }
}
