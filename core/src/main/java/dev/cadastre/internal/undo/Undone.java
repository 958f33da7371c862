package dev.cadastre.internal.undo;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.Report;
import dev.cadastre.UndoResult;
import dev.cadastre.internal.optimize.WayBack;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.text.Units;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What {@link Undo} did, or would do.
 *
 * @param optimized when the run that is taken back first committed
 * @param rewritten the old files that come back written anew
 * @param strays the files that stay in the partitions of the design that is taken back
 */
record Undone(
    String table,
    boolean dryRun,
    boolean designOnly,
    Instant optimized,
    Edit.RestoreDesign design,
    Exchange exchange,
    List<TableFile> rewritten,
    long strays)
    implements UndoResult {
  private static final List<String> WORDS =
      List.of("partitioning", "order", "layout", "properties");

  /** The part of a design that a setting belongs to. */
  static String word(String key) {
    if (key.equals(History.Reversal.PARTITIONING)) {
      return "partitioning";
    } else if (key.equals(History.Reversal.ORDER)) {
      return "order";
    }
    return key.startsWith(StoredLayout.LAYOUT) ? "layout" : "properties";
  }

  @Override
  public List<String> restored() {
    Set<String> parts =
        Stream.concat(design.set().keySet().stream(), design.unset().stream())
            .map(Undone::word)
            .collect(toSet());
    return WORDS.stream().filter(parts::contains).toList();
  }

  @Override
  public long filesRestored() {
    return exchange.old().size();
  }

  @Override
  public long filesRemoved() {
    return exchange.written().size();
  }

  Report report() {
    String when = optimized.truncatedTo(ChronoUnit.SECONDS).toString();
    long bytes = TableFile.bytes(exchange.old());
    Report.Builder report =
        Report.builder()
            .result(this)
            .put("table", table)
            .put("dry_run", dryRun)
            .put("optimized_at", when)
            .put("restored", restored())
            .put("files_restored", filesRestored())
            .put("bytes_restored", bytes)
            .put("files_rewritten", (long) rewritten.size())
            .put("files_removed", filesRemoved())
            .put("files_in_newer_partitioning", strays)
            .line(
                "%s the optimize of %s from %s."
                    .formatted(
                        dryRun ? "This would take back" : "Took back",
                        table,
                        WayBack.minute(optimized)))
            .line(
                "Design: "
                    + (restored().isEmpty()
                        ? "unchanged."
                        : "the earlier " + String.join(", ", restored()) + "."));
    if (filesRemoved() > 0) {
      report.line(
          "Files: %s (%s) in place of %s."
              .formatted(
                  Units.count(filesRestored(), "old file"),
                  Units.bytes(bytes),
                  Units.number(filesRemoved())));
    } else {
      report.line(
          designOnly
              ? "Files: unchanged. The next optimize or maintain brings them into that design."
              : "Files: unchanged.");
    }
    if (!rewritten.isEmpty()) {
      report.line(
          "Written anew, with the same live rows: %s (%s)."
              .formatted(
                  Units.count(rewritten.size(), "old file"),
                  Units.bytes(TableFile.bytes(rewritten))));
    }
    if (strays > 0 && !designOnly) {
      report.line(
          "Left in the newer partitioning until the next optimize: %s written since."
              .formatted(Units.count(strays, "file")));
    }
    if (dryRun) {
      report.line("Dry run: nothing was changed.");
    }
    return report.build();
  }
}
