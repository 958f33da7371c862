package dev.cadastre.internal.optimize;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.layout.learn.Router;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Baseline;
import dev.cadastre.internal.table.state.Expectation;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.workload.LogReader;
import dev.cadastre.internal.workload.QueryLog;
import dev.cadastre.internal.workload.Workload;
import dev.cadastre.internal.workload.log.LogSource;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The layout that one run of optimize works towards.
 *
 * @param isNew whether it differs from the one stored
 * @param workload the log that it was learned from, if one was read
 * @param learned the comparison that chose it, if it was learned in this run
 * @param outlook what the log would gain by it, if it was learned in this run
 * @param expectation the sum of that, to store with it
 */
public record Proposal(
    StoredLayout stored,
    boolean isNew,
    @Nullable Workload workload,
    @Nullable Survey survey,
    @Nullable Choice learned,
    @Nullable Outlook outlook,
    @Nullable Expectation expectation) {
  /** The stored layout stays unless a new one reads less than this share of what it does. */
  private static final double BETTER = 0.95;

  static Proposal of(
      Workspace workspace, LakeTable table, List<TableFile> files, OptimizeOptions options) {
    Target target = target(table, options.targetFileSize(), options.targetFileRows());
    boolean retargeted = !target.equals(StoredLayout.target(table.properties()));
    Optional<Layout> readable = readable(table, options);
    Layout current = readable.orElse(Layout.PACKED);
    Layout wanted =
        switch (options.method()) {
          case SORT, ZORDER, HILBERT -> declared(table.schema(), options);
          case STORED, QUERIES -> current;
        };
    boolean auto =
        options.method() == OptimizeOptions.Method.STORED
            && table.props().flag(StoredLayout.AUTO, false)
            && current.queries().isEmpty();
    Workload workload =
        options.method() == OptimizeOptions.Method.QUERIES || auto
            ? workload(workspace, table, files, options, !auto)
            : null;
    if (workload != null && workload.hasFilters() && !files.isEmpty()) {
      Set<Integer> columns = new LinkedHashSet<>(Digest.columns(workload.queries()));
      boolean mayStay = !retargeted && !options.full() && !current.queries().isEmpty();
      if (mayStay) {
        columns.addAll(current.columns());
      }
      Survey survey = Survey.of(table, files, columns, target);
      Proposal kept =
          new Proposal(
              new StoredLayout(current, target), false, workload, survey, null, null, null);
      // The same log again, as after an interruption, must not start over.
      if (mayStay && isSame(Digest.of(workload.queries(), survey.sample()), current.queries())) {
        return kept;
      }
      Proposal learned = learn(table, files, workload, survey, target);
      if (mayStay && !options.force() && !learned.beats(current, table.spec())) {
        return kept;
      } else if (!auto || learned.objection().isEmpty() || learned.isOneGroup()) {
        return learned;
      }
    }
    boolean same = wanted.strategy() == current.strategy() && wanted.keys().equals(current.keys());
    Layout layout = wanted;
    if (same) {
      layout = retargeted ? current.withTree(Node.leaf()) : current;
    }
    return new Proposal(
        new StoredLayout(layout, target),
        !same || retargeted || readable.isEmpty(),
        workload,
        null,
        null,
        null,
        null);
  }

  public static Proposal learn(
      LakeTable table, List<TableFile> files, Workload workload, Survey survey, Target target) {
    table.host().listener().progress("Learning a layout", 0.08);
    LayoutSearch search =
        new LayoutSearch(
            survey.in(table.spec()),
            table.spec(),
            survey.sizes(),
            workload,
            new TableGauge(table, files));
    Prediction best = search.best();
    Outlook outlook = Outlook.of(search, best, table.schema());
    double rows = (double) Math.max(1, survey.sample().rows());
    return new Proposal(
        new StoredLayout(best.choice().layout(), target),
        true,
        workload,
        survey,
        best.choice(),
        outlook,
        new Expectation(
            outlook.before().scanBytes() / rows,
            outlook.after().scanBytes() / rows,
            workload.reader().reader()));
  }

  /** Why the table is better left as it is, if it is. */
  public Optional<String> objection() {
    return outlook == null ? Optional.empty() : outlook.objection();
  }

  /** Whether the table is still too small for any layout to show. */
  boolean isOneGroup() {
    return learned != null
        && learned.routing().tree().leaves() == 1
        && outlook != null
        && outlook.kinds().stream()
            .allMatch(
                kind -> kind.before().share().rowGroups() >= kind.after().share().rowGroups());
  }

  /** Weights follow the sizes of columns, which each rewrite changes a little. */
  private static boolean isSame(List<Query> log, List<Query> stored) {
    return log.size() == stored.size()
        && IntStream.range(0, log.size())
            .allMatch(
                i ->
                    log.get(i).filter().equals(stored.get(i).filter())
                        && Math.abs(Math.log(log.get(i).weight() / stored.get(i).weight()))
                            < Math.log(2));
  }

  private boolean beats(Layout other, PartitionSpec spec) {
    List<Query> log = requireNonNull(workload).queries();
    Sample sample = requireNonNull(survey).in(spec);
    Share own = CostModel.predict(log, sample, requireNonNull(learned).routing());
    Routing routing = Router.route(other, "", sample, survey.sizes());
    return own.mean() < BETTER * CostModel.predict(log, sample, routing).mean();
  }

  /** The table's target, unless a size or a number of rows above 0 is given. */
  public static Target target(LakeTable table, long bytes, long rows) {
    if (bytes < 0 || rows < 0 || (bytes > 0 && rows > 0)) {
      throw badInput("Give one positive target: --target-file-size or --target-file-rows.");
    }
    Target stored = StoredLayout.target(table.properties());
    if (rows > 0) {
      return new Target(stored.bytes(), rows);
    }
    return bytes > 0 ? new Target(bytes, 0) : stored;
  }

  /** What to commit beside a new layout. A declared one ends {@code CLUSTER BY AUTO}. */
  public @Nullable Edit declaration(Host host) {
    if (!isNew) {
      return null;
    }
    Map<String, String> set = new HashMap<>();
    Layout layout = stored.layout();
    if (learned != null && workload != null && !workload.usage().relativeColumns().isEmpty()) {
      set.put(
          RelativeDates.PROPERTY,
          RelativeDates.write(layout, workload.usage().relativeColumns(), host.today()));
    }
    if (learned != null) {
      set.put(
          Baseline.PROPERTY,
          new Baseline(host.clock().millis(), learned.predicted().files()).write(layout));
    }
    if (expectation != null) {
      set.put(Expectation.PROPERTY, expectation.write(layout));
    }
    boolean byHand = learned == null && layout.queries().isEmpty() && !layout.keys().isEmpty();
    return new Edit.SetProperties(set, byHand ? List.of(StoredLayout.AUTO) : List.of());
  }

  private static Layout declared(Schema schema, OptimizeOptions options) {
    if (options.keys().isEmpty()) {
      throw badInput("Name at least one column to order by.");
    }
    return Keys.layout(
        Layout.Strategy.valueOf(options.method().name()),
        Keys.parse(schema, options.keys()),
        schema);
  }

  /** The stored layout. One that cannot be read is an error only if it is to be followed. */
  private static Optional<Layout> readable(LakeTable table, OptimizeOptions options) {
    try {
      return Optional.of(table.layout().layout());
    } catch (CadastreException e) {
      if (options.method() == OptimizeOptions.Method.STORED) {
        throw failure(
            e.getMessage()
                + " No row is affected; give a layout again with --queries, --sort, --zorder or --hilbert.");
      }
      return Optional.empty();
    }
  }

  private static Workload workload(
      Workspace workspace,
      LakeTable table,
      List<TableFile> files,
      OptimizeOptions options,
      boolean required) {

    Workload workload =
        LogSource.of(options.log(), options.statements(), workspace.listener())
            .map(
                file ->
                    LogReader.read(
                        workspace, table, files, file, false, options.reader().orElse(null)))
            .orElseGet(() -> new QueryLog(table).workload(options.reader()));
    if (workload.coverage().statements() == 0 && required) {
      throw badInput(
          "No query on '"
              + table.name()
              + "' has been logged here. Run some first, or give --queries a file.");
    } else if (!workload.hasFilters()) {
      workspace
          .listener()
          .notice(
              "No logged query has a filter that can skip files of '"
                  + table.name()
                  + "', so its layout stays as it is."
                  + (workload.reader().needsPartitions() && !workload.joinFilters().isEmpty()
                      ? " This reader skips by join keys only through partitions, which advise can propose."
                      : ""));
    }
    return workload;
  }
}
