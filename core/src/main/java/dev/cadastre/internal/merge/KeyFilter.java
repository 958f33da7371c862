package dev.cadastre.internal.merge;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The filter that keeps a column's files only where they may hold one of some actual keys. */
public final class KeyFilter {
  /** More keys than this are summed up as ranges. */
  private static final int MOST_KEYS = 200_000;

  private static final int RANGES = 512;

  private KeyFilter() {}

  /** {@code values} is a query of one column, of exactly the column's type. */
  public static Filter of(Duck duck, NestedField column, String values, boolean nullsMatch) {
    if (!column.type().isPrimitiveType()) {
      return Filter.all();
    }
    Type type = column.type();
    String keys = "(SELECT DISTINCT v FROM (" + values + ") AS keys(v))";
    List<Optional<Object>> listed =
        duck.list(
            "SELECT " + DuckValues.fetch(type, "v") + " FROM " + keys + " LIMIT " + (MOST_KEYS + 1),
            row -> Optional.ofNullable(DuckValues.read(type, row, 1)));
    List<Filter> alternatives = new ArrayList<>();
    if (listed.size() <= MOST_KEYS) {
      List<Object> present = listed.stream().flatMap(Optional::stream).toList();
      alternatives.add(
          present.isEmpty() ? Filter.none() : new Filter.In(column.fieldId(), present));
    } else {
      duck.forEach(
          "SELECT %s, %s FROM (SELECT v, ntile(%s) OVER (ORDER BY v) AS tile FROM %s WHERE v IS NOT NULL) GROUP BY tile"
              .formatted(
                  DuckValues.fetch(type, "min(v)"), DuckValues.fetch(type, "max(v)"), RANGES, keys),
          row ->
              alternatives.add(
                  Filter.and(
                      List.of(
                          bound(column, Filter.Operator.AT_LEAST, DuckValues.read(type, row, 1)),
                          bound(column, Filter.Operator.AT_MOST, DuckValues.read(type, row, 2))))));
    }
    if (nullsMatch && (listed.size() > MOST_KEYS || listed.contains(Optional.empty()))) {
      alternatives.add(new Filter.IsNull(column.fieldId()));
    }
    return Filter.or(alternatives);
  }

  /** For the keys in a table whose columns are named after their ids. Nulls match each other. */
  public static Filter of(Duck duck, List<NestedField> key, String table) {
    return Filter.and(
        key.stream()
            .map(
                column ->
                    of(duck, column, "SELECT " + Rows.column(column) + " FROM " + table, true))
            .toList());
  }

  private static Filter bound(NestedField column, Filter.Operator side, @Nullable Object value) {
    return value == null ? Filter.all() : new Filter.Compare(column.fieldId(), side, value);
  }
}
