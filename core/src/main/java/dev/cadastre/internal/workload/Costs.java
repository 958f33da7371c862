package dev.cadastre.internal.workload;

import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.learn.Digest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Gives each scan its say: the bytes that it would read if it skipped nothing. */
record Costs(Present present, ReaderModel reader) {
  /**
   * The scans of one statement.
   *
   * @param bytes what an export says that it read, or 0
   * @param otherBytes about how much it would read of other tables
   */
  record Run(List<LoggedScan> scans, double bytes, double otherBytes) {}

  List<LoggedScan> weigh(List<Run> runs) {
    if (runs.isEmpty()) {
      return List.of();
    }
    double[] ratios = runs.stream().mapToDouble(this::ratio).toArray();
    double[] known = Arrays.stream(ratios).filter(ratio -> ratio > 0).sorted().toArray();
    double usual = known.length == 0 ? 1 : known[known.length / 2];
    // An engine that did not skip what we think it could must not be credited with more than
    // exists.
    double most =
        Math.max((double) present.bytes(), runs.stream().mapToDouble(Run::bytes).max().orElse(0));
    List<LoggedScan> scans = new ArrayList<>();
    for (int i = 0; i < runs.size(); i++) {
      for (LoggedScan scan : runs.get(i).scans()) {
        double bytes = (ratios[i] > 0 ? ratios[i] : usual) * whole(scan);
        scans.add(scan.withCost(Math.min(bytes, most * width(scan))));
      }
    }
    return evened(scans);
  }

  private double width(LoggedScan scan) {
    ColumnSizes sizes = present.blocks().sizes();
    return scan.columns().isEmpty() ? 1 : sizes.cost(scan.columns()) / sizes.row();
  }

  private double whole(LoggedScan scan) {
    return width(scan) * Math.max(1, present.bytes());
  }

  /**
   * What the export says over what we expect today. Dividing by today's share is what lets a query
   * that is cheap only thanks to the present order keep its say.
   */
  private double ratio(Run run) {
    if (run.bytes() <= 0) {
      return 0;
    }
    double expected = run.otherBytes();
    double runs = run.scans().stream().mapToDouble(LoggedScan::runs).max().orElse(1);
    for (LoggedScan scan : run.scans()) {
      Filter filter = scan.filter(join -> reader.sees(join, join.exact(), present.table().spec()));
      expected += whole(scan) * present.blocks().leastShare(filter) * scan.runs() / runs;
    }
    return expected > 0 ? run.bytes() / expected : 0;
  }

  /**
   * The learner takes a heavy query for one that recurs. So queries that differ only in their
   * literals get one cost, and no cost is over 1.
   */
  private static List<LoggedScan> evened(List<LoggedScan> scans) {
    List<String> shapes =
        scans.stream().map(scan -> Digest.shape(scan.filter(JoinFilter::rough))).toList();
    Map<String, Double> runs = new HashMap<>();
    Map<String, Double> costs = new HashMap<>();
    for (int i = 0; i < scans.size(); i++) {
      runs.merge(shapes.get(i), scans.get(i).runs(), Double::sum);
      costs.merge(shapes.get(i), scans.get(i).runs() * scans.get(i).cost(), Double::sum);
    }
    costs.replaceAll(
        (shape, cost) -> cost / Math.max(Double.MIN_NORMAL, runs.getOrDefault(shape, 1.0)));
    double most = costs.values().stream().reduce(Double.MIN_NORMAL, Math::max);
    return IntStream.range(0, scans.size())
        .mapToObj(
            i -> scans.get(i).withCost(rounded(costs.getOrDefault(shapes.get(i), most) / most)))
        .toList();
  }

  /** A rewrite itself changes the sizes of columns, so only differences of twofold count. */
  private static double rounded(double cost) {
    return Math.pow(2, Math.ceil(Math.log(cost) / Math.log(2)));
  }
}
