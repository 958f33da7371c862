package dev.cadastre.internal.workload;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.layout.Filter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Reads one scan of a plan. Whatever it does not know keeps every row. */
final class PlanScan {
  private final JsonNode scan;
  private final Schema schema;
  private final boolean utc;
  private final Map<Integer, String> unused = new LinkedHashMap<>();

  PlanScan(JsonNode scan, Schema schema, boolean utc) {
    this.scan = scan;
    this.schema = schema;
    this.utc = utc;
  }

  /** The filters inside the scan, and the {@code conditions} of a filter just above it. */
  ScanFilter read(JsonNode conditions) {
    List<Filter> parts = new ArrayList<>();
    Set<Integer> derived = new HashSet<>();
    for (JsonNode entry : scan.path("table_filters").path("filters")) {
      int place = entry.path("key").asInt();
      Filter filter = tableFilter(entry.path("value"), place);
      filter.terms().forEach(term -> derived.add(term.column()));
      parts.add(filter);
    }
    JsonNode projection = scan.path("projection_ids");
    for (JsonNode condition : conditions) {
      parts.add(
          new PlanCondition(
                  index -> column(projection.isEmpty() ? index : projection.path(index).asInt(-1)),
                  utc,
                  unused)
              .read(condition, false));
    }
    // DuckDB repeats a condition such as LIKE 'a%' as a range, which does skip.
    unused.keySet().removeAll(derived);
    Set<Integer> columns = new HashSet<>();
    for (JsonNode index : scan.path("column_indexes")) {
      topLevel(index).ifPresent(column -> columns.add(column.fieldId()));
    }
    return new ScanFilter(Filter.and(parts), columns, List.copyOf(unused.values()));
  }

  private Filter tableFilter(JsonNode filter, int place) {
    NestedField column = column(place);
    PlanCondition conditions = new PlanCondition(index -> column, utc, unused);
    if (column == null || !column.type().isPrimitiveType()) {
      topLevel(scan.path("column_indexes").path(place))
          .ifPresent(
              nested ->
                  unused.put(
                      nested.fieldId(),
                      nested.name() + ": files are not skipped by the parts of a nested column"));
      return Filter.all();
    }
    List<Filter> parts = new ArrayList<>();
    filter.path("child_filters").forEach(child -> parts.add(tableFilter(child, place)));
    return switch (filter.path("filter_type").asText()) {
      case "LEGACY_CONSTANT_COMPARISON" ->
          conditions.compare(
              column, filter.path("comparison_type").asText(), filter.path("constant"));
      case "LEGACY_IN_FILTER" -> conditions.anyOf(column, filter.path("values"));
      case "LEGACY_IS_NULL" -> new Filter.IsNull(column.fieldId());
      case "LEGACY_IS_NOT_NULL" -> new Filter.NotNull(column.fieldId());
      case "LEGACY_CONJUNCTION_AND" -> Filter.and(parts);
      case "LEGACY_CONJUNCTION_OR" -> parts.isEmpty() ? Filter.all() : Filter.or(parts);
      case "LEGACY_OPTIONAL_FILTER" -> tableFilter(filter.path("child_filter"), place);
      case "EXPRESSION_FILTER" -> conditions.read(filter.path("expr"), false);
      default -> Filter.all();
    };
  }

  /** The column at a place of the scan, unless the scan takes only a part of it. */
  private @Nullable NestedField column(int place) {
    JsonNode index = scan.path("column_indexes").path(place);
    return index.has("child_indexes") ? null : topLevel(index).orElse(null);
  }

  private Optional<NestedField> topLevel(JsonNode index) {
    JsonNode number = index.path("index");
    boolean known =
        index.isObject()
            && (number.isMissingNode()
                || (number.canConvertToInt() && number.asInt() < schema.columns().size()));
    return known ? Optional.of(schema.columns().get(number.asInt())) : Optional.empty();
  }
}
