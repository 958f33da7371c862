package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.AdviseOptions;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Digest;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.optimize.Survey;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.ParquetFolder;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.RelativeDates;
import dev.cadastre.internal.table.Shares;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.workload.LogReader;
import dev.cadastre.internal.workload.QueryLog;
import dev.cadastre.internal.workload.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;

/** A table or a folder, with all that was read of it in order to advise on it. */
record Study(LakeTable table, List<TableFile> files, Survey survey, Advice advice) {
  private static final int RECENT_COMMITS = 200;

  /** {@code subject} is a table's name or, if there is no such table, a path. */
  static Study of(
      Workspace workspace,
      String subject,
      AdviseOptions options,
      Function<Schema, List<Design>> ideas) {
    boolean path = isPath(workspace, subject);
    LakeTable table = open(workspace, subject);
    if (options.apply() && !(table instanceof IcebergTable)) {
      throw path
          ? badInput(
              "--apply needs a table. Make one of these files with cadastre load or cadastre adopt.")
          : ((HiveTable) table).refusal("--apply");
    }
    List<Design> whatIfs = ideas.apply(table.schema());
    Workload workload =
        options
            .log()
            .map(log -> LogReader.read(workspace, table, log, path))
            .orElseGet(() -> new QueryLog(workspace, table).workload());
    List<TableFile> files = table instanceof HiveTable hive ? hive.described() : table.files();
    if (workload.queries().isEmpty()) {
      throw badInput(
          options
              .log()
              .map(log -> "No statement of " + log + " reads '" + table.name() + "'.")
              .orElse(
                  "No query on '"
                      + table.name()
                      + "' has been logged here. Give --queries a file."));
    } else if (files.isEmpty()) {
      throw badInput("Table '" + table.name() + "' is empty, so there is nothing to lay out yet.");
    }
    Layout layout =
        table instanceof IcebergTable iceberg
            ? TableWriter.readableLayout(iceberg).layout()
            : Layout.PACKED;
    Design current =
        new Design(
            table.spec(),
            layout,
            new Props(table.properties()).bloomFilters(table.schema()).keySet());
    Target target = Proposal.target(table, options.targetFileSize(), options.targetFileRows());
    Survey survey =
        Survey.of(
            workspace,
            table,
            files,
            columns(
                table.schema(),
                workload,
                Stream.concat(whatIfs.stream(), Stream.of(current)).toList(),
                options),
            target);
    workspace.listener().progress("Weighing designs", 0.4);
    Facts facts =
        new Facts(
            table.schema(),
            survey.sample(),
            survey.bytesPerRow(),
            workload,
            current,
            new Shares(table, workload.queries()).of(files),
            files.size(),
            files.stream().map(TableFile::partition).distinct().count(),
            table instanceof IcebergTable iceberg ? writes(iceberg) : Facts.Writes.UNKNOWN);
    boolean given =
        options.targetFileSize() > 0 || !target.equals(new Target(Target.DEFAULT_BYTES, 0));
    return new Study(
        table, files, survey, Judge.advise(facts, given ? target : null, whatIfs, options));
  }

  static LakeTable open(Workspace workspace, String subject) {
    return isPath(workspace, subject)
        ? ParquetFolder.open(workspace, Path.of(subject))
        : workspace.warehouse().load(workspace.warehouse().name(subject));
  }

  private static boolean isPath(Workspace workspace, String subject) {
    boolean named =
        subject.matches("[^/\\\\.]+(\\.[^/\\\\.]+)*")
            && workspace.warehouse().find(workspace.warehouse().name(subject)).isPresent();
    return !named
        && !Warehouse.isMetadataFile(subject)
        && (subject.contains("/")
            || subject.endsWith(".parquet")
            || Files.exists(Path.of(subject)));
  }

  private static Set<Integer> columns(
      Schema schema, Workload workload, List<Design> designs, AdviseOptions options) {
    Set<Integer> columns =
        new LinkedHashSet<>(Digest.columns(workload.queries()).stream().limit(16).toList());
    columns.addAll(workload.joins().keySet().stream().limit(8).toList());
    for (Design design : designs) {
      columns.addAll(design.layout().columns());
      columns.addAll(design.bloomColumns());
      design.spec().fields().forEach(field -> columns.add(field.sourceId()));
    }
    schema.columns().stream()
        .filter(
            column ->
                options.retention().isPresent() && RelativeDates.unitsPerDay(column.type()) > 0)
        .limit(4)
        .forEach(column -> columns.add(column.fieldId()));
    return columns;
  }

  private static Facts.Writes writes(IcebergTable table) {
    List<Snapshot> all =
        table.metadata().snapshots().stream()
            .filter(
                snapshot ->
                    snapshot.summary() != null
                        && !DataOperations.REPLACE.equals(snapshot.operation()))
            .toList();
    List<Snapshot> recent = all.subList(Math.max(0, all.size() - RECENT_COMMITS), all.size());
    List<Props> changes =
        recent.stream()
            .map(snapshot -> new Props(snapshot.summary()))
            .filter(
                summary ->
                    Stream.of(
                            SnapshotSummary.DELETED_FILES_PROP,
                            SnapshotSummary.ADDED_DELETE_FILES_PROP)
                        .anyMatch(summary.values()::containsKey))
            .toList();
    long tiny =
        changes.stream()
            .filter(
                summary ->
                    100 * rowsChanged(summary)
                        < summary.number(SnapshotSummary.TOTAL_RECORDS_PROP, 0))
            .count();
    // Runs of one job follow each other; writers that overlap show as one coming back after
    // another.
    List<String> authors = recent.stream().map(snapshot -> author(snapshot.summary())).toList();
    Set<String> interleaved = new HashSet<>();
    for (int i = 1; i < authors.size(); i++) {
      if (!authors.get(i).equals(authors.get(i - 1))
          && authors.subList(0, i).contains(authors.get(i))) {
        interleaved.addAll(authors.subList(i - 1, i + 1));
      }
    }
    return new Facts.Writes(
        recent.size() - changes.size(), changes.size(), tiny, Math.max(1, interleaved.size()));
  }

  private static long rowsChanged(Props summary) {
    long masked =
        summary.number(SnapshotSummary.ADDED_POS_DELETES_PROP, 0)
            + summary.number(SnapshotSummary.ADDED_EQ_DELETES_PROP, 0);
    return summary.number(
        Commit.ROWS_CHANGED,
        masked > 0 ? masked : summary.number(SnapshotSummary.DELETED_RECORDS_PROP, 0));
  }

  private static String author(Map<String, String> summary) {
    return Stream.of(
            "flink.job-id", "spark.app.id", "app-id", Commit.WRITER, "trino_user", "engine-name")
        .map(summary::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse("");
  }
}
