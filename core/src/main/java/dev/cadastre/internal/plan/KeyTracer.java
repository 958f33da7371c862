package dev.cadastre.internal.plan;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.TableFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;

/**
 * Follows the other side of a join down to its tables, and writes the query for its keys. Whatever
 * it cannot follow is left out of that query, which then only returns more.
 */
final class KeyTracer {
  private static final int MOST_STEPS = 500;
  private static final int MOST_LITERALS = 100_000;
  private static final String INTRICATE = "its keys come from a query too intricate to run first";

  private final OtherSides sides;
  private int steps;

  KeyTracer(OtherSides sides) {
    this.sides = sides;
  }

  KeyQuery trace(KeySource source, Allowance allowance) {
    return trace(source.relation(), source.value(), Demand.of(source.conditions()), allowance);
  }

  private KeyQuery trace(Relation relation, Expr value, Demand demand, Allowance allowance) {
    if (++steps > MOST_STEPS) {
      return KeyQuery.unknown(INTRICATE);
    }
    KeyQuery found = descend(relation, value, demand, allowance);
    if (found.sql() == null) {
      found = equalKeys(value, demand, allowance).doubted(found.doubt());
    }
    boolean notNull =
        value instanceof Expr.Ref ref
            && demand.conditions().stream()
                .anyMatch(condition -> Nulls.fail(condition, column -> column == ref.index()));
    return found.withNulls(found.mayBeNull() && !notNull);
  }

  /** A value that cannot be read is still among the keys of what it is joined to. */
  private KeyQuery equalKeys(Expr value, Demand demand, Allowance allowance) {
    for (Expr condition : demand.conditions()) {
      if (condition instanceof Expr.Among among
          && among.operator() == Filter.Operator.EQUAL
          && value instanceof Expr.Ref
          && among.subject().equals(value)) {
        KeyQuery equal = trace(among.keys(), allowance);
        if (equal.sql() != null) {
          return equal.withNulls(among.nullsMatch() && equal.mayBeNull());
        }
      }
    }
    return KeyQuery.unknown(null);
  }

  private KeyQuery descend(Relation relation, Expr value, Demand demand, Allowance allowance) {
    if (value.inputs().findAny().isEmpty()) {
      return literals(List.of(value));
    } else if (relation instanceof Relation.Scan scan) {
      return read(scan, value, demand, allowance);
    } else if (relation instanceof Relation.Project project) {
      Expr below = Pushdown.below(value, project.columns());
      return trace(project.input(), below, Pushdown.rows(project, demand, 0), allowance);
    } else if (relation instanceof Relation.Aggregate aggregate) {
      return aggregated(aggregate, value, demand, allowance);
    } else if (relation instanceof Relation.Literal literal) {
      return literals(literal.rows().stream().map(row -> Pushdown.below(value, row)).toList());
    } else if (relation instanceof Relation.SetOperation operation) {
      List<KeyQuery> parts = new ArrayList<>();
      for (Relation input :
          operation.inputs().subList(0, operation.union() ? operation.inputs().size() : 1)) {
        long spent = parts.stream().mapToLong(KeyQuery::rows).sum();
        parts.add(trace(input, value, Demand.of(demand.conditions()), allowance.less(spent)));
      }
      return KeyQuery.combine(parts, false);
    } else if (relation instanceof Relation.Opaque) {
      // A file, say; but one with no columns of its own stands for the query around it.
      return KeyQuery.unknown(relation.inputs().isEmpty() ? null : INTRICATE);
    }
    return passed(relation, value, demand, allowance);
  }

  /** Through a join, a sort or the like, whose rows hold rows of its inputs. */
  private KeyQuery passed(Relation relation, Expr value, Demand demand, Allowance allowance) {
    List<Relation> inputs = relation.inputs();
    for (int place = 0; place < inputs.size(); place++) {
      int offset = Pushdown.offset(inputs, place);
      int end = offset + inputs.get(place).width();
      boolean marks =
          place > 0
              && relation instanceof Relation.SidedJoin join
              && join.kind() == Relation.Kind.MARK;
      if (!marks && value.readsOnly(Pushdown.within(offset, end - offset))) {
        boolean nulls =
            relation instanceof Relation.SidedJoin join
                && Pushdown.fillsWithNulls(join, demand.conditions(), place);
        if (nulls && !Nulls.follow(value, column -> true)) {
          break;
        }
        Demand below = Pushdown.rows(relation, demand, place);
        KeyQuery keys = trace(inputs.get(place), value.shifted(-offset), below, allowance);
        boolean drops =
            relation instanceof Relation.Pass pass
                && pass.top().isEmpty()
                && below.conditions().size() < demand.conditions().size();
        return keys.withNulls(nulls || keys.mayBeNull()).doubted(drops ? INTRICATE : null);
      }
    }
    return KeyQuery.unknown(INTRICATE);
  }

  private KeyQuery aggregated(
      Relation.Aggregate aggregate, Expr value, Demand demand, Allowance allowance) {
    int groups = aggregate.groups().size();
    KeyQuery exact = groups == 0 ? computed(aggregate, value, allowance) : KeyQuery.unknown(null);
    if (exact.sql() != null) {
      return exact;
    }
    // These aggregates pick one of their input's values, or give null.
    List<Expr> picked = new ArrayList<>(aggregate.groups());
    for (Expr call : aggregate.aggregates()) {
      boolean picks = Stream.of("first", "any_value", "min", "max").anyMatch(call::is);
      picked.add(picks && call.arguments().size() == 1 ? call.argument(0) : call);
    }
    IntPredicate grouped = Pushdown.within(0, groups);
    boolean whole = value.readsOnly(grouped) && !aggregate.rollsUp();
    boolean oneColumn = value.inputs().distinct().count() == 1 && Nulls.follow(value, any -> true);
    if (!whole && !oneColumn) {
      return KeyQuery.unknown(INTRICATE);
    }
    Demand below = Demand.of(Pushdown.rows(aggregate, demand, 0).conditions());
    KeyQuery keys = trace(aggregate.input(), Pushdown.below(value, picked), below, allowance);
    boolean tight =
        demand.conditions().stream().allMatch(condition -> condition.readsOnly(grouped))
            && value.readsOnly(column -> column < groups || isFirst(aggregate, column - groups));
    keys = keys.withNulls(!whole || keys.mayBeNull()).doubted(tight ? null : INTRICATE);
    return groups == 0 && keys.sql() != null ? keys.scalar() : keys;
  }

  /** A scalar subquery is planned as the first of its rows. */
  private static boolean isFirst(Relation.Aggregate aggregate, int place) {
    return place < aggregate.aggregates().size() && aggregate.aggregates().get(place).is("first");
  }

  /** The one row of aggregates over a single table, if it can be computed exactly. */
  private KeyQuery computed(Relation.Aggregate aggregate, Expr value, Allowance allowance) {
    Relation relation = aggregate.input();
    Demand demand = Pushdown.rows(aggregate, Demand.EVERYTHING, 0);
    List<Expr> calls = aggregate.aggregates();
    while (relation instanceof Relation.Project
        || (relation instanceof Relation.Join && relation.inputs().size() == 1)) {
      if (relation instanceof Relation.Project project) {
        calls = calls.stream().map(call -> Pushdown.below(call, project.columns())).toList();
      }
      demand = Pushdown.rows(relation, demand, 0);
      relation = relation.inputs().get(0);
    }
    if (!(relation instanceof Relation.Scan scan) || sides.tables().isSampled(scan.path())) {
      return KeyQuery.unknown(null);
    }
    TableScan bound = bind(scan, demand).orElse(null);
    if (bound == null || !bound.isExact() || !ExprSql.canWrite(value)) {
      return KeyQuery.unknown(null);
    }
    List<Expr> own = calls.stream().map(call -> scan.bind(call, bound.table().schema())).toList();
    List<TableFile> files = sides.files(bound);
    if (!own.stream().allMatch(KeyTracer::isRepeatable)
        || TableFile.likelyRows(files) > allowance.filtered()) {
      return KeyQuery.unknown(null);
    }
    ExprSql sql = new ExprSql(bound.table().schema());
    StringJoiner select = new StringJoiner(", ");
    for (int i = 0; i < own.size(); i++) {
      Expr.Call call = (Expr.Call) own.get(i);
      String argument = call.arguments().isEmpty() ? "" : sql.value(call.argument(0));
      select.add("CAST(%s(%s) AS %s) AS r%s".formatted(call.name(), argument, call.type(), i));
    }
    String query =
        "SELECT %s AS v FROM (SELECT %s FROM %s)"
            .formatted(sql.value(value), select, sides.passing(bound, files, own));
    return over(bound, files, query).scalar();
  }

  /** A sum of floating-point numbers depends on their order. */
  private static boolean isRepeatable(Expr call) {
    boolean exact = call.arguments().stream().allMatch(each -> SqlTypes.isExact(each.type()));
    return (Stream.of("min", "max", "count", "count_star").anyMatch(call::is)
            || (exact && call.is("sum"))
            || (exact && call.is("avg")))
        && !call.type().isEmpty()
        && call.arguments().size() <= 1
        && call.arguments().stream()
            .allMatch(each -> ExprSql.canWrite(each) && !ExprSql.canFail(each));
  }

  private KeyQuery read(Relation.Scan scan, Expr traced, Demand demand, Allowance allowance) {
    TableScan bound = bind(scan, demand).orElse(null);
    if (bound == null) {
      return KeyQuery.unknown(null);
    }
    Expr value = scan.bind(traced, bound.table().schema());
    if (!ExprSql.canWrite(value)) {
      return KeyQuery.unknown(INTRICATE);
    }
    String name = bound.table().name().toString();
    List<TableFile> files = sides.files(bound);
    long rows = TableFile.likelyRows(files);
    boolean filtered = !bound.conditions().isEmpty() || !bound.top().isEmpty();
    if (rows > allowance.filtered()) {
      return KeyQuery.unknown(
          filtered ? "'" + name + "' is too large to read its keys first" : null);
    }
    List<Expr> read = new ArrayList<>(List.of(value));
    List<KeyQuery> parts = new ArrayList<>();
    String chained = chain(bound, rows, allowance.less(rows), read, parts);
    filtered |= parts.stream().anyMatch(part -> part.sql() != null);
    if (!filtered && rows > allowance.whole()) {
      return KeyQuery.unknown(null);
    }
    String query =
        "SELECT %s AS v FROM %s%s"
            .formatted(
                new ExprSql(bound.table().schema()).value(value),
                sides.passing(bound, files, read),
                chained);
    parts.add(over(bound, files, query));
    KeyQuery all = KeyQuery.combine(parts, true);
    boolean complete = bound.conditions().stream().allMatch(ExprSql::canWrite);
    return new KeyQuery(query, all.rows(), all.tables(), true, filtered, false, all.doubt())
        .doubted(complete ? null : "a condition on '" + name + "' cannot be evaluated here");
  }

  /** Conditions for the tables that a dimension is itself joined to. */
  private String chain(
      TableScan scan, long rows, Allowance allowance, List<Expr> read, List<KeyQuery> parts) {
    ExprSql sql = new ExprSql(scan.table().schema());
    StringBuilder conditions = new StringBuilder();
    for (Expr.Among among : scan.joins()) {
      Expr subject = among.subject();
      if (among.nullsMatch()
          || !ExprSql.canWrite(subject)
          || !subject.type().equals(among.keys().value().type())) {
        continue;
      }
      long spent = parts.stream().mapToLong(KeyQuery::rows).sum();
      KeyQuery keys = trace(among.keys(), allowance.less(spent));
      if (keys.sql() != null && (keys.filtered() || 2 * keys.rows() <= rows)) {
        String test =
            switch (among.operator()) {
              case LESS, AT_MOST -> among.operator().symbol() + " (SELECT max(v) FROM (%s))";
              case AT_LEAST, GREATER -> among.operator().symbol() + " (SELECT min(v) FROM (%s))";
              default -> "IN (%s)";
            };
        conditions.append(" AND ").append(sql.value(subject)).append(' ');
        conditions.append(test.formatted(keys.sql()));
        read.add(subject);
        parts.add(keys);
      } else {
        parts.add(KeyQuery.unknown(keys.doubt()));
      }
    }
    return conditions.toString();
  }

  private KeyQuery over(TableScan scan, List<TableFile> files, String query) {
    Set<String> name = Set.of(scan.table().name().toString());
    return new KeyQuery(query, TableFile.likelyRows(files), name, true, true, false, null);
  }

  private Optional<TableScan> bind(Relation.Scan scan, Demand demand) {
    return sides.tables().at(scan.path()).map(table -> TableScan.of(scan, table, demand, Set.of()));
  }

  private static KeyQuery literals(List<Expr> values) {
    if (values.size() > MOST_LITERALS || !values.stream().allMatch(ExprSql::canWrite)) {
      return KeyQuery.unknown(INTRICATE);
    }
    ExprSql sql = new ExprSql(new Schema());
    String list = values.stream().map(sql::value).collect(joining(", "));
    return new KeyQuery("SELECT unnest([" + list + "]) AS v", 0, Set.of(), true, true, false, null);
  }
}
