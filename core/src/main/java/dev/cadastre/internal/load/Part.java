package dev.cadastre.internal.load;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.load.text.ColumnNames;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Rows of one or more input files that have the same columns.
 *
 * @param sql a query for the columns as {@code x0}, {@code x1} and so on, then {@code pos}
 * @param sqlTypes DuckDB's type of each column
 */
record Part(String name, String sql, List<NestedField> columns, List<String> sqlTypes, long rows) {
  static String aliases(int count) {
    return IntStream.range(0, count).mapToObj(i -> "x" + i).collect(joining(", "));
  }

  int place(String column) {
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).name().equals(column))
        .findFirst()
        .orElse(-1);
  }

  /** The same, with each column under the name of the table's that it matches. */
  Part named(List<NestedField> target) {
    List<String> names =
        ColumnNames.resolve(name, columns.stream().map(NestedField::name).toList(), target);
    return new Part(
        name,
        sql,
        IntStream.range(0, names.size())
            .mapToObj(i -> NestedField.optional(i, names.get(i), columns.get(i).type()))
            .toList(),
        sqlTypes,
        rows);
  }
}
