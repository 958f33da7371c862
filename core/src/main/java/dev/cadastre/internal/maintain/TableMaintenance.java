package dev.cadastre.internal.maintain;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.optimize.Group;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.optimize.Rewrites;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One run of maintenance on one table. Each step commits by itself, so what is done stays done. */
final class TableMaintenance {
  private static final int MOST_ROUNDS = 8;

  private final Budget budget;
  private final boolean dryRun;
  private final Optional<Exports> exports;
  private final List<String> done = new ArrayList<>();
  private final List<String> left = new ArrayList<>();
  private final List<String> deletions = new ArrayList<>();
  private Needs needs;
  private long commits;
  private long bytesWritten;

  TableMaintenance(LakeTable table, Budget budget, boolean dryRun, Optional<Exports> exports) {
    this.exports = exports;
    this.needs = Needs.of(table);
    this.budget = budget;
    this.dryRun = dryRun;
  }

  void run(Warehouse warehouse) {
    if (!needs.policy().enabled()) {
      left.add("everything: cadastre.maintain.enabled is false");
      return;
    }
    for (Runnable step : List.<Runnable>of(this::dropOldPartitions, this::relearn, this::rewrite)) {
      unlessContested(
          () ->
              needs
                  .table()
                  .unlessExpired(
                      () -> {
                        step.run();
                        return step;
                      }));
    }
    Cleanup policy = new Cleanup(needs.policy().orphanAge(), needs.awaited(warehouse), dryRun);
    for (Cleanup.Step step : needs.table().forWriting().cleanup(policy)) {
      if (!step.costly() || budget.allows(0)) {
        unlessContested(() -> note(step.work().get()));
      }
    }
  }

  private void unlessContested(Runnable step) {
    needs.table().host().duck().checkCancelled();
    try {
      step.run();
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.CONFLICT) {
        throw e;
      }
      left.add("a step that another writer got in the way of");
      needs = Needs.of(needs.table().refreshed());
    }
  }

  private void note(Cleanup.Outcome step) {
    done.addAll(step.done());
    left.addAll(step.left());
    deletions.addAll(step.deleted());
    commits += step.commits();
  }

  MaintenanceOutcome outcome(@Nullable String error) {
    return new MaintenanceOutcome(
        needs.table().name().toString(),
        List.copyOf(done),
        List.copyOf(left),
        List.copyOf(deletions),
        commits,
        bytesWritten,
        needs.files().size(),
        error);
  }

  private void dropOldPartitions() {
    List<TableFile> old = needs.pastRetention();
    if (!old.isEmpty()) {
      Set<Partition> partitions = old.stream().map(TableFile::partition).collect(toSet());
      commit(Change.of("retention", new FileChange.DropPartitions(partitions)));
      done.add(
          "drop %s past the retention (%s)"
              .formatted(
                  Units.count(partitions.size(), "partition"),
                  Units.count(TableFile.rows(old), "row")));
      old.forEach(file -> deletions.add(file.location()));
    }
  }

  /**
   * The new layout is only declared here. Its files then count as misplaced, and are rewritten like
   * any.
   */
  private void relearn() {
    Relearning relearning = new Relearning(needs, exports);
    if (!relearning.learns()
        && exports.filter(given -> given.log().scans(needs.table().name()) > 0).isPresent()) {
      left.add(
          "its layout, which was not learned from queries: see cadastre advise, or set CLUSTER BY AUTO");
    }
    Proposal proposal = needs.table().host().duck().scoped(relearning::proposal).orElse(null);
    if (proposal != null) {
      Layout layout = proposal.stored().layout();
      String step =
          "relearn the layout for the recent queries: "
              + FilterText.layout(layout.strategy(), layout.keys(), needs.table().schema());
      if (budget.allows(
          Math.min(TableFile.bytes(needs.files()), needs.policy().rewrites().groupBytes()))) {
        commit(
            Change.of(
                new Edit.SetLayout(proposal.stored(), false),
                requireNonNull(proposal.declaration(needs.table().host()))));
        done.add(step);
      } else {
        left.add(step + " (over the budget)");
      }
    }
  }

  private void rewrite() {
    Set<String> contested = new HashSet<>();
    long start = needs.table().version().map(Version::sequence).orElse(0L);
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
      rewrites.finish();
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
    rewrites.expect(plan, budget.bytes());
    for (int i = 0; i < plan.size(); i++) {
      Group group = plan.get(i);
      if (!budget.allows(group.bytes())) {
        if (dryRun) {
          left.add(group + " (over the budget)");
        }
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

  private void commit(Change change) {
    if (!dryRun) {
      needs = Needs.of(needs.table().forWriting().commit(change));
      commits++;
    }
  }
}
