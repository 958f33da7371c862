package dev.cadastre.internal.storage;

import dev.cadastre.Report;
import dev.cadastre.internal.text.Units;

/** Counts a run's requests to object storage, and the bytes that they moved. */
public final class Traffic {
  private Count count = new Count(0, 0, 0);

  /** The totals at one moment, or between two. */
  public record Count(long requests, long bytesRead, long bytesWritten) {}

  public synchronized Count now() {
    return count;
  }

  public synchronized Count since(Count start) {
    return new Count(
        count.requests - start.requests,
        count.bytesRead - start.bytesRead,
        count.bytesWritten - start.bytesWritten);
  }

  synchronized void add(long requests, long read, long written) {
    count =
        new Count(count.requests + requests, count.bytesRead + read, count.bytesWritten + written);
  }

  /** A report, followed by the traffic since a count was taken, if there was any. */
  public Report appendedTo(Report report, Count start) {
    Count moved = since(start);
    if (moved.requests == 0) {
      return report;
    }
    return report.toBuilder()
        .line(
            "Object storage: %s, %s read, %s written."
                .formatted(
                    Units.count(moved.requests, "request"),
                    Units.bytes(moved.bytesRead),
                    Units.bytes(moved.bytesWritten)))
        .put("requests", moved.requests)
        .put("bytes_downloaded", moved.bytesRead)
        .put("bytes_uploaded", moved.bytesWritten)
        .build();
  }
}
