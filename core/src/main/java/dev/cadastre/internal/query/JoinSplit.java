package dev.cadastre.internal.query;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Splits a query into a part to run on each pair of buckets and a part to run on their results.
 * Where the aggregates allow, each pair is already summed up, so that the joined rows are never
 * stored.
 */
final class JoinSplit {
  private static final String[] SUMMABLE = {"count", "sum", "min", "max", "avg"};
  private static final String[] BEFORE_A_BRACKET = {
    "select",
    "by",
    "having",
    "and",
    "or",
    "not",
    "in",
    "when",
    "then",
    "else",
    "between",
    "cast",
    "try_cast",
    "coalesce",
    "decimal",
    "extract"
  };

  private final JoinShape shape;
  private final Tokens tokens;
  private final Tokens.Span inner;
  private final String tail;
  private final Map<String, String> selected = new LinkedHashMap<>();
  private final BitSet consumed = new BitSet();
  private final boolean summed;

  JoinSplit(Duck duck, JoinShape shape, Schema left, Schema right) {
    this.shape = shape;
    this.tokens = shape.tokens();
    int end = shape.clause().to();
    this.inner =
        new Tokens.Span(
            shape.left().span().from(),
            tokens.is(end, "WHERE") ? tokens.condition(end + 1).to() : end);
    this.tail = tokens.text(new Tokens.Span(shape.clause().from(), inner.to()));
    consumed.set(inner.from(), inner.to());
    List<Tokens.Span> aggregates = shape.isLastJoin() ? summableAggregates(duck) : List.of();
    this.summed = !aggregates.isEmpty();
    aggregates.forEach(this::sumUp);
    List<String> star = new ArrayList<>();
    expose(shape.left(), left, right, star);
    expose(shape.right(), right, left, star);
    outside()
        .filter(index -> shape.isStar(index) && !tokens.is(index - 1, "."))
        .forEach(
            index -> tokens.replace(new Tokens.Span(index, index + 1), String.join(", ", star)));
  }

  /** The query for one pair of buckets. */
  String ofPair(String leftRows, String rightRows) {
    String select =
        selected.isEmpty()
            ? "true"
            : selected.entrySet().stream()
                .map(entry -> entry.getValue() + " AS " + entry.getKey())
                .collect(joining(", "));
    return "SELECT %s FROM (%s) AS %s %s (%s) AS %s %s\n%s"
        .formatted(
            select,
            leftRows,
            Sql.name(tokens.alias(shape.left())),
            shape.kind(),
            rightRows,
            Sql.name(tokens.alias(shape.right())),
            tail,
            summed ? "GROUP BY ALL" : "");
  }

  /** The rest of the query, on the rows of all pairs. */
  String ofAll(String relation) {
    tokens.replace(inner, relation);
    return tokens.text();
  }

  private IntStream outside() {
    return IntStream.range(1, tokens.size()).filter(index -> !consumed.get(index));
  }

  /**
   * The query's aggregate calls, or none unless every call in it is known to be summable or no
   * aggregate.
   */
  private List<Tokens.Span> summableAggregates(Duck duck) {
    List<Tokens.Span> calls = new ArrayList<>();
    Set<String> others = new HashSet<>();
    for (int index :
        outside().filter(at -> tokens.get(at).isName() && tokens.is(at + 1, "(")).toArray()) {
      Tokens.Span call = new Tokens.Span(index, tokens.closing(index + 1) + 1);
      if (!calls.isEmpty() && index < calls.get(calls.size() - 1).to()) {
        continue;
      }
      if (!tokens.is(index, SUMMABLE)) {
        others.addAll(
            tokens.is(index, BEFORE_A_BRACKET)
                ? Set.of()
                : Set.of(tokens.get(index).text().toLowerCase(Locale.ROOT)));
      } else if (tokens.is(index - 1, ".")
          || tokens.is(call.to(), "OVER", "FILTER")
          || tokens.next(index + 2, at -> tokens.is(at, "DISTINCT", "ORDER", ","))
              < call.to() - 1) {
        return List.of();
      } else {
        calls.add(call);
      }
    }
    if (!others.isEmpty()) {
      duck.list(
              "SELECT function_name FROM duckdb_functions() GROUP BY ALL HAVING bool_and(function_type = 'scalar')",
              row -> row.getString(1))
          .forEach(others::remove);
    }
    return others.isEmpty() ? calls : List.of();
  }

  private void sumUp(Tokens.Span call) {
    String function = tokens.get(call.from()).text().toLowerCase(Locale.ROOT);
    String argument = tokens.text(new Tokens.Span(call.from() + 1, call.to()));
    consumed.set(call.from(), call.to());
    tokens.replace(
        call,
        switch (function) {
          case "count" -> "CAST(coalesce(sum(" + partial("count" + argument) + "), 0) AS BIGINT)";
          case "avg" ->
              "(sum("
                  + partial("sum" + argument)
                  + ") / nullif(sum("
                  + partial("count" + argument)
                  + "), 0))";
          default -> function + "(" + partial(function + argument) + ")";
        });
  }

  private String partial(String aggregate) {
    String name = Sql.name("cadastre$partial" + selected.size());
    selected.put(name, aggregate);
    return name;
  }

  /**
   * Passes on the columns that the rest of the query names, and points its qualified names at them.
   */
  private void expose(Tokens.Reference table, Schema schema, Schema other, List<String> star) {
    String alias = tokens.alias(table);
    boolean first = table.equals(shape.left());
    boolean everything = outside().anyMatch(shape::isStar);
    for (NestedField column : schema.columns()) {
      boolean merged = shape.sharedColumns().contains(column.name().toLowerCase(Locale.ROOT));
      if (everything
          || outside()
              .anyMatch(index -> tokens.get(index).text().equalsIgnoreCase(column.name()))) {
        selected.put(
            qualified(alias, column.name()), Sql.name(alias) + "." + Sql.name(column.name()));
        if (merged ? first : other.asStruct().caseInsensitiveField(column.name()) == null) {
          selected.put(Sql.name(column.name()), Sql.name(column.name()));
        }
      }
      star.addAll(
          !merged
              ? List.of(qualified(alias, column.name()))
              : first ? List.of(Sql.name(column.name())) : List.of());
    }
    for (int index :
        outside()
            .filter(
                at ->
                    tokens.get(at).isName()
                        && tokens.get(at).text().equalsIgnoreCase(alias)
                        && tokens.is(at + 1, ".")
                        && !tokens.is(at - 1, "."))
            .toArray()) {
      boolean wholeItem =
          index < inner.from()
              && tokens.is(index - 1, "SELECT", "DISTINCT", ",")
              && tokens.is(index + 3, ",", "FROM")
              && tokens.next(0, at -> at >= index) == index;
      String name = tokens.get(index + 2).text();
      tokens.replace(
          new Tokens.Span(index, index + 3),
          tokens.is(index + 2, "*")
              ? schema.columns().stream()
                  .map(column -> qualified(alias, column.name()))
                  .collect(joining(", "))
              : qualified(alias, name) + (wholeItem ? " AS " + Sql.name(name) : ""));
    }
  }

  private static String qualified(String alias, String column) {
    return Sql.name(alias + "$" + column);
  }
}
