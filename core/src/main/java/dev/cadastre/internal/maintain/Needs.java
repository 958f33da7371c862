package dev.cadastre.internal.maintain;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.cdc.Staging;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.optimize.Group;
import dev.cadastre.internal.optimize.Planner;
import dev.cadastre.internal.optimize.Policy;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.table.state.StoredLayout;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Types.NestedField;

/** What a table needs under its policy, worked out from metadata alone. */
record Needs(
    LakeTable table, MaintenancePolicy policy, StoredLayout stored, List<TableFile> files) {

  static Needs of(LakeTable table) {
    StoredLayout stored = table.layout();
    return new Needs(
        table,
        MaintenancePolicy.of(table.props()),
        stored,
        table.files(Filter.all(), stored.layout().columns()));
  }

  /**
   * The rewrites that pay, the best gain for each byte first, in groups of at most {@code bytes}.
   */
  List<Group> rewrites(long bytes) {
    Policy usual = policy.rewrites();
    Policy bounded =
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
    return new Planner(stored, table.spec(), table.schema(), bounded, file -> false)
        .plan(quiet, true).stream()
            .sorted(Comparator.comparingDouble(group -> -worth(group)))
            .toList();
  }

  static double worth(Group group) {
    return group.gain() / Math.max(1, group.bytes());
  }

  /** The partitions that writers have added to within the quiet time. */
  Set<Partition> busyPartitions() {
    if (policy.quietTime().isZero()) {
      return Set.of();
    }
    long since = table.host().clock().millis() - policy.quietTime().toMillis();
    Set<Long> recent =
        table.history().versions().stream()
            .filter(version -> version.time() > since && version.kind() != Version.Kind.REWRITE)
            .map(Version::sequence)
            .collect(toSet());
    return files.stream()
        .filter(file -> recent.contains(file.addedIn()))
        .map(TableFile::partition)
        .collect(toSet());
  }

  /** The files of partitions whose every row is older than the retention. */
  List<TableFile> pastRetention() {
    return pastRetention(Duration.ZERO);
  }

  /** The same, for those that have been so for some time. */
  List<TableFile> pastRetention(Duration overdue) {
    if (policy.retention().isZero()) {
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
                (table.host().clock().millis() - policy.retention().plus(overdue).toMillis())
                    / 86_400_000.0
                    * RelativeDates.unitsPerDay(column.type()));
    Filter kept =
        Filter.or(
            List.of(
                new Filter.Compare(column.fieldId(), Filter.Operator.AT_LEAST, cutoff),
                new Filter.IsNull(column.fieldId())));
    return files.stream().filter(table.partitionTest(kept).negate()).toList();
  }

  /** The versions that watchers have yet to merge from this table. */
  List<Version> awaited(Warehouse warehouse) {
    return table.ownsFiles() ? new Staging(warehouse, table).awaited() : List.of();
  }
}
