package dev.cadastre.internal.maintain;

import dev.cadastre.MaintainResult;
import dev.cadastre.Report;
import dev.cadastre.internal.table.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the maintenance of one table did.
 *
 * @param files the live data files afterwards; 0 if the table could not be read
 */
record MaintenanceOutcome(
    String table,
    List<String> done,
    List<String> left,
    List<String> deletions,
    long commits,
    long bytesWritten,
    long files,
    @Nullable String error)
    implements MaintainResult {
  static MaintenanceOutcome unopened(TableName name, String error) {
    return new MaintenanceOutcome(name.toString(), List.of(), List.of(), List.of(), 0, 0, 0, error);
  }

  Report report(boolean dryRun) {
    Report.Builder report =
        Report.builder()
            .line(
                table
                    + (done.isEmpty() && left.isEmpty() && error == null
                        ? ": nothing to do."
                        : ":"));
    done.forEach(step -> report.line((dryRun ? "  Would " : "  Did: ") + step));
    if (dryRun) {
      deletions.forEach(file -> report.line("    " + file));
    }
    left.forEach(step -> report.line("  Left: " + step));
    if (error != null) {
      report.line("  Failed: " + error);
    }
    return report
        .put("name", table)
        .put("done", done)
        .put("left", left)
        .put("deletions", deletions)
        .put("commits", commits)
        .put("bytes_written", bytesWritten)
        .put("files", files)
        .put("error", error)
        .build();
  }
}
