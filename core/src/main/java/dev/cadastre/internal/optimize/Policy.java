package dev.cadastre.internal.optimize;

import dev.cadastre.internal.table.Mask;
import dev.cadastre.internal.table.TableFile;

/**
 * When a rewrite is worth its cost.
 *
 * @param eager whether a user asked for it now, and expects a tidy table rather than a frugal run
 * @param tolerance how much more than after a full rewrite queries may read, as a share
 * @param fewestRuns how many writes of similar size are merged at once
 * @param maskedShare the share of a file's rows that deletes may mask
 * @param groupBytes the most that one commit rewrites
 */
public record Policy(
    boolean eager, double tolerance, int fewestRuns, double maskedShare, long groupBytes) {
  /** An eager run does not count the cost of rewriting this little. */
  private static final long CHEAP_BYTES = 1L << 30;

  private static final int MOST_DELETE_FILES = 8;

  /** Opening one more file costs a query about as much as reading this share of a full one. */
  static final double OPENING_COST = 0.05;

  public static Policy eager(long groupBytes) {
    return new Policy(true, 0.1, 2, 0, groupBytes);
  }

  boolean isCheap(long bytes) {
    return eager && bytes <= Math.min(CHEAP_BYTES, groupBytes);
  }

  /** Deletes are folded in once they mask many rows, pile up, or rival the file itself in size. */
  public boolean deletesAreDue(TableFile file) {
    long deleteBytes = file.deletes().stream().mapToLong(Mask::bytes).sum();
    return !file.deletes().isEmpty()
        && (file.maskedRows() >= maskedShare * file.rows()
            || file.deletes().size() >= MOST_DELETE_FILES
            || 100 * deleteBytes >= file.bytes());
  }
}
