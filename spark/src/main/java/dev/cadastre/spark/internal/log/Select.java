package dev.cadastre.spark.internal.log;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.ExprId;

/** One SELECT, which grows as a plan is walked from its scans upwards. */
final class Select {
  final Map<ExprId, Term> columns = new HashMap<>();
  final List<String> order = new ArrayList<>();

  private final Set<Term> conditions = new LinkedHashSet<>();
  private final Set<String> joinKeys = new HashSet<>();
  private String from;
  private boolean joined;

  Select(String from) {
    this.from = from;
  }

  String from() {
    return from;
  }

  Select where(Collection<Term> more) {
    conditions.addAll(more);
    return this;
  }

  /** Tells it that the terms are compared in a join, which implies that they are not null. */
  void joinsOn(Collection<Term> terms) {
    terms.forEach(term -> joinKeys.addAll(term.inputs()));
  }

  Select innerJoin(Select other) {
    join("CROSS JOIN " + (other.joined ? "(" + other.from + ")" : other.from), other);
    joinKeys.addAll(other.joinKeys);
    return where(other.conditions);
  }

  Select join(String clause, Select other) {
    from += " " + clause;
    joined = true;
    order.clear();
    columns.putAll(other.columns);
    return this;
  }

  /** Spark adds IS NOT NULL to each comparison, which would pass for a filter of its own. */
  String condition() {
    Set<String> compared = new HashSet<>(joinKeys);
    conditions.stream()
        .filter(term -> term.kind() != Term.Kind.NOT_NULL)
        .forEach(term -> compared.addAll(term.inputs()));
    return conditions.stream()
        .filter(
            term ->
                term.kind() != Term.Kind.NOT_NULL
                    || !term.inputs().stream().allMatch(input -> isAmong(input, compared)))
        .map(Term::text)
        .collect(joining(" AND "));
  }

  private static boolean isAmong(String input, Set<String> compared) {
    return compared.contains(input)
        || compared.stream().anyMatch(field -> field.startsWith(input + "."));
  }

  String whereClause() {
    String condition = condition();
    return condition.isEmpty() ? "" : " WHERE " + condition;
  }

  /** Without its order. */
  String sql(List<String> items) {
    return "SELECT "
        + (items.isEmpty() ? "1" : String.join(", ", items))
        + " FROM "
        + from
        + whereClause();
  }

  String orderClause() {
    return order.isEmpty() ? "" : " ORDER BY " + String.join(", ", order);
  }
}
