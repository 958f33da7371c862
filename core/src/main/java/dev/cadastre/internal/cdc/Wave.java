package dev.cadastre.internal.cdc;

import dev.cadastre.Report;
import dev.cadastre.internal.merge.MergeOutcome;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Units;
import org.jspecify.annotations.Nullable;

/**
 * What one batch of changes did.
 *
 * @param view the view of each key's latest row, if the changes were only appended
 */
record Wave(MergeOutcome rows, Tally tally, @Nullable TableName view) {
  Report report() {
    Report.Builder report;
    if (view != null) {
      report =
          Report.builder()
              .result(rows)
              .put("table", rows.table())
              .put("dry_run", rows.dryRun())
              .put("rows_inserted", rows.rowsInserted())
              .put("view", view.toString())
              .line(
                  "%s %s to %s. The view %s shows each key's latest row."
                      .formatted(
                          rows.dryRun() ? "Would append" : "Appended",
                          Units.count(rows.rowsInserted(), "row"),
                          rows.table(),
                          view));
    } else if (tally.read() == 0 && tally.skipped() > 0) {
      report = rows.counts().line("There is no change to " + rows.table() + ".");
    } else {
      report = rows.describe();
    }
    return tally.describe(report).build();
  }
}
