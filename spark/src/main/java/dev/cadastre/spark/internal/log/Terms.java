package dev.cadastre.spark.internal.log;

import static scala.jdk.javaapi.CollectionConverters.asJava;

import dev.cadastre.internal.text.Sql;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.TaggingExpression;
import org.apache.spark.sql.catalyst.expressions.TruncDate;
import org.apache.spark.sql.catalyst.expressions.TruncTimestamp;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/**
 * Writes Spark's expressions as terms. What has no exact spelling becomes an unknown value of the
 * columns that it reads, so that no condition is lost.
 *
 * @param known the groups and aggregates in scope, by their canonical expressions
 * @param subqueries writes a subquery that gives one value
 */
record Terms(
    Map<ExprId, Term> columns,
    Map<Expression, Term> known,
    Function<LogicalPlan, String> subqueries) {
  static final int MOST_VALUES = 5000;

  private static final int DEEPEST = 24;

  /** By the name of Spark's class. These mean the same to the reader. */
  private static final Map<String, String> FUNCTIONS =
      Map.ofEntries(
          Map.entry("StartsWith", "starts_with"),
          Map.entry("EndsWith", "ends_with"),
          Map.entry("Contains", "contains"),
          Map.entry("Year", "year"),
          Map.entry("Quarter", "quarter"),
          Map.entry("Month", "month"),
          Map.entry("DayOfMonth", "day"),
          Map.entry("DateAdd", "date_add"),
          Map.entry("DateSub", "date_sub"),
          Map.entry("DateDiff", "datediff"),
          Map.entry("Lower", "lower"),
          Map.entry("Upper", "upper"),
          Map.entry("Abs", "abs"),
          Map.entry("Coalesce", "coalesce"),
          Map.entry("If", "if"));

  /** The parts of a condition, without those that Spark derived from a join to prune by. */
  List<Term> conjuncts(Expression condition) {
    return flattened(condition, And.class).stream()
        .filter(
            part -> !(part instanceof DynamicPruning || part instanceof BloomFilterMightContain))
        .map(this::of)
        .toList();
  }

  Term of(Expression expression) {
    return of(expression, 0);
  }

  Term unknown(DataType type, List<? extends Expression> expressions) {
    List<Term> inputs = new ArrayList<>();
    Deque<Expression> open = new ArrayDeque<>(expressions);
    while (!open.isEmpty()) {
      Expression next = open.poll();
      Term input = input(next);
      if (input == null) {
        open.addAll(asJava(next.children()));
      } else {
        inputs.add(input);
      }
    }
    return Term.unknown(type, inputs);
  }

  private Term of(Expression expression, int depth) {
    Term term = input(expression);
    if (term == null && depth < DEEPEST) {
      term = computed(expression, part -> of(part, depth + 1));
    }
    return term == null ? unknown(expression.dataType(), List.of(expression)) : term;
  }

  private @Nullable Term input(Expression expression) {
    if (!known.isEmpty() && known.containsKey(expression.canonicalized())) {
      return known.get(expression.canonicalized());
    } else if (expression instanceof Attribute column) {
      return columns.get(column.exprId());
    } else if (expression instanceof ScalarSubquery subquery && subquery.children().isEmpty()) {
      return Term.input("(" + subqueries.apply(subquery.plan()) + ")", Term.Kind.CLOSED);
    } else if (expression instanceof GetStructField field) {
      Term struct = input(field.child());
      if (struct != null && struct.kind() == Term.Kind.STORED) {
        String name = field.childSchema().fields()[field.ordinal()].name();
        return Term.input(struct.text() + "." + Sql.name(name), Term.Kind.STORED);
      }
      return struct == null ? null : Term.unknown(field.dataType(), List.of(struct));
    }
    return null;
  }

  private static @Nullable Term computed(Expression expression, Function<Expression, Term> term) {
    List<Expression> children = asJava(expression.children());
    if (expression instanceof Literal literal) {
      return Literals.of(literal.value(), literal.dataType());
    } else if (expression instanceof Alias
        || expression instanceof TaggingExpression
        || expression instanceof NormalizeNaNAndZero) {
      return term.apply(children.get(0));
    } else if (expression instanceof IsNull) {
      return term.apply(children.get(0)).isNull();
    } else if (expression instanceof IsNotNull) {
      return term.apply(children.get(0)).isNotNull();
    } else if (children.size() > MOST_VALUES
        || children.stream().anyMatch(child -> Literals.type(child.dataType()).isEmpty())) {
      return null;
    } else if (expression instanceof And) {
      return Term.infix("AND", flattened(expression, And.class).stream().map(term).toList());
    } else if (expression instanceof Or) {
      return Term.anyOf(flattened(expression, Or.class).stream().map(term).toList());
    } else if (expression instanceof Not) {
      return term.apply(children.get(0)).negated();
    } else if (expression instanceof BinaryComparison comparison) {
      return Term.infix(comparison.symbol(), children.stream().map(term).toList());
    } else if (expression instanceof In && children.size() > 1) {
      return term.apply(children.get(0)).in(children.stream().skip(1).map(term).toList());
    } else if (expression instanceof InSet set
        && !set.hset().isEmpty()
        && set.hset().size() <= MOST_VALUES) {
      return term.apply(set.child())
          .in(
              asJava(set.hset()).stream()
                  .map(value -> Literals.of(value, set.child().dataType()))
                  .toList());
    } else if (expression instanceof Cast cast) {
      return cast(cast, term);
    }
    return function(expression, children, term);
  }

  private static @Nullable Term function(
      Expression expression, List<Expression> children, Function<Expression, Term> term) {
    String name = FUNCTIONS.get(expression.getClass().getSimpleName());
    if (name != null && expression.getClass().getPackage().equals(Expression.class.getPackage())) {
      return Term.call(name, children.stream().map(term).toList());
    } else if (expression instanceof BinaryArithmetic sum
        && List.of("+", "-", "*", "%").contains(sum.symbol())) {
      return Term.infix(sum.symbol(), children.stream().map(term).toList());
    } else if (expression instanceof Like like
        && like.right() instanceof Literal pattern
        && String.valueOf(pattern.value()).indexOf(like.escapeChar()) < 0) {
      return Term.infix("LIKE", children.stream().map(term).toList());
    } else if (expression instanceof Substring part
        && part.dataType() instanceof StringType
        && isPositive(part.pos())
        && isPositive(part.len())) {
      return Term.call("substring", children.stream().map(term).toList());
    } else if (expression instanceof TruncDate trunc
        && isUnit(trunc.format(), "year|quarter|month|week")) {
      return Term.call("date_trunc", List.of(term.apply(trunc.format()), term.apply(trunc.date())))
          .cast("CAST", "DATE");
    } else if (expression instanceof TruncTimestamp trunc
        && isUnit(trunc.format(), "year|quarter|month|week|day|hour|minute")) {
      return Literals.zone(trunc.zoneId())
          .map(
              zone ->
                  inZone(
                      zone,
                      Term.call(
                          "date_trunc",
                          List.of(
                              term.apply(trunc.format()),
                              inZone(zone, term.apply(trunc.timestamp()))))))
          .orElse(null);
    }
    return null;
  }

  private static @Nullable Term cast(Cast cast, Function<Expression, Term> term) {
    DataType from = cast.child().dataType();
    DataType to = cast.dataType();
    String type = Literals.type(to).orElse(null);
    if (type == null) {
      return null;
    } else if (cast.child() instanceof Literal) {
      // The condition of a command may not have been optimized.
      return Literals.of(cast.eval(null), to);
    } else if (from.equals(to)) {
      return term.apply(cast.child());
    } else if (from instanceof NumericType && to instanceof NumericType) {
      // Spark cuts a fraction off where the reader would round it.
      return Cast.canUpCast(from, to) || type.equals("DOUBLE")
          ? term.apply(cast.child()).cast("CAST", type)
          : null;
    } else if (from instanceof StringType && to.equals(DataTypes.DateType)) {
      return term.apply(cast.child()).cast("TRY_CAST", type);
    } else if (!isTime(from) || !isTime(to)) {
      return null;
    } else if (from.equals(DataTypes.TimestampType)) {
      return Literals.zone(cast.zoneId())
          .map(zone -> inZone(zone, term.apply(cast.child())).cast("CAST", type))
          .orElse(null);
    } else if (to.equals(DataTypes.TimestampType)) {
      return Literals.zone(cast.zoneId())
          .map(zone -> inZone(zone, term.apply(cast.child()).cast("CAST", "TIMESTAMP")))
          .orElse(null);
    }
    return term.apply(cast.child()).cast("CAST", type);
  }

  /** From an instant to the time on a zone's clocks, or back. */
  private static Term inZone(Term zone, Term time) {
    return Term.call("timezone", List.of(zone, time));
  }

  private static boolean isTime(DataType type) {
    return List.of(DataTypes.DateType, DataTypes.TimestampType, DataTypes.TimestampNTZType)
        .contains(type);
  }

  private static boolean isPositive(Expression number) {
    return number instanceof Literal literal
        && literal.value() instanceof Integer value
        && value > 0;
  }

  private static boolean isUnit(Expression format, String units) {
    return format instanceof Literal literal
        && String.valueOf(literal.value()).matches("(?i)" + units);
  }

  /** Without recursion, since a job may join thousands of conditions in a loop. */
  private static List<Expression> flattened(Expression expression, Class<?> operator) {
    List<Expression> parts = new ArrayList<>();
    Deque<Expression> open = new ArrayDeque<>(List.of(expression));
    while (!open.isEmpty()) {
      Expression next = open.pop();
      if (operator.isInstance(next)) {
        open.push(next.children().apply(1));
        open.push(next.children().apply(0));
      } else {
        parts.add(next);
      }
    }
    return parts;
  }
}
