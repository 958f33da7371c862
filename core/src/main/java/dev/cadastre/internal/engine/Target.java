package dev.cadastre.internal.engine;

import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.text.Units;
import java.io.Serializable;

/** The size wanted of a data file: a number of rows or, when that is 0, of bytes. */
public record Target(long bytes, long rows) implements Serializable {
  public static final long DEFAULT_BYTES = 256L << 20;

  /** One file, however large. */
  public static final Target UNLIMITED = new Target(Long.MAX_VALUE, Long.MAX_VALUE / 4);

  /** Small row groups skip better, and smaller ones than this compress worse. */
  private static final long GROUP_ROWS = 32_768;

  private static final long LARGEST_GROUP_BYTES = 64L << 20;
  private static final long MOST_GROUPS = 4096;

  /** How many files of the target's size a file is worth. */
  public double filled(long fileBytes, long fileRows) {
    return rows > 0 ? (double) fileRows / rows : (double) fileBytes / bytes;
  }

  /** The sizes for one write of {@code totalRows}. */
  public Sizes sizes(double bytesPerRow, long totalRows) {
    long fileRows = rows > 0 ? rows : (long) Math.max(1, bytes / bytesPerRow);
    long groupRows =
        Math.min(
            Math.max(GROUP_ROWS, totalRows / MOST_GROUPS),
            (long) (LARGEST_GROUP_BYTES / bytesPerRow));
    return new Sizes(fileRows, Math.max(1, groupRows));
  }

  /** How many rows a sample needs to cut a write into files and row groups of these sizes. */
  public static long sampleSize(Sizes sizes, long totalRows) {
    long forFiles = 256 * (totalRows / sizes.fileRows());
    long forGroups = 96 * (totalRows / sizes.blockRows());
    return Math.min(1_000_000, Math.max(Sample.ROWS, Math.max(forFiles, forGroups)));
  }

  @Override
  public String toString() {
    return rows > 0 ? Units.count(rows, "row") : Units.bytes(bytes);
  }
}
