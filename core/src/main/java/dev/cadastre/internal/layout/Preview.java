package dev.cadastre.internal.layout;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files that a routing would make of a sample, for drawing. */
public final class Preview {
  private Preview() {}

  /** Each planned file that has rows, with the bounds that its columns are expected to reach. */
  public static List<CostModel.Block> files(Sample sample, Routing routing, List<Integer> columns) {
    List<Cell> blocks = Cell.of(sample).leaves(routing.tree());
    List<CostModel.Block> files = new ArrayList<>();
    int next = 0;
    for (Routing.PlannedFile file : routing.files()) {
      List<Cell> own = blocks.subList(next, next + file.blocks());
      next += file.blocks();
      Map<Integer, Bounds> bounds = new HashMap<>();
      for (int column : columns) {
        Cell.Extent extent =
            own.stream().map(cell -> cell.extent(column)).reduce(Cell.Extent::with).orElseThrow();
        RankedColumn ranked = sample.column(column);
        bounds.put(
            column,
            extent.low() > extent.high()
                ? Bounds.only(null)
                : new Bounds(
                    ranked.value(extent.low()),
                    ranked.value(extent.high()),
                    extent.hasNull(),
                    true));
      }
      long rows = Math.round(own.stream().mapToLong(Cell::size).sum() / sample.scaled(1));
      if (rows > 0) {
        files.add(new CostModel.Block(rows, column -> bounds.getOrDefault(column, Bounds.UNKNOWN)));
      }
    }
    return files;
  }
}
