package dev.cadastre.internal.workload;

import static java.util.stream.Collectors.toCollection;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.table.RelativeDates;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Moves logged dates that follow the day of their query, such as "the last week", up to the
 * present. Dashboards often send those as plain literals, so they are also told by how they vary.
 */
final class DatedQueries {
  private static final int EVIDENCE = 5;

  private final Schema schema;
  private final List<Dated> all = new ArrayList<>();

  private record Dated(Query query, OptionalLong day, boolean readsClock) {}

  DatedQueries(Schema schema) {
    this.schema = schema;
  }

  void add(Query query, OptionalLong day, boolean readsClock) {
    all.add(new Dated(query, day, readsClock));
  }

  /** The columns whose conditions mostly move with time. */
  Set<Integer> relativeColumns() {
    Set<Integer> relative = new TreeSet<>();
    for (NestedField column : schema.columns()) {
      List<Dated> filtering =
          RelativeDates.unitsPerDay(column.type()) == 0
              ? List.of()
              : all.stream().filter(each -> firstDay(each, column).isPresent()).toList();
      if (2 * filtering.stream().filter(Dated::readsClock).count() > filtering.size()
          || followsTheDay(filtering, column)) {
        relative.add(column.fieldId());
      }
    }
    return relative;
  }

  /**
   * The queries as they would be asked today or, of a table that has stopped growing, on its last
   * day.
   */
  List<Query> queries(Function<NestedField, List<Object>> sortedValues) {
    List<Query> queries = all.stream().map(Dated::query).collect(toCollection(ArrayList::new));
    for (int id :
        all.stream().anyMatch(each -> each.day().isPresent())
            ? relativeColumns()
            : Set.<Integer>of()) {
      NestedField column = schema.findField(id);
      List<Object> values = sortedValues.apply(column);
      long newest =
          values.isEmpty()
              ? Long.MAX_VALUE
              : Math.floorDiv(
                  (Long) values.get(values.size() - 1), RelativeDates.unitsPerDay(column.type()));
      long present = Math.min(RelativeDates.today(), newest);
      for (int i = 0; i < all.size(); i++) {
        long days = present - all.get(i).day().orElse(present);
        queries.set(
            i,
            new Query(
                RelativeDates.shifted(queries.get(i).filter(), schema, List.of(id), days),
                queries.get(i).weight()));
      }
    }
    return queries;
  }

  /** Whether the distance from the query's day varies much less than the date itself. */
  private static boolean followsTheDay(List<Dated> filtering, NestedField column) {
    List<Dated> timed = filtering.stream().filter(each -> each.day().isPresent()).toList();
    long[] dates = timed.stream().mapToLong(each -> firstDay(each, column).orElseThrow()).toArray();
    long[] distances =
        IntStream.range(0, dates.length)
            .mapToLong(i -> dates[i] - timed.get(i).day().orElseThrow())
            .toArray();
    return timed.size() >= EVIDENCE
        && 2 * Arrays.stream(distances).distinct().count()
            <= Arrays.stream(dates).distinct().count();
  }

  private static OptionalLong firstDay(Dated each, NestedField column) {
    return each.query()
        .filter()
        .terms()
        .filter(term -> term.column() == column.fieldId() && term instanceof Filter.Compare)
        .mapToLong(
            term ->
                Math.floorDiv(
                    (Long) ((Filter.Compare) term).value(),
                    RelativeDates.unitsPerDay(column.type())))
        .min();
  }
}
