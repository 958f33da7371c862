package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.Inventory;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** An Iceberg table's snapshots as versions. */
record IcebergHistory(IcebergTable table) implements History {
  /** The keys under which engines name the job that made a snapshot. */
  private static final List<String> WRITERS =
      List.of(
          "flink.job-id",
          "spark.app.id",
          "app-id",
          IcebergCommit.WRITER,
          "trino_user",
          "engine-name");

  static Version version(Snapshot snapshot) {
    Map<String, String> summary = requireNonNullElse(snapshot.summary(), Map.of());
    ToLongFunction<String> count = key -> new Props(summary).number(key, 0);
    Function<String, Version.Counts> counts =
        word ->
            new Version.Counts(
                count.applyAsLong(word + "-data-files"),
                count.applyAsLong(word + "-records"),
                count.applyAsLong(word.replace("deleted", "removed") + "-files-size"),
                count.applyAsLong(word.replace("deleted", "removed") + "-delete-files"));
    Version.Counts removed = counts.apply("deleted");
    long masked =
        count.applyAsLong(SnapshotSummary.ADDED_POS_DELETES_PROP)
            + count.applyAsLong(SnapshotSummary.ADDED_EQ_DELETES_PROP);
    return new Version(
        snapshot.snapshotId(),
        snapshot.parentId(),
        snapshot.sequenceNumber(),
        snapshot.timestampMillis(),
        kind(snapshot.operation(), summary),
        snapshot.operation(),
        summary.get(IcebergCommit.OPERATION),
        WRITERS.stream().map(summary::get).filter(Objects::nonNull).findFirst().orElse(""),
        counts.apply("added"),
        removed,
        counts.apply("total"),
        new Props(summary)
            .number(IcebergCommit.ROWS_CHANGED, masked > 0 ? masked : removed.rows()));
  }

  private static Version.Kind kind(@Nullable String operation, Map<String, String> summary) {
    if ("true".equals(summary.get(SnapshotSummary.REPLACE_PARTITIONS_PROP))) {
      return Version.Kind.REPLACE_PARTITIONS;
    }
    return switch (requireNonNullElse(operation, "")) {
      case DataOperations.APPEND -> Version.Kind.APPEND;
      case DataOperations.REPLACE -> Version.Kind.REWRITE;
      case DataOperations.OVERWRITE -> Version.Kind.OVERWRITE;
      case DataOperations.DELETE -> Version.Kind.DELETE;
      default -> Version.Kind.UNKNOWN;
    };
  }

  @Override
  public List<Version> versions() {
    return table.metadata().snapshots().stream().map(IcebergHistory::version).toList();
  }

  @Override
  public List<Version> ancestors() {
    List<Version> ancestors = new ArrayList<>();
    table
        .snapshot()
        .ifPresent(
            last ->
                SnapshotUtil.ancestorsOf(last.snapshotId(), table.iceberg()::snapshot)
                    .forEach(snapshot -> ancestors.add(version(snapshot))));
    return ancestors;
  }

  @Override
  public Optional<Version> find(long id) {
    return Optional.ofNullable(table.iceberg().snapshot(id)).map(IcebergHistory::version);
  }

  @Override
  public Optional<Version> asOf(long time) {
    return Optional.ofNullable(SnapshotUtil.nullableSnapshotIdAsOfTime(table.iceberg(), time))
        .flatMap(this::find);
  }

  @Override
  public Map<String, Ref> refs() {
    Map<String, Ref> refs = new TreeMap<>();
    table
        .iceberg()
        .refs()
        .forEach(
            (name, ref) ->
                refs.put(
                    name,
                    new Ref(
                        find(ref.snapshotId()).orElseThrow(),
                        ref.isBranch(),
                        new Retention(
                            duration(ref.maxRefAgeMs()),
                            ref.minSnapshotsToKeep(),
                            duration(ref.maxSnapshotAgeMs())))));
    return refs;
  }

  @Override
  public LakeTable at(Version version) {
    return table.at(
        table.iceberg().snapshot(version.id()),
        SnapshotUtil.schemaFor(table.iceberg(), version.id()));
  }

  @Override
  public LakeTable at(Ref ref) {
    return ref.branch()
        ? table.at(table.iceberg().snapshot(ref.version().id()), table.schema())
        : at(ref.version());
  }

  @Override
  public List<TableFile> appendedSince(long id) {
    List<TableFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks =
        table.iceberg().newIncrementalAppendScan().fromSnapshotExclusive(id).planFiles()) {
      tasks.forEach(
          task -> files.add(IcebergFiles.of(task.file(), table.iceberg().specs(), List.of())));
    } catch (IOException | IllegalArgumentException e) {
      throw failure(
          "What '"
              + table.name()
              + "' gained since snapshot "
              + id
              + " can no longer be told; its snapshots were expired or rolled back",
          e);
    }
    files.sort(Comparator.comparingLong(TableFile::sequence));
    return files;
  }

  @Override
  public boolean emptiesPartitions(Version version) {
    Table iceberg = table.iceberg();
    SnapshotChanges changes =
        SnapshotChanges.builderFor(iceberg).snapshot(iceberg.snapshot(version.id())).build();
    Set<Partition> emptied = new HashSet<>();
    changes
        .removedDataFiles()
        .forEach(file -> emptied.add(IcebergFiles.partition(file, iceberg.specs())));
    Set<String> added = new HashSet<>();
    changes.addedDataFiles().forEach(file -> added.add(file.location()));
    return at(version).files(Filter.all(), List.of()).stream()
        .noneMatch(file -> emptied.contains(file.partition()) && !added.contains(file.location()));
  }

  @Override
  public Inventory inventory() {
    return new Reachable(table);
  }

  @Override
  public Cleanup.Backlog backlog(List<Version> awaited) {
    return new IcebergCleanup(table, new Cleanup(Duration.ZERO, awaited, true)).backlog();
  }

  @Override
  public Reversal reversal() {
    return new IcebergReversal(table);
  }

  private static @Nullable Duration duration(@Nullable Long millis) {
    return millis == null ? null : Duration.ofMillis(millis);
  }
}
