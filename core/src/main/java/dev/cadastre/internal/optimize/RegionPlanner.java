package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.table.state.StoredLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;

/**
 * Plans one partition under an ordered layout. New rows wait at inner nodes of the tree, merge
 * there in tiers, and sink as their files grow. A region is rewritten whole only once they cost
 * queries too much.
 */
final class RegionPlanner {
  /** A leaf that has grown to between these sizes is split. */
  private static final double OVERFULL = 2.1;

  private static final double LARGEST_SPLIT = 4;

  private final StoredLayout stored;
  private final Policy policy;
  private final Function<TableFile, Optional<Placement>> placement;
  private final boolean whole;
  private final List<TableFile> partition;
  private final ReadAmplification estimates;

  /** The groups for a region, and the excess cost and the size of what they leave alone. */
  private record Outcome(List<Group> groups, double excess, double size) {}

  RegionPlanner(
      StoredLayout stored,
      Schema schema,
      Policy policy,
      Function<TableFile, Optional<Placement>> placement,
      List<TableFile> partition,
      boolean whole) {
    this.stored = stored;
    this.policy = policy;
    this.placement = placement;
    this.whole = whole;
    this.partition = partition;
    this.estimates = new ReadAmplification(stored, schema, runs(partition));
  }

  List<Group> plan() {
    return plan(stored.layout().tree(), "", partition).groups();
  }

  private Outcome plan(Node node, String region, List<TableFile> files) {
    List<Run> all = runs(files);
    double size = Run.size(files, stored.target());
    if (all.isEmpty() || (all.size() == 1 && all.get(0).placed())) {
      return new Outcome(List.of(), 0, size);
    }
    Map<Character, List<TableFile>> sides =
        files.stream().collect(groupingBy(file -> side(file, node, region)));
    List<Run> here = runs(sides.getOrDefault('.', List.of()));
    boolean fits = TableFile.bytes(files) <= policy.groupBytes();
    boolean leaf = !(node instanceof Node.Split) || (sides.size() == 1 && !here.isEmpty() && fits);
    List<Run> strays =
        leaf && here.get(here.size() - 1).placed() ? here.subList(0, here.size() - 1) : here;
    double own = estimates.ofStrays(strays, all, files);
    List<Group> merges = merges(here, strays, region, leaf, size, own);
    List<Group> groups = new ArrayList<>(merges);
    // Rows that are about to sink would be rewritten twice if their regions were planned now.
    boolean sinking = !merges.isEmpty() && Run.size(Run.files(here), stored.target()) >= 2;
    double excess =
        merges.isEmpty() ? own : Math.min(own, ReadAmplification.onceMerged(strays, size));
    double left = Run.size(Run.files(here), stored.target());
    if (!leaf && node instanceof Node.Split split) {
      for (char side : new char[] {'0', '1'}) {
        Outcome child =
            plan(
                side == '0' ? split.left() : split.right(),
                region + side,
                sides.getOrDefault(side, List.of()));
        if (!sinking || fits) {
          groups.addAll(child.groups());
        }
        excess += child.excess();
        left += child.size();
      }
    }
    excess = Math.max(excess, fits ? estimates.ofGrowth(all, files) : 0);
    boolean outgrown =
        leaf
            && size > OVERFULL
            && size <= LARGEST_SPLIT
            && Run.size(Run.files(strays), stored.target()) >= size / 3;
    boolean allStrays =
        strays.size() == all.size()
            && !merges.isEmpty()
            && merges.get(0).files().size() == files.size();
    if (fits
        && (excess >= policy.tolerance() * left
            || outgrown
            || allStrays
            || (!strays.isEmpty() && policy.isCheap(TableFile.bytes(files))))) {
      double gain = Math.max(own, excess) + groups.stream().mapToDouble(Group::gain).sum();
      return new Outcome(
          List.of(
              new Group(
                  whole ? Group.Kind.CLUSTER : Group.Kind.ROUTE, Run.files(all), region, gain)),
          0,
          0);
    }
    return new Outcome(groups, excess, left);
  }

  /** The runs at one node that are worth merging without the rest. */
  private List<Group> merges(
      List<Run> here, List<Run> strays, String region, boolean leaf, double size, double excess) {
    // In a leaf, merging runs as large as a group would only make others just like them.
    Predicate<Run> movable =
        run -> !leaf || !run.placed() || TableFile.bytes(run.files()) < policy.groupBytes() / 2;
    List<Run> candidates = strays.stream().filter(movable).toList();
    double unplaced = candidates.stream().filter(run -> !run.placed()).mapToDouble(Run::size).sum();
    boolean costly = excess >= policy.tolerance() * size;
    List<Run> chosen;
    if (unplaced > (policy.eager() ? 0 : Math.min(0.5, policy.tolerance() * size))
        || (candidates.size() > 1 && (policy.eager() || costly))) {
      chosen = candidates;
    } else {
      chosen =
          Run.tier(
              here.stream().filter(movable.and(run -> !leaf || run.size() < 1)).toList(),
              policy.fewestRuns());
    }
    List<TableFile> files = Run.files(chosen);
    double gain =
        Math.max(0, excess - ReadAmplification.onceMerged(strays, size))
            + Policy.OPENING_COST * files.size();
    return TableFile.pack(files, policy.groupBytes()).stream()
        .filter(bin -> runs(bin).size() > 1 || !runs(bin).get(0).placed())
        .map(bin -> new Group(Group.Kind.ROUTE, bin, region, gain * bin.size() / files.size()))
        .toList();
  }

  /** The child that holds a file, or a dot if the file belongs to the node itself. */
  private char side(TableFile file, Node node, String region) {
    String own = placement.apply(file).map(Placement::region).orElse("");
    return node instanceof Node.Split && own.length() > region.length()
        ? own.charAt(region.length())
        : '.';
  }

  private List<Run> runs(List<TableFile> files) {
    return Run.of(files, stored, placement);
  }
}
