package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.layout.learn.Preview;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.maintain.Status;
import dev.cadastre.internal.optimize.Outlook;
import dev.cadastre.internal.scan.Blocks;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** What the report shows of one table, as data for its script. */
final class TableView {
  /** Axes are in ranks, as layouts are: each step holds as many rows as the next. */
  private static final int STEPS = 1000;

  private static final int TICKS = 4;
  private static final int MOST_COLUMNS = 8;
  private static final int MOST_QUERIES = 60;
  private static final int MOST_SNAPSHOTS = 500;
  private static final int MOST_KINDS = 12;

  /** Fewer files than this show nothing of a layout, so their row groups are drawn. */
  private static final int FEWEST_FILES = 8;

  private final LakeTable table;
  private final List<TableFile> files;
  private final @Nullable Recommendation advice;
  private final List<Query> queries;
  private final Map<Integer, List<Object>> axes = new LinkedHashMap<>();

  private TableView(
      LakeTable table,
      List<TableFile> files,
      Sample sample,
      List<Integer> columns,
      @Nullable Recommendation advice,
      List<Query> log) {
    this.table = table;
    this.files = files;
    this.advice = advice;
    this.queries =
        Digest.atMost(
            log.stream().filter(query -> !query.filter().equals(Filter.all())).toList(),
            MOST_QUERIES);
    for (int column : columns.stream().filter(sample::has).limit(MOST_COLUMNS).toList()) {
      List<Object> sorted =
          TableSample.spread(sample.values(column), 20 * STEPS).stream()
              .<Object>flatMap(Stream::ofNullable)
              .sorted(Values::compare)
              .toList();
      if (!sorted.isEmpty()) {
        axes.put(column, sorted);
      }
    }
  }

  static TableView of(Study study) {
    Facts facts = study.advice().facts();
    List<Integer> columns =
        columns(study.table(), facts.current().layout(), facts.workload().queries());
    boolean sampled = columns.stream().filter(facts.sample()::has).count() >= 2;
    Sample sample =
        sampled
            ? facts.sample()
            : TableSample.draw(study.table(), study.files(), columns, 20L * STEPS);
    return new TableView(
        study.table(),
        study.files(),
        sample,
        columns,
        study.advice(),
        facts.workload().queries(study.advice().chosen().design().spec()));
  }

  /** A table of which no queries are known, but those that its layout keeps. */
  static TableView of(LakeTable table) {
    List<TableFile> files = table.described();
    Layout layout = table.readableLayout().layout();
    List<Integer> columns = columns(table, layout, layout.queries());
    return new TableView(
        table,
        files,
        TableSample.draw(table, files, columns, 20L * STEPS),
        columns,
        null,
        Status.queries(layout, files, table.schema()));
  }

  long files() {
    return files.size();
  }

  /** The columns to offer, the most telling first. */
  private static List<Integer> columns(LakeTable table, Layout layout, List<Query> log) {
    Set<Integer> columns = new LinkedHashSet<>(Digest.columns(log));
    columns.addAll(layout.columns());
    table.spec().fields().forEach(field -> columns.add(field.sourceId()));
    Fields.keys(table.schema()).forEach(column -> columns.add(column.fieldId()));
    return columns.stream().limit(MOST_COLUMNS).toList();
  }

  Map<String, @Nullable Object> data() {
    Map<String, @Nullable Object> data = new LinkedHashMap<>();
    data.put("table", table.name().toString());
    data.put(
        "summary",
        "%s, %s, in %s"
            .formatted(
                Units.count(TableFile.rows(files), "row"),
                Units.bytes(TableFile.bytes(files)),
                Units.count(files.size(), "file")));
    data.put(
        "columns",
        axes.entrySet().stream().map(axis -> axis(axis.getKey(), axis.getValue())).toList());
    data.put("queries", queries.stream().map(this::query).toList());
    addMaps(data);
    data.put("fileBytes", files.stream().map(TableFile::bytes).toList());
    data.put(
        "partitionBytes",
        table.spec().isUnpartitioned()
            ? List.of()
            : files.stream()
                .collect(groupingBy(TableFile::partition, summingLong(TableFile::bytes)))
                .values());
    data.put("history", table.supports(Feature.HISTORY) ? history(table) : List.of());
    if (advice != null) {
      Recommendation given = advice;

      data.put("advice", given.chosen().label());
      data.put(
          "reasons", Stream.concat(given.reasons().stream(), given.warnings().stream()).toList());
      data.put(
          "candidates",
          given.scores().stream().map(score -> Advisor.values(given, score).values()).toList());
      Outlook outlook = given.outlook();
      if (outlook != null) {
        // A kind that gets slower is shown however light it is.
        data.put(
            "kinds",
            IntStream.range(0, outlook.kinds().size())
                .filter(i -> i < MOST_KINDS || outlook.kinds().get(i).isSlower())
                .mapToObj(i -> kind(outlook.kinds().get(i)))
                .toList());
        data.put("allKinds", outlook.kinds().size());
      }
    }
    Layout shown =
        advice == null ? table.readableLayout().layout() : advice.chosen().design().layout();
    data.put("learned", shown.strategy() == Layout.Strategy.TREE);
    return data;
  }

  private void addMaps(Map<String, @Nullable Object> data) {
    Choice choice = advice == null ? null : advice.chosen().choice();
    int fewest =
        choice == null ? files.size() : Math.min(files.size(), choice.routing().files().size());
    Optional<List<CostModel.Block>> groups =
        fewest < FEWEST_FILES && table.spec().isUnpartitioned()
            ? Blocks.of(table, files)
                .rowGroups()
                .filter(
                    all ->
                        all.size() >= FEWEST_FILES
                            || (choice != null
                                && choice.routing().tree().leaves()
                                    > choice.routing().files().size()))
            : Optional.empty();
    data.put("unit", groups.isPresent() ? "row group" : "file");
    data.put(
        "now",
        drawing(
            groups.orElseGet(() -> files.stream().map(this::block).toList()), table.spec(), files));
    if (advice != null && choice != null) {
      Sample sample = advice.scorer().in(advice.chosen().design().spec());
      List<Integer> columns =
          Stream.concat(axes.keySet().stream(), Digest.columns(queries).stream())
              .filter(sample::has)
              .distinct()
              .toList();
      Routing routing = choice.routing();
      if (groups.isPresent()) {
        routing =
            new Routing(
                routing.tree(),
                Collections.nCopies(routing.tree().leaves(), new Routing.PlannedFile("", 1)));
      }
      data.put(
          "proposed",
          drawing(
              Preview.files(sample, routing, columns), PartitionSpec.unpartitioned(), List.of()));
    }
  }

  /**
   * A query, with the axes that show it best: the columns that it filters, and then the most
   * telling.
   */
  private Map<String, Object> query(Query query) {
    List<Integer> columns = List.copyOf(axes.keySet());
    List<Integer> suited =
        Stream.concat(
                columns.stream()
                    .filter(
                        column ->
                            query
                                .filter()
                                .terms()
                                .anyMatch(
                                    term ->
                                        term.column() == column
                                            && !(term instanceof Filter.NotNull))),
                columns.stream())
            .distinct()
            .limit(2)
            .map(columns::indexOf)
            .toList();
    return Map.of("text", FilterText.of(query.filter(), table.schema()), "axes", suited);
  }

  private static Map<String, Object> kind(Outlook.Kind kind) {
    return Map.of(
        "name",
        kind.name(),
        "scans",
        kind.runs(),
        "before",
        kind.before().bytes(),
        "after",
        kind.after().bytes(),
        "slower",
        kind.isSlower());
  }

  /** A file's bounds, completed by its identity partitions, which it may not store. */
  private CostModel.Block block(TableFile file) {
    Map<Integer, Bounds> known = new HashMap<>();
    for (int i = 0; i < file.spec().fields().size(); i++) {
      if (file.spec().fields().get(i).transform().isIdentity()) {
        known.put(
            file.spec().fields().get(i).sourceId(), Bounds.only(file.partition().values().get(i)));
      }
    }
    return new CostModel.Block(
        file.rows(), column -> known.computeIfAbsent(column, file.bounds(table.schema())::apply));
  }

  private Map<String, Object> drawing(
      List<CostModel.Block> blocks, PartitionSpec spec, List<TableFile> real) {
    List<int[]> edges = new ArrayList<>();
    axes.forEach(
        (column, sorted) ->
            edges.add(
                blocks.stream()
                    .flatMapToInt(block -> edges(block.bounds().apply(column), sorted))
                    .toArray()));
    List<byte[]> opened = new ArrayList<>();
    for (Query query : queries) {
      Predicate<TableFile> inPartition = table.partitionTest(query.filter());
      BitSet bits = new BitSet();
      for (int i = 0; i < blocks.size(); i++) {
        bits.set(
            i,
            Bounds.mayMatch(query.filter(), blocks.get(i).bounds())
                && (spec.isUnpartitioned() || inPartition.test(real.get(i))));
      }
      opened.add(bits.toByteArray());
    }
    return Map.of(
        "rows",
        blocks.stream().map(CostModel.Block::rows).toList(),
        "edges",
        edges,
        "opened",
        opened);
  }

  private static IntStream edges(Bounds bounds, List<Object> sorted) {
    return bounds.mayHaveValue()
        ? IntStream.of(step(sorted, bounds.min(), false), step(sorted, bounds.max(), true))
        : IntStream.of(0, 0);
  }

  /** The step of the rows below a value or, for an upper edge, of those up to it. */
  private static int step(List<Object> sorted, @Nullable Object value, boolean upper) {
    if (value == null) {
      return upper ? STEPS : 0;
    }
    int place =
        -1
            - Collections.binarySearch(
                sorted,
                value,
                (own, sought) -> Values.compare(own, sought) < (upper ? 1 : 0) ? -1 : 1);
    return (int) ((long) place * STEPS / sorted.size());
  }

  private Map<String, Object> axis(int column, List<Object> sorted) {
    NestedField field = table.schema().findField(column);
    List<String> ticks =
        IntStream.rangeClosed(0, TICKS)
            .mapToObj(
                i -> IcebergValues.text(field.type(), sorted.get(i * (sorted.size() - 1) / TICKS)))
            .toList();
    return Map.of("name", Columns.name(table.schema(), column), "ticks", ticks);
  }

  private static List<Map<String, Object>> history(LakeTable table) {
    List<Map<String, Object>> history = new ArrayList<>();
    for (Version version : TableSample.spread(table.history().ancestors(), MOST_SNAPSHOTS)) {
      Version.Counts total = version.total();
      history.add(
          0,
          Map.of(
              "time",
              version.time(),
              "operation",
              requireNonNullElse(version.command(), String.valueOf(version.operation())),
              "files",
              total.files(),
              "meanBytes",
              total.bytes() / Math.max(1, total.files()),
              "deleteFiles",
              total.masks()));
    }
    return history;
  }
}
