package dev.cadastre.internal.cdc;

import dev.cadastre.Report;
import dev.cadastre.WatchResult;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Units;
import java.util.List;

/** What a watcher has merged so far, and where it stands. */
final class WatchOutcome implements WatchResult {
  private final String table;
  private final Tally tally = new Tally(0, 0);
  private List<Inbox.Gap> gaps = List.of();
  private long waves;
  private long merged;
  private long rejected;
  private long waiting;
  private long inserted;
  private long updated;
  private long deleted;
  private boolean interrupted;

  WatchOutcome(TableName table) {
    this.table = table.toString();
  }

  void add(Wave wave, long files) {
    waves++;
    merged += files;
    waiting = Math.max(0, waiting - files);
    inserted += wave.rows().rowsInserted();
    updated += wave.rows().rowsUpdated();
    deleted += wave.rows().rowsDeleted();
    tally.add(wave.tally());
  }

  /** Notes how many files a pass has found to merge. */
  void find(long due) {
    waiting = due;
  }

  void reject() {
    rejected++;
    waiting = Math.max(0, waiting - 1);
  }

  void interrupt() {
    interrupted = true;
  }

  /** Notes the rejected files that hold the others up, and how many files are still due. */
  void standAt(List<Inbox.Gap> open, long due) {
    gaps = open;
    waiting = due;
  }

  boolean isBlocked() {
    return !gaps.isEmpty();
  }

  @Override
  public String table() {
    return table;
  }

  @Override
  public long waves() {
    return waves;
  }

  @Override
  public long filesMerged() {
    return merged;
  }

  @Override
  public long filesRejected() {
    return rejected;
  }

  @Override
  public long filesWaiting() {
    return waiting;
  }

  @Override
  public long rowsInserted() {
    return inserted;
  }

  @Override
  public long rowsUpdated() {
    return updated;
  }

  @Override
  public long rowsDeleted() {
    return deleted;
  }

  @Override
  public boolean complete() {
    return gaps.isEmpty() && rejected == 0 && !interrupted;
  }

  Report report() {
    Report.Builder report =
        Report.builder()
            .result(this)
            .put("table", table)
            .put("waves", waves)
            .put("files_merged", merged)
            .put("files_rejected", rejected)
            .put("rows_inserted", inserted)
            .put("rows_updated", updated)
            .put("rows_deleted", deleted)
            .put("files_waiting", waiting)
            .put("complete", complete())
            .line(
                "Merged %s in %s; %s set aside."
                    .formatted(
                        Units.count(merged, "file"),
                        Units.count(waves, "wave"),
                        Units.number(rejected)));
    for (Inbox.Gap gap : gaps) {
      report.line(
          "Stopped at %s, with %s behind it. Put a corrected %s in its place, or pass --skip-rejected to go on without its changes."
              .formatted(gap.rejected(), Units.count(waiting, "file"), gap.place()));
    }
    return tally.describe(report).build();
  }
}
