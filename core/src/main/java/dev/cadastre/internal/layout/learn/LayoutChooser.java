package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Candidate;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares a learned tree with the best sort and curves on held-back queries. */
public final class LayoutChooser {
  private static final int MOST_KEYS = 4;
  private static final int KEY_CANDIDATES = 6;
  private static final int FOLDS = 3;
  private static final int CHECK_ROWS = 16_384;
  private static final int FEWEST_TO_HOLD_BACK = 12;
  private static final int TRIAL_QUERIES = 512;
  private static final int TRIAL_ROWS_A_LEAF = 48;
  private static final int FEWEST_TRIAL_ROWS = 4096;
  private static final int MOST_SEARCH_LEAVES = 128;

  /** A more complex layout, or one more key, must read less than this share of the simpler. */
  private static final double WORTH_IT = 0.98;

  private final Sample sample;
  private final Sizes sizes;
  private final List<Query> training = new ArrayList<>();
  private final List<Query> heldBack = new ArrayList<>();

  /** Holds back every third query of each shape, starting at {@code fold}. */
  private LayoutChooser(Sample sample, List<Query> digest, Sizes sizes, int fold) {
    this.sample = sample;
    this.sizes = sizes;
    for (List<Query> shape : WorkloadModel.byShape(digest)) {
      int dealt = 0;
      for (Query query : shape) {
        // Each run of a query is dealt by itself, so one that recurs is on both sides.
        long runs = Math.max(1, Math.round(query.weight()));
        long held = (dealt + fold + runs) / FOLDS - (dealt + fold) / FOLDS;
        boolean tooFew =
            digest.size() < FEWEST_TO_HOLD_BACK || (shape.size() < FOLDS && runs < FOLDS);
        training.add(
            new Query(
                query.filter(), tooFew ? query.weight() : query.weight() * (runs - held) / runs));
        heldBack.add(
            new Query(
                query.filter(), tooFew ? query.weight() / FOLDS : query.weight() * held / runs));
        dealt = (int) ((dealt + runs) % FOLDS);
      }
    }
  }

  /** The best layout for a log; the packed one when no query filters a sampled column. */
  public static Choice choose(Sample sample, List<Query> log, Sizes sizes) {
    List<Query> digest = Digest.of(log, sample);
    List<Key> keys = Digest.columns(digest).stream().map(Key::ascending).toList();
    if (keys.isEmpty()) {
      Routing routing = Router.route(Layout.PACKED, "", sample, sizes);
      return new Choice(Layout.PACKED, routing, new Share(1, 1), List.of());
    }
    keys.parallelStream().forEach(key -> sample.column(key.column()));
    LayoutChooser chooser = new LayoutChooser(sample, digest, sizes, 0);
    // The tree usually wins, so it is learned while the comparison runs.
    CompletableFuture<List<Candidate>> comparison =
        CompletableFuture.supplyAsync(() -> chooser.compare(keys));
    Choice tree = chooser.build(Layout.Strategy.TREE, keys, digest, log);
    List<Candidate> candidates = joined(comparison);
    Candidate winner = candidates.get(0);
    if (winner.strategy() != Layout.Strategy.TREE) {
      Choice built = chooser.build(winner.strategy(), winner.keys(), digest, log);
      return new Choice(built.layout(), built.routing(), built.predicted(), candidates);
    }
    double optimism =
        IntStream.range(0, FOLDS)
            .parallel()
            .mapToDouble(fold -> new LayoutChooser(sample, digest, sizes, fold).optimism(keys))
            .average()
            .orElse(1);
    Share predicted = tree.predicted().times(Math.max(1, optimism));
    return new Choice(tree.layout(), tree.routing(), predicted, candidates);
  }

  /** A sort on these keys, as the layout for a log. */
  public static Choice sorted(
      Sample sample, List<Query> log, Sizes sizes, List<Key> keys, List<Candidate> compared) {
    List<Query> digest = Digest.of(log, sample);
    Choice built =
        new LayoutChooser(sample, digest, sizes, 0).build(Layout.Strategy.SORT, keys, digest, log);
    return new Choice(built.layout(), built.routing(), built.predicted(), compared);
  }

  private static <T> T joined(CompletableFuture<T> work) {
    try {
      return work.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** How much more a tree reads of queries and rows that it has not seen than it promises. */
  private double optimism(List<Key> keys) {
    Sizes coarse =
        new Sizes(
            Math.max(
                Math.min(sizes.fileRows(), sample.rows() / MOST_SEARCH_LEAVES * 2),
                sample.rows() / MOST_SEARCH_LEAVES),
            Long.MAX_VALUE);
    Cell some = Cell.of(sample).thinned(CHECK_ROWS);
    Routing routing =
        new Router(
                new Layout("", Layout.Strategy.TREE, keys, training, Node.leaf()),
                some,
                coarse,
                false)
            .route(Node.leaf(), "");
    double promised =
        CostModel.predict(CostModel.expected(training, sample, TRIAL_QUERIES), some, routing)
            .files();
    List<Filter> unseen =
        Digest.draw(Digest.merged(heldBack), TRIAL_QUERIES).stream().map(Query::filter).toList();
    return promised == 0
        ? 1
        : CostModel.predict(
                    CostModel.indexed(unseen, heldBack, sample),
                    Cell.of(sample).thinned(4 * CHECK_ROWS),
                    routing)
                .files()
            / promised;
  }

  private Choice build(
      Layout.Strategy strategy, List<Key> keys, List<Query> digest, List<Query> log) {
    Layout bare = new Layout(Layout.newId(), strategy, keys, digest, Node.leaf());
    Router router = new Router(bare, Cell.of(sample), sizes, true);
    Node tree = router.extend("");
    Routing routing = router.route(tree, "");
    return new Choice(
        bare.withTree(tree), routing, CostModel.predict(log, sample, routing), List.of());
  }

  private List<Candidate> compare(List<Key> keys) {
    QueryBits known = CostModel.expected(training, sample, TRIAL_QUERIES);
    QueryBits unseen = CostModel.expected(heldBack, sample, TRIAL_QUERIES);
    List<Key> curveKeys = bestKeys(Layout.Strategy.HILBERT, keys, known);
    List<Candidate> candidates = new ArrayList<>();
    candidates.add(
        trial(Layout.Strategy.SORT, bestKeys(Layout.Strategy.SORT, keys, known), unseen, sizes));
    if (curveKeys.size() > 1) {
      candidates.add(trial(Layout.Strategy.HILBERT, curveKeys, unseen, sizes));
      candidates.add(trial(Layout.Strategy.ZORDER, curveKeys, unseen, sizes));
    }
    candidates.add(trial(Layout.Strategy.TREE, keys, unseen, sizes));
    Candidate winner = candidates.get(0);
    for (Candidate candidate : candidates) {
      winner = cost(candidate) < WORTH_IT * cost(winner) ? candidate : winner;
    }
    candidates.remove(winner);
    candidates.sort(Comparator.comparingDouble(LayoutChooser::cost));
    candidates.add(0, winner);
    return List.copyOf(candidates);
  }

  /** Adds the key that helps most, for as long as one does. */
  private List<Key> bestKeys(Layout.Strategy strategy, List<Key> keys, QueryBits queries) {
    long leafRows = Math.min(sizes.fileRows(), sizes.blockRows());
    long coarse = Math.max(leafRows, sample.rows() / MOST_SEARCH_LEAVES);
    List<Key> best = List.of();
    double bestCost = Double.MAX_VALUE;
    for (int count = 0; count < MOST_KEYS && best.size() == count; count++) {
      List<Key> chosen = best;
      bestCost *= WORTH_IT;
      for (Key key : keys.subList(0, Math.min(KEY_CANDIDATES, keys.size()))) {
        if (!chosen.contains(key)) {
          List<Key> more = Stream.concat(chosen.stream(), Stream.of(key)).toList();
          double cost = cost(trial(strategy, more, queries, new Sizes(coarse, Long.MAX_VALUE)));
          best = cost < bestCost ? more : best;
          bestCost = Math.min(cost, bestCost);
        }
      }
    }
    return best;
  }

  private Candidate trial(Layout.Strategy strategy, List<Key> keys, QueryBits queries, Sizes at) {
    long leaves = sample.rows() / Math.max(1, Math.min(at.fileRows(), at.blockRows()));
    long rows = Math.max(FEWEST_TRIAL_ROWS, Math.min(sample.size(), leaves * TRIAL_ROWS_A_LEAF));
    Cell some = Cell.of(sample).thinned((int) rows);
    Layout layout = new Layout("", strategy, keys, training, Node.leaf());
    Routing routing = new Router(layout, some, at, false).route(Node.leaf(), "");
    return new Candidate(strategy, keys, CostModel.predict(queries, some, routing));
  }

  private static double cost(Candidate candidate) {
    return candidate.heldBack().mean();
  }
}
