package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNullElse;

import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** One statement of a log, made ready to be planned against a stand-in for the table. */
final class LoggedStatement {
  private final Tokens tokens;
  private final Schema schema;
  private final List<Tokens.Reference> references;
  private final String standIn;

  LoggedStatement(Tokens tokens, Schema schema, Predicate<List<String>> isTable, String standIn) {
    this.tokens = tokens;
    this.schema = schema;
    this.standIn = standIn;
    List<Tokens.Reference> found = new ArrayList<>();
    int shadowedFrom = Integer.MAX_VALUE;
    for (int index = 0; index < tokens.size(); index++) {
      if (tokens.is(index + 1, "AS")
          && tokens.is(index + 2, "(")
          && tokens.is(index - 1, "WITH", ",")
          && isTable.test(List.of(tokens.get(index).text()))) {
        shadowedFrom = Math.min(shadowedFrom, tokens.closing(index + 2));
      }
    }
    for (Tokens.Reference reference : tokens.references()) {
      int from = reference.span().from();
      boolean written = tokens.is(from - 1, "INTO", "TABLE") && !tokens.is(from - 2, "MERGE");
      if (isTable.test(reference.parts())
          && !written
          && isInFromClause(reference)
          && (from < shadowedFrom || reference.parts().size() > 1)) {
        found.add(reference);
      }
    }
    this.references = found;
  }

  boolean readsTable() {
    return !references.isEmpty();
  }

  /** The query inside the statement, on the stand-in. */
  String query() {
    for (Tokens.Reference table : references) {
      boolean aliased = tokens.aliasEnd(table.span().to()) > table.span().to();
      tokens.replace(table.span(), standIn + (aliased ? "" : " AS " + Sql.name(table.name())));
    }
    int start =
        tokens.is(0, "INSERT", "CREATE", "EXPLAIN")
            ? tokens.next(0, index -> tokens.is(index, "SELECT", "WITH"))
            : 0;
    return tokens.text(new Tokens.Span(start, tokens.size()));
  }

  /** For each mention of the table, a query for each condition beside it; some will not bind. */
  List<List<String>> conditions() {
    List<List<String>> all = new ArrayList<>();
    for (Tokens.Reference table : references) {
      String start =
          "SELECT 1 FROM " + standIn + " AS " + Sql.name(tokens.alias(table)) + " WHERE ";
      all.add(
          conjuncts(table).stream()
              .filter(this::namesColumn)
              .map(span -> start + tokens.text(span))
              .toList());
    }
    return all;
  }

  boolean isMerge() {
    return tokens.is(0, "MERGE")
        && references.stream().anyMatch(table -> tokens.is(table.span().from() - 1, "INTO"));
  }

  /** Whether it is a statement that DuckDB can plan whole. */
  boolean isQuery() {
    return !tokens.is(0, "MERGE", "UPDATE", "DELETE");
  }

  /** The table's columns that are set equal to another table's. */
  Set<Integer> joinColumns() {
    Set<Integer> columns = new LinkedHashSet<>();
    for (Tokens.Reference table : references) {
      for (Tokens.Span span : conjuncts(table)) {
        int equals = tokens.nameEnd(span.from());
        List<String> left = tokens.name(new Tokens.Span(span.from(), equals));
        List<String> right = tokens.name(new Tokens.Span(equals + 1, span.to()));
        NestedField first = own(left, table);
        NestedField second = own(right, table);
        if (tokens.is(equals, "=", "<=>")
            && !left.isEmpty()
            && !right.isEmpty()
            && (first == null) != (second == null)
            && !tokens.is(equals + 1, "TRUE", "FALSE", "CURRENT_DATE")) {
          columns.add(requireNonNullElse(first, second).fieldId());
        }
      }
      int using = tokens.next(table.span().to(), index -> tokens.is(index, "USING", "WHERE"));
      NestedField shared =
          tokens.is(using, "USING") && tokens.is(using + 1, "(")
              ? own(List.of(tokens.get(using + 2).text()), table)
              : null;
      if (shared != null) {
        columns.add(shared.fieldId());
      }
    }
    return columns;
  }

  private @Nullable NestedField own(List<String> name, Tokens.Reference table) {
    boolean ours =
        name.size() == 1
            || (name.size() > 1 && name.get(name.size() - 2).equalsIgnoreCase(tokens.alias(table)));
    return ours ? schema.asStruct().caseInsensitiveField(name.get(name.size() - 1)) : null;
  }

  private List<Tokens.Span> conjuncts(Tokens.Reference table) {
    List<Tokens.Span> conjuncts = new ArrayList<>();
    IntPredicate clause =
        index ->
            tokens.is(
                index, "ON", "WHERE", "GROUP", "ORDER", "UNION", "EXCEPT", "INTERSECT", "WHEN");
    for (int at = tokens.next(table.span().to(), clause);
        tokens.is(at, "ON", "WHERE");
        at = tokens.next(at + 1, clause)) {
      int end =
          Math.min(
              tokens.condition(at + 1).to(),
              tokens.next(at + 1, index -> tokens.is(index, "WHEN")));
      conjuncts.addAll(tokens.conjuncts(new Tokens.Span(at + 1, end)));
    }
    return conjuncts;
  }

  private boolean namesColumn(Tokens.Span span) {
    return IntStream.range(span.from(), span.to())
        .anyMatch(
            index ->
                tokens.get(index).isName()
                    && schema.asStruct().caseInsensitiveField(tokens.get(index).text()) != null);
  }

  /** After a comma or a bracket, the name might as well be a column's. */
  private boolean isInFromClause(Tokens.Reference reference) {
    int index = reference.span().from() - 1;
    for (int depth = 0;
        index > 0
            && (depth < 0
                || !tokens.is(
                    index, "FROM", "JOIN", "INTO", "UPDATE", "USING", "SELECT", "WHERE", "BY",
                    "WITH", "SET"));
        index--) {
      depth = Math.min(0, depth + tokens.get(index).nesting());
    }
    return tokens.is(index, "FROM", "JOIN", "INTO", "UPDATE", "USING");
  }
}
