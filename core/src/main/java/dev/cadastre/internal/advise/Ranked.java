package dev.cadastre.internal.advise;

import dev.cadastre.Advice;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.workload.log.LogPeriod;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * One table's place in a ranking.
 *
 * @param design the advice in words, or null if it should stay as it is
 * @param rewritable whether its format lets the advice be applied in place
 */
record Ranked(
    TableName name,
    long tableBytes,
    long bytesRead,
    long bytesSaved,
    Verdict verdict,
    @Nullable String design,
    boolean rewritable)
    implements Advice.Rank {
  /** How far a table was looked at, and what came of it. The words follow a number of tables. */
  enum Verdict {
    CHANGE("would gain"),
    NO_GAIN("would gain too little, or risk a loss (advise TABLE says why)"),
    NO_FILTER("read with no filter that could skip anything"),
    LITTLE_READ("read too little to add 1% to the saving"),
    TOO_SMALL("too small to skip any part of"),
    UNREAD("not read by the log");

    final String words;

    Verdict(String words) {
      this.words = words;
    }
  }

  static Ranked leftAlone(LakeTable table, long tableBytes, long bytesRead, Verdict verdict) {
    return new Ranked(
        table.name(), tableBytes, bytesRead, 0, verdict, null, table.supports(Feature.REWRITES));
  }

  /** {@code logged} is what the whole log reads of today's files. */
  static Ranked studied(Study study, LogPeriod period, double logged) {
    LakeTable table = study.table();
    long bytes = TableFile.bytes(study.files());
    long saved = period.monthly(logged * (1 - study.advice().remaining()));
    if (saved <= 0) {
      return leftAlone(table, bytes, period.monthly(logged), Verdict.NO_GAIN);
    }
    return new Ranked(
        table.name(),
        bytes,
        period.monthly(logged),
        saved,
        Verdict.CHANGE,
        study.advice().chosen().label(),
        table.supports(Feature.REWRITES));
  }

  @Override
  public String table() {
    return name.toString();
  }

  @Override
  public long rewriteBytes() {
    return design == null ? 0 : tableBytes;
  }

  /** The bytes whose reading would cost as much as the rewrite. */
  long rewriteCost() {
    return Math.round(Scorer.REWRITE_FACTOR * rewriteBytes());
  }

  @Override
  public OptionalDouble daysToRepay() {
    return design == null
        ? OptionalDouble.empty()
        : OptionalDouble.of((double) rewriteCost() / bytesSaved * LogPeriod.MONTH);
  }

  @Override
  public Optional<String> change() {
    return Optional.ofNullable(design);
  }
}
