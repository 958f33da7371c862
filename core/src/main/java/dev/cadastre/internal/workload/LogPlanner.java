package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.plan.Plan;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.workload.dialect.Repairs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Plans a log's queries. Where one does not bind, the part at fault becomes an unknown value. */
record LogPlanner(Workspace workspace, StandIns standIns) {
  private static final long MEMORY = 1L << 30;
  private static final int MOST_REPAIRS = 12;

  /** A plan, and the query that it is of after all repairs. */
  record Planned(String query, Plan plan) {}

  List<Planned> plan(List<String> queries) {
    Map<String, Planned> done = new HashMap<>();
    Map<String, String> open = new LinkedHashMap<>();
    queries.forEach(query -> open.put(query, query));
    for (int round = 0; !open.isEmpty(); round++) {
      List<String> originals = List.copyOf(open.keySet());
      List<String> attempts = List.copyOf(open.values());
      List<Plan> plans = each(attempts);
      open.clear();
      for (int i = 0; i < plans.size(); i++) {
        String original = originals.get(i);
        done.put(original, new Planned(attempts.get(i), plans.get(i)));
        if (round < MOST_REPAIRS) {
          Repairs.of(attempts.get(i), plans.get(i)).ifPresent(better -> open.put(original, better));
        }
      }
    }
    return queries.stream().map(query -> requireNonNull(done.get(query))).toList();
  }

  /** A DuckDB plans on one core, so many queries get several. */
  private List<Plan> each(List<String> queries) {
    int parts = Math.min(Runtime.getRuntime().availableProcessors(), queries.size() / Plan.BATCH);
    if (parts < 2) {
      return Plan.each(workspace.duck(), queries);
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
    return Parallel.map(lots, lot -> apart(lot, scratch)).stream().flatMap(List::stream).toList();
  }

  private List<Plan> apart(List<String> queries, Path scratch) {
    try (Duck own = new Duck(MEMORY, scratch)) {
      own.execute(
          "SET TimeZone = " + Sql.string(workspace.session().get(Session.Setting.TIME_ZONE)));
      standIns.createIn(own);
      List<Plan> plans = new ArrayList<>();
      for (int from = 0; from < queries.size(); from += Plan.BATCH) {
        workspace.duck().checkCancelled();
        plans.addAll(
            Plan.each(own, queries.subList(from, Math.min(queries.size(), from + Plan.BATCH))));
      }
      return plans;
    }
  }
}
