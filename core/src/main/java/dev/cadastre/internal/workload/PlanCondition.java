package dev.cadastre.internal.workload;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.layout.Filter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Translates a bound expression into a filter that every row passing it also passes.
 *
 * @param columns the column behind a reference's index
 * @param unused collects, by column, why a condition was of no use
 */
record PlanCondition(
    IntFunction<@Nullable NestedField> columns, boolean utc, Map<Integer, String> unused) {
  private static final Map<String, Filter.Operator> OPERATORS =
      Map.of(
          "COMPARE_LESSTHAN", Filter.Operator.LESS,
          "COMPARE_LESSTHANOREQUALTO", Filter.Operator.AT_MOST,
          "COMPARE_EQUAL", Filter.Operator.EQUAL,
          "COMPARE_NOTEQUAL", Filter.Operator.NOT_EQUAL,
          "COMPARE_GREATERTHANOREQUALTO", Filter.Operator.AT_LEAST,
          "COMPARE_GREATERTHAN", Filter.Operator.GREATER);

  /** The filter for rows where the expression is true or, if {@code negated}, false. */
  Filter read(JsonNode expression, boolean negated) {
    JsonNode children = expression.path("children");
    String type = expression.path("type").asText();
    if (type.equals("OPERATOR_NOT")) {
      return read(children.path(0), !negated);
    } else if (type.startsWith("CONJUNCTION_")) {
      List<Filter> parts = new ArrayList<>();
      children.forEach(child -> parts.add(read(child, negated)));
      return type.equals("CONJUNCTION_AND") != negated ? Filter.and(parts) : Filter.or(parts);
    }
    Filter filter = leaf(expression, type, negated);
    if (filter.equals(Filter.all())) {
      explain(expression);
    }
    return filter;
  }

  private Filter leaf(JsonNode expression, String type, boolean negated) {
    JsonNode left = expression.path("children").path(0);
    JsonNode right = expression.path("children").path(1);
    NestedField column = plain(type.equals("BOUND_REF") ? expression : left);
    Filter.Operator operator = OPERATORS.get(type);
    if (operator != null) {
      Filter.Operator wanted = negated ? operator.negated() : operator;
      return left.has("value")
          ? compare(right, wanted.mirrored(), left)
          : compare(left, wanted, right);
    } else if (type.equals("COMPARE_IN") || type.equals("COMPARE_NOT_IN")) {
      return list(expression.path("children"), type.equals("COMPARE_NOT_IN") != negated);
    } else if (type.equals("COMPARE_BETWEEN")) {
      return between(expression, negated);
    } else if (column == null) {
      return Filter.all();
    }
    return switch (type) {
      case "BOUND_REF" ->
          column.type().typeId() == Type.TypeID.BOOLEAN
              ? new Filter.Compare(column.fieldId(), Filter.Operator.EQUAL, !negated)
              : Filter.all();
      case "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL" ->
          type.equals("OPERATOR_IS_NULL") != negated
              ? new Filter.IsNull(column.fieldId())
              : new Filter.NotNull(column.fieldId());
      case "COMPARE_NOT_DISTINCT_FROM" ->
          negated ? Filter.all() : compare(left, Filter.Operator.EQUAL, right);
      default -> negated ? Filter.all() : prefix(column, function(expression), right);
    };
  }

  Filter compare(NestedField column, String comparison, JsonNode constant) {
    Filter.Operator operator = OPERATORS.get(comparison);
    Object value = PlanConstants.of(column.type(), constant);
    return operator == null || value == null
        ? Filter.all()
        : new Filter.Compare(column.fieldId(), operator, value);
  }

  Filter anyOf(NestedField column, Iterable<JsonNode> constants) {
    List<Object> values = new ArrayList<>();
    for (JsonNode constant : constants) {
      Object value = PlanConstants.of(column.type(), constant);
      if (value != null) {
        values.add(value);
      } else if (!constant.path("is_null").asBoolean()) {
        return Filter.all();
      }
    }
    return new Filter.In(column.fieldId(), values);
  }

  private Filter compare(JsonNode subject, Filter.Operator operator, JsonNode other) {
    JsonNode constant = other.path("value");
    boolean cast = subject.path("type").asText().equals("OPERATOR_CAST");
    NestedField column = plain(cast ? subject.path("children").path(0) : subject);
    if (column == null || !other.path("type").asText().equals("VALUE_CONSTANT")) {
      return Filter.all();
    } else if (cast) {
      return new CastComparison(column, operator, utc).with(constant);
    }
    Object value = PlanConstants.of(column.type(), constant);
    return value == null ? Filter.all() : new Filter.Compare(column.fieldId(), operator, value);
  }

  private Filter list(JsonNode children, boolean negated) {
    List<JsonNode> items = IntStream.range(1, children.size()).mapToObj(children::get).toList();
    NestedField column = plain(children.path(0));
    if (column != null
        && !negated
        && items.stream().allMatch(item -> item.path("type").asText().equals("VALUE_CONSTANT"))) {
      return anyOf(column, items.stream().map(item -> item.path("value")).toList());
    }
    List<Filter> parts =
        items.stream()
            .map(
                item ->
                    compare(
                        children.path(0),
                        negated ? Filter.Operator.NOT_EQUAL : Filter.Operator.EQUAL,
                        item))
            .toList();
    return negated ? Filter.and(parts) : Filter.or(parts);
  }

  /** Both ends are taken as the looser kind, whether they are inclusive or not. */
  private Filter between(JsonNode expression, boolean negated) {
    JsonNode parts = expression.path("children");
    Filter lower =
        compare(
            parts.path(0),
            negated ? Filter.Operator.AT_MOST : Filter.Operator.AT_LEAST,
            parts.path(1));
    Filter upper =
        compare(
            parts.path(0),
            negated ? Filter.Operator.AT_LEAST : Filter.Operator.AT_MOST,
            parts.path(2));
    return negated ? Filter.or(List.of(lower, upper)) : Filter.and(List.of(lower, upper));
  }

  private static Filter prefix(NestedField column, String function, JsonNode argument) {
    if (!function.matches("prefix|starts_with|\\^@|~~")
        || !(PlanConstants.of(column.type(), argument.path("value")) instanceof String pattern)) {
      return Filter.all();
    }
    String prefix = function.equals("~~") ? pattern.replaceFirst("(?s)[%_\\\\].*", "") : pattern;
    if (prefix.isEmpty()) {
      return Filter.all();
    }
    Filter from = new Filter.Compare(column.fieldId(), Filter.Operator.AT_LEAST, prefix);
    int last = prefix.codePointBefore(prefix.length());
    if (last + 1 == Character.MIN_SURROGATE || last == Character.MAX_CODE_POINT) {
      return from;
    }
    String after =
        prefix.substring(0, prefix.length() - Character.charCount(last))
            + Character.toString(last + 1);
    return Filter.and(
        List.of(from, new Filter.Compare(column.fieldId(), Filter.Operator.LESS, after)));
  }

  private @Nullable NestedField plain(JsonNode expression) {
    NestedField column =
        expression.path("type").asText().equals("BOUND_REF")
            ? columns.apply(expression.path("index").asInt())
            : null;
    return column != null && PlanConstants.isOfType(column.type(), expression.path("return_type"))
        ? column
        : null;
  }

  private void explain(JsonNode expression) {
    List<NestedField> named = new ArrayList<>();
    references(expression, named);
    if (named.isEmpty()) {
      return;
    }
    String function =
        function(expression).matches("[<>=!]*|__between")
            ? function(expression.path("children").path(0))
            : function(expression);
    String reason;
    if (named.size() > 1) {
      reason = "it is compared with another column, not with a constant";
    } else if (function.matches("!?~~\\*?|contains|suffix|regexp.*|.*like.*")) {
      reason = "only a pattern with a fixed start, such as LIKE 'abc%', bounds it";
    } else if (function.equals("__cast")) {
      reason = "it is cast before it is compared; cast the constant instead";
    } else if (function.isEmpty()) {
      reason = "min and max cannot rule this kind of condition out";
    } else {
      reason =
          (function.matches("\\w+") ? function + "()" : "'" + function + "'")
              + " is applied to it; compare the bare column instead";
    }
    unused.putIfAbsent(named.get(0).fieldId(), named.get(0).name() + ": " + reason);
  }

  private void references(JsonNode node, List<NestedField> found) {
    NestedField column =
        node.path("type").asText().equals("BOUND_REF")
            ? columns.apply(node.path("index").asInt())
            : null;
    if (column != null && !found.contains(column)) {
      found.add(column);
    }
    node.forEach(child -> references(child, found));
  }

  private static String function(JsonNode expression) {
    JsonNode path = expression.path("qname").path("path");
    return path.path(path.size() - 1).asText();
  }
}
