package dev.cadastre.internal.workload;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.dialect.FromClauses;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A statement that cannot be planned whole, as its conditions on one mention of the table. Each is
 * tried by itself, beside the other tables of that FROM clause that the catalog has.
 */
final class Skeleton {
  private final Tokens tokens;
  private final FromClauses.Table table;
  private final String from;
  private final List<Tokens.Span> conjuncts = new ArrayList<>();
  private final Set<Integer> clauses = new HashSet<>();

  private Skeleton(
      Tokens tokens, FromClauses.Table table, List<FromClauses.Table> block, StandIns standIns) {
    this.tokens = tokens;
    this.table = table;
    this.from =
        Stream.concat(Stream.of(table), block.stream().filter(other -> !other.equals(table)))
            .map(FromClauses.Table::reference)
            .filter(reference -> standIns.isStandIn(reference.name()))
            .map(
                reference ->
                    Sql.name(reference.name()) + " AS " + Sql.name(tokens.alias(reference)))
            .collect(joining(", ", "SELECT 1 FROM ", " WHERE "));
    addConjuncts(block);
  }

  /** One for each mention of the table that is to be laid out. */
  static List<Skeleton> of(Tokens tokens, StandIns standIns) {
    List<FromClauses.Table> all = FromClauses.of(tokens);
    Map<Integer, List<FromClauses.Table>> blocks =
        all.stream().collect(groupingBy(FromClauses.Table::block));
    return all.stream()
        .filter(table -> Sql.name(table.reference().name()).equals(standIns.target()))
        .map(
            table ->
                new Skeleton(
                    tokens, table, blocks.getOrDefault(table.block(), List.of()), standIns))
        .toList();
  }

  private void addConjuncts(List<FromClauses.Table> block) {
    IntPredicate clause =
        index ->
            tokens.is(
                index,
                "ON",
                "WHERE",
                "GROUP",
                "ORDER",
                "UNION",
                "EXCEPT",
                "INTERSECT",
                "WHEN",
                "JOIN");
    int start = tokens.next(table.block(), index -> tokens.is(index, "FROM", "INTO", "UPDATE"));
    int where = tokens.next(start, index -> tokens.is(index, "WHERE"));
    Tokens.Span filter = tokens.condition(where + 1);
    boolean limits = true;
    for (int at = tokens.next(start, clause);
        tokens.is(at, "ON", "WHERE", "JOIN");
        at = tokens.next(at + 1, clause)) {
      if (tokens.is(at, "JOIN")) {
        limits = !isOuter(at) || isWanted(at, block, filter);
      } else {
        clauses.add(at);
        if (limits || tokens.is(at, "WHERE")) {
          conjuncts.addAll(conjuncts(tokens, at));
        }
      }
    }
  }

  private boolean isOuter(int join) {
    return tokens.is(join - 1, "LEFT", "FULL", "OUTER", "ANTI");
  }

  /** An outer join's condition limits its own table, and others only if WHERE needs its rows. */
  private boolean isWanted(int join, List<FromClauses.Table> block, Tokens.Span filter) {
    return block.stream()
        .filter(other -> other.reference().span().from() == join + 1)
        .anyMatch(
            other ->
                other.equals(table)
                    || IntStream.range(filter.from(), filter.to())
                        .anyMatch(
                            index ->
                                tokens
                                        .get(index)
                                        .text()
                                        .equalsIgnoreCase(tokens.alias(other.reference()))
                                    && !tokens.is(index + 4, "NULL")));
  }

  /** The parts of the condition that follows a WHERE or an ON. */
  static List<Tokens.Span> conjuncts(Tokens tokens, int keyword) {
    int end =
        Math.min(
            tokens.condition(keyword + 1).to(),
            tokens.next(
                keyword + 1,
                index -> tokens.is(index, "WHEN", "DISTRIBUTE", "SORT", "CLUSTER", "LATERAL")));
    return tokens.conjuncts(new Tokens.Span(keyword + 1, end));
  }

  List<Tokens.Span> conjuncts() {
    return conjuncts;
  }

  /** A query of the known tables under one condition. */
  String query(Tokens.Span conjunct) {
    return from + tokens.text(conjunct);
  }

  /** The query under all the conditions of some queries that {@link #query} wrote. */
  String together(List<String> queries) {
    return queries.stream()
        .map(query -> "(" + query.substring(from.length()) + "\n) AND ")
        .collect(joining("", from, "true"));
  }

  boolean isMergeTarget() {
    return tokens.is(table.block(), "MERGE")
        && tokens.is(table.reference().span().from() - 1, "INTO");
  }

  /** The table's columns, or fields of its structs, that a condition may name. */
  Set<Integer> columns(Tokens.Span span, Schema schema) {
    return named(tokens, span, schema, tokens.alias(table.reference()));
  }

  /** With no {@code alias}, a name may be the table's whatever it is qualified with. */
  static Set<Integer> named(
      Tokens tokens, Tokens.Span span, Schema schema, @Nullable String alias) {
    Set<Integer> columns = new LinkedHashSet<>();
    for (int index = span.from(); index < span.to(); index = tokens.nameEnd(index)) {
      List<String> name = tokens.name(new Tokens.Span(index, tokens.nameEnd(index)));
      if (!name.isEmpty() && !tokens.is(tokens.nameEnd(index), "(")) {
        boolean qualified =
            name.size() > 1 && (alias == null || name.get(0).equalsIgnoreCase(alias));
        Fields.find(schema, qualified ? name.subList(1, name.size()) : name)
            .or(() -> Fields.find(schema, name))
            .ifPresent(field -> columns.add(field.fieldId()));
      }
    }
    return columns;
  }

  /** The table's columns that are set equal to another table's. */
  Set<Integer> joinKeys(Schema schema) {
    Set<Integer> keys = new LinkedHashSet<>();
    for (Tokens.Span span : conjuncts) {
      int sign = tokens.nameEnd(span.from());
      boolean names =
          tokens.is(sign, "=", "==", "<=>")
              && !tokens.name(new Tokens.Span(span.from(), sign)).isEmpty()
              && !tokens.name(new Tokens.Span(sign + 1, span.to())).isEmpty()
              && !tokens.is(sign + 1, "TRUE", "FALSE", "NULL")
              && !(tokens.get(sign + 1).kind() == Token.Kind.QUOTED_NAME && sign + 2 == span.to());
      Set<Integer> own = names ? columns(span, schema) : Set.of();
      if (own.size() == 1) {
        keys.addAll(own);
      }
    }
    keys.addAll(using(schema));
    return keys;
  }

  /** The columns of the first USING in its FROM clause. */
  private Set<Integer> using(Schema schema) {
    int using = tokens.next(table.block(), index -> tokens.is(index, "USING", "WHERE"));
    boolean shared =
        tokens.is(using, "USING")
            && tokens.is(using + 1, "(")
            && !tokens.is(table.block(), "MERGE", "DELETE");
    return shared
        ? columns(new Tokens.Span(using + 2, tokens.closing(using + 1)), schema)
        : Set.of();
  }

  /** Whether the WHERE or ON at an index is one of its own. */
  boolean owns(int keyword) {
    return clauses.contains(keyword);
  }

  /** Whether the table's name stands in a span. */
  boolean liesIn(Tokens.Span span) {
    return span.from() <= table.block() && table.block() < span.to();
  }
}
