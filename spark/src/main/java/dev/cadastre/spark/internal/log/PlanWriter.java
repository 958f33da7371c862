package dev.cadastre.spark.internal.log;

import static java.util.stream.Collectors.joining;
import static scala.jdk.javaapi.CollectionConverters.asJava;

import dev.cadastre.internal.text.Sql;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.TypedFilter;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataTypes;

/**
 * Writes one optimized plan as a query that reads the same columns of the same tables, under the
 * same filters and joins. It need not give the same result.
 */
final class PlanWriter {
  /** Projections of projections can double an expression at each step. */
  private static final int LONGEST_COLUMN = 2000;

  private static final int DEEPEST = 100;
  private static final int MOST_CHARACTERS = 4 << 20;

  private final List<InMemoryRelation> caches = new ArrayList<>();
  private int names;
  private int depth;
  private long characters;
  private boolean readsTable;
  private boolean readsOther;

  /** The plan is beyond what the reader, or the driver's memory, should be given. */
  static final class TooLarge extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  boolean readsTable() {
    return readsTable;
  }

  /** Whether some of the bytes that the plan reads may be of no table. */
  boolean readsOther() {
    return readsOther;
  }

  List<InMemoryRelation> caches() {
    return caches;
  }

  String query(LogicalPlan plan) {
    Select select = select(plan);
    return counted(select.sql(items(select, plan)) + select.orderClause());
  }

  List<String> items(Select select, LogicalPlan plan) {
    return asJava(plan.output()).stream().map(column -> terms(select).of(column).text()).toList();
  }

  Terms terms(Select select) {
    return new Terms(select.columns, Map.of(), this::query);
  }

  Select select(LogicalPlan plan) {
    if (++depth > DEEPEST) {
      throw new TooLarge();
    }
    // A job's long chain of projections and filters adds no depth to the query.
    Deque<LogicalPlan> steps = new ArrayDeque<>();
    LogicalPlan source = plan;
    for (; isStep(source); source = source.children().head()) {
      steps.push(source);
    }
    Select select = source(source);
    steps.forEach(step -> apply(step, select));
    depth--;
    return select;
  }

  /** Whether a node leaves its child's query one SELECT. */
  static boolean isStep(LogicalPlan plan) {
    return plan instanceof Project
        || plan instanceof Filter
        || plan instanceof TypedFilter
        || plan instanceof BaseEvalPython
        || plan instanceof Sort
        || plan instanceof LocalLimit
        || plan instanceof RepartitionOperation
        || plan instanceof RebalancePartitions
        || plan instanceof SubqueryAlias
        || plan instanceof View
        || plan instanceof CollectMetrics;
  }

  private void apply(LogicalPlan step, Select select) {
    Terms terms = terms(select);
    if (step instanceof Project project) {
      define(select, asJava(project.projectList()), terms);
    } else if (step instanceof Filter filter) {
      select.where(terms.conjuncts(filter.condition()));
    } else if (step instanceof TypedFilter filter) {
      select.where(List.of(terms.unknown(DataTypes.BooleanType, List.of(filter.deserializer()))));
    } else if (step instanceof BaseEvalPython python) {
      for (int i = 0; i < python.resultAttrs().size(); i++) {
        Attribute result = python.resultAttrs().apply(i);
        select.columns.put(
            result.exprId(), terms.unknown(result.dataType(), List.of(python.udfs().apply(i))));
      }
    } else if (step instanceof Sort sort) {
      select.order.clear();
      for (SortOrder key : asJava(sort.order())) {
        Term term = terms.of(key.child());
        if (!term.inputs().isEmpty()) {
          select.order.add(
              term.text() + " " + key.direction().sql() + " " + key.nullOrdering().sql());
        }
      }
    }
  }

  private void define(Select select, List<NamedExpression> columns, Terms terms) {
    Map<ExprId, Term> defined = new HashMap<>();
    for (NamedExpression column : columns) {
      Expression value = (Expression) column;
      Term term = terms.of(value);
      defined.put(
          column.exprId(),
          term.text().length() > LONGEST_COLUMN
              ? Term.unknown(value.dataType(), List.of(term))
              : term);
    }
    select.columns.putAll(defined);
  }

  private Select source(LogicalPlan plan) {
    if (plan.children().isEmpty()) {
      return leaf(plan);
    } else if (plan instanceof Join join) {
      return join(join);
    } else if (plan instanceof Aggregate aggregate) {
      return aggregate(aggregate);
    } else if (plan instanceof Union) {
      List<String> branches = new ArrayList<>();
      for (LogicalPlan child : asJava(plan.children())) {
        Select branch = select(child);
        branches.add(branch.sql(aliased(items(branch, child))));
      }
      return subquery(String.join(" UNION ALL ", branches), plan);
    } else if (plan instanceof GlobalLimit limit && limit.limitExpr() instanceof Literal rows) {
      Select select = select(limit.child());
      return subquery(
          select.sql(aliased(items(select, plan)))
              + select.orderClause()
              + " LIMIT "
              + rows.value(),
          plan);
    }
    return barrier(plan);
  }

  private Select leaf(LogicalPlan plan) {
    Optional<String> table = TableNames.scannedBy(plan);
    if (table.isEmpty()) {
      readsOther |=
          !(plan instanceof LocalRelation
              || plan instanceof Range
              || plan instanceof OneRowRelation);
      if (plan instanceof InMemoryRelation cache) {
        caches.add(cache);
      }
      return unknownRows(asJava(plan.output()));
    }
    readsTable = true;
    String alias = "t" + ++names;
    Select select = new Select(table.get() + " AS " + alias);
    Set<String> stored = TableNames.columns(plan);
    for (Attribute column : asJava(plan.output())) {
      select.columns.put(
          column.exprId(),
          stored.contains(column.name())
              ? Term.input(alias + "." + Sql.name(column.name()), Term.Kind.STORED)
              : Term.unknown(column.dataType(), List.of()));
    }
    return plan instanceof DataSourceV2ScanRelation scan
        ? select.where(PushedFilters.of(scan, alias))
        : select;
  }

  /** Rows that are in no table, such as those of a CSV file or of the job's own making. */
  Select unknownRows(List<Attribute> columns) {
    List<String> items =
        columns.stream().map(column -> Term.unknown(column.dataType(), List.of()).text()).toList();
    return subquery(
        "SELECT " + (items.isEmpty() ? "1" : String.join(", ", aliased(items))), columns);
  }

  private Select join(Join join) {
    String type = join.joinType() instanceof ExistenceJoin ? "LEFT OUTER" : join.joinType().sql();
    boolean swapped = type.equals("RIGHT OUTER");
    LogicalPlan first = swapped ? join.right() : join.left();
    LogicalPlan second = swapped ? join.left() : join.right();
    Select left = select(first);
    Select right = select(second);
    Expression condition =
        join.condition().isDefined() ? join.condition().get() : Literal.TrueLiteral();
    if (join.joinType() instanceof InnerLike) {
      Select both = left.innerJoin(right);
      return join.condition().isDefined() ? both.where(terms(both).conjuncts(condition)) : both;
    }
    for (Select side : List.of(left, right)) {
      side.joinsOn(asJava(condition.references().toSeq()).stream().map(terms(side)::of).toList());
    }
    Select kept = type.equals("FULL OUTER") ? closed(left, first) : left;
    Select other = closed(right, second);
    kept.columns.putAll(other.columns);
    List<Term> on = terms(kept).conjuncts(condition);
    if (join.joinType() instanceof ExistenceJoin existence) {
      kept.columns.put(existence.exists().exprId(), Term.unknown(DataTypes.BooleanType, on));
    }
    String words = type.matches("FULL OUTER|LEFT SEMI|LEFT ANTI") ? type : "LEFT";
    return kept.join(
        words
            + " JOIN "
            + other.from()
            + " ON "
            + on.stream().map(Term::text).collect(joining(" AND ")),
        other);
  }

  private Select aggregate(Aggregate plan) {
    Select input = select(plan.child());
    Terms terms = terms(input);
    Map<Expression, String> parts = new LinkedHashMap<>();
    for (Expression group : asJava(plan.groupingExpressions())) {
      parts.put(group.canonicalized(), terms.of(group).text());
    }
    String groups =
        IntStream.rangeClosed(1, parts.size()).mapToObj(Integer::toString).collect(joining(", "));
    Deque<Expression> open = new ArrayDeque<>();
    asJava(plan.aggregateExpressions()).forEach(column -> open.add((Expression) column));
    while (!open.isEmpty()) {
      Expression next = open.poll();
      if (next instanceof AggregateExpression call) {
        parts.put(call.canonicalized(), aggregate(call, terms));
      } else {
        open.addAll(asJava(next.children()));
      }
    }
    String alias = "s" + ++names;
    List<String> items =
        parts.isEmpty() ? List.of("count(*)") : aliased(List.copyOf(parts.values()));
    Select result =
        new Select(
            "("
                + counted(input.sql(items))
                + (groups.isEmpty() ? "" : " GROUP BY " + groups)
                + ") AS "
                + alias);
    Map<Expression, Term> known = new HashMap<>();
    parts.keySet().forEach(part -> known.put(part, column(alias, known.size())));
    define(result, asJava(plan.aggregateExpressions()), new Terms(Map.of(), known, this::query));
    return result;
  }

  private static String aggregate(AggregateExpression call, Terms terms) {
    String name =
        call.aggregateFunction()
            .getClass()
            .getSimpleName()
            .toLowerCase(Locale.ROOT)
            .replace("average", "avg");
    List<Expression> arguments = asJava(call.aggregateFunction().children());
    if (name.matches("min|max|sum|avg|count")
        && arguments.size() == 1
        && call.filter().isEmpty()
        && Literals.type(arguments.get(0).dataType()).isPresent()) {
      return name
          + (call.isDistinct() ? "(DISTINCT " : "(")
          + terms.of(arguments.get(0)).text()
          + ")";
    }
    return "any_value(" + terms.unknown(call.dataType(), List.of(call)).text() + ")";
  }

  /**
   * Any other node, such as a window or a job's own function. It is written as a window, since no
   * filter from above passes through one to the scans below.
   */
  private Select barrier(LogicalPlan plan) {
    Select input =
        asJava(plan.children()).stream().map(this::select).reduce(Select::innerJoin).orElseThrow();
    Terms terms = terms(input);
    List<String> items = new ArrayList<>();
    for (Attribute column : asJava(plan.output())) {
      Term passed = input.columns.get(column.exprId());
      items.add(
          passed == null ? overAll(Term.unknown(column.dataType(), List.of())) : passed.text());
    }
    Term read = terms.unknown(DataTypes.BooleanType, asJava(plan.expressions()));
    return subquery(input.sql(aliased(items)) + " QUALIFY " + overAll(read), plan);
  }

  private static String overAll(Term value) {
    return "any_value(" + value.text() + ") OVER ()";
  }

  private Select closed(Select select, LogicalPlan plan) {
    return subquery(select.sql(aliased(items(select, plan))), plan);
  }

  private Select subquery(String sql, LogicalPlan plan) {
    return subquery(sql, asJava(plan.output()));
  }

  private Select subquery(String sql, List<Attribute> columns) {
    String alias = "s" + ++names;
    Select select = new Select("(" + counted(sql) + ") AS " + alias);
    for (int i = 0; i < columns.size(); i++) {
      select.columns.put(columns.get(i).exprId(), column(alias, i));
    }
    return select;
  }

  private String counted(String sql) {
    characters += sql.length();
    if (characters > MOST_CHARACTERS) {
      throw new TooLarge();
    }
    return sql;
  }

  private static Term column(String alias, int place) {
    return Term.input(alias + "._" + (place + 1), Term.Kind.CLOSED);
  }

  private static List<String> aliased(List<String> items) {
    return IntStream.range(0, items.size())
        .mapToObj(i -> items.get(i) + " AS _" + (i + 1))
        .toList();
  }
}
