package dev.cadastre.internal.table;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/**
 * What a format's clean-up must respect, beside the table's own properties.
 *
 * @param orphanAge a younger file may belong to a write that has yet to commit
 * @param awaited versions that must stay, with all that follow them
 */
public record Cleanup(Duration orphanAge, List<Version> awaited, boolean dryRun) {
  /**
   * One step, which commits by itself. The next may follow it even after a conflict.
   *
   * @param costly whether it lists the storage, and so is left out once the time is up
   */
  public record Step(boolean costly, Supplier<Outcome> work) {}

  /** What a step did and what it left, in the format's words, and the files that it deleted. */
  public record Outcome(List<String> done, List<String> left, List<String> deleted, int commits) {
    public static final Outcome NOTHING = new Outcome(List.of(), List.of(), List.of(), 0);
  }

  /** The versions that can expire and the bytes that they free, and what else is overdue. */
  public record Backlog(long expirable, long reclaimableBytes, List<String> problems) {}
}
