package dev.cadastre.internal.workload;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.table.Parallel;
import dev.cadastre.internal.table.Session;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;

/**
 * Plans a log's queries, which read only one stand-in. A DuckDB plans on one core, so many queries
 * get several.
 */
record ParallelPlans(Workspace workspace, String standIn, Schema schema) {
  private static final long MEMORY = 256L << 20;

  <T> List<T> each(List<String> queries, Function<Plan, T> take) {
    int parts = Math.min(Runtime.getRuntime().availableProcessors(), queries.size() / Plan.BATCH);
    if (parts < 2) {
      return Plan.each(workspace, queries, take);
    }
    workspace.duck().checkCancelled();
    Path scratch = workspace.duck().newFolder("planning");
    List<List<String>> lots =
        IntStream.range(0, parts)
            .mapToObj(
                part ->
                    queries.subList(
                        part * queries.size() / parts, (part + 1) * queries.size() / parts))
            .toList();
    return Parallel.map(lots, lot -> apart(lot, scratch, take)).stream()
        .flatMap(List::stream)
        .toList();
  }

  private <T> List<T> apart(List<String> queries, Path scratch, Function<Plan, T> take) {
    String zone = workspace.session().get(Session.Setting.TIME_ZONE);
    try (Duck own = new Duck(MEMORY, scratch)) {
      own.execute("SET TimeZone = " + Sql.string(zone));
      Plan.create(own, standIn, schema);
      return Plan.each(own, zone, queries, take);
    }
  }
}
