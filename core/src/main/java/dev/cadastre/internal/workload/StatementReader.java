package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.Plan;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.plan.ScanFilters;
import dev.cadastre.internal.plan.TableScan;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/** Finds the scans of the table in logged statements: from their plans, or else piece by piece. */
final class StatementReader {
  private static final String UNPLANNED = "a condition cannot be planned here";

  private final Workspace workspace;
  private final Present present;
  private final LakeTable table;
  private final StandIns standIns;
  private final LogPlanner planner;
  private final ScanFilters filters;
  private final boolean joins;

  StatementReader(Workspace workspace, Present present, StandIns standIns, boolean joins) {
    this.joins = joins;
    this.workspace = workspace;
    this.present = present;
    this.table = present.table();
    this.standIns = standIns;
    this.planner = new LogPlanner(workspace, standIns);
    this.filters = new ScanFilters(workspace, standIns, true);
  }

  List<Reading> read(List<LoggedStatement> statements) {
    List<String> queries =
        statements.stream()
            .map(each -> each.missing().isEmpty() ? each.query().orElse("") : "")
            .toList();
    List<LogPlanner.Planned> plans = planner.plan(queries);
    Map<LoggedStatement, Reading> read = new HashMap<>();
    List<LoggedStatement> unplanned = new ArrayList<>();
    for (int i = 0; i < statements.size(); i++) {
      workspace.duck().checkCancelled();
      LoggedStatement statement = statements.get(i);
      if (!read.containsKey(statement)) {
        plans
            .get(i)
            .plan()
            .scans(standIns)
            .ifPresentOrElse(
                scans -> read.put(statement, whole(scans)), () -> unplanned.add(statement));
      }
    }
    read.putAll(piecemeal(unplanned.stream().distinct().toList()));
    return statements.stream().map(statement -> requireNonNull(read.get(statement))).toList();
  }

  private Reading whole(List<TableScan> scans) {
    List<ScanFilter> ours = new ArrayList<>();
    double otherBytes = 0;
    for (TableScan scan : scans) {
      if (isOurs(scan)) {
        ours.add(filter(scan));
      } else {
        double share = (double) scan.columns().size() / scan.table().schema().columns().size();
        otherBytes += Math.min(1, share) * standIns.bytes(scan.table());
      }
    }
    // A branch of a union that one use of a CTE rules out is no scan at all.
    List<ScanFilter> real =
        ours.stream().filter(scan -> !scan.direct().equals(Filter.none())).toList();
    return new Reading(real.isEmpty() ? ours : real, otherBytes, Set.of());
  }

  private boolean isOurs(TableScan scan) {
    return Sql.name(scan.path().get(2)).equals(standIns.target());
  }

  /** Another table that cannot be read costs its keys, and not the whole log. */
  private ScanFilter filter(TableScan scan) {
    try {
      return joins ? filters.of(scan) : filters.direct(scan);
    } catch (RuntimeException e) {
      workspace.duck().checkCancelled();
      ScanFilter direct = filters.direct(scan);
      String why =
          "the table that it is joined to cannot be read: "
              + workspace.host().explain(e).getMessage().lines().findFirst().orElse("");
      return direct.doubting(direct.joinKeys(), why);
    }
  }

  private Map<LoggedStatement, Reading> piecemeal(List<LoggedStatement> statements) {
    List<Tokens> tokens = statements.stream().map(each -> new Tokens(each.sql())).toList();
    List<List<Skeleton>> skeletons =
        tokens.stream().map(each -> Skeleton.of(each, standIns)).toList();
    List<Skeleton> all = skeletons.stream().flatMap(List::stream).toList();
    Iterator<LogPlanner.Planned> tried =
        planner
            .plan(all.stream().flatMap(each -> each.conjuncts().stream().map(each::query)).toList())
            .iterator();
    List<String> together = new ArrayList<>();
    List<List<Tokens.Span>> failed = new ArrayList<>();
    for (Skeleton skeleton : all) {
      List<String> bound = new ArrayList<>();
      failed.add(new ArrayList<>());
      for (Tokens.Span conjunct : skeleton.conjuncts()) {
        LogPlanner.Planned planned = tried.next();
        if (planned.plan().error().isEmpty()) {
          bound.add(planned.query());
        } else {
          failed.get(failed.size() - 1).add(conjunct);
        }
      }
      together.add(skeleton.together(bound));
    }
    Iterator<LogPlanner.Planned> plans = planner.plan(together).iterator();
    Iterator<List<Tokens.Span>> failures = failed.iterator();
    Map<LoggedStatement, Reading> read = new HashMap<>();
    for (int i = 0; i < statements.size(); i++) {
      List<ScanFilter> scans = new ArrayList<>();
      Set<Integer> mergeKeys = new TreeSet<>();
      String why = why(statements.get(i));
      Set<Integer> elsewhere =
          new OuterConditions(tokens.get(i), skeletons.get(i), table.schema())
              .columns(present::isOrderedBy);
      for (Skeleton skeleton : skeletons.get(i)) {
        Set<Integer> keys = skeleton.joinKeys(table.schema());
        Set<Integer> unknown = new TreeSet<>(elsewhere);
        failures.next().forEach(span -> unknown.addAll(skeleton.columns(span, table.schema())));
        if (skeleton.isMergeTarget()) {
          mergeKeys.addAll(keys);
        }
        scans.add(part(plans.next().plan(), tokens.get(i), keys).doubting(unknown, why));
      }
      read.put(statements.get(i), new Reading(scans, 0, mergeKeys));
    }
    return read;
  }

  private static String why(LoggedStatement statement) {
    return statement.missing().stream()
        .findFirst()
        .map(name -> "it is joined to '" + name + "', which is not in the catalog")
        .orElse(UNPLANNED);
  }

  private ScanFilter part(Plan plan, Tokens tokens, Set<Integer> keys) {
    ScanFilter scan =
        plan.scans(standIns).stream()
            .flatMap(List::stream)
            .findFirst()
            .map(this::filter)
            .orElse(ScanFilter.of(Filter.all(), Set.of(), List.of()));
    boolean star =
        IntStream.range(0, tokens.size())
            .anyMatch(
                index ->
                    tokens.is(index, "*")
                        && tokens.is(index - 1, "SELECT", "DISTINCT", ",", ".", "SET"));
    Set<Integer> columns =
        star
            ? table.schema().columns().stream().map(NestedField::fieldId).collect(toSet())
            : Skeleton.named(tokens, new Tokens.Span(0, tokens.size()), table.schema(), null);
    return new ScanFilter(
        scan.direct(), scan.found(), columns, scan.unused(), scan.unknown(), keys);
  }
}
