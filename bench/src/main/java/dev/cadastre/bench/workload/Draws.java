package dev.cadastre.bench.workload;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.math3.random.MersenneTwister;

/** Seeded draws that equal those of Python's {@code random}, so a script can make the same logs. */
public final class Draws {
  private final MersenneTwister twister;

  public Draws(int seed) {
    twister = new MersenneTwister(new int[] {seed});
  }

  public int below(int limit) {
    int value;
    do {
      value = twister.nextInt() >>> Integer.numberOfLeadingZeros(limit);
    } while (value >= limit);
    return value;
  }

  /** Both ends are included. */
  public int between(int low, int high) {
    return low + below(high - low + 1);
  }

  /** Two different items. */
  String[] pair(List<String> items) {
    int last = items.size() - 1;
    int first = below(items.size());
    int second = below(last);
    return new String[] {items.get(first), items.get(second == first ? last : second)};
  }

  /** An item, the earlier the likelier. */
  String skewed(List<String> items) {
    double[] totals =
        IntStream.range(0, items.size()).mapToDouble(rank -> 1.0 / (rank + 3)).toArray();
    Arrays.parallelPrefix(totals, Double::sum);
    long bits = ((long) (twister.nextInt() >>> 5) << 26) + (twister.nextInt() >>> 6);
    double point = Math.scalb((double) bits, -53) * totals[totals.length - 1];
    return items.get((int) Arrays.stream(totals).filter(total -> total <= point).count());
  }
}
