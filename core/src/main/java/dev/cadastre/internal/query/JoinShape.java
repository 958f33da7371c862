package dev.cadastre.internal.query;

import java.util.Set;
import org.apache.iceberg.types.Types.NestedField;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.List;
import dev.cadastre.internal.text.Sql;
import org.jspecify.annotations.Nullable;
import java.util.ArrayList;
import java.util.stream.IntStream;
import java.util.Locale;
import java.util.HashSet;
import java.util.Arrays;
import dev.cadastre.internal.text.Tokens;
import java.util.Map;
import org.apache.iceberg.Schema;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

/**
 * The join of the first two tables of a SELECT, found in its text.
 *
 * @param kind the words from the first table to the second
 * @param clause the ON or USING clause or, for a join by a comma, the WHERE clause
 */
record JoinShape(Tokens tokens, Tokens.Reference left, Tokens.Reference right, String kind, Tokens.Span clause, List<Tokens.Span> conjuncts) {
  static Optional<JoinShape> of(String sql) {
    Tokens tokens = new Tokens(sql);
    int from = tokens.next(0, index -> tokens.is(index, "FROM") && !tokens.is(index - 1, "DISTINCT"));
    Tokens.Reference left = at(tokens, from + 1);
    int afterLeft = left == null ? 0 : tokens.aliasEnd(left.span().to());
    int join = tokens.next(afterLeft, index -> !tokens.is(index, "INNER", "LEFT", "RIGHT", "FULL", "OUTER"));
    Tokens.Reference right = at(tokens, join + 1);
    if (left == null || right == null || !tokens.is(0, "SELECT") || !tokens.is(join, "JOIN", ",")) {
      return Optional.empty();
    }
    int start = tokens.aliasEnd(right.span().to());
    String kind = tokens.text(new Tokens.Span(afterLeft, join + 1));
    if (tokens.is(start, "USING") && tokens.is(start + 1, "(")) {
      int closing = tokens.closing(start + 1);
      return Optional.of(new JoinShape(tokens, left, right, kind, new Tokens.Span(start, closing + 1), tokens.items(new Tokens.Span(start + 2, closing))));
    } else if (!tokens.is(start, kind.equals(",") ? "WHERE" : "ON")) {
      return Optional.empty();
    }
    Tokens.Span condition = tokens.condition(start + 1);
    return Optional.of(new JoinShape(tokens, left, right, kind, new Tokens.Span(start, condition.to()), tokens.conjuncts(condition)));
  }

  /** Whether the join requires each column of one key to equal the same column of the other. */
  boolean equates(List<NestedField> leftKey, List<NestedField> rightKey, Schema leftSchema, Schema rightSchema) {
    Set<List<NestedField>> equal = new HashSet<>();
    for (Tokens.Span span : conjuncts) {
      int sign = tokens.nameEnd(span.from());
      List<String> first = tokens.name(new Tokens.Span(span.from(), sign));
      List<String> second = isUsing() ? first : tokens.is(sign, "=", "==") ? tokens.name(new Tokens.Span(sign + 1, span.to())) : List.of();
      equal.add(Arrays.asList(column(first, left, leftSchema), column(second, right, rightSchema)));
      equal.add(Arrays.asList(column(second, left, leftSchema), column(first, right, rightSchema)));
    }
    return leftKey.size() == rightKey.size() && IntStream.range(0, leftKey.size()).allMatch(i -> equal.contains(List.of(leftKey.get(i), rightKey.get(i))));
  }

  /** Why the query cannot be rewritten. Inside a subquery, the tables' aliases might mean others. */
  Optional<String> obstacle() {
    boolean nested = IntStream.range(1, tokens.size()).anyMatch(index -> tokens.is(index, "SELECT", "COLUMNS") || (tokens.is(index, "FROM") && tokens.is(index - 1, "(")));
    boolean stars = IntStream.range(1, tokens.size()).anyMatch(index -> isStar(index) && (!tokens.is(index + 1, ",", "FROM") || tokens.is(clause.to(), ",", "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS")));
    return nested || stars ? Optional.of("the query has a subquery, a union, or a * over more than these two tables") : Optional.empty();
  }

  /** The query with the join replaced by a union, whose branches join the given queries pair by pair. */
  String rewrite(Schema leftSchema, Schema rightSchema, List<String> lefts, List<String> rights) {
    Map<String, String> exposed = new LinkedHashMap<>();
    List<String> star = new ArrayList<>();
    Set<String> shared = isUsing() ? conjuncts.stream().map(span -> tokens.get(span.from()).text().toLowerCase(Locale.ROOT)).collect(toSet()) : Set.of();
    for (boolean first : List.of(true, false)) {
      String alias = tokens.alias(first ? left : right);
      for (NestedField column : (first ? leftSchema : rightSchema).columns()) {
        boolean merged = shared.contains(column.name().toLowerCase(Locale.ROOT));
        exposed.put(qualified(alias, column.name()), Sql.name(alias) + "." + Sql.name(column.name()));
        if (merged ? first : (first ? rightSchema : leftSchema).asStruct().caseInsensitiveField(column.name()) == null) {
          exposed.put(Sql.name(column.name()), Sql.name(column.name()));
        }
        if (first || !merged) {
          star.add(merged ? Sql.name(column.name()) : qualified(alias, column.name()));
        }
      }
    }
    String select = exposed.entrySet().stream().map(entry -> entry.getValue() + " AS " + entry.getKey()).collect(joining(", "));
    String union =
        IntStream.range(0, lefts.size())
            .mapToObj(i -> "SELECT %s FROM (%s) AS %s %s (%s) AS %s %s"
                .formatted(select, lefts.get(i), Sql.name(tokens.alias(left)), kind, rights.get(i), Sql.name(tokens.alias(right)), tokens.text(clause)))
            .collect(joining(" UNION ALL "));
    requalify(left, leftSchema, star);
    requalify(right, rightSchema, star);
    tokens.replace(new Tokens.Span(left.span().from(), clause.to()), "(" + union + ")");
    return tokens.text();
  }

  private void requalify(Tokens.Reference table, Schema schema, List<String> star) {
    String alias = tokens.alias(table);
    for (int index = 1; index < tokens.size(); index++) {
      Tokens.Span three = new Tokens.Span(index, index + 3);
      if (isStar(index) && !tokens.is(index - 1, ".")) {
        tokens.replace(new Tokens.Span(index, index + 1), String.join(", ", star));
      } else if (tokens.get(index).isName() && tokens.get(index).text().equalsIgnoreCase(alias) && tokens.is(index + 1, ".") && !tokens.is(index - 1, ".")) {
        boolean wholeItem = index < left.span().from() && tokens.is(index - 1, "SELECT", "DISTINCT", ",") && tokens.is(index + 3, ",", "FROM") && isTopLevel(index);
        String name = tokens.get(index + 2).text();
        tokens.replace(
            three,
            tokens.is(index + 2, "*")
                ? schema.columns().stream().map(column -> qualified(alias, column.name())).collect(joining(", "))
                : qualified(alias, name) + (wholeItem ? " AS " + Sql.name(name) : ""));
      }
    }
  }

  private boolean isTopLevel(int index) {
    return tokens.next(0, other -> other >= index) == index;
  }

  private boolean isStar(int index) {
    return tokens.is(index, "*") && tokens.is(index - 1, "SELECT", "DISTINCT", ",", ".");
  }

  private boolean isUsing() {
    return tokens.is(clause.from(), "USING");
  }

  private @Nullable NestedField column(List<String> name, Tokens.Reference table, Schema schema) {
    boolean own = name.size() == 1 || (name.size() == 2 && name.get(0).equalsIgnoreCase(tokens.alias(table)));
    return own ? schema.asStruct().caseInsensitiveField(name.get(name.size() - 1)) : null;
  }

  private static String qualified(String alias, String column) {
    return Sql.name(alias + "$" + column);
  }

  private static Tokens.@Nullable Reference at(Tokens tokens, int index) {
    return tokens.references().stream().filter(reference -> reference.span().from() == index).findFirst().orElse(null);
  }
}
