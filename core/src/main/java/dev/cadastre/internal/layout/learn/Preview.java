package dev.cadastre.internal.layout.learn;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Routing;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The files and row groups that a routing would make of a sample. */
public final class Preview {
  /** Staggers the picks, which would otherwise keep step with a tree's own pattern. */
  private static final double GOLDEN = 0.6180339887;

  /** Some rows, and the bounds that they lie within. */
  public record Group(long rows, Map<Integer, Bounds> box) {}

  private Preview() {}

  /** Each planned file that has rows, with the bounds that its columns are expected to reach. */
  public static List<CostModel.Block> files(Sample sample, Routing routing, List<Integer> columns) {
    List<Cell> blocks = Cell.of(sample).leaves(routing.tree());
    List<CostModel.Block> files = new ArrayList<>();
    int next = 0;
    for (Routing.PlannedFile file : routing.files()) {
      List<Cell> own = blocks.subList(next, next + file.blocks());
      next += file.blocks();
      Map<Integer, Bounds> bounds = bounds(sample, own, columns);
      long rows = rows(sample, own);
      if (rows > 0) {
        files.add(new CostModel.Block(rows, column -> bounds.getOrDefault(column, Bounds.UNKNOWN)));
      }
    }
    return files;
  }

  /**
   * Up to {@code count} runs of {@code length} row groups, picked in proportion to their rows. The
   * boxes are on those of the columns that the routing cuts, or partitions by.
   */
  public static List<Group> groups(
      Sample sample, Routing routing, Collection<Integer> columns, int count, int length) {
    List<Cell> blocks = Cell.of(sample).leaves(routing.tree());
    Map<Integer, Group> picked = new TreeMap<>();
    long reached = 0;
    int picks = 0;
    for (int place = 0; place < blocks.size(); place++) {
      reached += blocks.get(place).size();
      for (;
          picks < count && (picks + picks * GOLDEN % 1) * sample.size() / count < reached;
          picks++) {
        int from = place / length * length;
        List<Cell> run = blocks.subList(from, Math.min(blocks.size(), from + length));
        Set<Integer> cut =
            run.stream()
                .flatMap(cell -> cell.path().stream())
                .map(turn -> turn.cut().keys().get(0).column())
                .collect(toSet());
        boolean partitioned = cut.stream().anyMatch(sample.partitionFields()::contains);
        List<Integer> bounded =
            columns.stream()
                .filter(column -> sample.has(column) && (partitioned || cut.contains(column)))
                .toList();
        picked.put(from, new Group(rows(sample, run), bounds(sample, run, bounded)));
      }
    }
    return List.copyOf(picked.values());
  }

  private static long rows(Sample sample, List<Cell> cells) {
    return Math.round(cells.stream().mapToLong(Cell::size).sum() / sample.scaled(1));
  }

  private static Map<Integer, Bounds> bounds(
      Sample sample, List<Cell> cells, List<Integer> columns) {
    Map<Integer, Bounds> bounds = new HashMap<>();
    for (int column : columns) {
      Cell.Extent extent =
          cells.stream().map(cell -> cell.extent(column)).reduce(Cell.Extent::with).orElseThrow();
      RankedColumn ranked = sample.column(column);
      bounds.put(
          column,
          extent.low() > extent.high()
              ? Bounds.only(null)
              : new Bounds(
                  ranked.value(extent.low()), ranked.value(extent.high()), extent.hasNull(), true));
    }
    return bounds;
  }
}
