package dev.cadastre.internal.sql;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Casts;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.StructFields;
import dev.cadastre.internal.query.Binding;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The rows of {@code INSERT ... VALUES}. Each value is cast to its own column; as a query, it would
 * first be cast to a type that it shares with the other rows.
 */
record ValuesList(Tokens tokens, String with, List<List<Tokens.Span>> rows) {
  /** Nothing, if the query is anything but a bare list of rows. */
  static Optional<ValuesList> parse(String query) {
    Tokens tokens = new Tokens(query);
    int start = 0;
    int end = tokens.size();
    String with = "";
    if (tokens.is(0, "WITH")) {
      // The parser puts a leading WITH clause before SELECT * FROM (the query).
      start = tokens.next(0, index -> tokens.is(index, "SELECT")) + 3;
      if (!tokens.is(start - 2, "*") || !tokens.is(start - 1, "FROM") || !tokens.is(start, "(")) {
        return Optional.empty();
      }
      with = tokens.text(new Tokens.Span(0, start - 3));
    }
    while (tokens.is(start, "(") && tokens.closing(start) == end - 1) {
      start++;
      end--;
    }
    if (!tokens.is(start, "VALUES")) {
      return Optional.empty();
    }
    List<List<Tokens.Span>> rows = new ArrayList<>();
    for (Tokens.Span row : tokens.items(new Tokens.Span(start + 1, end))) {
      if (!tokens.is(row.from(), "(") || tokens.closing(row.from()) != row.to() - 1) {
        return Optional.empty();
      }
      rows.add(tokens.items(new Tokens.Span(row.from() + 1, row.to() - 1)));
    }
    return Optional.of(new ValuesList(tokens, with, rows));
  }

  /** The query, with a cast around each value. Rows of another length are left to be refused. */
  String castTo(Workspace workspace, List<NestedField> columns) {
    if (rows.stream().anyMatch(row -> row.size() != columns.size())) {
      return tokens.text();
    }
    for (int i = 0; i < columns.size(); i++) {
      NestedField column = columns.get(i);
      List<String> types = new ArrayList<>();
      for (List<Tokens.Span> row : rows) {
        Tokens.Span span = row.get(i);
        String value = tokens.text(span);
        if (value.equalsIgnoreCase("DEFAULT")) {
          value = Casts.absent(column);
        } else if (StructFields.holdsStruct(column)) {
          types.add("(typeof(" + value + "\n))");
        }
        tokens.replace(span, "CAST(" + value + " AS " + DuckTypes.sql(column.type()) + ")");
      }
      if (!types.isEmpty()) {
        String kept = Binding.keep(workspace, with + "\nVALUES " + String.join(", ", types), false);
        workspace
            .duck()
            .forEach(
                "SELECT DISTINCT * FROM " + kept,
                row -> StructFields.refuseExtra(column, row.getString(1)));
      }
    }
    return tokens.text();
  }
}
