package dev.cadastre.internal.layout.learn;

/** Finds a quantile in linear time. */
final class Selection {
  private static final int DIGIT_BITS = 8;

  private Selection() {}

  /** The value that sorting would put at {@code place}. Overwrites the non-negative values. */
  static int nth(int[] values, int place) {
    int highest = 0;
    for (int value : values) {
      highest |= value;
    }
    int remaining = values.length;
    int skipped = 0;
    int mask = (1 << DIGIT_BITS) - 1;
    for (int bits = 32 - Integer.numberOfLeadingZeros(highest); bits > 0; bits -= DIGIT_BITS) {
      int shift = Math.max(0, bits - DIGIT_BITS);
      int[] counts = new int[mask + 1];
      for (int i = 0; i < remaining; i++) {
        counts[values[i] >> shift & mask]++;
      }
      int digit = 0;
      while (skipped + counts[digit] <= place) {
        skipped += counts[digit++];
      }
      int kept = 0;
      for (int i = 0; i < remaining; i++) {
        if ((values[i] >> shift & mask) == digit) {
          values[kept++] = values[i];
        }
      }
      remaining = kept;
    }
    return values[0];
  }
}
