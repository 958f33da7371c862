package dev.cadastre.internal.query;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.net.URLEncoder;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.view.View;

/**
 * Names a view's columns. A {@code *} follows its table, so names that were given by position must
 * not slide onto other columns.
 */
final class ViewColumns {
  /** {@code v1}, then the names of the query's own columns when the view was made, URL-encoded. */
  static final String PROPERTY = "cadastre.query-columns";

  private ViewColumns() {}

  static String encode(List<String> names) {
    return names.stream()
        .map(name -> URLEncoder.encode(name, UTF_8))
        .collect(joining(" ", "v1 ", ""));
  }

  /** The list of names to follow the view's own in CREATE VIEW, or nothing to keep the query's. */
  static String of(View view, String body, Duck duck) {
    List<String> names = view.schema().columns().stream().map(NestedField::name).toList();
    String stored = view.properties().get(PROPERTY);
    if (encode(names).equals(stored)) {
      return "";
    }
    List<String> now = duck.describe(body).stream().map(Duck.Column::name).toList();
    List<String> first = now.subList(0, Math.min(now.size(), names.size()));
    if (stored == null && isFromStar(first, body) && names.stream().anyMatch(now::contains)) {
      // Whether its names were given is not recorded, but these look like the query's own.
      return "";
    } else if (stored != null && !stored.equalsIgnoreCase(encode(first))) {
      throw badInput(
          "The view '%s' names its columns by position, and those of its query are now %s. Define it again with CREATE OR REPLACE VIEW."
              .formatted(view.name().replaceFirst(".*\\.", ""), String.join(", ", now)));
    }
    return "(" + Sql.names(names) + ")";
  }

  private static boolean isFromStar(List<String> columns, String body) {
    Tokens tokens = new Tokens(body);
    Set<String> words = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    IntStream.range(0, tokens.size()).forEach(i -> words.add(tokens.get(i).text()));
    boolean star =
        tokens.is(0, "FROM")
            || IntStream.range(0, tokens.size())
                .anyMatch(
                    i -> tokens.is(i, "*") && tokens.is(i - 1, "SELECT", "DISTINCT", ",", "."));
    return star && !words.containsAll(columns);
  }
}
