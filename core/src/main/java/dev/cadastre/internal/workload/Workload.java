package dev.cadastre.internal.workload;

import dev.cadastre.Report;
import dev.cadastre.internal.layout.Digest;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.text.Units;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a log says of one table.
 *
 * @param queries the filter of each statement that reads it, unfiltered ones too
 * @param skipped why statements, or conditions in them, were of no use
 * @param relativeColumns columns whose dates move with the day of the query
 * @param joins how often it is joined on each column
 * @param merges how often it is merged into on each column
 */
public record Workload(
    List<Query> queries,
    long statements,
    long used,
    List<Skipped> skipped,
    Set<Integer> relativeColumns,
    Map<Integer, Double> joins,
    Map<Integer, Double> merges) {
  private static final int REASONS_SHOWN = 8;

  /** One reason, how often it applied, and the first line where it did. */
  public record Skipped(String reason, long count, long line) {}

  public static Workload of(List<Query> queries) {
    return new Workload(
        queries,
        queries.size(),
        queries.stream().filter(query -> !query.filter().equals(Filter.all())).count(),
        List.of(),
        Set.of(),
        Map.of(),
        Map.of());
  }

  public double weight() {
    return queries.stream().mapToDouble(Query::weight).sum();
  }

  /** Whether any query could skip anything. */
  public boolean hasFilters() {
    return !Digest.columns(queries).isEmpty();
  }

  public void describe(Report.Builder report) {
    report.line(
        "Query log: %s read, %s with a filter that can skip files."
            .formatted(Units.count(statements, "statement"), Units.number(used)));
    for (Skipped reason : skipped.subList(0, Math.min(skipped.size(), REASONS_SHOWN))) {
      report.line(
          "  Not used, %s (first on line %s): %s"
              .formatted(Units.count(reason.count(), "time"), reason.line(), reason.reason()));
    }
    if (skipped.size() > REASONS_SHOWN) {
      report.line(
          "  And "
              + Units.count(skipped.size() - REASONS_SHOWN, "more reason")
              + ", which --format json lists.");
    }
    report.put("statements", statements).put("queries_used", used);
    report.put(
        "not_used",
        skipped.stream()
            .map(
                reason ->
                    Report.builder()
                        .put("reason", reason.reason())
                        .put("count", reason.count())
                        .put("first_line", reason.line())
                        .build())
            .toList());
  }
}
