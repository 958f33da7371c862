package dev.cadastre.internal.layout.learn;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Grows throw-away trees on some rows of a cell, to see where a first cut leads. The rows are
 * sorted once on each axis, and a node is the same run of places in every one of those orders.
 */
final class Rollout {
  private static final int CUTS_AN_AXIS = 16;

  /** Where the queries are indifferent, a faint preference for narrow cells decides. */
  private static final double NARROWNESS = 0.002;

  private static final double POWER = 0.8;

  private final List<Axis> axes;
  private final QueryBits queries;
  private final int min;
  private final double max;
  private final int[][] ranks;
  private final int[][] sorted;
  private final int[][] orders;
  private final int[] spare;
  private final int[][] reach;
  private final long[] scratch;
  private final Part root;
  private final Cell cell;
  private final double fewestInCell;

  /**
   * A cut of one node.
   *
   * @param gain the reads of sampled rows that it saves
   * @param merit the gain for the share of the node's halvings that it uses up
   */
  record Move(int axis, int rank, int leftRows, double gain, double merit) {}

  /** How a tree turned out: what it saves, and how many leaves lie on each side of its root. */
  record Outcome(double gain, int leftLeaves, int rightLeaves) {}

  private static final class Part {
    private int from;
    private int size;
    private boolean leftOfRoot;
    private int[] low = {};
    private int[] high = {};
    private long[] alive = {};
    private @Nullable Move best;
    private double urgency;
  }

  Rollout(List<Axis> axes, QueryBits queries, Cell cell, int rowLimit, Grain grain) {
    int[] rows = cell.thinned(rowLimit).rows();
    Grain scaled = grain.times((double) rows.length / cell.size());
    this.axes = axes;
    this.queries = queries;
    this.min = (int) Math.max(1, Math.ceil(scaled.min()));
    this.max = scaled.max();
    this.cell = cell;
    this.fewestInCell = grain.min();
    ranks = new int[axes.size()][rows.length];
    sorted = new int[axes.size()][];
    orders = new int[axes.size()][];
    spare = new int[rows.length];
    reach = new int[axes.size()][4 * (CUTS_AN_AXIS + Axis.MOST_LANDMARKS)];
    root = new Part();
    root.size = rows.length;
    Map<Integer, Cell.Extent> extents = new HashMap<>();
    root.alive = queries.matching(id -> extents.computeIfAbsent(id, cell::extent));
    root.low = new int[axes.size()];
    root.high = new int[axes.size()];
    scratch = root.alive.clone();
    for (int a = 0; a < axes.size(); a++) {
      int[] all = axes.get(a).column().ranks();
      for (int i = 0; i < rows.length; i++) {
        ranks[a][i] = all[rows[i]];
      }
      sorted[a] = axes.get(a).order(rows);
      orders[a] = sorted[a].clone();
      Cell.Extent extent = requireNonNull(extents.get(axes.get(a).id()));
      root.low[a] = extent.hasNull() ? 0 : extent.low();
      root.high[a] = extent.high();
    }
  }

  /**
   * The first cuts worth trying, the most promising first. All the cell's rows say which leave
   * enough on both sides: in the rehearsed ones, a thin tail that queries ask for would qualify
   * only by luck.
   */
  List<Move> openings() {
    reset();
    List<Move> moves = new ArrayList<>();
    for (int a = 0; a < axes.size(); a++) {
      int[] landmarks = axes.get(a).landmarks(cell, fewestInCell);
      if (landmarks.length > 0) {
        IntStream between =
            IntStream.of(slices(root, a))
                .filter(rank -> rank > landmarks[0] && rank < landmarks[landmarks.length - 1]);
        addMoves(
            root,
            a,
            IntStream.concat(IntStream.of(landmarks), between).sorted().distinct().toArray(),
            moves);
      }
    }
    moves.sort(Comparator.comparingDouble(Move::merit).reversed());
    return moves;
  }

  /** Makes the opening, then always the cut that gains most, until there are enough leaves. */
  Outcome play(Move opening, int leaves) {
    reset();
    PriorityQueue<Part> open = new PriorityQueue<>((a, b) -> Double.compare(b.urgency, a.urgency));
    int[] counts = {1, 1};
    double gain = opening.gain();
    for (Part part : split(root, opening)) {
      offer(part, open, counts);
    }
    while (!open.isEmpty() && (counts[0] + counts[1] < leaves || open.peek().size > max)) {
      Part part = open.remove();
      Move move = requireNonNull(part.best);
      gain += move.gain();
      counts[part.leftOfRoot ? 0 : 1]++;
      for (Part child : split(part, move)) {
        offer(child, open, counts);
      }
    }
    return new Outcome(gain, counts[0], counts[1]);
  }

  private void reset() {
    for (int a = 0; a < orders.length; a++) {
      System.arraycopy(sorted[a], 0, orders[a], 0, spare.length);
    }
  }

  private void offer(Part part, PriorityQueue<Part> open, int[] counts) {
    cell.sample().checkpoint();
    List<Move> moves = new ArrayList<>();
    for (int a = 0; a < axes.size(); a++) {
      addMoves(part, a, slices(part, a), moves);
    }
    Move best = null;
    for (Move move : moves) {
      best = best == null || move.merit() > best.merit() ? move : best;
    }
    if (best == null) {
      counts[part.leftOfRoot ? 0 : 1] += fewestLeaves(part.size) - 1;
    } else {
      part.best = best;
      part.urgency = part.size > max ? Double.MAX_VALUE : best.gain();
      open.add(part);
    }
  }

  private int fewestLeaves(int rows) {
    return (int) Math.ceil(rows / max);
  }

  /** One cut in each slice of the places that leave enough rows on both sides. */
  private int[] slices(Part part, int a) {
    int room = Math.max(0, part.size - 2 * min + 1);
    int slices = Math.min(room, part.size < 8 * min ? CUTS_AN_AXIS / 2 : CUTS_AN_AXIS);
    int[] cutRanks = new int[slices];
    int count = 0;
    for (int slice = 0; slice < slices; slice++) {
      int from = min + (int) ((long) slice * room / slices);
      int to = min + (int) ((slice + 1L) * room / slices) - 1;
      int low = rankAt(part, a, from - 1) + 1;
      int high = rankAt(part, a, to);
      if (low <= high) {
        int middle = Math.max(low, rankAt(part, a, (from + to) / 2));
        cutRanks[count++] = axes.get(a).strongestEdge(low, high, middle);
      }
    }
    return Arrays.copyOf(cutRanks, count);
  }

  /** Prices cuts at some ranks, which ascend. */
  private void addMoves(Part part, int a, int[] cutRanks, List<Move> moves) {
    int[] places = new int[cutRanks.length];
    for (int i = 0; i < places.length; i++) {
      places[i] = placeOf(part, a, cutRanks[i]);
    }
    for (int follower : axes.get(a).followers()) {
      measureReach(part, a, follower, places);
    }
    int reads = queries.count(part.alive);
    RankedColumn column = axes.get(a).column();
    double width =
        (double) (column.rowsBelow(part.high[a] + 1) - column.rowsBelow(part.low[a]))
            / column.ranks().length;
    for (int i = 0; i < places.length; i++) {
      int left = places[i];
      int right = part.size - left;
      if (left == 0 || right == 0) {
        continue;
      }
      double share = (double) left / part.size;
      double gain =
          (double) left * (reads - reads(part, a, part.low[a], cutRanks[i] - 1, 4 * i))
              + (double) right * (reads - reads(part, a, cutRanks[i], part.high[a], 4 * i + 2))
              + NARROWNESS * axes.get(a).uses() * width * share * right;
      moves.add(new Move(a, cutRanks[i], left, gain, gain / Halvings.used(share)));
    }
  }

  private int reads(Part part, int a, int low, int high, int reachAt) {
    queries.narrow(part.alive, a, low, high, scratch);
    for (int follower : axes.get(a).followers()) {
      queries.narrow(
          scratch, follower, reach[follower][reachAt], reach[follower][reachAt + 1], scratch);
    }
    return queries.count(scratch);
  }

  /** Notes a follower's lowest and highest rank to the left, then the right, of each place. */
  private void measureReach(Part part, int a, int follower, int[] places) {
    int count = places.length;
    int[] order = orders[a];
    int[] values = ranks[follower];
    for (int side = 0; side < 2; side++) {
      int low = Integer.MAX_VALUE;
      int high = 0;
      int seen = 0;
      for (int step = 0; step < count; step++) {
        int i = side == 0 ? step : count - 1 - step;
        int rows = side == 0 ? places[i] : part.size - places[i];
        for (; seen < rows; seen++) {
          int rank = values[order[part.from + (side == 0 ? seen : part.size - 1 - seen)]];
          low = Math.min(low, rank);
          high = Math.max(high, rank);
        }
        int unseen = (int) (4L * (high - low) / Math.max(1, rows));
        reach[follower][4 * i + 2 * side] = Math.max(part.low[follower], low - unseen);
        reach[follower][4 * i + 2 * side + 1] = Math.min(part.high[follower], high + unseen);
      }
    }
  }

  private int rankAt(Part part, int a, int place) {
    return ranks[a][orders[a][part.from + place]];
  }

  private int placeOf(Part part, int a, int rank) {
    int low = 0;
    int high = part.size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (rankAt(part, a, middle) < rank) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private List<Part> split(Part part, Move move) {
    int a = move.axis();
    for (int follower : axes.get(a).followers()) {
      measureReach(part, a, follower, new int[] {move.leftRows()});
    }
    int[] values = ranks[a];
    int rank = move.rank();
    for (int other = 0; other < orders.length; other++) {
      if (other != a) {
        int[] order = orders[other];
        int lefts = part.from;
        int rights = 0;
        for (int i = part.from; i < part.from + part.size; i++) {
          // Written without a branch, which would be mispredicted half the time.
          int row = order[i];
          int goesLeft = (values[row] - rank) >>> 31;
          order[lefts] = row;
          spare[rights] = row;
          lefts += goesLeft;
          rights += 1 - goesLeft;
        }
        System.arraycopy(spare, 0, order, lefts, rights);
      }
    }
    return List.of(child(part, move, true), child(part, move, false));
  }

  private Part child(Part parent, Move move, boolean left) {
    int a = move.axis();
    Part part = new Part();
    part.from = left ? parent.from : parent.from + move.leftRows();
    part.size = left ? move.leftRows() : parent.size - move.leftRows();
    part.leftOfRoot = parent.size == root.size ? left : parent.leftOfRoot;
    part.low = parent.low.clone();
    part.high = parent.high.clone();
    part.alive = new long[scratch.length];
    (left ? part.high : part.low)[a] = left ? move.rank() - 1 : move.rank();
    queries.narrow(parent.alive, a, part.low[a], part.high[a], part.alive);
    for (int follower : axes.get(a).followers()) {
      part.low[follower] = reach[follower][left ? 0 : 2];
      part.high[follower] = reach[follower][left ? 1 : 3];
      queries.narrow(part.alive, follower, part.low[follower], part.high[follower], part.alive);
    }
    return part;
  }

  /**
   * A row can be halved only so often before its leaf is small; an uneven cut uses less of that.
   */
  private static final class Halvings {
    private static final int STEPS = 2048;
    private static final double[] USED =
        IntStream.rangeClosed(0, STEPS).mapToDouble(Halvings::compute).toArray();

    static double used(double share) {
      return USED[(int) (share * STEPS)];
    }

    private static double compute(int step) {
      double p = (step + 0.5) / (STEPS + 1);
      return StrictMath.pow(-p * StrictMath.log(p) - (1 - p) * StrictMath.log(1 - p), POWER);
    }
  }
}
