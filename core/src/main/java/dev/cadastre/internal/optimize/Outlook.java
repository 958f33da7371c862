package dev.cadastre.internal.optimize;

import dev.cadastre.Report;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.text.TextTable;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.Workload;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;

/**
 * What a rewrite would do to each kind of query, in bytes, and whether that makes it worth doing.
 *
 * @param kinds the heaviest first
 * @param lost the columns whose protected order it would lose
 * @param compacts whether it would at least halve the number of files
 */
public record Outlook(
    List<Kind> kinds, Side before, Side after, List<String> lost, boolean compacts) {
  /** A rewrite must bring the bytes read under this share of today's. */
  private static final double GAIN = 0.97;

  /** Fewer files are worth this many times the bytes, but no more. */
  private static final double COMPACTION = 1.05;

  private static final double SLOWER = 1.1;
  private static final int KINDS_SHOWN = 8;

  /** The table's size, and what an average scan reads of it. */
  public record Side(long tableBytes, double scanBytes) {}

  /** The share that some queries read, and the bytes of one of them. */
  public record Cost(Share share, double bytes, double rowCost) {}

  /** The scans that filter the same columns, and their say in the layout. */
  public record Kind(String name, double runs, double weight, Cost before, Cost after) {
    public boolean isSlower() {
      return after.bytes() > SLOWER * before.bytes();
    }
  }

  public static Outlook of(LayoutSearch search, Prediction prediction, Schema schema) {
    Gauge gauge = search.gauge();
    Choice choice = prediction.choice();
    long rows = search.sample().rows();
    Map<String, Workload> byKind = search.workload().byKind(schema);
    List<List<Query>> logs =
        byKind.values().stream().map(kind -> kind.queries(search.spec())).toList();
    Iterator<Share> predicted = CostModel.predictEach(logs, search.sample(), choice).iterator();
    List<Kind> kinds = new ArrayList<>();
    byKind.forEach(
        (name, scans) -> {
          Map<Integer, Double> columns = scans.columns(schema);
          BiFunction<Share, ColumnSizes, Cost> cost =
              (share, sizes) ->
                  new Cost(
                      share, share.rowGroups() * rows * sizes.read(columns), sizes.cost(columns));
          kinds.add(
              new Kind(
                  name,
                  scans.runs(),
                  scans.queries().stream().mapToDouble(Query::weight).sum(),
                  cost.apply(gauge.now(scans), gauge.sizes()),
                  cost.apply(predicted.next(), prediction.sizes())));
        });
    kinds.sort(Comparator.comparingDouble(Kind::weight).reversed());
    return new Outlook(
        kinds,
        new Side(Math.round(rows * gauge.sizes().row()), mean(kinds, Kind::before)),
        new Side(Math.round(rows * prediction.sizes().row()), mean(kinds, Kind::after)),
        search.broken(choice).stream().map(column -> Columns.name(schema, column)).toList(),
        2L * choice.routing().files().size() <= gauge.files());
  }

  private static double mean(List<Kind> kinds, Function<Kind, Cost> side) {
    double runs = kinds.stream().mapToDouble(Kind::runs).sum();
    return kinds.stream().mapToDouble(kind -> kind.runs() * side.apply(kind).bytes()).sum()
        / Math.max(1e-9, runs);
  }

  /** The bytes that the log would read, over those that it reads today. */
  public double ratio() {
    return Math.sqrt(ratio(Share::files) * ratio(Share::rowGroups));
  }

  private double ratio(ToDoubleFunction<Share> level) {
    double now = 1e-12;
    double then = 1e-12;
    for (Kind kind : kinds) {
      now += kind.weight() * level.applyAsDouble(kind.before().share());
      then +=
          kind.weight()
              * level.applyAsDouble(kind.after().share())
              * kind.after().rowCost()
              / kind.before().rowCost();
    }
    return then / now;
  }

  /** Why the rewrite should not be made, if it should not. */
  public Optional<String> objection() {
    if (!lost.isEmpty()) {
      return Optional.of(
          "Conditions on %s could not be evaluated, and may depend on today's order, which the new layout would lose."
              .formatted(String.join(" and ", lost)));
    } else if (ratio() < GAIN || (compacts && ratio(Share::rowGroups) < COMPACTION)) {
      return Optional.empty();
    }
    return Optional.of(
        "The log would read %s of the bytes that it reads today, which is no gain."
            .formatted(Units.percent(ratio())));
  }

  public void describe(Report.Builder report) {
    TextTable table =
        new TextTable()
            .row("Filters on", "scans", "rows read now", "after", "bytes now", "after", "");
    List<Kind> slower = kinds.stream().skip(KINDS_SHOWN).filter(Kind::isSlower).toList();
    List<Kind> shown =
        Stream.concat(kinds.stream().limit(KINDS_SHOWN), slower.stream().limit(KINDS_SHOWN))
            .toList();
    for (Kind kind : shown) {
      table.row(
          kind.name().length() > 60 ? kind.name().substring(0, 57) + "..." : kind.name(),
          Units.number(Math.round(kind.runs())),
          Units.percent(kind.before().share().rowGroups()),
          Units.percent(kind.after().share().rowGroups()),
          Units.bytes(Math.round(kind.before().bytes())),
          Units.bytes(Math.round(kind.after().bytes())),
          kind.isSlower() ? "slower" : "");
    }
    report.line("Each kind of query, by row group:").line(table.render());
    if (shown.size() < kinds.size()) {
      report.line(
          "  And %s, %s of them slower, which --format json lists."
              .formatted(
                  Units.count(kinds.size() - shown.size(), "lighter kind"),
                  Math.max(0, slower.size() - KINDS_SHOWN)));
    }
    report.line(
        "The table would go from %s to about %s, and an average scan from %s to %s."
            .formatted(
                Units.bytes(before.tableBytes()),
                Units.bytes(after.tableBytes()),
                Units.bytes(Math.round(before.scanBytes())),
                Units.bytes(Math.round(after.scanBytes()))));
    report
        .put("table_bytes_before", before.tableBytes())
        .put("table_bytes_predicted", after.tableBytes());
    report
        .put("scan_bytes_before", Math.round(before.scanBytes()))
        .put("scan_bytes_predicted", Math.round(after.scanBytes()));
    report.put("kinds", kinds.stream().map(Outlook::values).toList());
  }

  private static Report values(Kind kind) {
    return Report.builder()
        .put("filters", kind.name())
        .put("scans", kind.runs())
        .put("share_read_before", kind.before().share().files())
        .put("share_read_predicted", kind.after().share().files())
        .put("row_group_share_read_before", kind.before().share().rowGroups())
        .put("row_group_share_read_predicted", kind.after().share().rowGroups())
        .put("bytes_before", Math.round(kind.before().bytes()))
        .put("bytes_predicted", Math.round(kind.after().bytes()))
        .put("slower", kind.isSlower())
        .build();
  }
}
