package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.Reader;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.dialect.BindParameters;
import dev.cadastre.internal.workload.dialect.Dialects;
import dev.cadastre.internal.workload.dialect.FromClauses;
import dev.cadastre.internal.workload.log.LogFile;
import dev.cadastre.internal.workload.log.LogSource;
import dev.cadastre.internal.workload.log.LogText;
import dev.cadastre.internal.workload.log.LogTimes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Turns a log's statements into scans of one table. No statement is ever fatal. */
public final class LogReader {
  /** A statement with markers stands for this many different ones, if it ran that often. */
  private static final int VARIANTS = 16;

  /** So that only so many statements' plans are in memory at once. */
  private static final int BATCH = 2000;

  private static final int BATCH_CHARACTERS = 2_000_000;

  private static final String FAILED = "it failed or was cancelled";

  private final Workspace workspace;
  private final LakeTable table;
  private final String name;
  private final StandIns standIns;
  private final BindParameters markers;
  private final LogTimes times;
  private final WorkloadBuilder workload;

  /** An entry that reads the table, with a statement for each way that its markers were filled. */
  private record Pending(LogFile.Entry entry, List<LoggedStatement> variants, boolean readsClock) {}

  private LogReader(
      Workspace workspace, LakeTable table, List<TableFile> files, String name, LogTimes times) {
    this.workspace = workspace;
    this.table = table;
    this.name = name;
    this.times = times;
    this.standIns = new StandIns(workspace, table, files, name);
    this.workload = new WorkloadBuilder(new Present(table, files), name);
    this.markers =
        new BindParameters(
            table.schema(), column -> workload.present().sortedValues(column.fieldId()));
  }

  /**
   * Reads a log, as an engine would run it on these files. A table that is only a path has no name
   * of its own, so {@code nameless} guesses one.
   */
  public static Workload read(
      Workspace workspace,
      LakeTable table,
      List<TableFile> files,
      LogSource source,
      boolean nameless,
      @Nullable Reader reader) {
    return read(workspace, table, files, source, nameless, reader, true);
  }

  /** The same by the table's own conditions alone, which reads no other table. */
  public static Workload withoutJoins(
      Workspace workspace, LakeTable table, List<TableFile> files, LogSource source) {
    return read(workspace, table, files, source, false, null, false);
  }

  private static Workload read(
      Workspace workspace,
      LakeTable table,
      List<TableFile> files,
      LogSource source,
      boolean nameless,
      @Nullable Reader reader,
      boolean joins) {
    List<LogFile.Entry> entries = source.entries();
    LogReader log =
        new LogReader(
            workspace,
            table,
            files,
            nameless || table.name().isPath() ? likeliestName(table, entries) : table.name().name(),
            source.times());
    log.read(entries.stream().flatMap(entry -> log.prepare(entry).stream()).toList(), joins);
    return log.workload.build(entries.size(), new ReaderModel(reader, TableFile.bytes(files)));
  }

  private void read(List<Pending> pending, boolean joins) {
    List<LoggedStatement> all = pending.stream().flatMap(each -> each.variants().stream()).toList();
    Map<LoggedStatement, LoggedStatement> substitutes = Representatives.of(all);
    List<LoggedStatement> distinct =
        all.stream().map(each -> substitutes.getOrDefault(each, each)).distinct().toList();
    StatementReader reader = new StatementReader(workspace, workload.present(), standIns, joins);
    Map<LoggedStatement, WorkloadBuilder.Summary> read = new HashMap<>();
    for (int from = 0; from < distinct.size(); ) {
      int to = from;
      for (long size = 0;
          to < distinct.size() && to < from + BATCH && size < BATCH_CHARACTERS;
          to++) {
        size += distinct.get(to).sql().length();
      }
      for (Reading reading : reader.read(distinct.subList(from, to))) {
        read.put(distinct.get(from++), workload.summarize(reading));
      }
    }
    // A substitute's dates belong to the day that it ran on itself.
    Map<LoggedStatement, OptionalLong> days = new HashMap<>();
    pending.forEach(
        each ->
            each.variants()
                .forEach(variant -> days.putIfAbsent(variant, times.day(each.entry().time()))));
    for (Pending each : pending) {
      List<LoggedStatement> stand =
          each.variants().stream().map(own -> substitutes.getOrDefault(own, own)).toList();
      boolean own = stand.get(0).equals(each.variants().get(0));
      workload.add(
          each.entry(),
          stand.stream().map(statement -> requireNonNull(read.get(statement))).toList(),
          own ? times.day(each.entry().time()) : requireNonNull(days.get(stand.get(0))),
          each.readsClock());
    }
  }

  private Optional<Pending> prepare(LogFile.Entry entry) {
    workspace.duck().checkCancelled();
    Overwrites overwrites =
        new Overwrites(
            name,
            parts ->
                standIns
                    .find(parts, entry.namespace())
                    .equals(Optional.of(new StandIns.Table(standIns.target()))));
    try {
      Tokens first = new Tokens(entry.text());
      // A job that failed tonight will run again tomorrow.
      if (overwrites.in(first)) {
        workload.overwritten();
      }
      if (entry.failed()) {
        return skip(FAILED, entry);
      } else if (first.is(0, "PREPARE", "DEALLOCATE")) {
        return skip(
            "it only prepares a statement, which counts each time that it is executed", entry);
      } else if (first.is(0, "EXECUTE")) {
        return skip("it executes a statement that the log does not hold", entry);
      }
      OptionalLong known = times.day(entry.time());
      long day = known.orElse(table.host().today());
      List<LoggedStatement> variants = new ArrayList<>();
      long count =
          BindParameters.anyIn(first) ? Math.max(1, Math.min(VARIANTS, (long) entry.count())) : 1;
      while (variants.size() < count) {
        Tokens tokens = variants.isEmpty() ? first : new Tokens(entry.text());
        markers.fill(tokens);
        Dialects.respell(tokens, day);
        variants.add(LoggedStatement.of(tokens.text(), entry.namespace(), day, standIns));
        if (!variants.get(0).reads()) {
          addStranger(variants.get(0), entry);
          return Optional.empty();
        }
      }
      if (known.isEmpty() && !entry.time().isEmpty()) {
        workload.note(LogTimes.objection(entry.time()), entry);
      }
      return Optional.of(new Pending(entry, variants, Dialects.readsClock(first)));
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      }
      if (overwrites.in(LogText.words(entry.text()))) {
        workload.overwritten();
      }
      if (entry.failed()) {
        return skip(FAILED, entry);
      }
      String problem =
          e.getMessage()
              .lines()
              .findFirst()
              .orElse("")
              .replaceFirst("^Syntax error at [^:]*: ", "");
      workload.addUnreadable(entry, "it cannot be read: " + problem.replaceFirst("\\.$", ""));
      return Optional.empty();
    }
  }

  private Optional<Pending> skip(String reason, LogFile.Entry entry) {
    workload.skip(reason, entry);
    return Optional.empty();
  }

  /** A name that the catalog lacks may be a view of the table that only the engine knows. */
  private void addStranger(LoggedStatement statement, LogFile.Entry entry) {
    Set<Integer> ordered = new TreeSet<>();
    if (!statement.missing().isEmpty()) {
      ordered.addAll(
          new OuterConditions(new Tokens(statement.sql()), List.of(), table.schema())
              .columns(column -> false));
      ordered.removeIf(column -> !workload.present().isOrderedBy(column));
    }
    Optional<String> alike =
        statement.missing().stream()
            .filter(
                other ->
                    ("_" + other + "_")
                        .toLowerCase(Locale.ROOT)
                        .contains("_" + name.toLowerCase(Locale.ROOT) + "_"))
            .findFirst();
    if (ordered.isEmpty()) {
      workload.skip("it does not read '" + name + "'", entry);
    } else if (alike.isPresent()) {
      workload.addDoubt(
          entry,
          ordered,
          "'%s' is not in the catalog, and may be a view of '%s'".formatted(alike.get(), name));
    } else {
      workload.skip(
          "it reads what is not in the catalog; if that is a view of '"
              + name
              + "', create it here",
          entry);
    }
  }

  private static String likeliestName(LakeTable table, List<LogFile.Entry> entries) {
    Map<String, Long> votes = new TreeMap<>();
    for (LogFile.Entry entry : entries.subList(0, Math.min(entries.size(), BATCH))) {
      try {
        Tokens tokens = new Tokens(entry.text());
        long columns =
            Skeleton.named(tokens, new Tokens.Span(0, tokens.size()), table.schema(), null).size();
        FromClauses.of(tokens)
            .forEach(
                found ->
                    votes.merge(
                        found.reference().name().toLowerCase(Locale.ROOT), columns, Long::sum));
      } catch (CadastreException e) {
        // It is counted, with its reason, when the log is read.
      }
    }
    String own = Locations.fileName(table.name().name());
    return votes.containsKey(own.toLowerCase(Locale.ROOT))
        ? own
        : votes.entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .orElse(own);
  }
}
