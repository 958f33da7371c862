package dev.cadastre.spark.internal.log;

import static scala.jdk.javaapi.CollectionConverters.asJava;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.WriteFiles;
import org.apache.spark.sql.types.DataTypes;

/** The statements that stand for one of Spark's executions in the log. */
final class Statements {
  private static final int LONGEST = 512 << 10;

  /** One for each cached DataFrame whose filling was logged. They do not keep it in memory. */
  private final Set<Object> filledCaches = Collections.newSetFromMap(new WeakHashMap<>());

  /** {@code readsAllInput} if all bytes that the execution read are this statement's. */
  record Statement(String sql, boolean readsAllInput) {}

  /** A failed query has no say, but a job that failed to overwrite will try again. */
  List<Statement> ofFailed(QueryExecution query) {
    return query.logical().resolved()
        ? Writes.overwrite(query.logical()).map(sql -> new Statement(sql, false)).stream().toList()
        : List.of();
  }

  List<Statement> of(QueryExecution query) {
    List<Statement> statements = new ArrayList<>();
    LogicalPlan plan = query.optimizedPlan();
    if (!(plan instanceof Command)) {
      addReads(plan, true, statements);
      return statements;
    }
    // The optimizer turns a DELETE of whole files into a command without an expression.
    Writes.overwrite(query.analyzed())
        .or(() -> Writes.rowChange(plan))
        .or(() -> Writes.rowChange(query.analyzed()))
        .ifPresent(sql -> statements.add(new Statement(sql, false)));
    // Any other command runs its query as an execution of its own.
    if (!query.sparkPlan().children().isEmpty()) {
      for (LogicalPlan child : asJava(plan.children())) {
        addReads(child instanceof WriteFiles files ? files.child() : child, true, statements);
      }
    }
    return statements;
  }

  private void addReads(LogicalPlan plan, boolean whole, List<Statement> statements) {
    PlanWriter writer = new PlanWriter();
    try {
      String sql = writer.query(plan);
      if (sql.length() > LONGEST) {
        throw new PlanWriter.TooLarge();
      } else if (writer.readsTable()) {
        statements.add(new Statement(sql, whole && !writer.readsOther()));
      }
    } catch (PlanWriter.TooLarge e) {
      addScans(plan, statements);
    }
    for (InMemoryRelation cache : writer.caches()) {
      if (filledCaches.add(cache.cacheBuilder().sizeInBytesStats())) {
        planOf(cache.cachedPlan()).ifPresent(filling -> addReads(filling, false, statements));
      }
    }
  }

  private static Optional<LogicalPlan> planOf(SparkPlan plan) {
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      return planOf(adaptive.inputPlan());
    } else if (plan.logicalLink().isDefined()) {
      return Optional.of(plan.logicalLink().get());
    }
    return plan.children().size() == 1 ? planOf(plan.children().head()) : Optional.empty();
  }

  /** Each scan by itself. The keys that it is joined on have an unknown condition. */
  private static void addScans(LogicalPlan plan, List<Statement> statements) {
    List<Expression> joins = new ArrayList<>();
    Deque<LogicalPlan> open = new ArrayDeque<>(List.of(plan));
    open.addAll(asJava(plan.subqueriesAll()));
    while (!open.isEmpty()) {
      LogicalPlan top = open.poll();
      LogicalPlan source = top;
      List<Expression> filters = new ArrayList<>();
      for (; PlanWriter.isStep(source); source = source.children().head()) {
        if (source instanceof Filter filter) {
          filters.add(filter.condition());
        }
      }
      if (source instanceof Join join && join.condition().isDefined()) {
        joins.add(join.condition().get());
      }
      open.addAll(asJava(source.children()));
      if (TableNames.scannedBy(source).isPresent()) {
        statements.add(new Statement(scan(top, source, filters, joins), false));
      }
    }
  }

  private static String scan(
      LogicalPlan top, LogicalPlan leaf, List<Expression> filters, List<Expression> joins) {
    PlanWriter writer = new PlanWriter();
    Select select = writer.select(top);
    Terms terms = new Terms(select.columns, Map.of(), subquery -> "SELECT 1");
    Term keys = terms.unknown(DataTypes.BooleanType, joins);
    select.where(keys.inputs().isEmpty() ? List.of() : List.of(keys));
    List<String> columns = writer.items(select, top);
    String sql = select.sql(columns);
    if (sql.length() <= LONGEST) {
      return sql;
    }
    Term all =
        Term.unknown(
            DataTypes.BooleanType, List.of(keys, terms.unknown(DataTypes.BooleanType, filters)));
    return new Select(select.from()).where(List.of(all)).sql(writer.items(select, leaf));
  }
}
