package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.AdviseOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.layout.learn.Preview;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.maintain.Status;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.QueryLog;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Writes the report: one HTML page that needs no other file and no network. */
public final class Page {
  /** Axes are in ranks, as layouts are: each step holds as many rows as the next. */
  private static final int STEPS = 1000;

  private static final int TICKS = 4;
  private static final int MOST_COLUMNS = 8;
  private static final int MOST_QUERIES = 60;
  private static final int MOST_SNAPSHOTS = 500;

  private final LakeTable table;
  private final List<TableFile> files;
  private final @Nullable Recommendation advice;
  private final List<Query> queries;
  private final Map<Integer, List<Object>> axes = new LinkedHashMap<>();

  private Page(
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

  public static Report write(
      Workspace workspace,
      String subject,
      AdviseOptions options,
      Function<Schema, List<Design>> ideas,
      Path file) {
    Page page = of(workspace, subject, options, ideas);
    Folders.replace(file, page.html());
    return Report.builder()
        .line("Wrote " + file + ".")
        .put("file", file.toString())
        .put("files", (long) page.files.size())
        .build();
  }

  private static Page of(
      Workspace workspace,
      String subject,
      AdviseOptions options,
      Function<Schema, List<Design>> ideas) {
    LakeTable table =
        options.log().isPresent() || options.statements().isPresent()
            ? null
            : Study.open(workspace, subject);
    if (table == null || (!new QueryLog(table).lines().isEmpty() && !table.files().isEmpty())) {
      Study study = Study.of(workspace, subject, options, ideas);
      Facts facts = study.advice().facts();
      List<Integer> columns =
          columns(study.table(), facts.current().layout(), facts.workload().queries());
      boolean sampled = columns.stream().filter(facts.sample()::has).count() >= 2;
      Sample sample =
          sampled
              ? facts.sample()
              : TableSample.draw(study.table(), study.files(), columns, 20L * STEPS);
      return new Page(
          study.table(),
          study.files(),
          sample,
          columns,
          study.advice(),
          facts.workload().queries(study.advice().chosen().design().spec()));
    }
    List<TableFile> files = table.described();
    Layout layout = table.readableLayout().layout();
    List<Integer> columns = columns(table, layout, layout.queries());
    return new Page(
        table,
        files,
        TableSample.draw(table, files, columns, 20L * STEPS),
        columns,
        null,
        Status.queries(layout, files, table.schema()));
  }

  /** The columns to offer, the most telling first. */
  private static List<Integer> columns(LakeTable table, Layout layout, List<Query> log) {
    Set<Integer> columns = new LinkedHashSet<>(Digest.columns(log));
    columns.addAll(layout.columns());
    table.spec().fields().forEach(field -> columns.add(field.sourceId()));
    Fields.keys(table.schema()).forEach(column -> columns.add(column.fieldId()));
    return columns.stream().limit(MOST_COLUMNS).toList();
  }

  private String html() {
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
    data.put(
        "queries",
        queries.stream().map(query -> FilterText.of(query.filter(), table.schema())).toList());
    data.put("now", drawing(files.stream().map(this::block).toList(), table.spec(), files));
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
      Choice choice = given.chosen().choice();
      data.put("advice", given.chosen().label());
      data.put(
          "reasons", Stream.concat(given.reasons().stream(), given.warnings().stream()).toList());
      data.put(
          "candidates",
          given.scores().stream().map(score -> Advisor.values(given, score).values()).toList());
      if (choice != null) {
        Sample sample = given.scorer().in(given.chosen().design().spec());
        List<Integer> columns =
            Stream.concat(axes.keySet().stream(), Digest.columns(queries).stream())
                .filter(sample::has)
                .distinct()
                .toList();
        data.put(
            "proposed",
            drawing(
                Preview.files(sample, choice.routing(), columns),
                PartitionSpec.unpartitioned(),
                List.of()));
      }
    }
    // No value can then end the script element, or open a comment in it.
    String json = new ObjectMapper().valueToTree(data).toString().replace("<", "\\u003c");
    String page =
        resource("report.html")
            .replace("/*STYLE*/", resource("report.css"))
            .replace("/*SCRIPT*/", resource("report.js"));
    return page.replace("/*DATA*/", json);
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

  private static String resource(String name) {
    try (InputStream in = requireNonNull(Page.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw failure("Cannot read " + name, e);
    }
  }
}
