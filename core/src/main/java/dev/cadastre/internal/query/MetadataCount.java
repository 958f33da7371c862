package dev.cadastre.internal.query;

import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.util.List;
import java.util.Optional;

/** Answers {@code SELECT count(*) FROM t} from the manifests, when no delete applies. */
final class MetadataCount {
  private MetadataCount() {}

  /** A query with the same answer and no table in it. */
  static Optional<String> of(Workspace workspace, String sql) {
    Tokens tokens = new Tokens(sql);
    int from = tokens.aliasEnd(5);
    boolean shape =
        tokens.is(0, "SELECT")
            && tokens.is(1, "count")
            && tokens.is(2, "(")
            && (tokens.is(3, "*") || tokens.get(3).text().equals("1"))
            && tokens.is(4, ")");
    from = tokens.is(5, "FROM") ? 5 : from;
    List<String> name = tokens.name(new Tokens.Span(from + 1, tokens.size()));
    if (!shape || !tokens.is(from, "FROM") || name.isEmpty()) {
      return Optional.empty();
    }
    String label =
        from > 5 ? tokens.get(from - 1).text() : tokens.is(3, "*") ? "count_star()" : "count(1)";
    Warehouse warehouse = workspace.warehouse();
    return warehouse
        .find(warehouse.name(name))
        .filter(entry -> entry.supports(Feature.STATISTICS))
        .flatMap(entry -> warehouse.load(entry).countRows().stream().boxed().findFirst())
        .map(rows -> "SELECT " + rows + "::BIGINT AS " + Sql.name(label));
  }
}
