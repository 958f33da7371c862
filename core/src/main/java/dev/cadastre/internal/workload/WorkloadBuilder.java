package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.workload.log.LogFile;
import dev.cadastre.internal.workload.log.LogText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Adds up what a log's statements ask of the table, and accounts for each of them. */
final class WorkloadBuilder {
  private static final int MERGE_KEYS = 8;

  /** An unknown condition stands as look-ups of this many values. */
  private static final int GUESSES = 4;

  private final Present present;
  private final Schema schema;
  private final String name;
  private final KeySummary keys;
  private final SplittableRandom random = new SplittableRandom(1);
  private final Coverage.Tally unused = new Coverage.Tally();
  private final Coverage.Tally notes = new Coverage.Tally();
  private final Map<Integer, Double> joins = new TreeMap<>();
  private final Map<Integer, Double> merges = new TreeMap<>();
  private final List<Costs.Run> runs = new ArrayList<>();
  private final DatedQueries dated;
  private final List<LogFile.Entry> reading = new ArrayList<>();
  private long used;
  private boolean overwritten;

  /** A reading whose key sets are cut down to what is kept of them. */
  record Summary(Reading reading, List<List<JoinFilter>> joined) {}

  WorkloadBuilder(Present present, String name) {
    this.present = present;
    this.schema = present.table().schema();
    this.name = name;
    this.keys = new KeySummary(present::sortedValues);
    this.dated = new DatedQueries(schema, present.table().host().today());
  }

  Present present() {
    return present;
  }

  void skip(String reason, LogFile.Entry entry) {
    unused.add(reason, entry);
  }

  void note(String text, LogFile.Entry entry) {
    notes.add(text, entry);
  }

  void overwritten() {
    overwritten = true;
  }

  Summary summarize(Reading reading) {
    List<ScanFilter> scans = new ArrayList<>();
    List<List<JoinFilter>> joined = new ArrayList<>();
    for (ScanFilter scan : reading.scans()) {
      // A staging table holds other keys each time, and often none when it is looked at.
      Map<Boolean, List<ScanFilter.Found>> empty =
          scan.found().stream()
              .filter(found -> !reading.mergeKeys().contains(found.column()))
              .collect(Collectors.partitioningBy(found -> found.keys() == 0));
      joined.add(keys.of(requireNonNull(empty.get(false))));
      scans.add(
          new ScanFilter(
                  scan.direct(),
                  List.of(),
                  scan.columns(),
                  scan.unused(),
                  scan.unknown(),
                  scan.joinKeys())
              .doubting(
                  requireNonNull(empty.get(true)).stream().map(ScanFilter.Found::column).toList(),
                  "the other side of its join has no such rows today"));
    }
    return new Summary(new Reading(scans, reading.otherBytes(), reading.mergeKeys()), joined);
  }

  /** A statement whose words cannot even be told apart may filter any column that it names. */
  void addUnreadable(LogFile.Entry entry, String reason) {
    Set<String> words = LogText.words(entry.text());
    if (!words.contains(name.toLowerCase(Locale.ROOT))) {
      skip(reason, entry);
      return;
    }
    List<Integer> named =
        Fields.keys(schema).stream()
            .filter(field -> words.contains(field.name().toLowerCase(Locale.ROOT)))
            .map(NestedField::fieldId)
            .toList();
    addDoubt(entry, named, reason);
  }

  /** A statement of which nothing is known but that it may filter some columns. */
  void addDoubt(LogFile.Entry entry, Collection<Integer> columns, String reason) {
    ScanFilter scan = ScanFilter.of(Filter.all(), Set.of(), List.of()).doubting(columns, reason);
    Summary summary = new Summary(new Reading(List.of(scan), 0, Set.of()), List.of(List.of()));
    add(entry, List.of(summary), OptionalLong.empty(), false, reason);
  }

  void add(LogFile.Entry entry, List<Summary> variants, OptionalLong day, boolean readsClock) {
    add(entry, variants, day, readsClock, "it has no filter on '" + name + "'");
  }

  private void add(
      LogFile.Entry entry,
      List<Summary> variants,
      OptionalLong day,
      boolean readsClock,
      String otherwise) {
    Set<String> doubts = new LinkedHashSet<>();
    Set<String> obstacles = new LinkedHashSet<>();
    boolean filters = false;
    for (Summary variant : variants) {
      double count = entry.count() / variants.size();
      Reading read = variant.reading();
      List<LoggedScan> scans = new ArrayList<>();
      read.mergeKeys().forEach(key -> merges.merge(key, count, Double::sum));
      for (int i = 0; i < read.scans().size(); i++) {
        ScanFilter scan = read.scans().get(i);
        Filter direct = Filter.and(List.of(scan.direct(), lookUps(read.mergeKeys())));
        LoggedScan logged =
            new LoggedScan(direct, variant.joined().get(i), scan.columns(), 0, count, 1);
        filters |= !logged.filter(JoinFilter::exact).equals(Filter.all());
        Map<Integer, String> unknown = new TreeMap<>(scan.unknown());
        unknown.keySet().removeAll(read.mergeKeys());
        doubts.addAll(doubts(unknown));
        obstacles.addAll(scan.unused());
        scan.joinKeys().stream()
            .filter(key -> !read.mergeKeys().contains(key))
            .forEach(key -> joins.merge(key, count, Double::sum));
        scans.addAll(withGuesses(logged, unknown.keySet()));
      }
      scans.forEach(
          scan ->
              dated.add(
                  scan.filter(join -> readsClock ? join.rough() : Filter.all()), day, readsClock));
      runs.add(new Costs.Run(scans, entry.bytes(), read.otherBytes()));
    }
    reading.add(entry);
    if (isPartitionDelete(entry, variants.get(0))) {
      overwritten();
    }
    if (filters) {
      used++;
      doubts.forEach(doubt -> note(doubt, entry));
    } else {
      skip(Stream.concat(doubts.stream(), obstacles.stream()).findFirst().orElse(otherwise), entry);
    }
  }

  /** A sentence for each cause, with the columns whose order is at stake first. */
  private List<String> doubts(Map<Integer, String> unknown) {
    List<String> doubts = new ArrayList<>();
    for (boolean ordered : List.of(true, false)) {
      Map<String, String> columns = new LinkedHashMap<>();
      unknown.forEach(
          (column, why) -> {
            if (present.isOrderedBy(column) == ordered) {
              columns.merge(
                  why, Columns.name(schema, column), (first, next) -> first + ", " + next);
            }
          });
      columns.forEach(
          (why, names) ->
              doubts.add(
                  names + ": " + why + (ordered ? ", so its present order is protected" : "")));
    }
    return doubts;
  }

  /** Jobs replace a partition by deleting it and inserting it again. */
  private boolean isPartitionDelete(LogFile.Entry entry, Summary summary) {
    if (!entry.text().regionMatches(true, 0, "DELETE", 0, 6)
        || summary.reading().scans().isEmpty()) {
      return false;
    }
    ScanFilter scan = summary.reading().scans().get(0);
    Set<Integer> columns = new HashSet<>(scan.joinKeys());
    columns.addAll(scan.unknown().keySet());
    scan.direct().terms().forEach(term -> columns.add(term.column()));
    return !columns.isEmpty()
        && columns.stream()
            .noneMatch(column -> present.table().spec().getFieldsBySourceId(column).isEmpty());
  }

  /** A merge looks its keys up, so it stands for a query on a few of them. */
  private Filter lookUps(Set<Integer> columns) {
    List<Filter> lookUps = new ArrayList<>();
    for (int column : columns) {
      List<Object> all = present.sortedValues(column);
      if (!all.isEmpty()) {
        lookUps.add(
            new Filter.In(
                column, random.ints(MERGE_KEYS, 0, all.size()).mapToObj(all::get).toList()));
      }
    }
    return Filter.and(lookUps);
  }

  /**
   * An unknown condition on a column that the table is ordered by is taken for the one that gains
   * most from that order, a look-up. A new layout then has to serve it, or win without it.
   */
  private List<LoggedScan> withGuesses(LoggedScan scan, Set<Integer> unknown) {
    List<Integer> columns =
        unknown.stream()
            .filter(column -> scan.direct().terms().noneMatch(term -> term.column() == column))
            .filter(present::isOrderedBy)
            .toList();
    List<LoggedScan> guesses = new ArrayList<>();
    for (int column : columns) {
      List<Object> values = present.sortedValues(column);
      List<JoinFilter> others =
          scan.joined().stream().filter(join -> join.column() != column).toList();
      for (int i = 0; i < GUESSES; i++) {
        Object value = values.get((int) ((i + random.nextDouble()) * values.size() / GUESSES));
        Filter filter = Filter.and(List.of(scan.direct(), Filter.equalTo(column, value)));
        guesses.add(
            new LoggedScan(
                filter, others, scan.columns(), column, scan.runs() / GUESSES / columns.size(), 1));
      }
    }
    return guesses.isEmpty() ? List.of(scan) : guesses;
  }

  Workload build(long statements, ReaderModel reader) {
    Set<Integer> relative = dated.relativeColumns();
    Iterator<DatedQueries.Shift> shifts = dated.shifts(present::sortedValues).iterator();
    List<Costs.Run> today = new ArrayList<>();
    for (Costs.Run run : runs) {
      List<LoggedScan> scans = new ArrayList<>();
      for (LoggedScan scan : run.scans()) {
        DatedQueries.Shift shift = shifts.next();
        UnaryOperator<Filter> ofDirect =
            filter ->
                filter.map(term -> term.column() == scan.guessed() ? term : shift.apply(term));
        scans.add(scan.map(ofDirect, shift.readsClock() ? shift::apply : UnaryOperator.identity()));
      }
      today.add(new Costs.Run(scans, run.bytes(), run.otherBytes()));
    }
    return new Workload(
        new Costs(present, reader).weigh(today),
        reading,
        new Coverage(statements, reading.size(), used, unused.reasons(), notes.reasons()),
        new Usage(relative, joins, merges, overwritten),
        reader,
        present.table().spec());
  }
}
