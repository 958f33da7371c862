package dev.cadastre.internal.cdc;

import dev.cadastre.ChangeCounts;
import dev.cadastre.Report;
import dev.cadastre.internal.text.Units;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** Accounts for every change that was read: each has one fate. */
final class Tally implements ChangeCounts {
  /** What became of a change. */
  enum Fate {
    APPLIED,
    /** A later change to its key came with it. */
    SUPERSEDED,
    /** A later change to its key had been merged before. */
    LATE,
    /** The table showed it already. */
    REPLAYED,
    /** It would have brought an erased row back. */
    ERASED;

    private String word() {
      return name().toLowerCase(Locale.ROOT);
    }

    private String key() {
      return "changes_" + word();
    }
  }

  private final Map<Fate, Long> counts = new EnumMap<>(Fate.class);
  private long skipped;
  private long ties;
  private String firstTie = "";

  /** {@code skipped} counts the records that are no change to this table, such as heartbeats. */
  Tally(long read, long skipped) {
    counts.put(Fate.APPLIED, read);
    this.skipped = skipped;
  }

  /** A change counts as applied until it is given another fate. */
  void count(Fate fate, long changes) {
    counts.merge(Fate.APPLIED, -changes, Long::sum);
    counts.merge(fate, changes, Long::sum);
  }

  /** Notes changes that won only by arriving later; {@code key} is that of one. */
  void countTies(long changes, String key) {
    ties += changes;
    firstTie = ", as at " + key;
  }

  long of(Fate fate) {
    return counts.getOrDefault(fate, 0L);
  }

  /** Adds the account of an earlier merge. */
  void add(Tally other) {
    other.counts.forEach((fate, count) -> counts.merge(fate, count, Long::sum));
    skipped += other.skipped;
    ties += other.ties;
  }

  @Override
  public long read() {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public long applied() {
    return of(Fate.APPLIED);
  }

  @Override
  public long superseded() {
    return of(Fate.SUPERSEDED);
  }

  @Override
  public long late() {
    return of(Fate.LATE);
  }

  @Override
  public long replayed() {
    return of(Fate.REPLAYED);
  }

  @Override
  public long erased() {
    return of(Fate.ERASED);
  }

  @Override
  public long ties() {
    return ties;
  }

  @Override
  public long skipped() {
    return skipped;
  }

  /** Adds this account to a report. */
  Report.Builder describe(Report.Builder report) {
    report.result(this).put("changes_read", read());
    StringJoiner fates =
        new StringJoiner(", ", "Read " + Units.count(read(), "change") + ": ", ".");
    for (Fate fate : Fate.values()) {
      report.put(fate.key(), of(fate));
      if (fate != Fate.ERASED || of(fate) > 0) {
        fates.add(Units.number(of(fate)) + " " + fate.word());
      }
    }
    report.line(fates.toString()).put("records_skipped", skipped).put("ties_overwritten", ties);
    if (ties > 0) {
      report.line(
          "%s tied in the order with other stored values and overwrote them%s. The later arrival wins a tie, even if it is an old file sent again: add a column to --order-by that parts them."
              .formatted(Units.count(ties, "change"), firstTie));
    }
    if (skipped > 0) {
      report.line("Skipped " + Units.count(skipped, "record") + " with no change to this table.");
    }
    if (of(Fate.ERASED) > 0) {
      report.line("Changes to erased rows were left out. If they are new, pass --allow-erased.");
    }
    return report;
  }
}
