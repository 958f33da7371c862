package dev.cadastre.bench.workload;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.text.Sql;
import java.util.Arrays;
import java.util.List;

/** One condition of a query, with its values as SQL literals. A query's terms all have to hold. */
public record Term(String column, String operator, List<String> values) {
  public static Term of(String column, String operator, Object value) {
    return new Term(column, operator, List.of(value.toString()));
  }

  public static Term in(String column, String... texts) {
    return new Term(column, "IN", Arrays.stream(texts).map(Sql::string).toList());
  }

  public String sql() {
    String right = operator.equals("IN") ? "(" + String.join(", ", values) + ")" : values.get(0);
    return column + " " + operator + " " + right;
  }

  /** The same condition on a block of rows, of which only the least and greatest are known. */
  public String onBounds() {
    return switch (operator.charAt(0)) {
      case '<' -> "min_" + sql();
      case '>' -> "max_" + sql();
      default ->
          values.stream()
              .map(value -> value + " BETWEEN min_" + column + " AND max_" + column)
              .collect(joining(" OR ", "(", ")"));
    };
  }
}
