package dev.cadastre.internal.workload;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Sample;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.RelativeDates;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.TableSample;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Turns a log's statements into filters on one table. No statement is ever fatal. */
public final class LogReader {
  /** A statement with markers stands for this many different ones, if it ran that often. */
  private static final int VARIANTS = 16;

  private static final int MERGE_KEYS = 8;
  private static final int MOST_REMEMBERED = 10_000;

  private final Workspace workspace;
  private final LakeTable table;
  private final Schema schema;
  private final String standIn;
  private final Map<Integer, List<Object>> values = new HashMap<>();
  private final Map<String, Workload.Skipped> skipped = new LinkedHashMap<>();
  private final Map<Integer, Double> joins = new TreeMap<>();
  private final Map<Integer, Double> merges = new TreeMap<>();
  private final Map<String, Optional<ScanFilter>> planned = new HashMap<>();
  private final Markers markers;
  private final LogTimes times;

  private record Pending(
      LogFile.Entry entry, LoggedStatement statement, double weight, boolean readsClock) {}

  private LogReader(Workspace workspace, LakeTable table, LogTimes times) {
    this.times = times;
    this.workspace = workspace;
    this.table = table;
    this.schema = table.schema();
    this.standIn = Plan.standIn(workspace.duck(), schema);
    this.markers = new Markers(schema, this::sortedValues);
  }

  /**
   * Reads a log. A table that is only a path has no name of its own, so {@code nameless} guesses
   * one.
   */
  public static Workload read(Workspace workspace, LakeTable table, Path file, boolean nameless) {
    List<LogFile.Entry> entries = LogFile.read(file);
    if (entries.isEmpty()) {
      throw badInput(file + " holds no statement.");
    }
    LogReader reader =
        new LogReader(
            workspace, table, LogTimes.of(entries.stream().map(LogFile.Entry::time).toList()));
    return reader.read(entries, nameless ? reader.likeliestName(entries) : table.name().name());
  }

  private Workload read(List<LogFile.Entry> entries, String name) {
    Map<List<String>, Boolean> known = new HashMap<>();
    Predicate<List<String>> isTable =
        parts ->
            parts.get(parts.size() - 1).equalsIgnoreCase(name)
                && known.computeIfAbsent(parts, this::isOurs);
    DatedQueries dated = new DatedQueries(schema);
    Set<LogFile.Entry> used = Collections.newSetFromMap(new IdentityHashMap<>());
    // In batches, so that only so many statements' tokens are in memory at once.
    for (int from = 0; from < entries.size(); from += 2000) {
      List<Pending> pending = new ArrayList<>();
      entries
          .subList(from, Math.min(entries.size(), from + 2000))
          .forEach(entry -> prepare(entry, isTable, name, pending));
      List<Optional<ScanFilter>> whole =
          plan(
              pending.stream()
                  .map(each -> each.statement().isQuery() ? each.statement().query() : "")
                  .toList());
      for (int i = 0; i < pending.size(); i++) {
        Pending each = pending.get(i);
        ScanFilter scan = whole.get(i).orElseGet(() -> piecemeal(each.statement()));
        Filter filter = Filter.and(List.of(scan.filter(), noteKeys(each)));
        scan.unused().forEach(reason -> skip(reason, each.entry()));
        if (!filter.equals(Filter.all())) {
          used.add(each.entry());
        } else if (scan.unused().isEmpty()) {
          skip("it has no filter on '" + name + "'", each.entry());
        }
        dated.add(
            new Query(filter, each.weight()), times.day(each.entry().time()), each.readsClock());
      }
    }
    List<Query> queries = dated.queries(this::sortedValues);
    List<Workload.Skipped> reasons =
        skipped.values().stream()
            .sorted(Comparator.comparingLong(Workload.Skipped::count).reversed())
            .toList();
    return new Workload(
        queries, entries.size(), used.size(), reasons, dated.relativeColumns(), joins, merges);
  }

  private void prepare(
      LogFile.Entry entry, Predicate<List<String>> isTable, String name, List<Pending> pending) {
    try {
      Tokens first = new Tokens(entry.text());
      int variants =
          Markers.anyIn(first) ? (int) Math.max(1, Math.min(VARIANTS, entry.count())) : 1;
      for (int variant = 0; variant < variants; variant++) {
        Tokens tokens = variant == 0 ? first : new Tokens(entry.text());
        LoggedStatement statement = new LoggedStatement(tokens, schema, isTable, standIn);
        if (!statement.readsTable()) {
          skip("it does not read '" + name + "'", entry);
          return;
        }
        OptionalLong day = times.day(entry.time());
        if (variant == 0 && day.isEmpty() && !entry.time().isEmpty()) {
          skip(LogTimes.objection(entry.time()), entry);
        }
        markers.fill(tokens);
        Dialects.respell(tokens, day.orElse(RelativeDates.today()), schema);
        pending.add(
            new Pending(entry, statement, entry.count() / variants, Dialects.readsClock(tokens)));
      }
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      }
      skip(
          "it cannot be read: "
              + e.getMessage()
                  .lines()
                  .findFirst()
                  .orElse("")
                  .replaceFirst("^Syntax error at [^:]*: ", ""),
          entry);
    }
  }

  /** What each query asks of the table, or nothing where it does not bind. */
  private List<Optional<ScanFilter>> plan(List<String> queries) {
    if (planned.size() > MOST_REMEMBERED) {
      planned.clear();
    }
    List<String> fresh =
        queries.stream().distinct().filter(query -> !planned.containsKey(query)).toList();
    List<Optional<ScanFilter>> scans =
        new ParallelPlans(workspace, standIn, schema)
            .each(
                fresh,
                plan -> plan.error().isPresent() ? Optional.empty() : Optional.of(scan(plan)));
    IntStream.range(0, fresh.size()).forEach(i -> planned.put(fresh.get(i), scans.get(i)));
    return queries.stream().map(query -> planned.getOrDefault(query, Optional.empty())).toList();
  }

  private ScanFilter scan(Plan plan) {
    return plan.scans(path -> Sql.name(path.get(2)).equals(standIn), schema)
        .orElse(new ScanFilter(Filter.none(), Set.of(), List.of()));
  }

  /**
   * Where other tables or functions are unknown, the conditions on our table still count one by
   * one.
   */
  private ScanFilter piecemeal(LoggedStatement statement) {
    List<Filter> mentions = new ArrayList<>();
    List<String> unused = new ArrayList<>();
    boolean joined = !statement.joinColumns().isEmpty();
    for (List<String> conditions : statement.conditions()) {
      mentions.add(
          Filter.and(
              Plan.each(
                  workspace,
                  conditions,
                  plan -> {
                    String error =
                        plan.error().map(text -> text.lines().findFirst().orElse("")).orElse(null);
                    if (error == null) {
                      unused.addAll(scan(plan).unused());
                    } else if (!joined || !error.startsWith("Referenced")) {
                      unused.add(
                          error.contains("unknown_parameter")
                              ? "a parameter's value is unknown"
                              : "a condition cannot be planned: " + error);
                    }
                    return error == null ? scan(plan).filter() : Filter.all();
                  })));
    }
    return new ScanFilter(Filter.or(mentions), Set.of(), unused.stream().distinct().toList());
  }

  /**
   * Counts join and merge keys. A merge looks its keys up, so it stands for a query on a few of
   * them.
   */
  private Filter noteKeys(Pending each) {
    List<Filter> lookUps = new ArrayList<>();
    for (int column : each.statement().joinColumns()) {
      (each.statement().isMerge() ? merges : joins).merge(column, each.weight(), Double::sum);
      List<Object> all =
          each.statement().isMerge() ? sortedValues(schema.findField(column)) : List.of();
      if (!all.isEmpty()) {
        lookUps.add(
            new Filter.In(
                column,
                new SplittableRandom(each.entry().line())
                    .ints(MERGE_KEYS, 0, all.size())
                    .mapToObj(all::get)
                    .toList()));
      }
    }
    return Filter.and(lookUps);
  }

  /** A prefix that this catalog does not know is taken for another engine's name for the table. */
  private boolean isOurs(List<String> parts) {
    String namespace = parts.size() < 2 ? table.name().namespace() : parts.get(parts.size() - 2);
    return namespace.equalsIgnoreCase(table.name().namespace())
        || workspace.warehouse().find(new TableName(namespace, table.name().name())).isEmpty();
  }

  private String likeliestName(List<LogFile.Entry> entries) {
    Map<String, Long> votes = new TreeMap<>();
    for (LogFile.Entry entry : entries.subList(0, Math.min(entries.size(), 2000))) {
      try {
        Tokens tokens = new Tokens(entry.text());
        long columns =
            IntStream.range(0, tokens.size())
                .filter(
                    i ->
                        tokens.get(i).isName()
                            && schema.asStruct().caseInsensitiveField(tokens.get(i).text()) != null)
                .count();
        tokens.references().stream()
            .filter(Tokens.Reference::certain)
            .forEach(
                found -> votes.merge(found.name().toLowerCase(Locale.ROOT), columns, Long::sum));
      } catch (CadastreException e) {
        // It is counted, with its reason, when the log is read.
      }
    }
    String own = table.name().name();
    return votes.containsKey(own.toLowerCase(Locale.ROOT))
        ? own
        : votes.entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .orElse(own);
  }

  private List<Object> sortedValues(NestedField column) {
    return values.computeIfAbsent(
        column.fieldId(),
        id -> {
          Sample sample = TableSample.draw(workspace, table, table.files(), List.of(id), 4096);
          return sample.has(id)
              ? sample.values(id).stream()
                  .<Object>flatMap(Stream::ofNullable)
                  .sorted(Values::compare)
                  .toList()
              : List.of();
        });
  }

  private void skip(String reason, LogFile.Entry entry) {
    skipped.merge(
        reason,
        new Workload.Skipped(reason, 1, entry.line()),
        (old, next) -> new Workload.Skipped(reason, old.count() + 1, old.line()));
  }
}
