package dev.cadastre.internal.text;

import dev.cadastre.CadastreException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * A position in the tokens of one statement, for recursive-descent parsers. A <i>phrase</i> is one
 * or more words or symbols with single spaces between them, such as {@code "IF NOT EXISTS"}.
 */
public final class TokenCursor {
  private final String sql;
  private final List<Token> tokens;
  private int position;

  /** Starts at the first token. Final semicolons are left out. */
  public TokenCursor(String sql) {
    this.sql = sql;
    List<Token> all = SqlLexer.tokenize(sql);
    int size = all.size();
    while (size > 0 && all.get(size - 1).is(";")) {
      size--;
    }
    this.tokens = all.subList(0, size);
  }

  public boolean atEnd() {
    return position >= tokens.size();
  }

  /** The next token; past the end, an empty symbol. */
  public Token peek() {
    return peek(0);
  }

  public Token peek(int ahead) {
    if (position + ahead < tokens.size()) {
      return tokens.get(position + ahead);
    }
    int end = tokens.isEmpty() ? 0 : tokens.get(tokens.size() - 1).end();
    return new Token(Token.Kind.SYMBOL, "", end, end);
  }

  public Token next() {
    if (atEnd()) {
      throw error("the statement ends too soon");
    }
    return tokens.get(position++);
  }

  /** Whether any of the phrases comes next. */
  public boolean at(String... phrases) {
    for (String phrase : phrases) {
      if (length(phrase) > 0) {
        return true;
      }
    }
    return false;
  }

  /** Moves past the first of the phrases that comes next, if any does. */
  public boolean accept(String... phrases) {
    for (String phrase : phrases) {
      int length = length(phrase);
      if (length > 0) {
        position += length;
        return true;
      }
    }
    return false;
  }

  /** Moves past one of the phrases, or fails. */
  public void expect(String... phrases) {
    if (!accept(phrases)) {
      throw expected(String.join(" or ", phrases));
    }
  }

  public void expectEnd() {
    if (!atEnd()) {
      throw expected("the end of the statement");
    }
  }

  /** A word or a quoted name; {@code what} describes it in the error, as in "a column name". */
  public String name(String what) {
    if (!peek().isName() || peek().text().isEmpty()) {
      throw expected(what);
    }
    return next().text();
  }

  /** The parts of a name with dots. */
  public List<String> qualifiedName(String what) {
    List<String> parts = new ArrayList<>();
    do {
      parts.add(name(what));
    } while (accept("."));
    return parts;
  }

  public String string(String what) {
    if (peek().kind() != Token.Kind.STRING) {
      throw expected(what + " in single quotes");
    }
    return next().text();
  }

  /** A whole number from {@code min} to {@code max}. */
  public long integer(String what, long min, long max) {
    if (peek().kind() == Token.Kind.NUMBER && peek().text().matches("\\d{1,19}")) {
      long value = Long.parseUnsignedLong(peek().text());
      if (value >= 0 && value >= min && value <= max) {
        position++;
        return value;
      }
    }
    throw expected(max == Long.MAX_VALUE ? what : what + " from " + min + " to " + max);
  }

  /** One or more items with commas between them. */
  public <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(","));
    return items;
  }

  /** A {@link #list} in parentheses. */
  public <T> List<T> parenthesized(Supplier<T> item) {
    expect("(");
    List<T> items = list(item);
    expect(")", ",");
    return items;
  }

  /**
   * The source text up to the first of the phrases that is outside brackets and CASE expressions,
   * or else up to an unmatched closing bracket, a semicolon or the end. Backticks become double
   * quotes, so that DuckDB can read the text. Fails when there is none, naming {@code what}.
   */
  public String textUntil(String what, String... phrases) {
    int first = position;
    int brackets = 0;
    int cases = 0;
    while (!atEnd() && !peek().is(";") && brackets + peek().nesting() >= 0) {
      boolean keyword = position == first || !tokens.get(position - 1).is(".");
      if (brackets == 0 && keyword) {
        if (cases == 0 && at(phrases)) {
          break;
        }
        cases += peek().is("CASE") ? 1 : cases > 0 && peek().is("END") ? -1 : 0;
      }
      brackets += next().nesting();
    }
    if (position == first) {
      throw expected(what);
    } else if (brackets > 0) {
      throw expected("a closing bracket");
    }
    return textSince(first);
  }

  /** The number of tokens passed, for {@link #textSince} and {@link #rewind}. */
  public int position() {
    return position;
  }

  public void rewind(int earlier) {
    position = earlier;
  }

  /** The source text of the tokens passed since a position, with backticks as double quotes. */
  public String textSince(int first) {
    StringBuilder text = new StringBuilder();
    for (int i = first; i < position; i++) {
      Token token = tokens.get(i);
      text.append(sql, i == first ? token.start() : tokens.get(i - 1).end(), token.start());
      text.append(
          sql.charAt(token.start()) == '`'
              ? Sql.name(token.text())
              : sql.substring(token.start(), token.end()));
    }
    return text.toString();
  }

  /** A syntax error at the next token, which is not {@code what} it should be. */
  public CadastreException expected(String what) {
    Token token = peek();
    String found = sql.substring(token.start(), Math.min(token.end(), token.start() + 40));
    return error("expected " + what + (atEnd() ? " before the end" : ", but found " + found));
  }

  /** A syntax error at the next token. */
  public CadastreException error(String problem) {
    return SqlLexer.errorAt(sql, peek().start(), problem);
  }

  /** How many tokens the phrase has if it comes next, otherwise 0. */
  private int length(String phrase) {
    int count = 0;
    int from = 0;
    while (from < phrase.length()) {
      int space = phrase.indexOf(' ', from);
      int to = space < 0 ? phrase.length() : space;
      if (!peek(count++).is(phrase.substring(from, to))) {
        return 0;
      }
      from = to + 1;
    }
    return count;
  }
}
