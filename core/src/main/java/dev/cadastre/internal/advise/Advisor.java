package dev.cadastre.internal.advise;

import dev.cadastre.Advice;
import dev.cadastre.AdviseOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.TextTable;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.Price;
import dev.cadastre.internal.workload.Replay;
import dev.cadastre.internal.workload.log.LogPeriod;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.apache.iceberg.Schema;

/** Puts the advice into words and, if asked, carries it out. */
public final class Advisor {
  private final Study study;
  private final Recommendation advice;

  private final Report.Builder report = Report.builder();

  private Advisor(Study study) {
    this.study = study;
    this.advice = study.advice();
  }

  /** {@code ideas} turns the user's own clauses into designs. */
  public static Report run(
      Workspace workspace,
      String subject,
      AdviseOptions options,
      Function<Schema, List<Design>> ideas) {
    Advisor advisor = new Advisor(Study.of(workspace, subject, options, ideas));
    advisor.describe();
    Price.of(options.pricePerTb()).ifPresent(advisor::describeMoney);
    options
        .dialect()
        .ifPresent(
            dialect ->
                new OtherSystems(advisor.advice, advisor.study.table())
                    .describe(dialect, advisor.report));
    LakeTable table = advisor.study.table();
    if (options.apply()) {
      AdviceApplier.describe(
          AdviceApplier.apply(workspace, advisor.study, table), advisor.report, "\n");
      return advisor.report.build();
    }
    String offer = table.supports(Feature.REWRITES) ? " --apply carries this out." : "";
    return advisor
        .report
        .line(advisor.advice.changesNothing() ? "" : "\nNothing was changed." + offer)
        .put("applied", false)
        .build();
  }

  static Report values(Recommendation advice, Score score) {
    OptionalLong payback = advice.scorer().payback(score);
    return Report.builder()
        .put("design", score.label())
        .put("chosen", score.equals(advice.chosen()))
        .put("share_read", score.share().files())
        .put("row_group_share_read", score.share().rowGroups())
        .put("files_per_query", score.filesRead())
        .put("bytes_per_query", Math.round(score.bytes()))
        .put("requests_per_query", score.requests())
        .put("partitions", score.partitions())
        .put("bytes_per_partition", advice.facts().bytes() / Math.max(1, score.partitions()))
        .put("files", score.files())
        .put("bytes_to_rewrite", score.choice() == null ? 0 : advice.facts().bytes())
        .put("repaid_after_queries", payback.isPresent() ? (Object) payback.getAsLong() : null)
        .build();
  }

  private void describe() {
    Facts facts = advice.facts();
    Score chosen = advice.chosen();

    Advice shown = new Advised(study);
    report.result(shown).put("table", shown.table());
    facts.workload().coverage().describe(report);
    report.line(
        "\n%s: %s, %s, in %s."
            .formatted(
                study.table().name(),
                Units.count(facts.sample().rows(), "row"),
                Units.bytes(TableFile.bytes(study.files())),
                Units.count(facts.files(), "file")));
    report.line(
        "\nAdvice: "
            + (advice.changesNothing()
                ? "change nothing."
                : "%s; files of %s; %s."
                    .formatted(chosen.label(), advice.target(), advice.writeMode())));
    advice.reasons().forEach(reason -> report.line("  - " + reason));
    advice.warnings().forEach(warning -> report.line("  ! " + warning));
    report.line("\n" + comparison());
    if (advice.outlook() != null) {
      advice.outlook().describe(report.line(""));
    }
    report.put("advice", chosen.label()).put("change", !advice.changesNothing());
    report.put("partitioned_by", shown.partitionedBy());
    report.put("layout", shown.layout()).put("keys", shown.keys());
    report.put("bloom_filters", shown.bloomFilters()).put("write_mode", advice.writeMode());
    report.put("target_file_bytes", shown.targetFileBytes());
    report
        .put("share_read_before", advice.scores().get(0).share().files())
        .put("row_group_share_read_before", advice.scores().get(0).share().rowGroups());
    report
        .put("share_read_predicted", chosen.share().files())
        .put("row_group_share_read_predicted", chosen.share().rowGroups());
    report
        .put("reasons", advice.reasons())
        .put("warnings", advice.warnings())
        .put("candidates", advice.scores().stream().map(score -> values(advice, score)).toList());
  }

  private void describeMoney(Price price) {
    LogPeriod period = study.period().orElseThrow();
    Ranked ranked =
        Ranked.studied(
            study,
            period,
            Replay.bytes(study.table(), study.files(), study.advice().facts().workload()));
    report
        .line("\nThe log is %s.".formatted(period.account()))
        .line(
            "Its queries cost %s a month %s. The advice saves %s of that, and its rewrite costs %s."
                .formatted(
                    price.text(ranked.bytesRead()),
                    price,
                    price.text(ranked.bytesSaved()),
                    price.text(ranked.rewriteCost())))
        .put("bytes_read", ranked.bytesRead())
        .put("bytes_saved", ranked.bytesSaved())
        .put("money_saved", price.of(ranked.bytesSaved()));
  }

  private String comparison() {
    TextTable table =
        new TextTable()
            .row("", "read by", "read by", "files", "bytes", "requests", "", "", "repaid")
            .row(
                "",
                "file",
                "group",
                "a query",
                "a query",
                "a query",
                "partitions",
                "rewrite",
                "after");
    for (Score score : advice.scores()) {
      OptionalLong payback = advice.scorer().payback(score);
      long bytes = advice.facts().bytes();
      table.row(
          (score.equals(advice.chosen()) ? "* " : "  ") + score.label(),
          Units.percent(score.share().files()),
          Units.percent(score.share().rowGroups()),
          Units.decimal(score.filesRead(), 1),
          Units.bytes(Math.round(score.bytes())),
          Units.decimal(score.requests(), 0),
          score.partitions() > 1
              ? Units.number(score.partitions()) + " of " + Units.bytes(bytes / score.partitions())
              : "-",
          score.choice() == null ? "-" : Units.bytes(bytes),
          score.choice() == null
              ? "-"
              : payback.isPresent() ? Units.count(payback.getAsLong(), "query") : "never");
    }
    return table.render();
  }
}
