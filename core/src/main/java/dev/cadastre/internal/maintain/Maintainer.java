package dev.cadastre.internal.maintain;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.cadastre.CadastreException;
import dev.cadastre.MaintainOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maintains one table or all. A failure on one does not stop the others. */
public final class Maintainer {
  private Maintainer() {}

  public static Report run(Workspace workspace, @Nullable TableName only, MaintainOptions options) {
    Budget budget = new Budget(options);
    List<TableName> names = new ArrayList<>(tables(workspace, only, "maintain"));
    if (names.size() > 1
        && (options.byteBudget() < Long.MAX_VALUE || options.timeBudget().isPresent())) {
      Map<TableName, Double> worth =
          names.stream().collect(toMap(name -> name, name -> bestWorth(workspace, name)));
      names.sort(Comparator.comparing(name -> -worth.getOrDefault(name, 0.0)));
    }
    List<Report> tables = new ArrayList<>();
    boolean stopped = false;
    for (int i = 0; i < names.size() && !stopped; i++) {
      TableUpkeep upkeep = null;
      try {
        IcebergTable table = workspace.warehouse().iceberg(names.get(i), "maintain");
        table.checkWritable();
        upkeep = new TableUpkeep(table, budget, options.dryRun());
        upkeep.run();
        tables.add(upkeep.report(null));
      } catch (RuntimeException e) {
        CadastreException error = workspace.explain(e);
        stopped = error.kind() == CadastreException.Kind.CANCELLED;
        if (only != null && upkeep == null) {
          throw error;
        }
        tables.add(
            upkeep != null
                ? upkeep.report(stopped ? null : error.getMessage())
                : failed(names.get(i), error));
      }
    }
    return Report.builder()
        .line(
            tables.isEmpty()
                ? "There is no Iceberg table to maintain."
                : tables.stream().map(Report::text).collect(joining("\n"))
                    + (stopped ? "\nStopped." : ""))
        .put("time", Instant.now().toString())
        .put("dry_run", options.dryRun())
        .put("stopped", stopped)
        .put("commits", tables.stream().mapToLong(table -> table.count("commits")).sum())
        .put(
            "bytes_written", tables.stream().mapToLong(table -> table.count("bytes_written")).sum())
        .put(
            "failures",
            tables.stream().filter(table -> table.values().get("error") != null).count())
        .put("tables", tables)
        .build();
  }

  /** The named table, or every Iceberg table of the catalog. */
  static List<TableName> tables(Workspace workspace, @Nullable TableName only, String operation) {
    Warehouse warehouse = workspace.warehouse();
    if (only == null) {
      warehouse.requireExisting();
    }
    return only != null
        ? List.of(warehouse.iceberg(only, operation).name())
        : warehouse.tables().stream()
            .filter(entry -> entry.kind() == Warehouse.Kind.ICEBERG)
            .map(Warehouse.Entry::name)
            .toList();
  }

  private static double bestWorth(Workspace workspace, TableName name) {
    try {
      return Needs.of(workspace.warehouse().iceberg(name, "maintain"))
          .rewrites(Long.MAX_VALUE)
          .stream()
          .mapToDouble(Needs::worth)
          .max()
          .orElse(0);
    } catch (RuntimeException e) {
      // It is reported when its turn comes.
      return 0;
    }
  }

  private static Report failed(TableName name, CadastreException error) {
    return Report.builder()
        .line(name + ":\n  Failed: " + error.getMessage())
        .put("name", name.toString())
        .put("commits", 0L)
        .put("bytes_written", 0L)
        .put("error", error.getMessage())
        .build();
  }
}
