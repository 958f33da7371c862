package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.table.state.StoredLayout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;

/** Decides which files to rewrite. It sees only their sizes, names, bounds and deletes. */
public final class Planner {
  /** With a 256 MB target, files under 192 MB are small, and those over 460 MB too large. */
  private static final double SMALL = 0.75;

  private static final double LARGE = 1.8;

  /** Small partitions share a commit, up to this many files' worth. */
  private static final int BATCH_FILES = 4;

  private final StoredLayout stored;
  private final PartitionSpec spec;
  private final Schema schema;
  private final Policy policy;
  private final Predicate<TableFile> forced;
  private final String stamp;

  /** {@code forced} accepts files to rewrite even though they are in place. */
  public Planner(
      StoredLayout stored,
      PartitionSpec spec,
      Schema schema,
      Policy policy,
      Predicate<TableFile> forced) {
    this.stored = stored;
    this.spec = spec;
    this.schema = schema;
    this.policy = policy;
    this.forced = forced;
    this.stamp = stored.stamp();
  }

  /**
   * {@code whole} says that the files are all of their partitions', so that regions may be cut
   * afresh.
   */
  public List<Group> plan(List<TableFile> files, boolean whole) {
    List<TableFile> outdated =
        files.stream().filter(file -> file.spec().specId() != spec.specId()).toList();
    if (policy.eager() && !outdated.isEmpty()) {
      return TableFile.pack(outdated, policy.groupBytes()).stream()
          .map(bin -> new Group(Group.Kind.REPARTITION, bin, "", bin.size()))
          .toList();
    }
    List<Group> moved = new ArrayList<>();
    List<Group> groups = new ArrayList<>();
    files.stream()
        .filter(file -> file.spec().specId() == spec.specId())
        .collect(groupingBy(TableFile::partition, LinkedHashMap::new, Collectors.toList()))
        .values()
        .forEach(
            partition ->
                groups.addAll(
                    stored.layout().strategy() == Layout.Strategy.PACK
                        ? pack(partition)
                        : cluster(partition, whole)));
    // Small files of an earlier partitioning, as after a rollback, are as costly as any.
    outdated.stream()
        .collect(groupingBy(TableFile::partition, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .flatMap(partition -> pack(partition).stream())
        .forEach(
            group -> moved.add(new Group(Group.Kind.REPARTITION, group.files(), "", group.gain())));
    Set<String> taken =
        Stream.concat(groups.stream(), moved.stream())
            .flatMap(group -> group.files().stream())
            .map(TableFile::location)
            .collect(toSet());
    List<Group> planned = new ArrayList<>(spec.isPartitioned() ? batched(groups) : groups);
    planned.addAll(moved);
    List<TableFile> masked =
        files.stream()
            .filter(file -> !taken.contains(file.location()) && policy.deletesAreDue(file))
            .toList();
    for (List<TableFile> bin : TableFile.pack(masked, batchBytes())) {
      planned.add(
          new Group(Group.Kind.PURGE, bin, "", bin.stream().mapToDouble(this::maskedCost).sum()));
    }
    return planned;
  }

  private Optional<Placement> placement(TableFile file) {
    if (file.placement().isEmpty()
        && !policy.eager()
        && stored.layout().tree() instanceof Node.Split) {
      // Another engine's file that lies within one leaf is as good as placed.
      return stored
          .layout()
          .tree()
          .leafHolding(file.bounds(schema))
          .map(region -> new Placement(stamp, region, "commit " + file.sequence()));
    }
    return file.placement()
        .filter(placement -> placement.stamp().equals(stamp) && !forced.test(file));
  }

  private List<Group> cluster(List<TableFile> files, boolean whole) {
    return new RegionPlanner(stored, schema, policy, this::placement, files, whole).plan();
  }

  private List<Group> pack(List<TableFile> files) {
    Predicate<TableFile> misfit =
        file ->
            forced.test(file)
                || (size(file) > LARGE && file.rows() > 1 && placement(file).isEmpty());
    List<Run> small =
        Run.of(
            files.stream().filter(misfit.negate().and(file -> size(file) < SMALL)).toList(),
            stored,
            this::placement);
    List<TableFile> chosen = new ArrayList<>(files.stream().filter(misfit).toList());
    if (!policy.eager()) {
      chosen.addAll(Run.files(Run.tier(small, policy.fewestRuns())));
    } else if (small.size() > 1 || !chosen.isEmpty()) {
      chosen.addAll(Run.files(small));
    }
    chosen.sort(Comparator.comparingLong(TableFile::sequence));
    return TableFile.pack(chosen, policy.groupBytes()).stream()
        .filter(bin -> bin.size() > 1 || misfit.test(bin.get(0)))
        .map(
            bin ->
                new Group(
                    Group.Kind.PACK,
                    bin,
                    "",
                    Policy.OPENING_COST * Math.abs(bin.size() - Run.size(bin, stored.target()))))
        .toList();
  }

  private List<Group> batched(List<Group> groups) {
    List<Group> batches = new ArrayList<>();
    List<Group> open = new ArrayList<>();
    long bytes = 0;
    Set<Partition> partitions = new HashSet<>();
    for (Group group : groups) {
      if (!open.isEmpty()
          && (bytes + group.bytes() > batchBytes()
              || partitions.contains(group.files().get(0).partition()))) {
        batches.add(joined(open));
        open.clear();
        partitions.clear();
        bytes = 0;
      }
      open.add(group);
      partitions.add(group.files().get(0).partition());
      bytes += group.bytes();
    }
    if (!open.isEmpty()) {
      batches.add(joined(open));
    }
    return batches;
  }

  private static Group joined(List<Group> groups) {
    return new Group(
        groups.get(0).kind(),
        groups.stream().flatMap(group -> group.files().stream()).toList(),
        "",
        groups.stream().mapToDouble(Group::gain).sum());
  }

  private long batchBytes() {
    return Math.min(policy.groupBytes(), BATCH_FILES * Target.DEFAULT_BYTES);
  }

  private double maskedCost(TableFile file) {
    return size(file) * file.maskedRows() / Math.max(1, file.rows())
        + Policy.OPENING_COST * file.deletes().size();
  }

  private double size(TableFile file) {
    return stored.target().filled(file.bytes(), file.rows());
  }
}
