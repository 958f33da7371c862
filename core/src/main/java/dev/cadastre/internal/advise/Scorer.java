package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.layout.learn.Router;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.optimize.LayoutSearch;
import dev.cadastre.internal.optimize.Prediction;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.scan.TableSample;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/** Prices designs on a sample. */
final class Scorer {
  /**
   * A modest reader of object storage: this many bytes a second, and this long a request once they
   * overlap.
   */
  private static final double BYTES_A_SECOND = 200e6;

  private static final double SECONDS_A_REQUEST = 0.002;

  /** Planning costs something for every file, read or not. */
  private static final double SECONDS_A_FILE = 2e-6;

  /** A rewrite reads, sorts and writes, at about a fifth of the speed of a scan. */
  static final double REWRITE_FACTOR = 5;

  private static final double FALSE_POSITIVES = 0.01;
  private static final int MOST_QUERIES = 1024;

  private final Facts facts;
  private final Sizes sizes;
  private final Map<Integer, Double> columns;
  private final Share now;
  private final Map<PartitionSpec, Score> learned = new HashMap<>();
  private final Map<PartitionSpec, Sample> samples = new ConcurrentHashMap<>();

  Scorer(Facts facts, Target target) {
    this.facts = facts;
    this.sizes = target.sizes(facts.bytesPerRow(), facts.sample().rows());
    this.columns = facts.workload().columns(facts.schema());
    this.now = facts.gauge().now(facts.workload());
  }

  Sizes sizes() {
    return sizes;
  }

  LayoutSearch search(PartitionSpec spec) {
    return new LayoutSearch(in(spec), spec, sizes, facts.workload(), facts.gauge());
  }

  private List<Query> log(PartitionSpec spec) {
    return Digest.atMost(facts.workload().queries(spec), MOST_QUERIES);
  }

  Sample in(PartitionSpec spec) {
    return samples.computeIfAbsent(
        spec, key -> TableSample.partitioned(facts.sample(), spec, facts.schema()));
  }

  Score current() {
    return priced("change nothing", facts.current(), now, facts.partitions(), facts.files(), null);
  }

  /** The best layout under a partitioning. */
  Score learned(PartitionSpec spec) {
    return learned.computeIfAbsent(
        spec,
        key -> {
          Prediction best = search(spec).best();
          return priced(new Design(spec, best.choice().layout(), Set.of()), best);
        });
  }

  /** A design that is shown, and so is measured on rows that are really written. */
  Score declared(Design design) {
    return priced(design, search(design.spec()).measured(cut(design)));
  }

  /** Only the share that a design reads. */
  Share share(Design design) {
    return cut(design).predicted();
  }

  private Choice cut(Design design) {
    Sample sample = in(design.spec());
    Layout cut = Router.extend(design.layout().withTree(Node.leaf()), "", sample, sizes);
    Routing routing = Router.route(cut, "", sample, sizes);
    return new Choice(
        cut, routing, CostModel.predict(log(design.spec()), sample, routing), List.of());
  }

  Score withBloomFilters(Score score, Set<Integer> columns) {
    return priced(score.design().withBloomFilters(columns), requireNonNull(score.prediction()));
  }

  /** After how many queries the rewrite has paid for itself; nothing if it never does. */
  OptionalLong payback(Score score) {
    double saved = current().seconds() - score.seconds();
    return score.choice() == null || saved <= 0
        ? OptionalLong.empty()
        : OptionalLong.of(
            (long) Math.ceil(REWRITE_FACTOR * facts.bytes() / BYTES_A_SECOND / saved));
  }

  private Score priced(Design design, Prediction prediction) {
    Choice choice = prediction.choice();
    long partitions = in(design.spec()).partitions();
    // A sample shows neither the partitions that it missed, nor files smaller than a few of its
    // rows.
    long files =
        Math.max(
            Math.max(partitions, choice.routing().files().size()),
            Math.round((double) facts.sample().rows() / sizes.fileRows()));
    return priced(
        design.describe(facts.schema()), design, choice.predicted(), partitions, files, prediction);
  }

  private Score priced(
      String label,
      Design design,
      Share bounds,
      long partitions,
      long files,
      @Nullable Prediction prediction) {
    Choice choice = prediction == null ? null : prediction.choice();
    ColumnSizes stored = prediction == null ? facts.gauge().sizes() : prediction.sizes();
    double groups = Math.max((double) files, (double) facts.sample().rows() / sizes.blockRows());
    double probed = 0;
    double groupShare = bounds.rowGroups();
    for (int column : design.bloomColumns()) {
      List<Query> lookUps =
          log(design.spec()).stream()
              .filter(
                  query ->
                      query
                          .filter()
                          .terms()
                          .anyMatch(
                              term -> term.column() == column && FilePruner.lookUp(term) != null))
              .toList();
      double opened =
          facts.lookedUp(column)
              * (choice == null || lookUps.isEmpty()
                  ? bounds.rowGroups()
                  : CostModel.predict(lookUps, in(design.spec()), choice.routing()).rowGroups());
      double holding =
          facts.lookedUp(column)
              * Math.min(
                  1, (double) facts.sample().rows() / Math.max(1, facts.distinct(column)) / groups);
      groupShare -= Math.min(groupShare, Math.max(0, opened - holding) * (1 - FALSE_POSITIVES));
      probed += opened * groups;
    }
    double filesRead = Math.max(files > 0 ? 1 : 0, bounds.files() * files);
    double bytes = groupShare * facts.sample().rows() * stored.read(columns);
    // A request for each footer, for each few bloom filters, and for each file or 8 MB of data.
    double requests =
        filesRead
            + probed / 8
            + Math.max(Math.min(filesRead, groupShare * groups), bytes / (8 << 20));
    double seconds = bytes / BYTES_A_SECOND + requests * SECONDS_A_REQUEST + files * SECONDS_A_FILE;
    return new Score(
        label,
        design,
        new Share(bounds.files(), groupShare),
        partitions,
        files,
        filesRead,
        bytes,
        requests,
        seconds,
        prediction);
  }
}
