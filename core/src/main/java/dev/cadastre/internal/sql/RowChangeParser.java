package dev.cadastre.internal.sql;

import dev.cadastre.internal.merge.Merge;
import dev.cadastre.internal.text.TokenCursor;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads the shells of MERGE, UPDATE and DELETE. */
final class RowChangeParser {
  private final TokenCursor in;
  private final ClauseParser clauses;
  private List<String> table = List.of();
  private String alias = "";

  record Parsed(List<String> table, Merge merge) {}

  private RowChangeParser(String sql) {
    this.in = new TokenCursor(sql);
    this.clauses = new ClauseParser(in);
  }

  static Parsed parse(String sql) {
    RowChangeParser parser = new RowChangeParser(sql);
    Merge merge = parser.statement();
    parser.in.expectEnd();
    return new Parsed(parser.table, merge);
  }

  private Merge statement() {
    String with =
        in.at("WITH") ? in.textUntil("a query", "MERGE", "UPDATE", "DELETE FROM") + "\n" : "";
    if (in.accept("DELETE")) {
      in.expect("FROM");
      target("WHERE", "USING");
      return Merge.delete(alias, under(with, where()));
    } else if (in.accept("UPDATE")) {
      target("SET");
      in.expect("SET");
      List<Merge.Assignment> values =
          assignments("WHERE", "FROM").stream()
              .map(given -> new Merge.Assignment(given.path(), under(with, given.expression())))
              .toList();
      Merge.Clause update =
          new Merge.Clause(Merge.When.MATCHED, "true", Merge.Action.UPDATE, values);
      return new Merge("update", alias, null, "", under(with, where()), List.of(update));
    }
    in.expect("MERGE");
    in.expect("INTO");
    target("USING");
    in.expect("USING");
    int start = in.position();
    String source = in.textUntil("a source", "ON");
    Tokens tokens = new Tokens(source);
    int last = tokens.size() - 1;
    // The alias stands last, or before a list of column names.
    int named =
        IntStream.rangeClosed(0, last)
                .filter(
                    i ->
                        i > 1
                            && tokens.is(i, "(")
                            && tokens.closing(i) == last
                            && tokens.is(i - 2, ")", "AS"))
                .findFirst()
                .orElse(last + 1)
            - 1;
    String sourceAlias =
        tokens.get(named).isName() || tokens.size() == 1
            ? tokens.get(named).text()
            : "source" + start;
    in.expect("ON");
    String on = in.textUntil("a condition", "WHEN");
    List<Merge.Clause> all = new ArrayList<>();
    do {
      all.add(clause(with));
    } while (!in.atEnd());
    return new Merge(
        "merge", alias, with + "SELECT * FROM " + source, sourceAlias, under(with, on), all);
  }

  /** A condition whose subqueries see the statement's CTEs. */
  private static String under(String with, String condition) {
    Tokens tokens = new Tokens(condition);
    for (int index = 0; index < tokens.size() && !with.isEmpty(); index++) {
      if (tokens.is(index, "(") && tokens.is(index + 1, "SELECT", "FROM", "WITH")) {
        Tokens.Span subquery = new Tokens.Span(index, tokens.closing(index) + 1);
        tokens.replace(subquery, "(" + with + "FROM " + tokens.text(subquery) + ")");
        index = subquery.to() - 1;
      }
    }
    return with.isEmpty() ? condition : tokens.text();
  }

  private void target(String... followers) {
    table = clauses.table();
    boolean aliased = in.accept("AS") || (in.peek().isName() && !in.at(followers));
    alias = aliased ? in.name("an alias") : table.get(table.size() - 1);
  }

  private String where() {
    if (in.at("FROM", "USING")) {
      throw in.error("to change rows by another table's, use MERGE INTO");
    }
    return in.accept("WHERE") ? in.textUntil("a condition") : "true";
  }

  private Merge.Clause clause(String with) {
    in.expect("WHEN");
    Merge.When when =
        in.at("NOT MATCHED BY SOURCE")
            ? Merge.When.NOT_MATCHED_BY_SOURCE
            : in.at("NOT") ? Merge.When.NOT_MATCHED : Merge.When.MATCHED;
    in.expect("MATCHED", "NOT MATCHED BY SOURCE", "NOT MATCHED BY TARGET", "NOT MATCHED");
    String condition = in.accept("AND") ? under(with, in.textUntil("a condition", "THEN")) : "true";
    in.expect("THEN");
    if (in.accept("DO NOTHING")) {
      return new Merge.Clause(when, condition, Merge.Action.NOTHING, List.of());
    } else if (when == Merge.When.NOT_MATCHED) {
      in.expect("INSERT");
      return new Merge.Clause(
          when, condition, Merge.Action.INSERT, in.accept("*", "BY NAME") ? List.of() : inserted());
    } else if (in.accept("DELETE")) {
      return new Merge.Clause(when, condition, Merge.Action.DELETE, List.of());
    }
    in.expect("UPDATE SET", "DELETE");
    boolean star = when == Merge.When.MATCHED && in.accept("*");
    return new Merge.Clause(
        when, condition, Merge.Action.UPDATE, star ? List.of() : assignments("WHEN"));
  }

  private List<Merge.Assignment> inserted() {
    List<List<String>> columns =
        in.at("(") ? in.parenthesized(() -> in.qualifiedName("a column name")) : List.of();
    in.expect("VALUES");
    List<String> values = in.parenthesized(() -> in.textUntil("a value", ","));
    if (!columns.isEmpty() && columns.size() != values.size()) {
      throw in.error(
          "INSERT names "
              + Units.count(columns.size(), "column")
              + " but gives "
              + Units.count(values.size(), "value"));
    }
    return IntStream.range(0, values.size())
        .mapToObj(
            i ->
                new Merge.Assignment(columns.isEmpty() ? List.of() : columns.get(i), values.get(i)))
        .toList();
  }

  private List<Merge.Assignment> assignments(String... endings) {
    return in.list(
        () -> {
          List<String> path = in.qualifiedName("a column name");
          in.expect("=");
          int start = in.position();
          // The FROM of IS DISTINCT FROM ends nothing.
          do {
            in.textUntil(
                "a value",
                Stream.concat(Stream.of(",", "DISTINCT FROM"), Stream.of(endings))
                    .toArray(String[]::new));
          } while (in.accept("DISTINCT FROM"));
          return new Merge.Assignment(path, in.textSince(start));
        });
  }
}
