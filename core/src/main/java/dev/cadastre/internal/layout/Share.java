package dev.cadastre.internal.layout;

/** The part of a table's rows that a query must open on average, by file and by row group. */
public record Share(double files, double rowGroups) {
  /** One figure for both: engines skip by each, and with few files only row groups differ. */
  public double mean() {
    return Math.sqrt(files * rowGroups);
  }

  public Share times(double factor) {
    return new Share(Math.min(1, factor * files), Math.min(1, factor * rowGroups));
  }
}
