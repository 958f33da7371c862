package dev.cadastre.internal.optimize;

import dev.cadastre.OptimizeResult;
import dev.cadastre.Report;
import dev.cadastre.internal.layout.Candidate;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.text.TextTable;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Optimizer} planned and did.
 *
 * @param objection why it kept the files as they are, if it did
 * @param done null in a dry run
 */
public record Optimization(
    String table,
    Schema schema,
    Proposal proposal,
    long filesBefore,
    List<Group> plan,
    @Nullable Forecast forecast,
    @Nullable String objection,
    @Nullable Done done)
    implements OptimizeResult {
  private static final int GROUPS_SHOWN = 10;
  private static final int SCRATCH_FACTOR = 5;

  /**
   * The table afterwards.
   *
   * @param strays whether some files were left out of place, since they cost little
   * @param wayBack null if nothing was changed
   */
  public record Done(
      Rewrites.Totals totals,
      long files,
      long bytes,
      @Nullable Share achieved,
      boolean strays,
      @Nullable WayBack wayBack) {}

  @Override
  public boolean dryRun() {
    return done == null;
  }

  @Override
  public String layout() {
    return proposal.stored().layout().strategy().name().toLowerCase(Locale.ROOT);
  }

  @Override
  public List<String> keys() {
    return proposal.stored().layout().keys().stream()
        .map(key -> Columns.name(schema, key.column()))
        .toList();
  }

  @Override
  public Optional<String> refusal() {
    return Optional.ofNullable(objection);
  }

  @Override
  public long bytesToRewrite() {
    return plan.stream().mapToLong(Group::bytes).sum();
  }

  @Override
  public long filesAfter() {
    return done == null ? filesBefore : done.files();
  }

  @Override
  public long bytesWritten() {
    return done == null ? 0 : done.totals().bytesWritten();
  }

  @Override
  public long commits() {
    return done == null ? 0 : done.totals().commits();
  }

  @Override
  public OptionalDouble shareReadBefore() {
    return byFile(Optional.ofNullable(forecast).map(Forecast::before));
  }

  @Override
  public OptionalDouble shareReadPredicted() {
    return byFile(Optional.ofNullable(forecast).map(Forecast::predicted));
  }

  @Override
  public OptionalDouble shareReadAchieved() {
    return byFile(achieved());
  }

  public Optional<Share> achieved() {
    return Optional.ofNullable(done).map(Done::achieved);
  }

  private static OptionalDouble byFile(Optional<Share> share) {
    return share.stream().mapToDouble(Share::files).findFirst();
  }

  public Report report() {
    Report.Builder report =
        Report.builder()
            .result(this)
            .put("table", table)
            .put("dry_run", dryRun())
            .put("layout", layout())
            .put("keys", keys());
    if (proposal.workload() != null) {
      proposal.workload().coverage().describe(report);
    }
    if (proposal.learned() != null) {
      describeCandidates(report, proposal.learned().candidates());
    }
    return describeWork(report).build();
  }

  /** The words for the rewrite, without those for how its layout was chosen. */
  public String account() {
    return describeWork(Report.builder()).build().text();
  }

  private Report.Builder describeWork(Report.Builder report) {
    Layout layout = proposal.stored().layout();
    report.line(
        "Layout: %s, in files of %s."
            .formatted(
                FilterText.layout(layout.strategy(), layout.keys(), schema),
                proposal.stored().target()));
    if (proposal.outlook() != null) {
      proposal.outlook().describe(report);
    }
    describePlan(report);
    if (objection == null) {
      report.put("refused", null);
    }
    if (done != null) {
      describe(report, done);
    }
    if (forecast != null) {
      forecast.describe(report, achieved().orElse(null));
    }
    report.put("refused", objection);
    if (objection != null && proposal.isOneGroup()) {
      report.line(
          "The table is too small to skip any of it, so nothing is rewritten. Later writes follow this layout.");
    } else if (objection != null) {
      report.line(objection).line("Nothing was rewritten. --force rewrites it all the same.");
    } else if (dryRun()) {
      report.line("Dry run: nothing was changed.");
    }
    if (done != null) {
      WayBack.put(done.wayBack(), report);
      if (done.wayBack() != null) {
        report.line(done.wayBack().sentence());
      }
    }
    return report;
  }

  private void describePlan(Report.Builder report) {
    long scratch = SCRATCH_FACTOR * plan.stream().mapToLong(Group::bytes).max().orElse(0);
    report
        .put("files_before", filesBefore)
        .put("bytes_to_rewrite", bytesToRewrite())
        .put("scratch_bytes", scratch)
        .put("files_to_rewrite", plan.stream().mapToLong(group -> group.files().size()).sum())
        .put("groups", (long) plan.size());
    if (plan.isEmpty() && objection == null) {
      report.line("Nothing to rewrite.");
    } else if (!plan.isEmpty() && dryRun()) {
      report.line(
          "Plan: rewrite %s in %s, with up to %s of scratch space."
              .formatted(
                  Units.bytes(bytesToRewrite()),
                  Units.count(plan.size(), "group"),
                  Units.bytes(scratch)));
      plan.stream().limit(GROUPS_SHOWN).forEach(group -> report.line("  " + group));
      if (plan.size() > GROUPS_SHOWN) {
        report.line("  and " + Units.count(plan.size() - GROUPS_SHOWN, "more group"));
      }
    }
  }

  private static void describe(Report.Builder report, Done done) {
    Rewrites.Totals totals = done.totals();
    if (totals.commits() > 0) {
      report.line(
          "Rewrote %s (%s) as %s (%s, %s), in %s."
              .formatted(
                  Units.count(totals.filesRemoved(), "file"),
                  Units.bytes(totals.bytesRemoved()),
                  Units.count(totals.filesWritten(), "file"),
                  Units.bytes(totals.bytesWritten()),
                  Units.count(totals.rows(), "row"),
                  Units.count(totals.commits(), "commit")));
    }
    report
        .put("files_rewritten", totals.filesRemoved())
        .put("files_written", totals.filesWritten())
        .put("bytes_rewritten", totals.bytesRemoved())
        .put("bytes_written", totals.bytesWritten())
        .put("rows_written", totals.rows())
        .put("commits", totals.commits())
        .put("files_after", done.files())
        .put("table_bytes_after", done.bytes());
    if (done.strays()) {
      report.line(
          "Some new rows stay in files of their own, since they cost queries little; --full folds them in.");
    }
  }

  private void describeCandidates(Report.Builder report, List<Candidate> candidates) {
    TextTable lines =
        new TextTable().row("Compared on held-back queries", "by file", "by row group");
    List<Report> values = new ArrayList<>();
    for (Candidate candidate : candidates) {
      String name = FilterText.layout(candidate.strategy(), candidate.keys(), schema);
      lines.row(
          candidate.strategy() == Layout.Strategy.TREE ? "a learned tree" : name,
          Units.percent(candidate.heldBack().files()),
          Units.percent(candidate.heldBack().rowGroups()));
      values.add(
          Report.builder()
              .put("layout", name)
              .put("share_read", candidate.heldBack().files())
              .put("row_group_share_read", candidate.heldBack().rowGroups())
              .build());
    }
    report.line(lines.render()).put("candidates", values);
  }
}
