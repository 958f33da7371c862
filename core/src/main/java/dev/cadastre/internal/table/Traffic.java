package dev.cadastre.internal.table;

import static java.util.Objects.requireNonNull;

import dev.cadastre.Report;
import dev.cadastre.internal.text.Units;
import java.util.concurrent.atomic.AtomicReference;

/** Requests to object storage, and the bytes that they moved. The count is the whole process's. */
public record Traffic(long requests, long bytesRead, long bytesWritten) {
  private static final AtomicReference<Traffic> TOTAL = new AtomicReference<>(new Traffic(0, 0, 0));

  public static Traffic now() {
    return requireNonNull(TOTAL.get());
  }

  static void add(long requests, long read, long written) {
    TOTAL.updateAndGet(
        sum ->
            new Traffic(sum.requests + requests, sum.bytesRead + read, sum.bytesWritten + written));
  }

  /** A report, followed by the traffic since this count was taken, if there was any. */
  public Report appendedTo(Report report) {
    Traffic now = now();
    if (now.requests == requests) {
      return report;
    }
    Report.Builder longer = Report.builder().line(report.text());
    report.values().forEach(longer::put);
    return longer
        .line(
            "Object storage: %s, %s read, %s written."
                .formatted(
                    Units.count(now.requests - requests, "request"),
                    Units.bytes(now.bytesRead - bytesRead),
                    Units.bytes(now.bytesWritten - bytesWritten)))
        .put("requests", now.requests - requests)
        .put("bytes_downloaded", now.bytesRead - bytesRead)
        .put("bytes_uploaded", now.bytesWritten - bytesWritten)
        .build();
  }
}
