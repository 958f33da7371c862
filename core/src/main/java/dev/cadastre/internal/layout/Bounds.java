package dev.cadastre.internal.layout;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What statistics say of one column in a file or a row group.
 *
 * @param min no value is lower; null when unknown
 * @param max no value is higher, NaN included; null when unknown
 */
public record Bounds(
    @Nullable Object min, @Nullable Object max, boolean mayHaveNull, boolean mayHaveValue) {
  public static final Bounds UNKNOWN = new Bounds(null, null, true, true);

  /** Whether a block of rows with these bounds by column may hold a row that meets the filter. */
  public static boolean mayMatch(Filter filter, IntFunction<Bounds> block) {
    return filter.holds(term -> block.apply(term.column()).mayMatch(term));
  }

  public boolean mayMatch(Filter.Term term) {
    if (term instanceof Filter.IsNull) {
      return mayHaveNull;
    } else if (!mayHaveValue) {
      return false;
    } else if (term instanceof Filter.In in) {
      return !in.between(min, max).isEmpty();
    } else if (term instanceof Filter.Compare compare) {
      int low = minVersus(compare.value());
      int high = maxVersus(compare.value());
      return switch (compare.operator()) {
        case LESS -> low < 0;
        case AT_MOST -> low <= 0;
        case EQUAL -> low <= 0 && high >= 0;
        case NOT_EQUAL -> low != 0 || high != 0;
        case AT_LEAST -> high >= 0;
        case GREATER -> high > 0;
      };
    }
    return true;
  }

  private int minVersus(Object value) {
    return min == null ? -1 : Values.compare(min, value);
  }

  private int maxVersus(Object value) {
    return max == null ? 1 : Values.compare(max, value);
  }

  /** The bounds of rows that all have one value. */
  public static Bounds only(@Nullable Object value) {
    return new Bounds(value, value, value == null, value != null);
  }

  /** These bounds, for a floating-point column that may also hold NaN. */
  public Bounds withNaN() {
    return new Bounds(min, Double.NaN, mayHaveNull, mayHaveValue);
  }

  /** Whether two blocks may hold the same value. */
  public boolean overlaps(Bounds other) {
    boolean known = min != null && max != null && other.min != null && other.max != null;
    if (!known) {
      return mayHaveValue ? other.mayHaveValue || mayHaveNull : other.mayHaveNull;
    }
    return other.maxVersus(requireNonNull(min)) >= 0 && other.minVersus(requireNonNull(max)) <= 0;
  }

  /** Whether two boxes, with bounds on the same columns, share a point. */
  public static boolean overlap(List<Bounds> first, List<Bounds> second) {
    for (int i = 0; i < first.size(); i++) {
      if (!first.get(i).overlaps(second.get(i))) {
        return false;
      }
    }
    return true;
  }
}
