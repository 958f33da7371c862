package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Filter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Equally likely queries, indexed so that those a block may match are found 64 at a time. Each
 * {@link Box} is one bit, and the boxes of a query are neighbours in one word.
 */
final class QueryBits {
  private final List<Integer> columns;
  private final int queries;
  private final int words;
  private final long[] lastBits;
  private final long[] otherBits;
  private final Side[] reachedFromBelow;
  private final Side[] reachedFromAbove;

  /** For each rank, the boxes whose one end it reaches. Ranks with the same boxes share a row. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Side(int[] offsets, long[] bits) {}

  QueryBits(List<Filter> filters, List<Integer> columns, Sample sample) {
    this.columns = columns;
    this.queries = filters.size();
    List<@Nullable Box> boxes = new ArrayList<>();
    BitSet last = new BitSet();
    BitSet other = new BitSet();
    for (Filter filter : filters) {
      List<Box> alternatives = Box.of(filter, columns, sample);
      while (boxes.size() % Long.SIZE + alternatives.size() > Long.SIZE) {
        boxes.add(null);
      }
      if (!alternatives.isEmpty()) {
        other.set(boxes.size(), boxes.size() + alternatives.size() - 1);
        boxes.addAll(alternatives);
        last.set(boxes.size() - 1);
      }
    }
    words = (boxes.size() + Long.SIZE - 1) / Long.SIZE;
    lastBits = Arrays.copyOf(last.toLongArray(), words);
    otherBits = Arrays.copyOf(other.toLongArray(), words);
    reachedFromBelow = new Side[columns.size()];
    reachedFromAbove = new Side[columns.size()];
    for (int axis = 0; axis < columns.size(); axis++) {
      int top = sample.column(columns.get(axis)).top();
      reachedFromBelow[axis] = side(boxes, axis, top, true);
      reachedFromAbove[axis] = side(boxes, axis, top, false);
    }
  }

  private Side side(List<@Nullable Box> boxes, int axis, int top, boolean lows) {
    // Sweeping over the ranks, upwards for low ends and downwards for high ones, only adds boxes.
    long[] ends = new long[boxes.size()];
    for (int bit = 0; bit < ends.length; bit++) {
      Box box = boxes.get(bit);
      long step = box == null ? top + 1 : lows ? box.low(axis) : Math.max(0, top - box.high(axis));
      ends[bit] = step << Integer.SIZE | bit;
    }
    Arrays.sort(ends);
    int[] offsets = new int[top + 1];
    long[] bits = new long[(Math.min(top + 1, ends.length) + 1) * words];
    int offset = 0;
    int next = 0;
    for (int step = 0; step <= top; step++) {
      if (next < ends.length && ends[next] >> Integer.SIZE == step) {
        System.arraycopy(bits, offset, bits, offset + words, words);
        offset += words;
        for (; next < ends.length && ends[next] >> Integer.SIZE == step; next++) {
          bits[offset + (int) ends[next] / Long.SIZE] |= 1L << ((int) ends[next] % Long.SIZE);
        }
      }
      offsets[lows ? step : top - step] = offset;
    }
    return new Side(offsets, bits);
  }

  int queries() {
    return queries;
  }

  /** The boxes that a block with these extents by column may match. */
  long[] matching(IntFunction<Cell.Extent> extents) {
    long[] alive = new long[words];
    Arrays.fill(alive, -1);
    long[] nulls = new long[words];
    for (int axis = 0; axis < columns.size(); axis++) {
      Cell.Extent extent = extents.apply(columns.get(axis));
      narrow(alive, axis, 0, 0, nulls);
      if (extent.low() > extent.high()) {
        Arrays.fill(alive, 0);
      } else {
        narrow(alive, axis, extent.low(), extent.high(), alive);
      }
      for (int word = 0; word < words && extent.hasNull(); word++) {
        alive[word] |= nulls[word];
      }
    }
    return alive;
  }

  /** Keeps in {@code result} the live boxes that overlap a range of ranks on one axis. */
  void narrow(long[] alive, int axis, int low, int high, long[] result) {
    long[] below = reachedFromBelow[axis].bits();
    long[] above = reachedFromAbove[axis].bits();
    int belowAt = reachedFromBelow[axis].offsets()[high];
    int aboveAt = reachedFromAbove[axis].offsets()[low];
    for (int word = 0; word < words; word++) {
      result[word] = alive[word] & below[belowAt + word] & above[aboveAt + word];
    }
  }

  /** How many queries have a live box. */
  int count(long[] alive) {
    int count = 0;
    for (int word = 0; word < words; word++) {
      // The addition carries any live bit of a query into its last bit.
      long carried = (alive[word] & otherBits[word]) + otherBits[word];
      count += Long.bitCount((carried | alive[word]) & lastBits[word]);
    }
    return count;
  }
}
