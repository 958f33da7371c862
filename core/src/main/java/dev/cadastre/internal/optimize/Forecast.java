package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.Report;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.scan.Blocks;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.TextTable;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.Workload;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The share read before a rewrite, and predicted after it, for the best queries at hand. */
record Forecast(List<Query> log, String basis, Share before, Share predicted, Choice choice) {
  static Optional<Forecast> of(
      LakeTable table, List<TableFile> files, List<Group> plan, Proposal proposal) {
    Layout layout = proposal.stored().layout();
    Workload workload = proposal.workload();
    boolean logged = workload != null && workload.hasFilters();
    if (files.isEmpty() || (!logged && (layout.keys().isEmpty() || plan.isEmpty()))) {
      return Optional.empty();
    }
    List<Query> log = workload != null && logged ? workload.queries() : layout.queries();
    Set<Integer> columns = new LinkedHashSet<>(layout.columns());
    columns.addAll(Digest.columns(log));
    Survey survey =
        proposal.survey() != null
            ? proposal.survey()
            : Survey.of(table, files, columns, proposal.stored().target());
    String basis =
        log.isEmpty()
            ? "look-ups of one value of one key"
            : logged ? "the log's queries" : "the queries it was learned from";
    List<Query> queries = log.isEmpty() ? survey.lookUps(layout.keys()) : log;
    List<Query> exact = workload != null && logged ? workload.exactly(table.spec()) : queries;
    Share before = Blocks.of(table, files).share(exact);
    Choice choice =
        proposal.learned() != null
            ? proposal.learned()
            : survey.forecast(layout, table.spec(), queries);
    Set<String> rewritten =
        plan.stream()
            .flatMap(group -> group.files().stream())
            .map(TableFile::location)
            .collect(toSet());
    List<TableFile> kept =
        files.stream().filter(file -> !rewritten.contains(file.location())).toList();
    double weight = (double) TableFile.rows(kept) / Math.max(1, TableFile.rows(files));
    Share ofKept = kept.size() == files.size() ? before : Blocks.of(table, kept).share(exact);
    Share predicted =
        new Share(
            weight * ofKept.files() + (1 - weight) * choice.predicted().files(),
            weight * ofKept.rowGroups() + (1 - weight) * choice.predicted().rowGroups());
    return Optional.of(new Forecast(exact, basis, before, predicted, choice));
  }

  void describe(Report.Builder report, @Nullable Share achieved) {
    TextTable table = new TextTable().row("", "by file", "by row group");
    add(report, table, "before", before);
    add(report, table, "predicted", predicted);
    if (achieved != null) {
      add(report, table, "achieved", achieved);
    }
    report.line("Share of rows read, by " + basis + ":").line(table.render());
  }

  private static void add(Report.Builder report, TextTable table, String label, Share share) {
    table.row(label, Units.percent(share.files()), Units.percent(share.rowGroups()));
    report
        .put("share_read_" + label, share.files())
        .put("row_group_share_read_" + label, share.rowGroups());
  }
}
