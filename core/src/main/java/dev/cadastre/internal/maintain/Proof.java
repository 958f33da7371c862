package dev.cadastre.internal.maintain;

import dev.cadastre.Report;
import dev.cadastre.TableStatus;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.table.state.Expectation;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.EngineSaving;
import dev.cadastre.internal.workload.Price;
import dev.cadastre.internal.workload.Replay;
import dev.cadastre.internal.workload.Workload;
import dev.cadastre.internal.workload.lake.LakeLog;
import dev.cadastre.internal.workload.log.LogPeriod;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A log replayed against a table's files, beside what was predicted. Bytes are those of a month.
 *
 * @param before what it would read without the last rewrite, if that can be told
 * @param replayedBefore whether that is from the old files, and not from the record of an older log
 */
record Proof(
    String table,
    long statements,
    long bytesRead,
    @Nullable Long before,
    boolean replayedBefore,
    @Nullable Expectation expected,
    @Nullable EngineSaving engine)
    implements TableStatus.Replay {

  private static final double WORSE = 1.1;

  static Proof of(LakeTable table, Exports exports, LogPeriod period) {
    List<TableFile> files =
        exports.log().of(table.name()).entries().isEmpty() ? List.of() : table.described();
    Optional<LastRewrite> rewrite = LastRewrite.of(table);
    // The keys of a small table's joins come from large ones, and could skip nothing of one row
    // group.
    boolean indivisible =
        rewrite.isEmpty()
            && files.size() == 1
            && table.footer(files.get(0)).filter(footer -> footer.groups().size() == 1).isPresent();
    Workload log =
        indivisible
            ? exports.withoutJoins(table, files)
            : exports.workload(table, files, Long.MIN_VALUE);
    String name = table.name().toString();
    if (log.runs() == 0) {
      return new Proof(name, 0, 0, null, false, null, null);
    }
    Optional<Expectation> expected = Expectation.of(table, table.readableLayout().layout());
    long rows = TableFile.rows(files);
    Optional<Double> replayed =
        rewrite.flatMap(LastRewrite::before).flatMap(version -> replay(table, version, log, rows));
    Optional<Double> before =
        replayed.or(() -> expected.map(known -> known.before() * rows * log.runs()));
    return new Proof(
        name,
        log.coverage().reading(),
        period.monthly(Replay.bytes(table, files, log)),
        before.map(period::monthly).orElse(null),
        replayed.isPresent(),
        expected.orElse(null),
        rewrite
            .flatMap(
                last ->
                    EngineSaving.of(log, exports.log().source().times(), last.start(), last.end()))
            .orElse(null));
  }

  /** On the files of an old version, scaled to today's rows. */
  private static Optional<Double> replay(
      LakeTable table, Version version, Workload log, long rows) {
    try {
      LakeTable then = table.history().at(version);
      List<TableFile> files = then.described();
      long rowsThen = TableFile.rows(files);
      // Queries for the last days would find nothing in the old files, and so seem to cost nothing.
      boolean comparable =
          rowsThen == rows || (log.usage().relativeColumns().isEmpty() && rowsThen >= rows / 2);
      if (rowsThen == 0 || !comparable || !then.schema().sameSchema(table.schema())) {
        return Optional.empty();
      }
      return Optional.of(Replay.bytes(then, files, log) * rows / rowsThen);
    } catch (RuntimeException e) {
      // A log may outlive the files that it names.
      table.host().duck().checkCancelled();
      return Optional.empty();
    }
  }

  @Override
  public OptionalLong bytesSaved() {
    return before == null ? OptionalLong.empty() : OptionalLong.of(before - bytesRead);
  }

  @Override
  public OptionalLong bytesSavedPredicted() {
    return before == null || expected == null
        ? OptionalLong.empty()
        : OptionalLong.of(Math.round(before * expected.saving()));
  }

  Report describe(Report.Builder report) {
    report
        .put("statements_on_table", statements)
        .put("bytes_read", bytesRead)
        .put("bytes_read_before", before)
        .put("bytes_saved", boxed(bytesSaved()))
        .put("bytes_saved_predicted", boxed(bytesSavedPredicted()));
    line(
        report,
        "Log",
        statements == 0
            ? "no statement reads it"
            : "%s reading %s a month"
                .formatted(Units.count(statements, "statement"), Units.bytes(bytesRead)));
    if (before != null) {
      line(
          report,
          "Saving",
          "%s, against %s %s%s"
              .formatted(
                  change(before, bytesRead),
                  Units.bytes(before),
                  replayedBefore
                      ? "on the files before the rewrite"
                      : "if the queries are still those that were learned from",
                  expected == null
                      ? ""
                      : "; " + Units.percent(expected.saving()) + " fewer were predicted"));
      if (bytesRead > WORSE * before) {
        line(
            report,
            "Worse",
            "this log does not suit the layout: see cadastre advise %1$s --queries LOG, or cadastre undo %1$s"
                .formatted(table));
      }
    }
    Report measured = null;
    if (engine != null) {
      line(
          report,
          "Engine",
          "%s by its own count: %s a run before the rewrite (%s), %s after (%s)"
              .formatted(
                  change(engine.bytesBefore(), engine.bytesAfter()),
                  Units.bytes(engine.bytesBefore()),
                  Units.count(engine.runsBefore(), "run"),
                  Units.bytes(engine.bytesAfter()),
                  Units.count(engine.runsAfter(), "run")));
      measured =
          Report.builder()
              .put("kinds", engine.kinds())
              .put("runs_before", engine.runsBefore())
              .put("runs_after", engine.runsAfter())
              .put("bytes_before", engine.bytesBefore())
              .put("bytes_after", engine.bytesAfter())
              .build();
    }
    return report.put("engine", measured).build();
  }

  static void describeAll(
      List<Proof> proofs,
      LakeLog log,
      LogPeriod period,
      Optional<Price> price,
      Report.Builder report) {
    long read = proofs.stream().mapToLong(Proof::bytesRead).sum();
    long saved = proofs.stream().mapToLong(proof -> proof.bytesSaved().orElse(0)).sum();
    long predicted =
        proofs.stream().mapToLong(proof -> proof.bytesSavedPredicted().orElse(0)).sum();
    report.line(
        "\nQuery log: %s, %s."
            .formatted(Units.count(log.tally().statements(), "statement"), period.account()));
    String total =
        "It reads " + Units.bytes(read) + " a month of " + Units.count(proofs.size(), "table");
    if (proofs.stream().anyMatch(proof -> proof.before() != null)) {
      total +=
          ". Rewrites %s %s a month"
              .formatted(saved < 0 ? "cost" : "save", Units.bytes(Math.abs(saved)));
    }
    total +=
        price
            .map(known -> ", worth " + known.text(Math.abs(saved)) + " " + known)
            .filter(text -> saved != 0)
            .orElse("");
    if (predicted > 0) {
      total += ", where a saving of " + Units.bytes(predicted) + " was predicted";
    }
    report
        .line(total + ".")
        .put("statements", log.tally().statements())
        .put("log_days", period.days())
        .put("bytes_read", read)
        .put("bytes_saved", saved)
        .put("money_saved", price.map(known -> known.of(saved)).orElse(null))
        .put("bytes_saved_predicted", predicted);
  }

  private static String change(long before, long after) {
    return Units.percent((double) Math.abs(before - after) / Math.max(1, before))
        + (after > before ? " more bytes" : " fewer bytes");
  }

  private static @Nullable Long boxed(OptionalLong value) {
    return value.isPresent() ? value.getAsLong() : null;
  }

  private static void line(Report.Builder report, String label, String text) {
    report.line("  %-11s %s".formatted(label, text));
  }
}
