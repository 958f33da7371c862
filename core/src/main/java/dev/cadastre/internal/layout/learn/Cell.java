package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** The sampled rows in one node of a tree, and the cuts on the way to it. */
final class Cell {
  /** Rows outside the sample reach about this many gaps between sampled rows further out. */
  private static final int UNSEEN_GAPS = 4;

  private final Sample sample;
  private final int[] rows;
  private final List<Turn> path;

  /** One step from the root. */
  record Turn(Cut cut, boolean left) {}

  record Halves(Cell left, Cell right) {}

  /** The ranks that a column's values reach; {@code low > high} when all are null. */
  record Extent(int low, int high, boolean hasNull) {
    Extent with(Extent other) {
      boolean nulls = hasNull || other.hasNull;
      if (low > high || other.low > other.high) {
        return low > high ? new Extent(other.low, other.high, nulls) : new Extent(low, high, nulls);
      }
      return new Extent(Math.min(low, other.low), Math.max(high, other.high), nulls);
    }
  }

  private Cell(Sample sample, int[] rows, List<Turn> path) {
    this.sample = sample;
    this.rows = rows;
    this.path = path;
  }

  static Cell of(Sample sample) {
    int[] rows = new int[sample.size()];
    Arrays.setAll(rows, row -> row);
    return new Cell(sample, rows, List.of());
  }

  Sample sample() {
    return sample;
  }

  /** Places in the sample, ascending. Callers must not change them. */
  int[] rows() {
    return rows;
  }

  int size() {
    return rows.length;
  }

  List<Turn> path() {
    return path;
  }

  /** At most this many of the rows, picked at random but the same each time. */
  Cell thinned(int limit) {
    if (rows.length <= limit) {
      return this;
    }
    SplittableRandom random = new SplittableRandom(rows.length);
    int[] kept = new int[limit];
    for (int i = 0; i < limit; i++) {
      int from = (int) ((long) i * rows.length / limit);
      kept[i] = rows[random.nextInt(from, (int) ((i + 1L) * rows.length / limit))];
    }
    return new Cell(sample, kept, path);
  }

  Halves split(Cut cut) {
    int keys = cut.keys().size();
    RankedColumn[] columns = new RankedColumn[keys];
    Key[] order = cut.keys().toArray(new Key[0]);
    int[] borders = new int[keys];
    for (int k = 0; k < keys; k++) {
      columns[k] = sample.column(order[k].column());
      borders[k] = columns[k].ordinalOf(order[k], cut.values().get(k));
    }
    int[] left = new int[rows.length];
    int[] right = new int[rows.length];
    int lefts = 0;
    int rights = 0;
    for (int row : rows) {
      int difference = 0;
      for (int k = 0; k < keys && difference == 0; k++) {
        difference = columns[k].ordinal(order[k], row) - borders[k];
      }
      if (difference < 0) {
        left[lefts++] = row;
      } else {
        right[rights++] = row;
      }
    }
    return new Halves(
        child(Arrays.copyOf(left, lefts), new Turn(cut, true)),
        child(Arrays.copyOf(right, rights), new Turn(cut, false)));
  }

  /** The same rows, known to lie on one side of a cut. */
  Cell past(Turn turn) {
    return child(rows, turn);
  }

  private Cell child(int[] childRows, Turn turn) {
    List<Turn> longer = new ArrayList<>(path);
    longer.add(turn);
    return new Cell(sample, childRows, longer);
  }

  /** The cell of each leaf of a tree, from left to right. */
  List<Cell> leaves(Node tree) {
    List<Cell> leaves = new ArrayList<>();
    collect(tree, leaves);
    return leaves;
  }

  private void collect(Node node, List<Cell> leaves) {
    if (node instanceof Node.Split split) {
      Halves halves = split(split.cut());
      halves.left().collect(split.left(), leaves);
      halves.right().collect(split.right(), leaves);
    } else {
      leaves.add(this);
    }
  }

  /**
   * How far a column will reach among all the table's rows in this cell. That is further than in
   * the sample, most of all in a thin tail, but never past a cut.
   */
  Extent extent(int id) {
    RankedColumn column = sample.column(id);
    int[] ranks = column.ranks();
    int low = Integer.MAX_VALUE;
    int high = 0;
    int values = 0;
    for (int row : rows) {
      int rank = ranks[row];
      if (rank != 0) {
        low = Math.min(low, rank);
        high = Math.max(high, rank);
        values++;
      }
    }
    if (values == 0) {
      return new Extent(1, 0, rows.length > 0);
    } else if (sample.isWhole()) {
      return new Extent(low, high, values < rows.length);
    }
    long span = (long) column.rowsBelow(high + 1) - column.rowsBelow(low);
    int reach = (int) (UNSEEN_GAPS * span / values);
    low = Math.min(low, column.rankAt(column.rowsBelow(low + 1) - 1 - reach));
    high = Math.max(high, column.rankAt(column.rowsBelow(high) + reach));
    return withinCuts(id, new Extent(low, high, values < rows.length));
  }

  private Extent withinCuts(int id, Extent extent) {
    RankedColumn column = sample.column(id);
    int low = extent.low();
    int high = extent.high();
    for (Turn turn : path) {
      Key key = turn.cut().keys().get(0);
      Object value = turn.cut().values().get(0);
      if (key.column() != id || value == null) {
        continue;
      }
      boolean excluded = turn.left() && turn.cut().keys().size() == 1;
      if (turn.left() != key.descending()) {
        high = Math.min(high, excluded ? column.ceiling(value) - 1 : column.floor(value));
      } else {
        low = Math.max(low, excluded ? column.floor(value) + 1 : column.ceiling(value));
      }
    }
    return new Extent(low, high, extent.hasNull());
  }
}
