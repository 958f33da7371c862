package dev.cadastre.internal.format.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.gate.Deletions;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.table.state.UndoNote;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.SnapshotUtil;

/** Drops unused delete files, rewrites manifests, expires snapshots and removes orphans. */
final class IcebergCleanup {
  private static final int SPARE_MANIFESTS = 16;
  private static final int FILES_A_MANIFEST = 2000;
  private static final String FLINK_CHECKPOINT = "flink.max-committed-checkpoint-id";

  private final Cleanup policy;
  private IcebergTable table;
  private boolean stale;

  IcebergCleanup(IcebergTable table, Cleanup policy) {
    this.table = table;
    this.policy = policy;
  }

  List<Cleanup.Step> steps() {
    return List.of(
        step(false, this::dropUnusedMasks),
        step(false, this::rewriteManifests),
        step(false, this::expire),
        step(true, this::removeOrphans));
  }

  Cleanup.Backlog backlog() {
    List<String> problems = new ArrayList<>();
    if (hasTooManyManifests()) {
      problems.add("it has too many manifests");
    }
    List<Snapshot> expirable = expirable();
    if (!expirable.isEmpty()) {
      problems.add("snapshots are past their age");
    }
    return new Cleanup.Backlog(
        expirable.size(),
        new Reachable(table).freedBy(expirable).values().stream().mapToLong(Long::longValue).sum(),
        problems);
  }

  private Cleanup.Step step(boolean costly, Supplier<Cleanup.Outcome> work) {
    return new Cleanup.Step(
        costly,
        () -> {
          if (stale) {
            table = table.refreshed();
          }
          stale = true;
          Cleanup.Outcome outcome = table.unlessExpired(work);
          stale = false;
          return outcome;
        });
  }

  private Cleanup.Outcome dropUnusedMasks() {
    int unused = new Reachable(table).danglingDeletes().size();
    if (unused == 0) {
      return Cleanup.Outcome.NOTHING;
    }
    return commit(
        "drop " + Units.count(unused, "delete file") + " that mask nothing",
        () -> table.commit(Change.of("maintain", new FileChange.DropUnusedMasks())));
  }

  /** Neighbouring partitions share a manifest, so that queries skip the rest. */
  private Cleanup.Outcome rewriteManifests() {
    if (!hasTooManyManifests()) {
      return Cleanup.Outcome.NOTHING;
    }
    Map<String, Integer> places = new HashMap<>();
    table.files(Filter.all(), List.of()).stream()
        .sorted(Comparator.comparing(file -> file.partition().toString()))
        .forEach(file -> places.put(file.location(), places.size() / FILES_A_MANIFEST));
    Change change = Change.of("maintain", new FileChange.None());
    return commit(
        "rewrite the manifests",
        () ->
            new IcebergCommit(table, change)
                .run(
                    (transaction, now) ->
                        IcebergCommit.sign(
                            transaction
                                .rewriteManifests()
                                .clusterBy(file -> places.getOrDefault(file.location(), 0)),
                            now,
                            change)));
  }

  private Cleanup.Outcome commit(String step, Supplier<IcebergTable> commit) {
    if (!policy.dryRun()) {
      table = commit.get();
    }
    return new Cleanup.Outcome(List.of(step), List.of(), List.of(), commits());
  }

  private int commits() {
    return policy.dryRun() ? 0 : 1;
  }

  private boolean hasTooManyManifests() {
    List<ManifestFile> manifests =
        table
            .snapshot()
            .map(snapshot -> snapshot.dataManifests(table.iceberg().io()))
            .orElse(List.of());
    long files =
        manifests.stream()
            .mapToLong(
                manifest ->
                    requireNonNullElse(manifest.addedFilesCount(), 0)
                        + requireNonNullElse(manifest.existingFilesCount(), 0))
            .sum();
    return manifests.size() > SPARE_MANIFESTS + table.specs().size() + 2 * files / FILES_A_MANIFEST;
  }

  private Cleanup.Outcome expire() {
    List<Snapshot> expired = expirable();
    if (expired.isEmpty()) {
      return Cleanup.Outcome.NOTHING;
    }
    Reachable reachable = new Reachable(table);
    Map<String, Long> freed = reachable.freedBy(expired);
    Deletions.Verdict verdict =
        policy.dryRun() ? table.gate().released(freed.keySet()) : reachable.expire(expiry());
    long bytes = verdict.cleared().stream().mapToLong(file -> freed.getOrDefault(file, 0L)).sum();
    String done =
        "expire %s, and delete %s (%s)"
            .formatted(
                Units.count(expired.size(), "snapshot"),
                Units.count(verdict.cleared().size(), "file"),
                Units.bytes(bytes));
    return new Cleanup.Outcome(List.of(done), verdict.keptByReason(), verdict.cleared(), commits());
  }

  private List<Snapshot> expirable() {
    return table.ownsFiles() ? expiry().apply() : List.of();
  }

  /**
   * Iceberg's own expiry, held back to each Flink sink's last checkpoint, which it looks for on
   * restart, to the versions that others await, and to what undo needs.
   */
  private ExpireSnapshots expiry() {
    Table iceberg = table.iceberg();
    long cutoff =
        table.host().clock().millis()
            - table
                .props()
                .number(
                    TableProperties.MAX_SNAPSHOT_AGE_MS,
                    TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT);
    IcebergReversal reversal = new IcebergReversal(table);
    // However old the snapshot before an optimize is, its files were in use until then.
    Optional<Snapshot> undoable =
        UndoNote.readable(table)
            .filter(note -> reversal.keptUntil(note).isAfter(table.host().clock().instant()))
            .flatMap(reversal::start);
    cutoff = Math.min(cutoff, undoable.map(Snapshot::timestampMillis).orElse(cutoff));
    Set<String> sinks = new HashSet<>();
    for (SnapshotRef branch :
        iceberg.refs().values().stream().filter(SnapshotRef::isBranch).toList()) {
      for (Snapshot snapshot : SnapshotUtil.ancestorsOf(branch.snapshotId(), iceberg::snapshot)) {
        Map<String, String> summary = requireNonNullElse(snapshot.summary(), Map.of());
        String sink =
            branch.snapshotId()
                + summary.getOrDefault(
                    "flink.operator-id", summary.getOrDefault("flink.job-id", ""));
        if (summary.containsKey(FLINK_CHECKPOINT) && sinks.add(sink)) {
          cutoff = Math.min(cutoff, snapshot.timestampMillis());
        }
      }
    }
    for (Version awaited : policy.awaited()) {
      cutoff = Math.min(cutoff, awaited.time());
    }
    return iceberg.expireSnapshots().expireOlderThan(cutoff);
  }

  private Cleanup.Outcome removeOrphans() {
    if (!table.ownsFiles()) {
      return Cleanup.Outcome.NOTHING;
    }
    List<String> left = new ArrayList<>();
    List<String> folders = table.folders();
    for (String folder : folders.subList(1, folders.size())) {
      if (!folder.equals(folders.get(0) + "/data")
          && !folder.equals(folders.get(0) + "/metadata")) {
        left.add("orphan removal in " + folder + ", which other tables may write to as well");
      }
    }
    try {
      Optional<Orphans> found = Orphans.find(table, policy.orphanAge());
      if (found.isPresent()) {
        return remove(found.get(), left);
      }
    } catch (CadastreException e) {
      left.add("orphan removal, since " + e.getMessage());
    }
    return new Cleanup.Outcome(List.of(), left, List.of(), 0);
  }

  private Cleanup.Outcome remove(Orphans orphans, List<String> left) {
    List<String> cleared = orphans.verdict().cleared();
    if (!policy.dryRun()) {
      orphans.verdict().delete();
    }
    left.addAll(orphans.verdict().keptByReason());
    if (!orphans.foreignMetadata().isEmpty()) {
      left.add(
          "%s outside the table's known history, with the files named there, since another catalog may use them, such as %s"
              .formatted(
                  Units.count(orphans.foreignMetadata().size(), "metadata file"),
                  orphans.foreignMetadata().iterator().next()));
    }
    String done =
        "delete %s (%s)"
            .formatted(Units.count(cleared.size(), "orphan file"), Units.bytes(orphans.bytes()));
    return new Cleanup.Outcome(cleared.isEmpty() ? List.of() : List.of(done), left, cleared, 0);
  }
}
