package dev.cadastre.internal.optimize;

import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.CostModel;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.table.Placement;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableSample;
import java.util.ArrayList;
import java.util.IdentityHashMap;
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
 *
 * <p>A stray file that spans k settled files is read about √k times as often as one of them. So a
 * stray of size 1 over 64 files costs 7 extra files, or 11% of the region.
 */
final class RegionPlanner {
  /** A leaf that has grown to between these sizes is split. */
  private static final double OVERFULL = 2.1;

  private static final double LARGEST_SPLIT = 4;
  private static final int MOST_COMPARED = 128;

  /**
   * New rows that are read more than this many times as often as old ones are wanted, and no cut
   * would help.
   */
  private static final double MOST_AVOIDABLE = 3;

  private final StoredLayout stored;
  private final Schema schema;
  private final Policy policy;
  private final Function<TableFile, Optional<Placement>> placement;
  private final boolean whole;
  private final IdentityHashMap<TableFile, List<Bounds>> boxes = new IdentityHashMap<>();

  private final IdentityHashMap<TableFile, Double> shares = new IdentityHashMap<>();

  /**
   * What the layout's queries read of the largest run, which was cut as a whole; 0 where that says
   * nothing.
   */
  private double settledShare;

  /** The groups for a region, and the excess cost and the size of what they leave alone. */
  private record Outcome(List<Group> groups, double excess, double size) {}

  RegionPlanner(
      StoredLayout stored,
      Schema schema,
      Policy policy,
      Function<TableFile, Optional<Placement>> placement,
      boolean whole) {
    this.stored = stored;
    this.schema = schema;
    this.policy = policy;
    this.placement = placement;
    this.whole = whole;
  }

  List<Group> plan(List<TableFile> files) {
    List<Run> runs = runs(files);
    settledShare =
        runs.size() < 2
                || stored.layout().queries().isEmpty()
                || stored.layout().strategy() == Layout.Strategy.SORT
            ? 0
            : share(runs.get(runs.size() - 1).files());
    return plan(stored.layout().tree(), "", files).groups();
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
    double own = Math.max(excess(strays, files, size), measuredExcess(strays, all));
    List<Group> merges = merges(here, strays, region, leaf, size, own);
    List<Group> groups = new ArrayList<>(merges);
    // Rows that are about to sink would be rewritten twice if their regions were planned now.
    boolean sinking = !merges.isEmpty() && Run.size(Run.files(here), stored.target()) >= 2;
    double excess = merges.isEmpty() ? own : Math.min(own, afterMerge(strays, size));
    double left = Run.size(Run.files(here), stored.target());
    if (!leaf && node instanceof Node.Split split) {
      for (char side : new char[] {'0', '1'}) {
        Outcome child =
            plan(
                side == '0' ? split.left() : split.right(),
                region + side,
                sides.getOrDefault(side, List.of()));
        groups.addAll(sinking && !fits ? List.of() : child.groups());
        excess += child.excess();
        left += child.size();
      }
    }
    excess = Math.max(excess, fits ? excessOfGrowth(all, files, size) : 0);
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
        Math.max(0, excess - afterMerge(strays, size)) + Policy.OPENING_COST * files.size();
    return Run.lots(files, policy.groupBytes()).stream()
        .filter(lot -> runs(lot).size() > 1 || !runs(lot).get(0).placed())
        .map(lot -> new Group(Group.Kind.ROUTE, lot, region, gain * lot.size() / files.size()))
        .toList();
  }

  private double excess(List<Run> strays, List<TableFile> region, double size) {
    List<TableFile> compared = TableSample.spread(region, MOST_COMPARED);
    List<List<Bounds>> comparedBoxes =
        strays.isEmpty() ? List.of() : compared.stream().map(this::box).toList();
    long comparedRows = Math.max(1, TableFile.rows(compared));
    double excess = 0;
    for (Run run : strays) {
      for (TableFile file : run.files()) {
        // Rows that arrive in the layout's own order, as times do, overlap far less than their
        // place suggests.
        List<Bounds> box = box(file);
        long rows = 0;
        for (int i = 0; i < compared.size(); i++) {
          rows += Bounds.overlap(box, comparedBoxes.get(i)) ? compared.get(i).rows() : 0;
        }
        double overlapped = size * rows / comparedRows;
        double own = Run.size(List.of(file), stored.target());
        double spanned = Math.min(size / Math.max(1, run.size()), overlapped / Math.max(1, own));
        excess += own * Math.max(0, Math.sqrt(spanned) - 1);
      }
    }
    return excess;
  }

  /**
   * Strays that overlap nothing, such as a week of new rows, may still be opened by many of the
   * known queries.
   */
  private double measuredExcess(List<Run> strays, List<Run> region) {
    if (strays.isEmpty() || settledShare == 0) {
      return 0;
    }
    double usual = Math.max(settledShare, share(region.get(region.size() - 1).files()));
    List<TableFile> files = Run.files(strays);
    return Run.size(files, stored.target()) * (Math.min(MOST_AVOIDABLE, share(files) / usual) - 1);
  }

  /**
   * A region that grows at one edge is cut a few files at a time, into slices that overlap nothing
   * and yet suit the queries badly. It counts only once it has doubled, so a row is cut afresh few
   * times.
   */
  private double excessOfGrowth(List<Run> runs, List<TableFile> files, double size) {
    boolean doubled = size >= LARGEST_SPLIT && runs.get(runs.size() - 1).size() <= size / 2;
    return doubled && settledShare > 0 ? size * (share(files) / settledShare - 1) : 0;
  }

  private double share(List<TableFile> files) {
    List<TableFile> some = TableSample.spread(files, MOST_COMPARED);
    return some.stream()
            .mapToDouble(file -> file.rows() * shares.computeIfAbsent(file, this::share))
            .sum()
        / Math.max(1, TableFile.rows(some));
  }

  private double share(TableFile file) {
    return CostModel.share(
        stored.layout().queries(), List.of(new CostModel.Block(1, file.bounds(schema))));
  }

  private static double afterMerge(List<Run> strays, double size) {
    double merged = strays.stream().mapToDouble(Run::size).sum();
    return merged * Math.max(0, Math.sqrt(size / Math.max(1, merged)) - 1);
  }

  private List<Bounds> box(TableFile file) {
    return boxes.computeIfAbsent(
        file,
        key ->
            stored.layout().keys().stream()
                .map(each -> file.bounds(schema).apply(each.column()))
                .toList());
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
