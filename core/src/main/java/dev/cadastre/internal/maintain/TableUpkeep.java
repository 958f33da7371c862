package dev.cadastre.internal.maintain;

import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.Report;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.optimize.Group;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.optimize.Rewrites;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.Deletions;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Neighbours;
import dev.cadastre.internal.table.Reachable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Transaction;
import org.jspecify.annotations.Nullable;

/** One run of maintenance on one table. Each step commits by itself, so what is done stays done. */
final class TableUpkeep {
  private static final int MOST_ROUNDS = 8;

  private final Budget budget;
  private final boolean dryRun;
  private final List<String> done = new ArrayList<>();
  private final List<String> left = new ArrayList<>();
  private final List<String> deletions = new ArrayList<>();
  private Needs needs;
  private long commits;
  private long bytesWritten;

  TableUpkeep(IcebergTable table, Budget budget, boolean dryRun) {
    this.needs = Needs.of(table);
    this.budget = budget;
    this.dryRun = dryRun;
  }

  void run() {
    if (!needs.upkeep().enabled()) {
      left.add("everything: cadastre.maintain.enabled is false");
      return;
    }
    List<Runnable> steps =
        List.of(
            this::dropOldPartitions,
            this::relearn,
            this::rewrite,
            this::dropDanglingDeletes,
            this::rewriteManifests,
            this::expire,
            this::removeOrphans);
    for (Runnable step : steps) {
      needs.table().workspace().duck().checkCancelled();
      try {
        needs
            .table()
            .unlessExpired(
                () -> {
                  step.run();
                  return step;
                });
      } catch (CadastreException e) {
        if (e.kind() != CadastreException.Kind.CONFLICT) {
          throw e;
        }
        left.add("a step that another writer got in the way of");
        needs = Needs.of(needs.table().refreshed());
      }
    }
  }

  Report report(@Nullable String error) {
    Report.Builder report =
        Report.builder()
            .line(
                needs.table().name()
                    + (done.isEmpty() && left.isEmpty() && error == null
                        ? ": nothing to do."
                        : ":"));
    done.forEach(step -> report.line((dryRun ? "  Would " : "  Did: ") + step));
    if (dryRun) {
      deletions.forEach(file -> report.line("    " + file));
    }
    left.forEach(step -> report.line("  Left: " + step));
    if (error != null) {
      report.line("  Failed: " + error);
    }
    return report
        .put("name", needs.table().name().toString())
        .put("done", done)
        .put("left", left)
        .put("deletions", deletions)
        .put("commits", commits)
        .put("bytes_written", bytesWritten)
        .put("files", (long) needs.files().size())
        .put("error", error)
        .build();
  }

  private void dropOldPartitions() {
    List<TableFile> old = needs.pastRetention();
    if (!old.isEmpty()) {
      commit(transaction -> Commit.remove(transaction, old, "retention"));
      done.add(
          "drop %s past the retention (%s)"
              .formatted(
                  Units.count(
                      old.stream().map(TableFile::partition).distinct().count(), "partition"),
                  Units.count(TableFile.rows(old), "row")));
      old.forEach(file -> deletions.add(file.location()));
    }
  }

  /**
   * The new layout is only declared here. Its files then count as misplaced, and are rewritten like
   * any.
   */
  private void relearn() {
    Proposal proposal =
        needs
            .table()
            .workspace()
            .duck()
            .scoped(() -> new Relearning(needs).proposal())
            .orElse(null);
    if (proposal != null) {
      Layout layout = proposal.stored().layout();
      String step =
          "relearn the layout for the recent queries: "
              + FilterText.layout(layout.strategy(), layout.keys(), needs.table().schema());
      if (budget.allows(
          Math.min(TableFile.bytes(needs.files()), needs.upkeep().policy().groupBytes()))) {
        commit(
            ((Consumer<Transaction>) proposal.stored()::store)
                .andThen(requireNonNull(proposal.declaration())));
        done.add(step);
      } else {
        left.add(step + " (over the budget)");
      }
    }
  }

  private void rewrite() {
    Set<String> contested = new HashSet<>();
    long start = needs.table().metadata().lastSequenceNumber();
    List<Group> plan = needs.rewrites(budget.bytes());
    if (!plan.isEmpty()) {
      Rewrites rewrites = new Rewrites(needs.table(), needs.stored(), null, "maintain");
      for (int round = 0;
          round < MOST_ROUNDS && runAll(rewrites, plan, contested) && !dryRun;
          round++) {
        needs = Needs.of(rewrites.table().refreshed());
        // A group of nothing but files that came since would keep the run going as long as writers
        // do.
        plan =
            needs.rewrites(budget.bytes()).stream()
                .filter(
                    group ->
                        group.files().stream()
                            .anyMatch(file -> file.sequence() <= start || rewrites.wrote(file)))
                .toList();
      }
    }
    List<Group> waiting = budget.isAmple() || dryRun ? List.of() : needs.rewrites(Long.MAX_VALUE);
    if (!waiting.isEmpty() && contested.isEmpty()) {
      left.add(
          "%s of rewrites, in %s (over the budget)"
              .formatted(
                  Units.bytes(waiting.stream().mapToLong(Group::bytes).sum()),
                  Units.count(waiting.size(), "group")));
    }
    if (!needs.busyPartitions().isEmpty()) {
      left.add(Units.count(needs.busyPartitions().size(), "partition") + " still being written");
    }
  }

  /** Whether any group was committed. */
  private boolean runAll(Rewrites rewrites, List<Group> plan, Set<String> contested) {
    int before = rewrites.commits();
    for (int i = 0; i < plan.size(); i++) {
      Group group = plan.get(i);
      if (!budget.allows(group.bytes())) {
        left.addAll(dryRun ? List.of(group + " (over the budget)") : List.of());
      } else if (group.files().stream().noneMatch(file -> contested.contains(file.location()))) {
        budget.spend(group.bytes());
        try {
          long written = rewrites.bytesWritten();
          if (!dryRun) {
            rewrites.run(
                needs.table(),
                group,
                Group.after(plan, i).filter(next -> budget.allows(next.bytes())));
            commits++;
          }
          bytesWritten += rewrites.bytesWritten() - written;
          done.add(group.toString());
        } catch (CadastreException e) {
          if (e.kind() != CadastreException.Kind.CONFLICT) {
            throw e;
          }
          group.files().forEach(file -> contested.add(file.location()));
          left.add(group + " (another writer changed them)");
        }
      }
    }
    return rewrites.commits() > before;
  }

  private void dropDanglingDeletes() {
    List<DeleteFile> dangling = new Reachable(needs.table(), false).danglingDeletes(needs.files());
    if (!dangling.isEmpty()) {
      Snapshot base = needs.table().snapshot().orElseThrow();
      commit(transaction -> Commit.removeDangling(transaction, base, dangling, "maintain"));
      done.add("drop " + Units.count(dangling.size(), "delete file") + " that mask nothing");
    }
  }

  private void rewriteManifests() {
    if (needs.hasTooManyManifests()) {
      Map<String, Integer> places = needs.manifestOfEachFile();
      commit(
          transaction ->
              transaction
                  .rewriteManifests()
                  .clusterBy(file -> places.getOrDefault(file.location(), 0))
                  .set(Commit.OPERATION, "maintain")
                  .commit());
      done.add("rewrite the manifests");
    }
  }

  private void expire() {
    List<Snapshot> expired = needs.expirable();
    if (expired.isEmpty()) {
      return;
    }
    Reachable reachable = new Reachable(needs.table(), false);
    Map<String, Long> freed = reachable.freedBy(expired);
    Deletions.Verdict verdict;
    if (dryRun) {
      verdict = new Deletions(needs.table()).released(freed.keySet());
    } else {
      verdict = reachable.expire(needs.expiry());
      commits++;
    }
    long bytes = verdict.cleared().stream().mapToLong(file -> freed.getOrDefault(file, 0L)).sum();
    done.add(
        "expire %s, and delete %s (%s)"
            .formatted(
                Units.count(expired.size(), "snapshot"),
                Units.count(verdict.cleared().size(), "file"),
                Units.bytes(bytes)));
    note(verdict);
  }

  private void removeOrphans() {
    if (!needs.mayDeleteFiles() || !budget.allows(0)) {
      return;
    }
    List<String> folders = Neighbours.folders(needs.table());
    for (String folder : folders.subList(1, folders.size())) {
      if (!folder.equals(folders.get(0) + "/data")
          && !folder.equals(folders.get(0) + "/metadata")) {
        left.add("orphan removal in " + folder + ", which other tables may write to as well");
      }
    }
    try {
      Orphans.find(needs.table(), needs.upkeep().orphanAge()).ifPresent(this::remove);
    } catch (CadastreException e) {
      left.add("orphan removal, since " + e.getMessage());
    }
  }

  private void remove(Orphans orphans) {
    int count = orphans.verdict().cleared().size();
    if (!dryRun) {
      orphans.verdict().delete();
    }
    if (count > 0) {
      done.add(
          "delete %s (%s)"
              .formatted(Units.count(count, "orphan file"), Units.bytes(orphans.bytes())));
    }
    note(orphans.verdict());
    if (!orphans.foreignMetadata().isEmpty()) {
      left.add(
          "%s outside the table's known history, with the files named there, since another catalog may use them, such as %s"
              .formatted(
                  Units.count(orphans.foreignMetadata().size(), "metadata file"),
                  orphans.foreignMetadata().iterator().next()));
    }
  }

  private void note(Deletions.Verdict verdict) {
    deletions.addAll(verdict.cleared());
    Map<String, List<String>> byReason = new TreeMap<>();
    verdict
        .kept()
        .forEach((file, why) -> byReason.computeIfAbsent(why, key -> new ArrayList<>()).add(file));
    byReason.forEach(
        (why, files) ->
            left.add(
                "%s that %s, such as %s"
                    .formatted(Units.count(files.size(), "file"), why, files.get(0))));
  }

  private void commit(Consumer<Transaction> changes) {
    if (!dryRun) {
      needs = Needs.of(new Commit(needs.table()).run(changes));
      commits++;
    }
  }
}
