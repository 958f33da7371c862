package dev.cadastre.internal.write;

import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Ticker;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/**
 * How far one write has come. DuckDB's own figure follows only the scan, and stands at 99% while a
 * partitioned write encodes its rows. So the rows that have passed and the pieces on disk are
 * counted instead.
 */
public final class WriteProgress {
  /** Where a write begins. The share before it is the caller's, for finding the rows. */
  public static final double BEGUN = 0.2;

  /** Where it ends, and only the commit is left. */
  public static final double CHECKED = 0.98;

  private static final double WRITTEN = 0.84;
  private static final double STITCHED = 0.88;

  /** The scan's part in the time of a partitioned write. */
  private static final double SCANNING = 0.4;

  /** Fewer rows are checked before the second report is due. */
  private static final long MEASURED_ROWS = 100_000;

  private final Listener listener;
  private double reported;

  WriteProgress(Listener listener) {
    this.listener = listener;
  }

  Duck.Scope copying(String step, Checksum.Tally tally, long rows) {
    return follow(step, BEGUN, WRITTEN, () -> share(tally.rows(), rows));
  }

  /** Some of several files, which are copied in turns. */
  Duck.Scope copying(int file, int some, int files, Checksum.Tally tally, long rows) {
    long before = tally.rows();
    return follow(
        "Rewriting " + Units.count(files, "file"),
        BEGUN,
        STITCHED,
        () -> (file + some * share(tally.rows() - before, rows)) / files);
  }

  /** The tally and the folder hold what earlier passes have done too. */
  Duck.Scope scattering(String step, Checksum.Tally tally, long rows, Path folder, long pieces) {
    return follow(
        step,
        BEGUN,
        WRITTEN,
        () -> {
          String[] begun = folder.toFile().list();
          return SCANNING * share(tally.rows(), rows)
              + (1 - SCANNING) * share(begun == null ? 0 : begun.length - 1L, pieces);
        });
  }

  void stitching(long piecesDone, long pieces) {
    listener.progress(
        "Joining row groups into files", at(WRITTEN, STITCHED, share(piecesDone, pieces)));
  }

  <T> T checking(Duck duck, long rows, Supplier<T> check) {
    String step = "Checking what was written";
    if (rows < MEASURED_ROWS) {
      listener.progress(step, at(STITCHED, CHECKED, 0));
      return check.get();
    }
    Duck.Scope measuring = duck.measuring();
    try (measuring) {
      Duck.Scope following = follow(step, STITCHED, CHECKED, duck::progress);
      try (following) {
        return check.get();
      }
    }
  }

  private Duck.Scope follow(String step, double from, double to, DoubleSupplier share) {
    return Ticker.start(listener, step, () -> at(from, to, share.getAsDouble()));
  }

  /** Pieces that are written a second time do not take the figure back. */
  private synchronized double at(double from, double to, double share) {
    reported = Math.max(reported, from + (to - from) * share);
    return reported;
  }

  private static double share(long part, long whole) {
    return Math.max(0, Math.min(1, (double) part / Math.max(1, whole)));
  }
}
