package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** What a learner knows of one filtered column: where queries end on it, and what follows it. */
final class Axis {
  /** The two ends, and the strongest edges between them. */
  static final int MOST_LANDMARKS = 6;

  private static final int MOST_EDGES = 192;
  private static final int SLICES = 16;

  /** A column follows another when slices of that one leave it less than this of its spread. */
  private static final double FOLLOWS = 0.7;

  private final int id;
  private final RankedColumn column;
  private final Map<Integer, Object> literals = new HashMap<>();
  private final int[] edges;
  private final int[] strengths;
  private final int[] followers;
  private final int uses;

  Axis(int id, List<Integer> columns, List<Filter.Term> terms, Cell probe) {
    this.id = id;
    this.column = probe.sample().column(id);
    this.uses = terms.size();
    Map<Integer, Integer> counts = new TreeMap<>();
    terms.forEach(term -> addEdges(term, counts));
    edges =
        counts.entrySet().stream()
            .sorted(Map.Entry.<Integer, Integer>comparingByValue().reversed())
            .limit(MOST_EDGES)
            .filter(edge -> edge.getValue() > 1)
            .mapToInt(Map.Entry::getKey)
            .sorted()
            .toArray();
    strengths = Arrays.stream(edges).map(edge -> counts.getOrDefault(edge, 0)).toArray();
    int[] order = order(probe.rows());
    followers =
        IntStream.range(0, columns.size())
            .filter(
                axis -> columns.get(axis) != id && isFollowedBy(columns.get(axis), probe, order))
            .toArray();
  }

  private void addEdges(Filter.Term term, Map<Integer, Integer> counts) {
    if (term instanceof Filter.In in) {
      in.values().forEach(value -> addEdges(Filter.Operator.EQUAL, value, counts));
    } else if (term instanceof Filter.Compare compare) {
      addEdges(compare.operator(), compare.value(), counts);
    } else {
      counts.merge(1, 1, Integer::sum);
    }
  }

  private void addEdges(Filter.Operator operator, Object value, Map<Integer, Integer> counts) {
    if (operator != Filter.Operator.AT_MOST && operator != Filter.Operator.GREATER) {
      counts.merge(column.ceiling(value), 1, Integer::sum);
      literals.put(column.ceiling(value), value);
    }
    if (operator != Filter.Operator.LESS && operator != Filter.Operator.AT_LEAST) {
      int above = column.floor(value) + 1;
      counts.merge(above, 1, Integer::sum);
      if (value instanceof Long number) {
        literals.putIfAbsent(above, number + 1);
      } else if (value instanceof Double number) {
        literals.putIfAbsent(above, Math.nextUp(number));
      }
    }
  }

  private boolean isFollowedBy(int otherId, Cell probe, int[] order) {
    RankedColumn other = probe.sample().column(otherId);
    long spread = 0;
    for (int slice = 0; slice < SLICES; slice++) {
      int low = other.top();
      int high = 0;
      for (int i = slice * order.length / SLICES; i < (slice + 1) * order.length / SLICES; i++) {
        int rank = other.ranks()[probe.rows()[order[i]]];
        low = Math.min(low, rank);
        high = Math.max(high, rank);
      }
      spread += other.rowsBelow(high + 1) - other.rowsBelow(low);
    }
    return spread < FOLLOWS * SLICES * probe.sample().size();
  }

  /** The places of these rows, in the order of this column. */
  int[] order(int[] rows) {
    int[] ranks = column.ranks();
    int[] order = new int[rows.length];
    Arrays.setAll(order, place -> place);
    int[] spare = new int[rows.length];
    for (int shift = 0; column.top() >> shift > 0; shift += Byte.SIZE) {
      int[] starts = new int[257];
      for (int row : rows) {
        starts[(ranks[row] >> shift & 255) + 1]++;
      }
      for (int digit = 1; digit < starts.length; digit++) {
        starts[digit] += starts[digit - 1];
      }
      for (int place : order) {
        spare[starts[ranks[rows[place]] >> shift & 255]++] = place;
      }
      int[] sorted = spare;
      spare = order;
      order = sorted;
    }
    return order;
  }

  int id() {
    return id;
  }

  RankedColumn column() {
    return column;
  }

  /** The other axes whose range a cut on this one narrows too. */
  int[] followers() {
    return followers;
  }

  /** How many conditions are on this column. */
  int uses() {
    return uses;
  }

  /** The rank from {@code low} to {@code high} where most queries end, or else the fallback. */
  int strongestEdge(int low, int high, int fallback) {
    int found = Arrays.binarySearch(edges, low);
    int best = fallback;
    int strength = 0;
    for (int i = found >= 0 ? found : -found - 1; i < edges.length && edges[i] <= high; i++) {
      if (strengths[i] > strength) {
        strength = strengths[i];
        best = edges[i];
      }
    }
    return best;
  }

  /**
   * The lowest and the highest rank that leave a cell enough rows on both sides, and between them
   * those where most queries end. They ascend.
   */
  int[] landmarks(Cell cell, double fewestRows) {
    int fewest = (int) Math.max(1, Math.ceil(fewestRows));
    if (cell.size() < 2 * fewest) {
      return new int[0];
    }
    int[] rows = cell.rows();
    int[] all = column.ranks();
    int[] ranks = new int[rows.length];
    for (int i = 0; i < rows.length; i++) {
      ranks[i] = all[rows[i]];
    }
    int low = Selection.nth(ranks.clone(), fewest - 1) + 1;
    int high = Selection.nth(ranks, rows.length - fewest);
    IntStream strongest =
        IntStream.range(0, edges.length)
            .filter(i -> edges[i] > low && edges[i] < high)
            .boxed()
            .sorted(Comparator.comparingInt(i -> -strengths[i]))
            .limit(MOST_LANDMARKS - 2)
            .mapToInt(i -> edges[i]);
    return low > high
        ? new int[0]
        : IntStream.concat(IntStream.of(low, high), strongest).sorted().toArray();
  }

  /**
   * The cut that sends lower ranks left. It falls on a query's own literal where there is one,
   * since a single unsampled row on the wrong side would make that query open both.
   */
  Cut cutBelow(int rank) {
    Object value = column.value(rank);
    Object literal = rank > 1 ? literals.get(rank) : null;
    return new Cut(List.of(Key.ascending(id)), List.of(literal == null ? value : literal));
  }
}
