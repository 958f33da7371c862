package dev.cadastre.internal.layout.learn;

/**
 * The size wanted of a leaf, counted in rows of the sample.
 *
 * @param thorough whether a learner should search, or take the first good cut
 */
record Grain(double target, double min, double max, boolean thorough) {
  static final double SMALLEST = 0.4;
  static final double LARGEST = 2.1;

  /** A sample cannot size a leaf from fewer rows than this. */
  private static final int FEWEST_SAMPLED = 8;

  static Grain of(Sample sample, long rows, boolean thorough) {
    double target = Math.max(sample.scaled(rows), sample.isWhole() ? 1 : FEWEST_SAMPLED);
    // Stay three standard errors inside the limits, since the true sizes differ from the sample's.
    double error = 3 * Math.sqrt((1 - sample.scaled(1)) / target);
    double min = Math.min(0.7, SMALLEST + error * Math.sqrt(SMALLEST));
    double max = Math.max(1.5, LARGEST - error * Math.sqrt(LARGEST));
    return new Grain(target, min * target, max * target, thorough);
  }

  /** How many leaves this many rows should make. */
  int parts(int rows) {
    return (int) Math.max(1, Math.round(rows / target));
  }

  Grain times(double factor) {
    return new Grain(target * factor, min * factor, max * factor, thorough);
  }
}
