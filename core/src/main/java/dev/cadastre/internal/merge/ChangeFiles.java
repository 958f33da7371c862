package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.load.Input;
import dev.cadastre.internal.plan.Plan;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.DataFolders;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.NewTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.TokenCursor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/** Merges change files, or a staging table's new rows, into a table, under one of the contracts. */
public final class ChangeFiles {
  private ChangeFiles() {}

  public static Report merge(
      Workspace workspace, TableName name, List<Path> paths, MergeOptions options) {
    List<Path> files = withEventFolders(paths);
    IcebergTable table =
        workspace.warehouse().find(name).isPresent()
            ? workspace.warehouse().iceberg(name, "merge")
            : begin(workspace, name, files, options);
    check(table, options);
    return merge(table, files, options, Merger.Rider.NONE, false);
  }

  /** A folder of events is read file by file; any other is left for {@link Input}. */
  private static List<Path> withEventFolders(List<Path> paths) {
    List<Path> files = new ArrayList<>();
    for (Path path : paths) {
      List<Path> inside = Files.isDirectory(path) ? DataFolders.filled(path) : List.of(path);
      files.addAll(Debezium.holdsEvents(inside.get(0)) ? inside : List.of(path));
    }
    return files;
  }

  /** A table with the columns that the events declare. It appears with its first commit. */
  static IcebergTable begin(
      Workspace workspace, TableName name, List<Path> files, MergeOptions options) {
    Debezium events =
        new Debezium(List.of(), options, new SourceTables(name, null, options.sourceTables()));
    for (Path file : files) {
      if (events.declared().isEmpty() && Debezium.holdsEvents(file)) {
        workspace.duck().scoped(() -> events.flatten(workspace.duck(), file));
      }
    }
    if (events.declared().isEmpty()) {
      throw workspace.warehouse().unknown(name);
    }
    return NewTable.plain(name, DuckTypes.newSchema(events.declared())).begin(workspace, false);
  }

  /** Refuses options that would fail whatever the files. */
  static void check(IcebergTable table, MergeOptions options) {
    if (options.key().isEmpty()) {
      throw badInput("A merge needs --key, with the columns that identify a row.");
    }
    options.key().forEach(name -> Columns.orderable(table.schema(), name));
    options.decodings().forEach(DebeziumValues::checkEncoding);
    for (String condition :
        Stream.concat(options.deleteWhen().stream(), options.where().stream()).toList()) {
      TokenCursor in = new TokenCursor(condition);
      in.textUntil("a condition");
      in.expectEnd();
      if (Plan.of(table.workspace(), "SELECT 1 WHERE " + condition).syntaxErrorAt().isPresent()) {
        throw badInput("'" + condition + "' is not a SQL condition. Write it like op = 'd'.");
      }
    }
    if (options.contract() == MergeOptions.Contract.APPEND_ONLY) {
      AppendOnly.checkView(table);
    }
  }

  static Report merge(
      IcebergTable table,
      List<Path> files,
      MergeOptions options,
      Merger.Rider rider,
      boolean laterFileWins) {
    List<Path> events = files.stream().filter(Debezium::holdsEvents).toList();
    if (events.isEmpty()) {
      ChangeSource source =
          ChangeSource.plain(
              known -> Input.read(table.workspace(), files, known, options.reading()));
      return Merger.retrying(table, fresh -> apply(fresh, source, options, rider, laterFileWins));
    } else if (events.size() < files.size()) {
      throw badInput(
          events.get(0)
              + " holds Debezium events, but other files do not. Merge the two kinds separately.");
    }
    return Merger.retrying(table, fresh -> applyEvents(fresh, events, options, rider));
  }

  private static Report applyEvents(
      IcebergTable table, List<Path> files, MergeOptions options, Merger.Rider more) {
    SourceTables sources = new SourceTables(table.name(), table, options.sourceTables());
    Debezium events = new Debezium(table.schema().columns(), options, sources);
    Map<Path, Path> originals = new LinkedHashMap<>();
    for (Path file : files) {
      FileFault.reading(() -> events.flatten(table.workspace().duck(), file))
          .ifPresent(rows -> originals.put(rows, file));
    }
    Merger.Rider rider = more.and(sources.rider());
    if (originals.isEmpty()) {
      return nothing(table, options, rider, events.skipped());
    }
    List<Path> rows = List.copyOf(originals.keySet());
    List<NestedField> declared = events.declared();
    events.refuseRounding(
        options.reading().addColumns() ? SchemaChange.widenings(table, declared) : List.of());
    ChangeSource source =
        new ChangeSource(
            known -> Input.read(table.workspace(), rows, known, options.reading()),
            true,
            declared,
            events.skipped());
    try {
      return apply(table, source, options, rider, false);
    } catch (CadastreException e) {
      String message = e.getMessage();
      for (Map.Entry<Path, Path> copy : originals.entrySet()) {
        message = message.replace(copy.getKey().toString(), copy.getValue().toString());
      }
      throw new CadastreException(e.kind(), message, e);
    }
  }

  private static Report nothing(
      IcebergTable table, MergeOptions options, Merger.Rider rider, long skipped) {
    if (!options.dryRun()) {
      new Commit(table).run(rider.before());
    }
    return new Tally(0, skipped)
        .after(
            Report.builder()
                .line("There is no change to " + table.name() + ".")
                .put("table", table.name().toString())
                .put("dry_run", options.dryRun())
                .put("rows_inserted", 0L)
                .put("rows_updated", 0L)
                .put("rows_deleted", 0L)
                .build());
  }

  static Report apply(
      IcebergTable table,
      ChangeSource source,
      MergeOptions options,
      Merger.Rider more,
      boolean laterFileWins) {
    ChangeReader reader = new ChangeReader(table, source, options);
    ChangeSet changes = reader.read();
    Merger.Rider rider =
        more.and(reader.schemaChange().rider())
            .and(ErasedKeys.holdBack(changes, options))
            .and(MergeKey.of(changes, options).rider(table));
    Report rows =
        switch (options.contract()) {
          case LATEST -> new Latest(changes, options, laterFileWins).apply(rider);
          case SCD2 -> new History(changes, options).apply(rider);
          case APPEND_ONLY -> new AppendOnly(changes, options, reader.deleteWhen()).apply(rider);
        };
    return changes.tally().after(rows);
  }
}
