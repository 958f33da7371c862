package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.cadastre.Result;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.FolderValues;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Units;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.view.View;

/** SHOW and DESCRIBE. */
record Descriptions(Workspace workspace) {
  Result names(Statement.ShowNames show) {
    Warehouse warehouse = workspace.warehouse();
    String wildcards =
        Stream.of(show.pattern().split("[*%]", -1)).map(Pattern::quote).collect(joining(".*"));
    Predicate<String> matches =
        Pattern.compile(wildcards, Pattern.CASE_INSENSITIVE).asMatchPredicate();
    if (show.kind() == Statement.ShowNames.Kind.NAMESPACES) {
      return ListResult.of(
          List.of("namespace"),
          warehouse.namespaces().stream().filter(matches).map(name -> ListResult.row(name)));
    }
    return ListResult.of(
        List.of("name", "namespace", "kind"),
        warehouse.entries(warehouse.namespace(show.namespace())).stream()
            .filter(
                entry ->
                    matches.test(entry.name().name())
                        && (show.kind() == Statement.ShowNames.Kind.TABLES
                            || entry.kind() == Warehouse.Kind.VIEW))
            .map(
                entry ->
                    ListResult.row(
                        entry.name().name(),
                        entry.name().namespace(),
                        entry.kind().name().toLowerCase(Locale.ROOT))));
  }

  Result show(Statement.Show.Topic topic, Warehouse.Entry entry) {
    Warehouse warehouse = workspace.warehouse();
    View view =
        entry.kind() == Warehouse.Kind.VIEW
            ? ((ViewCatalog) warehouse.catalog()).loadView(entry.name().identifier())
            : null;
    return switch (topic) {
      case COLUMNS -> columns(view != null ? view.schema() : warehouse.load(entry).schema());
      case HISTORY -> history(warehouse.iceberg(entry.name(), "DESCRIBE HISTORY").iceberg());
      case PARTITIONS -> partitions(warehouse.load(entry));
      case PROPERTIES ->
          ListResult.of(
              List.of("key", "value"),
              new TreeMap<>(warehouse.load(entry).properties())
                  .entrySet().stream()
                      .map(
                          property ->
                              ListResult.row(
                                  property.getKey(),
                                  shown(property.getKey(), property.getValue()))));
      case DEFINITION ->
          ListResult.of(
              List.of("statement"),
              Stream.of(
                  ListResult.row(
                      view != null
                          ? "CREATE VIEW "
                              + entry.name().sql()
                              + " AS "
                              + view.sqlFor("duckdb").sql()
                          : Definitions.of(warehouse.load(entry)))));
    };
  }

  private static String shown(String key, String value) {
    return key.startsWith("cadastre.") && value.length() > 120
        ? value.substring(0, 100) + "... (" + Units.count(value.length(), "character") + ")"
        : value;
  }

  private static Result columns(Schema schema) {
    return ListResult.of(
        List.of("column", "type", "nullable", "comment"),
        schema.columns().stream()
            .map(
                column ->
                    ListResult.row(
                        column.name(),
                        Definitions.type(column.type()),
                        column.isOptional(),
                        column.doc())));
  }

  private static Result history(Table table) {
    List<Snapshot> snapshots = new ArrayList<>();
    table.snapshots().forEach(snapshots::add);
    snapshots.sort(
        Comparator.comparingLong(Snapshot::sequenceNumber)
            .thenComparingLong(Snapshot::timestampMillis)
            .reversed());
    return ListResult.of(
        List.of(
            "snapshot_id",
            "committed_at",
            "operation",
            "command",
            "added_files",
            "removed_files",
            "added_rows",
            "removed_rows",
            "parent_id",
            "is_current"),
        snapshots.stream()
            .map(
                snapshot -> {
                  Props summary = new Props(requireNonNullElse(snapshot.summary(), Map.of()));
                  return ListResult.row(
                      snapshot.snapshotId(),
                      Instant.ofEpochMilli(snapshot.timestampMillis()).atOffset(ZoneOffset.UTC),
                      snapshot.operation(),
                      summary.values().get(Commit.OPERATION),
                      summary.number(SnapshotSummary.ADDED_FILES_PROP, 0),
                      summary.number(SnapshotSummary.DELETED_FILES_PROP, 0),
                      summary.number(SnapshotSummary.ADDED_RECORDS_PROP, 0),
                      summary.number(SnapshotSummary.DELETED_RECORDS_PROP, 0),
                      snapshot.parentId(),
                      snapshot.equals(table.currentSnapshot()));
                }));
  }

  private static Result partitions(LakeTable table) {
    Map<String, List<TableFile>> files = new TreeMap<>();
    Function<Partition, String> name =
        partition ->
            table instanceof HiveTable hive
                ? FolderValues.path(hive.partitionColumns(), partition.values())
                : partition.toString();
    if (table instanceof HiveTable hive) {
      hive.partitionFolders(hive.folder())
          .keySet()
          .forEach(partition -> files.put(name.apply(partition), new ArrayList<>()));
    }
    table
        .files()
        .forEach(
            file ->
                files
                    .computeIfAbsent(name.apply(file.partition()), key -> new ArrayList<>())
                    .add(file));
    if (table.spec().isUnpartitioned() && files.keySet().stream().allMatch(String::isEmpty)) {
      throw badInput("Table '" + table.name() + "' has no partitions.");
    }
    return ListResult.of(
        List.of("partition", "files", "rows", "bytes"),
        files.entrySet().stream()
            .map(
                entry ->
                    ListResult.row(
                        entry.getKey(),
                        (long) entry.getValue().size(),
                        table instanceof HiveTable
                            ? null
                            : (Object) TableFile.rows(entry.getValue()),
                        TableFile.bytes(entry.getValue()))));
  }
}
