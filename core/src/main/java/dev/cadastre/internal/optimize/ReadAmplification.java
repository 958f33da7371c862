package dev.cadastre.internal.optimize;

import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.StoredLayout;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.OptionalDouble;
import org.apache.iceberg.Schema;

/**
 * Estimates how many more files queries open in one partition than they would after a rewrite.
 *
 * <p>A stray file that spans k settled files is read about √k times as often as one of them. So a
 * stray of size 1 over 64 files costs 7 extra files, or 11% of the region.
 */
final class ReadAmplification {
  private static final int MOST_COMPARED = 128;

  /** A region of fewer files than this gains little from being cut afresh. */
  private static final double SMALLEST_GROWN = 4;

  /**
   * New rows that are read more than this many times as often as old ones are wanted, and no cut
   * would help.
   */
  private static final double MOST_AVOIDABLE = 3;

  private final StoredLayout stored;
  private final Schema schema;
  private final IdentityHashMap<TableFile, List<Bounds>> boxes = new IdentityHashMap<>();
  private final IdentityHashMap<TableFile, Double> shares = new IdentityHashMap<>();

  /** What the layout's queries read of the largest run, which was cut as a whole. */
  private final OptionalDouble settledShare;

  /** For a partition with these runs, the smallest first. */
  ReadAmplification(StoredLayout stored, Schema schema, List<Run> runs) {
    this.stored = stored;
    this.schema = schema;
    boolean measurable =
        runs.size() > 1
            && !stored.layout().queries().isEmpty()
            && stored.layout().strategy() != Layout.Strategy.SORT;
    this.settledShare =
        measurable
            ? OptionalDouble.of(share(largest(runs).files())).stream()
                .filter(share -> share > 0)
                .findFirst()
            : OptionalDouble.empty();
  }

  /** What some strays cost in a region, which has these files in these runs. */
  double ofStrays(List<Run> strays, List<Run> runs, List<TableFile> files) {
    return strays.isEmpty() ? 0 : Math.max(byOverlap(strays, files), byQueries(strays, runs));
  }

  /** What the strays would still cost as one run, in a region of this size. */
  static double onceMerged(List<Run> strays, double size) {
    double merged = strays.stream().mapToDouble(Run::size).sum();
    return spanning(merged, size / Math.max(1, merged));
  }

  /**
   * A region that grows at one edge is cut a few files at a time, into slices that overlap nothing
   * and yet suit the queries badly. It counts only once it has doubled, so a row is cut afresh few
   * times.
   */
  double ofGrowth(List<Run> runs, List<TableFile> files) {
    double size = size(files);
    boolean doubled = size >= SMALLEST_GROWN && largest(runs).size() <= size / 2;
    return doubled && settledShare.isPresent()
        ? size * (share(files) / settledShare.getAsDouble() - 1)
        : 0;
  }

  private double byOverlap(List<Run> strays, List<TableFile> region) {
    double size = size(region);
    List<TableFile> compared = TableSample.spread(region, MOST_COMPARED);
    List<List<Bounds>> comparedBoxes = compared.stream().map(this::box).toList();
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
        double own = size(List.of(file));
        excess +=
            spanning(own, Math.min(size / Math.max(1, run.size()), overlapped / Math.max(1, own)));
      }
    }
    return excess;
  }

  /**
   * Strays that overlap nothing, such as a week of new rows, may still be opened by many of the
   * known queries.
   */
  private double byQueries(List<Run> strays, List<Run> region) {
    if (settledShare.isEmpty()) {
      return 0;
    }
    double usual = Math.max(settledShare.getAsDouble(), share(largest(region).files()));
    List<TableFile> files = Run.files(strays);
    return size(files) * (Math.min(MOST_AVOIDABLE, share(files) / usual) - 1);
  }

  private static double spanning(double size, double spanned) {
    return size * Math.max(0, Math.sqrt(spanned) - 1);
  }

  private static Run largest(List<Run> runs) {
    return runs.get(runs.size() - 1);
  }

  private double size(List<TableFile> files) {
    return Run.size(files, stored.target());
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

  private List<Bounds> box(TableFile file) {
    return boxes.computeIfAbsent(
        file,
        key ->
            stored.layout().keys().stream()
                .map(each -> file.bounds(schema).apply(each.column()))
                .toList());
  }
}
