package dev.cadastre.internal.maintain;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.merge.Staging;
import dev.cadastre.internal.optimize.Group;
import dev.cadastre.internal.optimize.Planner;
import dev.cadastre.internal.optimize.Policy;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.RelativeDates;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableFile;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;

/** What a table needs under its policy, worked out from metadata alone. */
record Needs(IcebergTable table, Upkeep upkeep, StoredLayout stored, List<TableFile> files) {
  private static final int SPARE_MANIFESTS = 16;
  private static final int FILES_A_MANIFEST = 2000;
  private static final String FLINK_CHECKPOINT = "flink.max-committed-checkpoint-id";

  static Needs of(IcebergTable table) {
    StoredLayout stored = StoredLayout.read(table.iceberg());
    return new Needs(
        table,
        Upkeep.of(table.props()),
        stored,
        table.files(Filter.all(), stored.layout().columns()));
  }

  /**
   * The rewrites that pay, the best gain for each byte first, in groups of at most {@code bytes}.
   */
  List<Group> rewrites(long bytes) {
    Policy usual = upkeep.policy();
    Policy policy =
        new Policy(
            false,
            usual.tolerance(),
            usual.fewestRuns(),
            usual.maskedShare(),
            Math.max(1, Math.min(bytes, usual.groupBytes())));
    Set<Partition> busy = busyPartitions();
    List<TableFile> quiet =
        busy.isEmpty()
            ? files
            : files.stream().filter(file -> !busy.contains(file.partition())).toList();
    return new Planner(stored, table.spec(), table.schema(), policy, file -> false)
        .plan(quiet, true).stream()
            .sorted(Comparator.comparingDouble(group -> -worth(group)))
            .toList();
  }

  static double worth(Group group) {
    return group.gain() / Math.max(1, group.bytes());
  }

  /** The partitions that writers have added to within the quiet time. */
  Set<Partition> busyPartitions() {
    long since = System.currentTimeMillis() - upkeep.quietTime().toMillis();
    Set<Long> recent =
        table.metadata().snapshots().stream()
            .filter(
                snapshot ->
                    snapshot.timestampMillis() > since
                        && !DataOperations.REPLACE.equals(snapshot.operation()))
            .map(Snapshot::sequenceNumber)
            .collect(toSet());
    return upkeep.quietTime().isZero()
        ? Set.of()
        : files.stream()
            .filter(
                file -> recent.contains(requireNonNullElse(file.data().fileSequenceNumber(), 0L)))
            .map(TableFile::partition)
            .collect(toSet());
  }

  /** The files of partitions whose every row is older than the retention. */
  List<TableFile> pastRetention() {
    if (upkeep.retention().isZero()) {
      return List.of();
    }
    NestedField column =
        table.spec().fields().stream()
            .filter(field -> field.transform().preservesOrder() && !field.transform().isVoid())
            .map(field -> table.schema().findField(field.sourceId()))
            .filter(source -> RelativeDates.unitsPerDay(source.type()) > 0)
            .findFirst()
            .orElseThrow(
                () ->
                    badInput(
                        "A retention needs a partition on a date or a time, and '"
                            + table.name()
                            + "' has none. Add one, or unset cadastre.maintain.retention."));
    long cutoff =
        (long)
            Math.floor(
                (System.currentTimeMillis() - upkeep.retention().toMillis())
                    / 86_400_000.0
                    * RelativeDates.unitsPerDay(column.type()));
    Filter kept =
        Filter.or(
            List.of(
                new Filter.Compare(column.fieldId(), Filter.Operator.AT_LEAST, cutoff),
                new Filter.IsNull(column.fieldId())));
    return files.stream().filter(table.partitionTest(kept).negate()).toList();
  }

  boolean hasTooManyManifests() {
    int manifests =
        table
            .snapshot()
            .map(snapshot -> snapshot.dataManifests(table.iceberg().io()).size())
            .orElse(0);
    return manifests
        > SPARE_MANIFESTS + table.iceberg().specs().size() + 2 * files.size() / FILES_A_MANIFEST;
  }

  /**
   * For each file, the manifest to put it in. Neighbouring partitions share one, so that queries
   * skip the rest.
   */
  Map<String, Integer> manifestOfEachFile() {
    Comparator<TableFile> order = Comparator.comparing(file -> file.partition().toString());
    Map<String, Integer> places = new HashMap<>();
    files.stream()
        .sorted(order)
        .forEach(file -> places.put(file.location(), places.size() / FILES_A_MANIFEST));
    return places;
  }

  boolean mayDeleteFiles() {
    return table.props().flag(TableProperties.GC_ENABLED, true);
  }

  /**
   * Iceberg's own expiry, held back to each Flink sink's last checkpoint, which it looks for on
   * restart, and to where each watcher of this table has come.
   */
  ExpireSnapshots expiry() {
    long cutoff =
        System.currentTimeMillis()
            - table
                .props()
                .number(
                    TableProperties.MAX_SNAPSHOT_AGE_MS,
                    TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT);
    Set<String> sinks = new HashSet<>();
    for (SnapshotRef branch : table.iceberg().refs().values()) {
      for (Snapshot snapshot :
          branch.isBranch()
              ? SnapshotUtil.ancestorsOf(branch.snapshotId(), table.iceberg()::snapshot)
              : List.<Snapshot>of()) {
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
    for (Snapshot awaited : new Staging(table).awaited()) {
      cutoff = Math.min(cutoff, awaited.timestampMillis());
    }
    return table.iceberg().expireSnapshots().expireOlderThan(cutoff);
  }

  List<Snapshot> expirable() {
    return mayDeleteFiles() ? expiry().apply() : List.of();
  }
}
