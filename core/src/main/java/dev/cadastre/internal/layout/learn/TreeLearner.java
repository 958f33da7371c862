package dev.cadastre.internal.layout.learn;

import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Learns cuts from queries. The cut that gains most at once is often not the best, so at each node
 * several are played out to a whole greedy subtree, and the one that ends best is kept.
 */
final class TreeLearner implements Cutter {
  private static final int IMAGINED_QUERIES = 1024;
  private static final int ROWS_A_LEAF = 128;
  private static final int FEWEST_ROWS = 1024;
  private static final int PROBE_ROWS = 4096;

  /** Leaves times openings that one level of the tree may play out. */
  private static final int EFFORT = 1024;

  private static final int MOST_OPENINGS = 16;

  /** Past this depth cuts only halve, which bounds the nesting of the SQL that routes rows. */
  private static final int FREE_DEPTH = 40;

  private final List<Key> keys;
  private final List<Axis> axes = new ArrayList<>();
  private final QueryBits queries;

  TreeLearner(Sample sample, List<Key> keys, List<Query> log) {
    this.keys = keys;
    List<Integer> columns = keys.stream().map(Key::column).toList();
    List<Filter> imagined = new WorkloadModel(log, sample).imagine(IMAGINED_QUERIES, 1);
    queries = new QueryBits(imagined, columns, sample);
    Map<Integer, List<Filter.Term>> terms =
        imagined.stream().flatMap(Filter::terms).collect(groupingBy(Filter.Term::column));
    Cell probe = Cell.of(sample).thinned(PROBE_ROWS);
    for (int column : columns) {
      axes.add(new Axis(column, columns, terms.getOrDefault(column, List.of()), probe));
    }
  }

  @Override
  public Node cut(Cell cell, int parts, Grain grain) {
    int level = grain.parts(cell.sample().size());
    int openings = grain.thorough() ? Math.max(1, Math.min(MOST_OPENINGS, EFFORT / level)) : 1;
    return grow(cell, parts, grain, openings);
  }

  private Node grow(Cell cell, int parts, Grain grain, int openings) {
    if (parts <= 1 && cell.size() <= grain.max()) {
      return Node.leaf();
    } else if (cell.path().size() >= FREE_DEPTH) {
      return new CurveCutter(keys, Curve.zOrder(keys.size())).cut(cell, Math.max(2, parts), grain);
    }
    int rowLimit =
        parts <= 3 && grain.thorough()
            ? 4 * FEWEST_ROWS
            : Math.max(FEWEST_ROWS, parts * ROWS_A_LEAF);
    Rollout rehearsal = new Rollout(axes, queries, cell, rowLimit, grain);
    List<Plan> plans = new ArrayList<>();
    for (Rollout.Move move : varied(rehearsal.openings(), openings)) {
      plans.add(new Plan(move, rehearsal.play(move, parts)));
    }
    plans.sort(
        Comparator.comparingInt((Plan plan) -> Math.max(parts, plan.leaves()))
            .thenComparingDouble(plan -> -plan.outcome().gain()));
    if (!plans.isEmpty()) {
      Plan best = plans.get(0);
      Cut cut = axes.get(best.move().axis()).cutBelow(best.move().rank());
      Cell.Halves halves = cell.split(cut);
      Node left = grow(halves.left(), best.outcome().leftLeaves(), grain, openings);
      return new Node.Split(
          cut, left, grow(halves.right(), parts - left.leaves(), grain, openings));
    }
    int needed =
        cell.size() > grain.max() ? Math.max(2, parts) : Math.min(parts, grain.parts(cell.size()));
    return new CurveCutter(keys, Curve.zOrder(keys.size())).cut(cell, needed, grain);
  }

  /** The best move on each axis, then the second best on each, and so on. */
  private List<Rollout.Move> varied(List<Rollout.Move> moves, int count) {
    int[] taken = new int[axes.size()];
    IdentityHashMap<Rollout.Move, Double> promise = new IdentityHashMap<>();
    for (Rollout.Move move : moves) {
      promise.put(move, move.merit() / (1 + 0.5 * taken[move.axis()]++));
    }
    return moves.stream()
        .sorted(Comparator.comparingDouble(move -> -promise.getOrDefault(move, 0.0)))
        .limit(count)
        .toList();
  }

  private record Plan(Rollout.Move move, Rollout.Outcome outcome) {
    int leaves() {
      return outcome.leftLeaves() + outcome.rightLeaves();
    }
  }
}
