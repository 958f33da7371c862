package dev.cadastre.internal.layout;

import java.math.BigDecimal;
import java.util.UUID;

/**
 * The order of column values, which is DuckDB's.
 *
 * <p>A value is a {@code Long} (integers, and dates, times and timestamps as counts of their unit),
 * {@code Double}, {@code BigDecimal}, {@code String}, {@code Boolean}, {@code UUID} or {@link
 * Bytes}.
 */
public final class Values {
  private Values() {}

  /** Compares two values of one column. NaN is the greatest number, and the two zeros are equal. */
  public static int compare(Object left, Object right) {
    if (left instanceof Long a) {
      return Long.compare(a, (Long) right);
    } else if (left instanceof String a) {
      return compareCodePoints(a, (String) right);
    } else if (left instanceof Double a) {
      return Double.compare(a + 0.0, (Double) right + 0.0);
    } else if (left instanceof BigDecimal a) {
      return a.compareTo((BigDecimal) right);
    } else if (left instanceof Boolean a) {
      return Boolean.compare(a, (Boolean) right);
    } else if (left instanceof UUID a) {
      UUID b = (UUID) right;
      int high = Long.compareUnsigned(a.getMostSignificantBits(), b.getMostSignificantBits());
      return high != 0
          ? high
          : Long.compareUnsigned(a.getLeastSignificantBits(), b.getLeastSignificantBits());
    }
    return ((Bytes) left).hex().compareTo(((Bytes) right).hex());
  }

  // String.compareTo puts supplementary characters before U+E000; UTF-8 order does not.
  private static int compareCodePoints(String a, String b) {
    int shared = Math.min(a.length(), b.length());
    for (int i = 0; i < shared; i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return Integer.compare(a.codePointAt(i), b.codePointAt(i));
      }
    }
    return Integer.compare(a.length(), b.length());
  }
}
