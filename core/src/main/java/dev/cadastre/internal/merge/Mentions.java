package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/** What the expressions of a statement name of a table that they know by an alias. */
public record Mentions(Tokens tokens, String alias) {
  public static Mentions in(String expressions, String alias) {
    return new Mentions(new Tokens(expressions), alias);
  }

  /** With none named, all are offered, so that an error can suggest the one that was meant. */
  public List<NestedField> among(List<NestedField> all) {
    Set<String> words = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    IntStream.range(0, tokens.size())
        .mapToObj(tokens::get)
        .filter(Token::isName)
        .forEach(token -> words.add(token.text()));
    List<NestedField> named = all.stream().filter(column -> words.contains(column.name())).toList();
    return named.isEmpty() || takesWholeRow() ? all : named;
  }

  /** Whether they name a column, bare or under the alias. */
  boolean names(String column) {
    return IntStream.range(0, tokens.size())
        .anyMatch(
            index ->
                tokens.get(index).isName()
                    && tokens.get(index).text().equalsIgnoreCase(column)
                    && (!tokens.is(index - 1, ".") || isAlias(index - 2)));
  }

  /** Whether the alias may stand for a row, as in {@code to_json(t)}. */
  boolean takesWholeRow() {
    return IntStream.range(0, tokens.size())
        .anyMatch(
            index ->
                isAlias(index)
                    && !tokens.is(index - 1, "FROM", "JOIN", ".")
                    && !tokens.is(index + 1, ".", "("));
  }

  /**
   * A column to add beside some that have helpers among them. It bears the alias, and so stands for
   * the row in place of DuckDB's own struct, which would hold the helpers too.
   *
   * @param values each column's value, by its name
   */
  String wholeRow(Map<String, String> values) {
    if (!takesWholeRow() || values.keySet().stream().anyMatch(alias::equalsIgnoreCase)) {
      return "";
    }
    StringJoiner fields = new StringJoiner(", ");
    values.forEach((name, value) -> fields.add(Sql.string(name) + ": " + value));
    return ", {" + fields + "} AS " + Sql.name(alias);
  }

  /** Refuses what stands for several values: patterns and places would reach the helpers too. */
  public void refuseStars() {
    for (int index = 0; index < tokens.size(); index++) {
      if (tokens.is(index, "(") && tokens.is(index + 1, "SELECT", "FROM", "WITH")) {
        index = tokens.closing(index);
      } else if ((tokens.is(index, "COLUMNS") && tokens.is(index + 1, "("))
          || tokens.is(index, "#")
          || (tokens.is(index, "*") && tokens.is(index - 1, "."))) {
        throw badInput(
            "COLUMNS(...), .* and #N cannot be used to change rows. Name the columns one by one.");
      } else if (tokens.is(index, "unnest", "unlist") && tokens.is(index + 1, "(")) {
        throw badInput(
            "unnest gives several values for one row. Use it in the source query of a MERGE.");
      }
    }
  }

  /** Whether they call a function that answers differently each time. */
  public boolean callsRandom() {
    return calls("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval");
  }

  /** Whether they read the clock, which stands still within one statement only. */
  public boolean readsClock() {
    return calls(
            "now",
            "today",
            "get_current_timestamp",
            "transaction_timestamp",
            "current_localtimestamp")
        || IntStream.range(0, tokens.size())
            .anyMatch(
                index ->
                    tokens.is(
                        index,
                        "current_date",
                        "current_timestamp",
                        "current_time",
                        "localtimestamp",
                        "localtime"));
  }

  private boolean calls(String... functions) {
    return IntStream.range(0, tokens.size())
        .anyMatch(index -> tokens.is(index, functions) && tokens.is(index + 1, "("));
  }

  private boolean isAlias(int index) {
    return tokens.get(index).isName() && tokens.get(index).text().equalsIgnoreCase(alias);
  }
}
