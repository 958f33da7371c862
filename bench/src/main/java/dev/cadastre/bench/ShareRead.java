package dev.cadastre.bench;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.List;

/**
 * Scores a layout, whoever wrote it: the share of the rows that lie in blocks whose true least and
 * greatest values cannot rule a query out, averaged over the queries. It reads the rows themselves,
 * so it trusts neither Cadastre nor a peer's statistics.
 */
record ShareRead(Duck duck, List<List<Term>> filters) {
  double byFile(List<Path> files) {
    return score(rows(files), "filename");
  }

  double byRowGroup(List<Path> files) {
    String starts =
        """
        (SELECT file_name, sum(size) OVER (PARTITION BY file_name ORDER BY id) - size AS start
         FROM (SELECT DISTINCT file_name, row_group_id AS id, row_group_num_rows AS size
               FROM parquet_metadata(%s)))
        """
            .formatted(Sql.paths(files));
    String joined =
        " ASOF JOIN " + starts + " ON filename = file_name AND file_row_number >= start";
    return score(rows(files) + joined, "filename, start");
  }

  private static String rows(List<Path> files) {
    return "read_parquet(%s, filename = true, file_row_number = true, hive_partitioning = false)"
        .formatted(Sql.paths(files));
  }

  private double score(String rows, String block) {
    String bounds =
        filters.stream()
            .flatMap(List::stream)
            .map(Term::column)
            .distinct()
            .map(column -> "min(\"@\") AS min_@, max(\"@\") AS max_@".replace("@", column))
            .collect(joining(", "));
    String touches =
        filters.stream()
            .map(
                filter ->
                    filter.stream().map(Term::onBounds).collect(joining(" AND ", "(", ")::INT")))
            .collect(joining(", ", "list_sum([", "])"));
    String query =
        "SELECT sum(size * %s) / sum(size) FROM (SELECT count(*) AS size, %s FROM %s GROUP BY %s)";
    return duck.one(query.formatted(touches, bounds, rows, block), row -> row.getDouble(1))
        / filters.size();
  }
}
