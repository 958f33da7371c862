package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Filter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One alternative of a filter, as a range of ranks on each column. A block may match it when, on
 * every column, its highest rank is at least {@code low} and its lowest at most {@code high}. So a
 * value between two sampled ones is the range from the higher to the lower.
 */
final class Box {
  /** The most alternatives kept for one filter; past it, neighbours are merged. */
  static final int LIMIT = 16;

  private final int[] low;
  private final int[] high;

  private Box(int[] low, int[] high) {
    this.low = low;
    this.high = high;
  }

  int low(int axis) {
    return low[axis];
  }

  int high(int axis) {
    return high[axis];
  }

  /** The alternatives of a filter. Terms on other columns than {@code axes} rule nothing out. */
  static List<Box> of(Filter filter, List<Integer> axes, Sample sample) {
    if (filter instanceof Filter.Term term) {
      int axis = axes.indexOf(term.column());
      return axis < 0
          ? List.of(everything(axes.size()))
          : bounded(ofTerm(term, axis, axes.size(), sample.column(term.column())));
    } else if (filter instanceof Filter.Or or) {
      List<Box> union = new ArrayList<>();
      or.parts().forEach(part -> union.addAll(of(part, axes, sample)));
      return bounded(union);
    }
    List<Box> product = List.of(everything(axes.size()));
    for (Filter part : ((Filter.And) filter).parts()) {
      List<Box> narrower = new ArrayList<>();
      for (Box other : of(part, axes, sample)) {
        for (Box box : product) {
          narrower.add(box.combined(other, true));
        }
      }
      product = bounded(narrower);
    }
    return product;
  }

  private static List<Box> ofTerm(Filter.Term term, int axis, int axes, RankedColumn column) {
    Box all = everything(axes);
    int top = column.top();
    if (term instanceof Filter.IsNull) {
      return List.of(all.on(axis, 0, 0));
    } else if (term instanceof Filter.In in) {
      return in.values().stream()
          .map(value -> all.on(axis, column.ceiling(value), column.floor(value)))
          .toList();
    } else if (term instanceof Filter.Compare compare) {
      int ceiling = column.ceiling(compare.value());
      int floor = column.floor(compare.value());
      return switch (compare.operator()) {
        case LESS -> List.of(all.on(axis, 1, ceiling - 1));
        case AT_MOST -> List.of(all.on(axis, 1, floor));
        case EQUAL -> List.of(all.on(axis, ceiling, floor));
        case AT_LEAST -> List.of(all.on(axis, ceiling, top));
        case GREATER -> List.of(all.on(axis, floor + 1, top));
        case NOT_EQUAL -> List.of(all.on(axis, 1, ceiling - 1), all.on(axis, floor + 1, top));
      };
    }
    return List.of(all.on(axis, 1, top));
  }

  private static Box everything(int axes) {
    int[] high = new int[axes];
    Arrays.fill(high, Integer.MAX_VALUE);
    return new Box(new int[axes], high);
  }

  private Box on(int axis, int from, int to) {
    Box box = new Box(low.clone(), high.clone());
    box.low[axis] = from;
    box.high[axis] = to;
    return box;
  }

  private Box combined(Box other, boolean narrow) {
    Box box = new Box(new int[low.length], new int[low.length]);
    for (int axis = 0; axis < low.length; axis++) {
      box.low[axis] = low[axis] > other.low[axis] == narrow ? low[axis] : other.low[axis];
      box.high[axis] = high[axis] < other.high[axis] == narrow ? high[axis] : other.high[axis];
    }
    return box;
  }

  private static List<Box> bounded(List<Box> boxes) {
    if (boxes.size() <= LIMIT) {
      return boxes;
    }
    List<Box> merged = new ArrayList<>();
    for (int i = 0; i < boxes.size(); i++) {
      int slot = (int) ((long) i * LIMIT / boxes.size());
      if (slot == merged.size()) {
        merged.add(boxes.get(i));
      } else {
        merged.set(slot, merged.get(slot).combined(boxes.get(i), false));
      }
    }
    return merged;
  }
}
