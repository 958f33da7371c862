package dev.cadastre.internal.text;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/** A statement's tokens, with edits that leave the rest of its text as it was. */
public final class Tokens {
  private static final Token NOTHING = new Token(Token.Kind.SYMBOL, "", 0, 0);
  private static final String CLAUSES =
      "SELECT WHERE GROUP ORDER HAVING LIMIT OFFSET FETCH QUALIFY WINDOW UNION EXCEPT INTERSECT USING"
          + " JOIN INNER FULL CROSS NATURAL SEMI ANTI ASOF POSITIONAL";
  private static final String[] AFTER_TABLE =
      (CLAUSES + " LEFT RIGHT ON SET TABLESAMPLE PIVOT UNPIVOT WHEN LATERAL TO FOR").split(" ", -1);
  private static final String[] AFTER_CONDITION = (CLAUSES + " , ;").split(" ", -1);

  private final String sql;
  private final List<Token> tokens;
  private final NavigableMap<Integer, Map.Entry<Integer, String>> edits = new TreeMap<>();

  /** The tokens from {@code from} up to, and without, {@code to}. */
  public record Span(int from, int to) {}

  /**
   * A name that stands where a table may.
   *
   * @param certain whether it follows FROM or JOIN, and not just a comma or a bracket
   */
  public record Reference(List<String> parts, Span span, boolean certain) {
    public String name() {
      return parts.get(parts.size() - 1);
    }
  }

  public Tokens(String sql) {
    this.sql = sql;
    this.tokens = SqlLexer.tokenize(sql);
  }

  public int size() {
    return tokens.size();
  }

  /** A token or, outside the statement, an empty symbol. */
  public Token get(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index) : NOTHING;
  }

  /** Whether the token at an index is one of these words or symbols. */
  public boolean is(int index, String... words) {
    Token token = get(index);
    for (String word : words) {
      if (token.is(word)) {
        return true;
      }
    }
    return false;
  }

  /** The index of the bracket that closes the one at {@code opening}. */
  public int closing(int opening) {
    int index = opening;
    for (int depth = get(index).nesting();
        depth > 0 && index < size();
        depth += get(index).nesting()) {
      index++;
    }
    return index;
  }

  /**
   * The first index from {@code from} on, outside brackets and CASE, that passes the test or ends
   * the level.
   */
  public int next(int from, IntPredicate test) {
    int cases = 0;
    int index = from;
    for (; index < size() && get(index).nesting() >= 0; index = closing(index) + 1) {
      boolean keyword = !is(index - 1, ".");
      if (cases == 0 && keyword && test.test(index)) {
        break;
      }
      cases += !keyword ? 0 : is(index, "CASE") ? 1 : cases > 0 && is(index, "END") ? -1 : 0;
    }
    return Math.min(index, size());
  }

  /** The WHERE or ON condition that starts at an index. */
  public Span condition(int from) {
    return new Span(
        from,
        next(
            from,
            index ->
                is(index, AFTER_CONDITION) || (is(index, "LEFT", "RIGHT") && !is(index + 1, "("))));
  }

  /** The parts of a condition that must all hold. */
  public List<Span> conjuncts(Span condition) {
    if (is(condition.from(), "(")
        && closing(condition.from()) == condition.to() - 1
        && !is(condition.from() + 1, "SELECT", "FROM", "WITH")) {
      return conjuncts(new Span(condition.from() + 1, condition.to() - 1));
    } else if (next(condition.from(), index -> index >= condition.to() || is(index, "OR"))
        < condition.to()) {
      return List.of(condition);
    }
    List<Span> parts = new ArrayList<>();
    IntPredicate stop = index -> index >= condition.to() || is(index, "AND", "BETWEEN");
    for (int start = condition.from(); start < condition.to(); ) {
      int end = next(start, stop);
      while (end < condition.to() && is(end, "BETWEEN")) {
        end = next(next(end + 1, stop) + 1, stop);
      }
      Span part = new Span(start, Math.min(end, condition.to()));
      parts.addAll(part.equals(condition) || !is(start, "(") ? List.of(part) : conjuncts(part));
      start = end + 1;
    }
    return parts;
  }

  /** The items of a list with commas. */
  public List<Span> items(Span list) {
    List<Span> items = new ArrayList<>();
    for (int start = list.from(); start < list.to(); ) {
      int end = next(start, index -> index >= list.to() || is(index, ","));
      items.add(new Span(start, end));
      start = end + 1;
    }
    return items;
  }

  /** The parts of the dotted name that fills a span; none if it is anything else. */
  public List<String> name(Span span) {
    List<String> parts = new ArrayList<>();
    for (int index = span.from(); index < span.to(); index += 2) {
      if (!get(index).isName() || (index + 1 < span.to() && !is(index + 1, "."))) {
        return List.of();
      }
      parts.add(get(index).text());
    }
    return (span.to() - span.from()) % 2 == 1 ? parts : List.of();
  }

  /** The index after the dotted name that starts at {@code from}. */
  public int nameEnd(int from) {
    int end = from + 1;
    while (is(end, ".") && get(end + 1).isName()) {
      end += 2;
    }
    return end;
  }

  /** Every name that may be a table's. Some are columns, which callers must tolerate. */
  public List<Reference> references() {
    List<Reference> references = new ArrayList<>();
    for (int index = 1; index < size(); index++) {
      boolean certain =
          is(
              index - 1,
              "FROM",
              "JOIN",
              "TABLE",
              "SUMMARIZE",
              "DESCRIBE",
              "PIVOT",
              "UNPIVOT",
              "COPY",
              "INTO",
              "UPDATE");
      if (get(index).isName() && (certain || is(index - 1, ",", "(", "USING", ":", "LATERAL"))) {
        Span span = new Span(index, nameEnd(index));
        if (!is(span.to(), "(") || is(index - 1, "INTO", "COPY")) {
          references.add(new Reference(name(span), span, certain));
        }
      } else if (get(index).kind() == Token.Kind.STRING && (certain || isLaterInFrom(index))) {
        references.add(new Reference(List.of(get(index).text()), new Span(index, index + 1), true));
      }
    }
    return references;
  }

  /** Whether a metadata file's path follows a comma of a FROM clause. */
  private boolean isLaterInFrom(int index) {
    if (!is(index - 1, ",") || !get(index).text().contains(".metadata.json")) {
      return false;
    }
    int depth = 0;
    for (int at = index - 1; at >= 0; at--) {
      depth -= get(at).nesting();
      if (depth < 0 || (depth == 0 && is(at, "FROM", "SELECT", "BY", "VALUES", "WHERE", "SET"))) {
        return depth == 0 && is(at, "FROM") && !is(at - 1, "DISTINCT");
      }
    }
    return false;
  }

  /**
   * The index after the alias that follows a table at {@code index}, which is that index if it has
   * none.
   */
  public int aliasEnd(int index) {
    if (is(index, "AS") && get(index + 1).isName()) {
      return index + 2;
    }
    return get(index).isName() && !is(index, AFTER_TABLE) ? index + 1 : index;
  }

  /** What a table is called in its query: its alias, or else its own name. */
  public String alias(Reference table) {
    return get(aliasEnd(table.span().to()) - 1).text();
  }

  public void replace(Span span, String text) {
    edits.subMap(span.from(), span.to()).clear();
    edits.put(span.from(), Map.entry(span.to(), text));
  }

  /** The text of a span, with the edits inside it. */
  public String text(Span span) {
    StringBuilder text = new StringBuilder();
    for (int index = span.from(); index < Math.min(span.to(), size()); ) {
      Token token = get(index);
      text.append(sql, index == span.from() ? token.start() : get(index - 1).end(), token.start());
      Map.Entry<Integer, String> edit = edits.get(index);
      if (edit != null) {
        text.append(edit.getValue());
      } else {
        text.append(
            sql.charAt(token.start()) == '`'
                ? Sql.name(token.text())
                : sql.substring(token.start(), token.end()));
      }
      index = edit == null ? index + 1 : edit.getKey();
    }
    return text.toString();
  }

  /**
   * The whole statement, edited. What comes before its first token stays, so that lines keep their
   * numbers.
   */
  public String text() {
    return sql.substring(0, get(0).start()) + text(new Span(0, size()));
  }
}
