package dev.cadastre.internal.workload;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.state.RelativeDates;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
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
  private final long today;
  private final List<Dated> all = new ArrayList<>();

  private record Dated(Filter filter, OptionalLong day, boolean readsClock) {}

  /** How many days one query's dates move, by column. */
  record Shift(Schema schema, Map<Integer, Long> days, boolean readsClock) {
    Filter apply(Filter filter) {
      Filter moved = filter;
      for (Map.Entry<Integer, Long> each : days.entrySet()) {
        moved = RelativeDates.shifted(moved, schema, List.of(each.getKey()), each.getValue());
      }
      return moved;
    }
  }

  DatedQueries(Schema schema, long today) {
    this.today = today;
    this.schema = schema;
  }

  void add(Filter filter, OptionalLong day, boolean readsClock) {
    all.add(new Dated(filter, day, readsClock));
  }

  /** The columns whose conditions mostly move with time. */
  Set<Integer> relativeColumns() {
    Set<Integer> relative = new TreeSet<>();
    for (NestedField column : Fields.keys(schema)) {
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
   * For each query, what makes it the one that would be asked today or, of a table that has stopped
   * growing, on its last day.
   */
  List<Shift> shifts(IntFunction<List<Object>> sortedValues) {
    Map<Integer, Long> present = new TreeMap<>();
    if (all.stream().anyMatch(each -> each.day().isPresent())) {
      for (int id : relativeColumns()) {
        List<Object> values = sortedValues.apply(id);
        long unit = RelativeDates.unitsPerDay(schema.findType(id));
        long newest =
            values.isEmpty()
                ? Long.MAX_VALUE
                : Math.floorDiv((Long) values.get(values.size() - 1), unit);
        present.put(id, Math.min(today, newest));
      }
    }
    List<Shift> shifts = new ArrayList<>();
    for (Dated each : all) {
      Map<Integer, Long> days = new TreeMap<>(present);
      days.replaceAll((id, day) -> day - each.day().orElse(day));
      shifts.add(new Shift(schema, days, each.readsClock()));
    }
    return shifts;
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
    return each.filter()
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
