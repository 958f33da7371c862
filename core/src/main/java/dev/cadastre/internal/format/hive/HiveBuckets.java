package dev.cadastre.internal.format.hive;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.JavaFunctions;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Hive's buckets in filters and in SQL. */
final class HiveBuckets {
  private static final int MOST_KEYS = 100_000;

  private HiveBuckets() {}

  /** The buckets that can hold a matching row, or null when the filter does not say. */
  static @Nullable Set<Integer> matching(
      Filter filter, List<NestedField> key, ToIntFunction<List<@Nullable Object>> bucket) {
    List<List<@Nullable Object>> keys = List.of(List.of());
    for (NestedField column : key) {
      Set<Optional<Object>> values = values(filter, column.fieldId());
      if (values == null || (long) values.size() * keys.size() > MOST_KEYS) {
        return null;
      }
      List<List<@Nullable Object>> longer = new ArrayList<>();
      for (List<@Nullable Object> prefix : keys) {
        for (Optional<Object> value : values) {
          List<@Nullable Object> next = new ArrayList<>(prefix);
          next.add(value.orElse(null));
          longer.add(next);
        }
      }
      keys = longer;
    }
    return keys.stream().map(bucket::applyAsInt).collect(toSet());
  }

  static String sql(
      Duck duck, int version, List<HiveHash> types, List<NestedField> key, int count) {
    String hash = "0";
    for (int i = 0; i < key.size(); i++) {
      List<HiveHash> type = List.of(types.get(i));
      String own =
          JavaFunctions.integer(
              duck,
              "hive" + version + type,
              key.get(i).type(),
              Rows.column(key.get(i)),
              value -> (long) HiveHash.hash(version, type, place -> value));
      hash = "((31 * " + hash + " + coalesce(" + own + ", 0)) & 2147483647)";
    }
    return "(" + hash + " % " + count + ")";
  }

  /** Every value that the filter allows a column, or null when they cannot be listed. */
  private static @Nullable Set<Optional<Object>> values(Filter filter, int column) {
    if (filter instanceof Filter.Term term) {
      if (term.column() != column) {
        return null;
      } else if (term instanceof Filter.In in) {
        return in.values().stream().map(Optional::of).collect(toSet());
      } else if (term instanceof Filter.Compare compare
          && compare.operator() == Filter.Operator.EQUAL) {
        return Set.of(Optional.of(compare.value()));
      }
      return term instanceof Filter.IsNull ? Set.of(Optional.empty()) : null;
    } else if (filter instanceof Filter.And and) {
      return and.parts().stream()
          .map(part -> values(part, column))
          .filter(Objects::nonNull)
          .min(Comparator.comparingInt(Set::size))
          .orElse(null);
    }
    Set<Optional<Object>> union = new HashSet<>();
    for (Filter part : ((Filter.Or) filter).parts()) {
      Set<Optional<Object>> some = values(part, column);
      if (some == null) {
        return null;
      }
      union.addAll(some);
    }
    return union;
  }
}
