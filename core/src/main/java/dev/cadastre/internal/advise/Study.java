package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.AdviseOptions;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.maintain.MaintenancePolicy;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.optimize.Survey;
import dev.cadastre.internal.optimize.TableGauge;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.Coverage;
import dev.cadastre.internal.workload.LogReader;
import dev.cadastre.internal.workload.Price;
import dev.cadastre.internal.workload.QueryLog;
import dev.cadastre.internal.workload.Workload;
import dev.cadastre.internal.workload.log.LogPeriod;
import dev.cadastre.internal.workload.log.LogSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** A table or a folder, with all that was read of it in order to advise on it. */
record Study(
    LakeTable table,
    List<TableFile> files,
    Survey survey,
    Recommendation advice,
    Optional<LogPeriod> period) {

  /** {@code subject} is a table's name or, if there is no such table, a path. */
  static Study of(
      Workspace workspace,
      String subject,
      AdviseOptions options,
      Function<Schema, List<Design>> ideas) {
    if (options.top().isPresent()) {
      throw badInput(
          "--top is for the ranking of all tables. Leave it out, or leave out the table.");
    }
    boolean path = isPath(workspace, subject);
    LakeTable table = open(workspace, subject);
    if (options.apply()) {
      AdviceApplier.checkTarget(table);
    }
    List<Design> whatIfs = ideas.apply(table.schema());
    List<TableFile> files = table.described();
    Optional<LogSource> source =
        LogSource.of(options.log(), options.statements(), workspace.listener());
    Workload workload =
        source
            .map(
                log ->
                    LogReader.read(
                        workspace, table, files, log, path, options.reader().orElse(null)))
            .orElseGet(() -> new QueryLog(table).workload(options.reader()));

    if (workload.queries().isEmpty()) {
      throw badInput(
          source
              .map(
                  log ->
                      "No statement of "
                          + log.name()
                          + " reads '"
                          + table.name()
                          + "'."
                          + why(workload.coverage()))
              .orElse(
                  "No query on '"
                      + table.name()
                      + "' has been logged here. Give --queries a file."));
    } else if (files.isEmpty()) {
      throw badInput("Table '" + table.name() + "' is empty, so there is nothing to lay out yet.");
    }
    Optional<LogPeriod> period = source.map(log -> LogPeriod.of(log, options.period()));
    if (Price.of(options.pricePerTb()).isPresent() && period.isEmpty()) {
      throw badInput("--price-per-tb needs an engine's own history. Give --queries a file.");
    }
    return of(table, files, workload, whatIfs, options, period);
  }

  static Study of(
      LakeTable table,
      List<TableFile> files,
      Workload workload,
      List<Design> whatIfs,
      AdviseOptions options,
      Optional<LogPeriod> period) {
    Layout layout = table.readableLayout().layout();
    Design current =
        new Design(
            table.spec(),
            layout,
            new Props(table.properties()).bloomFilters(table.schema()).keySet());
    Target target = Proposal.target(table, options.targetFileSize(), options.targetFileRows());
    Survey survey =
        Survey.of(
            table,
            files,
            columns(
                table.schema(),
                workload,
                Stream.concat(whatIfs.stream(), Stream.of(current)).toList(),
                options),
            target);
    table.host().listener().progress("Weighing designs", 0.4);
    Facts facts =
        new Facts(
            table.schema(),
            survey.sample(),
            survey.bytesPerRow(),
            workload,
            current,
            new TableGauge(table, files),
            files.stream().map(TableFile::partition).distinct().count(),
            WriteHistory.of(table),
            pin(table, workload, options));
    boolean given =
        options.targetFileSize() > 0 || !target.equals(new Target(Target.DEFAULT_BYTES, 0));
    return new Study(
        table, files, survey, Judge.advise(facts, given ? target : null, whatIfs, options), period);
  }

  private static String why(Coverage coverage) {
    return coverage.unused().stream()
        .filter(reason -> !reason.text().startsWith("it does not read"))
        .limit(3)
        .map(
            reason ->
                " %s not used, as on line %s: %s."
                    .formatted(Units.number(reason.count()), reason.line(), reason.text()))
        .collect(joining());
  }

  /** Why the table's partitions must stay as they are, if they must. */
  private static @Nullable String pin(LakeTable table, Workload workload, AdviseOptions options) {
    if (workload.usage().overwritten() || WriteHistory.isOverwritten(table)) {
      return table.spec().isPartitioned()
          ? "Writers overwrite or drop whole partitions, and under other partitions they would replace other rows"
          : "Writers overwrite the whole table, and under partitions they would replace only some of it";
    }
    if (table.supports(Feature.REWRITES) && !table.supports(Feature.REPARTITIONING)) {
      return "This table's format cannot change its partitions";
    }
    boolean byTime =
        table.spec().fields().stream()
            .anyMatch(
                field ->
                    field.transform().preservesOrder()
                        && RelativeDates.unitsPerDay(table.schema().findType(field.sourceId()))
                            > 0);
    boolean retained =
        options.retention().isPresent()
            || !MaintenancePolicy.of(new Props(table.properties())).retention().isZero();
    return byTime && retained ? "The retention drops old rows by their partitions" : null;
  }

  static LakeTable open(Workspace workspace, String subject) {
    return isPath(workspace, subject)
        ? workspace.warehouse().open(Path.of(subject))
        : workspace.warehouse().load(workspace.warehouse().name(subject));
  }

  private static boolean isPath(Workspace workspace, String subject) {
    boolean named =
        subject.matches("(?s)[^\\\\.]+(\\.[^\\\\.]+)*|.*/.*")
            && workspace.warehouse().find(workspace.warehouse().name(subject)).isPresent();
    return !named
        && !TableName.isMetadataFile(subject)
        && (subject.contains("/")
            || subject.endsWith(".parquet")
            || Files.exists(Path.of(subject)));
  }

  private static Set<Integer> columns(
      Schema schema, Workload workload, List<Design> designs, AdviseOptions options) {
    Set<Integer> columns =
        new LinkedHashSet<>(Digest.columns(workload.queries()).stream().limit(16).toList());
    columns.addAll(workload.usage().joins().keySet().stream().limit(8).toList());
    columns.addAll(workload.joinFilters().keySet());
    for (Design design : designs) {
      columns.addAll(design.layout().columns());
      columns.addAll(design.bloomColumns());
      design.spec().fields().forEach(field -> columns.add(field.sourceId()));
    }
    Fields.keys(schema).stream()
        .filter(
            column ->
                options.retention().isPresent() && RelativeDates.unitsPerDay(column.type()) > 0)
        .limit(4)
        .forEach(column -> columns.add(column.fieldId()));
    return columns;
  }
}
