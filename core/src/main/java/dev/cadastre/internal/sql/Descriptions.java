package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.Result;
import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Units;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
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
                        && (show.kind() == Statement.ShowNames.Kind.TABLES || entry.isView()))
            .map(
                entry ->
                    ListResult.row(entry.name().name(), entry.name().namespace(), entry.kind())));
  }

  Result show(Statement.Show.Topic topic, CatalogEntry entry) {
    Warehouse warehouse = workspace.warehouse();
    View view =
        entry.isView()
            ? ((ViewCatalog) warehouse.catalog()).loadView(entry.name().identifier())
            : null;
    return switch (topic) {
      case COLUMNS -> columns(view != null ? view.schema() : warehouse.load(entry).schema());
      case HISTORY -> history(warehouse.load(entry).require(Feature.HISTORY, "DESCRIBE HISTORY"));
      case TAGS, BRANCHES, REFS -> new Refs(warehouse.load(entry)).show(topic);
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

  private static Result history(LakeTable table) {
    List<Version> versions = new ArrayList<>(table.history().versions());
    versions.sort(
        Comparator.comparingLong(Version::sequence).thenComparingLong(Version::time).reversed());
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
        versions.stream()
            .map(
                version ->
                    ListResult.row(
                        version.id(),
                        Instant.ofEpochMilli(version.time()).atOffset(ZoneOffset.UTC),
                        version.operation(),
                        version.command(),
                        version.added().files(),
                        version.removed().files(),
                        version.added().rows(),
                        version.removed().rows(),
                        version.parent(),
                        table.version().equals(Optional.of(version)))));
  }

  private static Result partitions(LakeTable table) {
    Map<String, List<TableFile>> files = new TreeMap<>();
    if (table.supports(Feature.EMPTY_PARTITIONS)) {
      table.partitions().forEach(partition -> files.put(table.spell(partition), new ArrayList<>()));
    }
    table
        .files()
        .forEach(
            file ->
                files
                    .computeIfAbsent(table.spell(file.partition()), key -> new ArrayList<>())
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
                        !table.supports(Feature.STATISTICS)
                            ? null
                            : (Object) TableFile.rows(entry.getValue()),
                        TableFile.bytes(entry.getValue()))));
  }
}
