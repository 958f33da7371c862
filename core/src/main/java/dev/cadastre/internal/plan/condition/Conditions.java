package dev.cadastre.internal.plan.condition;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Filters;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.plan.Expr;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates conditions on a table's columns into a filter that every row meeting them passes. */
public record Conditions(Preimage preimage) {
  public Conditions(Zones zones) {
    this(new Preimage(zones));
  }

  /** The filter for rows that meet all the conditions. */
  public Filter all(List<Expr> conditions) {
    List<Filter> parts = new ArrayList<>();
    Map<Expr, List<Expr>> byDate = new LinkedHashMap<>();
    for (Expr condition : conditions.stream().flatMap(Expr::conjuncts).toList()) {
      Filter filter = read(condition, false);
      parts.add(filter);
      if (filter.equals(Filter.all())) {
        DateParts.subject(condition)
            .ifPresent(
                date -> byDate.computeIfAbsent(date, key -> new ArrayList<>()).add(condition));
      }
    }
    byDate.forEach(
        (date, onParts) ->
            parts.add(new DateParts(preimage).of(date, onParts, Filters.tightened(parts))));
    return Filters.tightened(parts);
  }

  /** The filter for rows where the expression is true or, if {@code negated}, false. */
  private Filter read(Expr condition, boolean negated) {
    if (condition instanceof Expr.Constant constant) {
      return Boolean.valueOf(!negated).equals(constant.value()) ? Filter.all() : Filter.none();
    } else if (condition instanceof Expr.Field) {
      return compare(condition, Filter.Operator.EQUAL, !negated);
    } else if (!(condition instanceof Expr.Call)) {
      return Filter.all();
    }
    Filter.Operator operator = condition.comparison().orElse(null);
    if (operator != null) {
      return comparison(condition, negated ? operator.negated() : operator);
    }
    return switch (((Expr.Call) condition).name()) {
      case "not" -> read(condition.argument(0), !negated);
      case "and", "or" -> connected(condition, negated);
      case "in" -> list(condition, negated);
      case "is null" -> isNull(condition.argument(0), negated);
      case "<=>" -> negated ? Filter.all() : nullSafe(condition);
      case "cast" -> sameType(condition) ? read(condition.argument(0), negated) : Filter.all();
      case "prefix", "starts_with", "^@", "~~" -> negated ? Filter.all() : prefix(condition);
      default -> Filter.all();
    };
  }

  private static boolean sameType(Expr cast) {
    return cast.type().equals(cast.argument(0).type());
  }

  private Filter connected(Expr condition, boolean negated) {
    if (condition.is("and") && !negated) {
      return all(condition.arguments());
    }
    List<Filter> parts = condition.arguments().stream().map(part -> read(part, negated)).toList();
    return condition.is("or") && negated ? Filter.and(parts) : Filter.or(parts);
  }

  private Filter comparison(Expr call, Filter.Operator operator) {
    boolean mirrored = call.argument(0) instanceof Expr.Constant;
    Expr subject = call.argument(mirrored ? 1 : 0);
    Expr other = call.argument(mirrored ? 0 : 1);
    if (!(other instanceof Expr.Constant) || !other.type().equals(subject.type())) {
      return Filter.all();
    }
    return compare(subject, mirrored ? operator.mirrored() : operator, other.value());
  }

  private Filter nullSafe(Expr call) {
    for (int side = 0; side < 2; side++) {
      if (call.argument(side) instanceof Expr.Constant constant && constant.value() == null) {
        return isNull(call.argument(1 - side), false);
      }
    }
    return comparison(call, Filter.Operator.EQUAL);
  }

  public static Filter isNull(Expr subject, boolean negated) {
    if (!(subject instanceof Expr.Field field) || !field.stored().isPrimitiveType()) {
      return Filter.all();
    }
    return negated ? new Filter.NotNull(field.id()) : new Filter.IsNull(field.id());
  }

  /** Whether knowing the subject's value says anything of its one column. */
  public boolean canBound(Expr subject) {
    if (subject.fields().size() != 1) {
      return false;
    }
    return subject instanceof Expr.Field
        || DateText.isDate(subject)
        || !preimage.of(subject, Range.of(1, 2)).equals(Filter.all());
  }

  /** The filter for a subject that compares so with a value of its own type. */
  public Filter compare(Expr subject, Filter.Operator operator, @Nullable Object value) {
    if (value == null) {
      return Filter.none();
    } else if (subject.type().isEmpty() || value instanceof Expr.Interval) {
      return Filter.all();
    } else if (subject instanceof Expr.Field field) {
      return new Filter.Compare(field.id(), operator, value);
    } else if (subject instanceof Expr.Constant constant) {
      Object own = constant.value();
      boolean holds = own != null && operator.holds(Values.compare(own, value));
      return holds ? Filter.all() : Filter.none();
    } else if (subject.is("case") || subject.is("coalesce")) {
      return branches(subject, operator, value);
    } else if (value instanceof Boolean truth) {
      return operator == Filter.Operator.EQUAL ? read(subject, !truth) : Filter.all();
    } else if (value instanceof String text) {
      return new DateText(preimage).compare(subject, operator, text);
    } else if (subject.is("cast")
        && subject.type().equals("DOUBLE")
        && subject.argument(0) instanceof Expr.Field single
        && single.type().equals("FLOAT")) {
      return new Filter.Compare(single.id(), operator, value);
    }
    BigDecimal number = Range.number(value);
    return number == null
        ? Filter.all()
        : preimage.of(subject, Range.of(operator, number, subject.type()));
  }

  /** Dashboards write a condition as {@code CASE WHEN ... THEN 1 ELSE 0 END = 1}. */
  private Filter branches(Expr choice, Filter.Operator operator, Object value) {
    List<Expr> parts = choice.arguments();
    List<Filter> ways = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      Filter reached = Filter.all();
      if (choice.is("coalesce") && i > 0) {
        reached = isNull(parts.get(0), false);
      } else if (choice.is("case") && i + 1 < parts.size()) {
        reached = read(parts.get(i++), false);
      }
      boolean typed = parts.get(i).type().equals(choice.type());
      Filter passes = typed ? compare(parts.get(i), operator, value) : Filter.all();
      ways.add(Filter.and(List.of(reached, passes)));
    }
    return Filter.or(ways);
  }

  private Filter list(Expr call, boolean negated) {
    Expr subject = call.argument(0);
    List<Expr> items = call.arguments().subList(1, call.arguments().size());
    boolean constant =
        items.stream()
            .allMatch(item -> item instanceof Expr.Constant && item.type().equals(subject.type()));
    if (!constant) {
      return Filter.all();
    } else if (negated) {
      return Filter.and(
          items.stream()
              .map(item -> compare(subject, Filter.Operator.NOT_EQUAL, item.value()))
              .toList());
    }
    return anyOf(subject, items.stream().flatMap(item -> Stream.ofNullable(item.value())).toList());
  }

  /** The filter for a subject that equals one of some values of its own type. */
  public Filter anyOf(Expr subject, List<Object> values) {
    if (values.isEmpty()) {
      return Filter.none();
    } else if (subject instanceof Expr.Field field && !field.type().isEmpty()) {
      return new Filter.In(field.id(), values);
    }
    List<Filter> parts = new ArrayList<>();
    for (Object value : values) {
      Filter part = compare(subject, Filter.Operator.EQUAL, value);
      if (part.equals(Filter.all())) {
        return part;
      }
      parts.add(part);
    }
    return Filters.united(parts);
  }

  private static Filter prefix(Expr call) {
    if (!(call.argument(0) instanceof Expr.Field field)
        || !(call.argument(1).value() instanceof String pattern)) {
      return Filter.all();
    }
    String prefix = call.is("~~") ? pattern.replaceFirst("(?s)[%_\\\\].*", "") : pattern;
    if (prefix.isEmpty()) {
      return Filter.all();
    }
    Filter from = new Filter.Compare(field.id(), Filter.Operator.AT_LEAST, prefix);
    int last = prefix.codePointBefore(prefix.length());
    if (last + 1 == Character.MIN_SURROGATE || last == Character.MAX_CODE_POINT) {
      return from;
    }
    String after =
        prefix.substring(0, prefix.length() - Character.charCount(last))
            + Character.toString(last + 1);
    return Filter.and(List.of(from, new Filter.Compare(field.id(), Filter.Operator.LESS, after)));
  }
}
