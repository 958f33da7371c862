package dev.cadastre.bench;

import static java.util.stream.Collectors.joining;

import dev.cadastre.bench.workload.Term;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Scores a layout, whoever wrote it: the share of the rows that lie in blocks whose true least and
 * greatest values cannot rule a query out, averaged over the queries. It reads the rows themselves,
 * so it trusts neither Cadastre nor a peer's statistics.
 */
record ShareRead(Duck duck, List<List<Term>> filters) {
  /** A block's rows, and how many of the queries must read them. */
  record Reads(long rows, long queries) {}

  double byFile(List<Path> files) {
    return byFile(files, new HashMap<>());
  }

  /** The same, reading only the files that are not yet known. */
  double byFile(List<Path> files, Map<Path, Reads> known) {
    List<Path> fresh = files.stream().filter(file -> !known.containsKey(file)).toList();
    if (!fresh.isEmpty()) {
      blocks(rows(fresh), "filename").forEach(block -> known.put(block.getKey(), block.getValue()));
    }
    return share(
        files.stream()
            .map(file -> known.getOrDefault(file.toAbsolutePath(), new Reads(0, 0)))
            .toList());
  }

  private double share(List<Reads> blocks) {
    return blocks.stream().mapToDouble(block -> (double) block.rows() * block.queries()).sum()
        / blocks.stream().mapToLong(Reads::rows).sum()
        / filters.size();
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
    return share(
        blocks(rows(files) + joined, "filename, start").stream().map(Map.Entry::getValue).toList());
  }

  private static String rows(List<Path> files) {
    return "read_parquet(%s, filename = true, file_row_number = true, hive_partitioning = false)"
        .formatted(Sql.paths(files));
  }

  private List<Map.Entry<Path, Reads>> blocks(String rows, String block) {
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
        "SELECT filename, size, %s FROM (SELECT filename, count(*) AS size, %s FROM %s GROUP BY %s)";
    return duck.list(
        query.formatted(touches, bounds, rows, block),
        row -> Map.entry(Path.of(row.getString(1)), new Reads(row.getLong(2), row.getLong(3))));
  }
}
