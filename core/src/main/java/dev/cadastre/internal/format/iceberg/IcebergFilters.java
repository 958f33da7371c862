package dev.cadastre.internal.format.iceberg;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.PartitionFilter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Our filters as Iceberg's. Terms that Iceberg would judge unlike DuckDB are left out. */
public final class IcebergFilters {
  /** Iceberg gives up on longer lists, so they become this many ranges. */
  private static final int LONGEST_LIST = 200;

  private static final int RANGES = 32;

  private IcebergFilters() {}

  /** An expression that every matching row meets. */
  public static Expression of(Filter filter, Table table) {
    if (filter instanceof Filter.Term term) {
      NestedField column = table.schema().findField(term.column());
      boolean safe =
          column != null
              // Iceberg takes a required field for never null, even in a struct that is.
              && !(term instanceof Filter.IsNull
                  && table.schema().asStruct().field(term.column()) == null)
              && !DuckTypes.isFloating(column.type())
              && !EnumSet.of(Type.TypeID.UUID, Type.TypeID.FIXED, Type.TypeID.TIMESTAMP_NANO)
                  .contains(column.type().typeId())
              && table.specs().values().stream()
                  .flatMap(spec -> spec.getFieldsBySourceId(term.column()).stream())
                  .noneMatch(
                      field ->
                          PartitionFilter.wrapsAround(field.transform(), column.type())
                              || isExtreme(term)
                              || PartitionFilter.overflows(field.transform(), term));
      return safe
          ? of(term, requireNonNull(column), Columns.name(table.schema(), term.column()))
          : Expressions.alwaysTrue();
    }
    return filter instanceof Filter.And and
        ? balanced(and.parts().stream().map(part -> of(part, table)).toList(), true)
        : balanced(
            ((Filter.Or) filter).parts().stream().map(part -> of(part, table)).toList(), false);
  }

  /** Iceberg steps a literal by one when it projects it, which overflows at a type's ends. */
  private static boolean isExtreme(Filter.Term term) {
    return term instanceof Filter.Compare compare
        && compare.value() instanceof Long number
        && (number == Long.MIN_VALUE || number == Long.MAX_VALUE);
  }

  private static Expression of(Filter.Term term, NestedField column, String name) {
    if (term instanceof Filter.In in) {
      List<Object> values =
          in.values().stream().map(value -> IcebergValues.to(column.type(), value)).toList();
      return values.size() <= LONGEST_LIST ? Expressions.in(name, values) : ranges(name, values);
    }
    if (!(term instanceof Filter.Compare compare)) {
      return term instanceof Filter.IsNull ? Expressions.isNull(name) : Expressions.notNull(name);
    }
    Object value = IcebergValues.to(column.type(), compare.value());
    return switch (compare.operator()) {
      case LESS -> Expressions.lessThan(name, value);
      case AT_MOST -> Expressions.lessThanOrEqual(name, value);
      case EQUAL -> Expressions.equal(name, value);
      case NOT_EQUAL -> Expressions.notNull(name);
      case AT_LEAST -> Expressions.greaterThanOrEqual(name, value);
      case GREATER -> Expressions.greaterThan(name, value);
    };
  }

  private static Expression ranges(String name, List<Object> sorted) {
    List<Expression> ranges = new ArrayList<>();
    for (long i = 0; i < RANGES; i++) {
      Object first = sorted.get((int) (i * sorted.size() / RANGES));
      Object last = sorted.get((int) ((i + 1) * sorted.size() / RANGES) - 1);
      ranges.add(
          Expressions.and(
              Expressions.greaterThanOrEqual(name, first),
              Expressions.lessThanOrEqual(name, last)));
    }
    return balanced(ranges, false);
  }

  /** Iceberg walks expressions by recursion, so a long chain would overflow the stack. */
  private static Expression balanced(List<Expression> parts, boolean all) {
    if (parts.size() <= 1) {
      return !parts.isEmpty()
          ? parts.get(0)
          : all ? Expressions.alwaysTrue() : Expressions.alwaysFalse();
    }
    Expression left = balanced(parts.subList(0, parts.size() / 2), all);
    Expression right = balanced(parts.subList(parts.size() / 2, parts.size()), all);
    return all ? Expressions.and(left, right) : Expressions.or(left, right);
  }
}
