package dev.cadastre.internal.workload;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.workload.log.LogFile;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** What a log says of one table. A query's weight is how often it ran, times what it reads. */
public final class Workload {
  private final List<LoggedScan> scans;
  private final List<LogFile.Entry> statements;
  private final Coverage coverage;
  private final Usage usage;
  private final ReaderModel reader;
  private final PartitionSpec spec;
  private final Map<PartitionSpec, List<Query>> bySpec = new ConcurrentHashMap<>();

  Workload(
      List<LoggedScan> scans,
      List<LogFile.Entry> statements,
      Coverage coverage,
      Usage usage,
      ReaderModel reader,
      PartitionSpec spec) {
    this.scans = scans;
    this.statements = statements;
    this.coverage = coverage;
    this.usage = usage;
    this.reader = reader;
    this.spec = spec;
  }

  /** Queries whose weights are their runs, and which read every column. */
  public static Workload of(List<Query> queries, Usage usage) {
    long used = queries.stream().filter(query -> !query.filter().equals(Filter.all())).count();
    List<Coverage.Reason> unused =
        used == queries.size()
            ? List.of()
            : List.of(new Coverage.Reason("it has no filter", queries.size() - used, 0, "", ""));
    return new Workload(
        queries.stream().map(LoggedScan::of).toList(),
        List.of(),
        new Coverage(queries.size(), queries.size(), used, unused, List.of()),
        usage,
        ReaderModel.OWN,
        PartitionSpec.unpartitioned());
  }

  /** The same with some more queries, whose runs are as heavy as an average one. */
  public Workload plus(List<Filter> filters, double runsOfEach) {
    double cost = scans.stream().mapToDouble(scan -> scan.runs() * scan.cost()).sum() / runs();
    return only(
        Stream.concat(
                scans.stream(),
                filters.stream()
                    .map(filter -> LoggedScan.of(new Query(filter, runsOfEach)).withCost(cost)))
            .toList());
  }

  /** The entries of an export that read the table. */
  public List<LogFile.Entry> statements() {
    return statements;
  }

  public Coverage coverage() {
    return coverage;
  }

  public Usage usage() {
    return usage;
  }

  public ReaderModel reader() {
    return reader;
  }

  /** The filter of each scan, unfiltered ones too, under the table's present partitions. */
  public List<Query> queries() {
    return queries(spec);
  }

  /** The same under other partitions, which some readers need in order to skip by join keys. */
  public List<Query> queries(PartitionSpec under) {
    PartitionSpec key = reader.needsPartitions() ? under : spec;
    return bySpec.computeIfAbsent(
        key, any -> weighed(join -> reader.sees(join, join.rough(), key)));
  }

  /** The same with every join key, for measuring real files. */
  public List<Query> exactly(PartitionSpec under) {
    return weighed(join -> reader.sees(join, join.exact(), under));
  }

  /** The same, weighted by the bytes that all runs of a scan read of one row. */
  List<Query> inBytes(PartitionSpec under, ColumnSizes sizes) {
    return scans.stream()
        .map(
            scan ->
                new Query(
                    scan.filter(join -> reader.sees(join, join.exact(), under)),
                    scan.runs()
                        * (scan.columns().isEmpty()
                            ? sizes.row()
                            : sizes.read(
                                scan.columns().stream().collect(toMap(id -> id, id -> 1.0))))))
        .toList();
  }

  private List<Query> weighed(Function<JoinFilter, Filter> seen) {
    return scans.stream()
        .map(scan -> new Query(scan.filter(seen), scan.runs() * scan.cost()))
        .toList();
  }

  /** How many scans ran. */
  public double runs() {
    return scans.stream().mapToDouble(LoggedScan::runs).sum();
  }

  /** Whether any query could skip anything under the present partitions. */
  public boolean hasFilters() {
    return !Digest.columns(queries()).isEmpty();
  }

  /**
   * For each column that filtered dimensions narrow, the share of the log's weight that they do.
   */
  public Map<Integer, Double> joinFilters() {
    double total = scans.stream().mapToDouble(scan -> scan.runs() * scan.cost()).sum();
    Map<Integer, Double> shares = new TreeMap<>();
    for (LoggedScan scan : scans) {
      scan.joined().stream()
          .filter(
              join ->
                  join.origin() == ScanFilter.Origin.FILTERED_JOIN
                      && !join.rough().equals(Filter.all()))
          .map(JoinFilter::column)
          .distinct()
          .forEach(column -> shares.merge(column, scan.runs() * scan.cost() / total, Double::sum));
    }
    return shares;
  }

  /** The scans that stand in for conditions that could not be evaluated, by their column. */
  public Map<Integer, Workload> guesses() {
    Map<Integer, Workload> guesses = new TreeMap<>();
    scans.stream()
        .filter(scan -> scan.guessed() != 0)
        .collect(groupingBy(LoggedScan::guessed))
        .forEach((column, some) -> guesses.put(column, only(some)));
    return guesses;
  }

  /** The share of runs that read each column. Where the log does not say, they read all. */
  public Map<Integer, Double> columns(Schema schema) {
    List<Integer> all = schema.columns().stream().map(NestedField::fieldId).toList();
    double runs = runs();
    Map<Integer, Double> shares = new HashMap<>();
    for (LoggedScan scan : scans) {
      Collection<Integer> read = scan.columns().isEmpty() ? all : scan.columns();
      read.forEach(column -> shares.merge(column, scan.runs() / runs, Double::sum));
    }
    return shares;
  }

  public Map<String, Workload> byKind(Schema schema) {
    Map<String, Workload> kinds = new TreeMap<>();
    scans.stream()
        .collect(groupingBy(scan -> scan.kind(schema)))
        .forEach((kind, some) -> kinds.put(kind, only(some)));
    return kinds;
  }

  private Workload only(List<LoggedScan> some) {
    return new Workload(some, statements, coverage, usage, reader, spec);
  }
}
