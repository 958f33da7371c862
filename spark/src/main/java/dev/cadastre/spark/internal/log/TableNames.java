package dev.cadastre.spark.internal.log;

import static java.util.stream.Collectors.joining;
import static scala.jdk.javaapi.CollectionConverters.asJava;

import dev.cadastre.internal.text.Sql;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.StructType;

/** Tells which table a node of a plan stands for. Delta need not be on the class path. */
final class TableNames {
  private static final String DELTA = "delta";

  private TableNames() {}

  /** Nothing for what is no table, and for a format's own reading of its metadata or files. */
  static Optional<String> scannedBy(LogicalPlan leaf) {
    if (leaf instanceof DataSourceV2ScanRelation scan) {
      return scan.scan() instanceof LocalScan ? Optional.empty() : scannedBy(scan.relation());
    } else if (leaf instanceof DataSourceV2Relation relation) {
      boolean iceberg =
          relation
              .table()
              .getClass()
              .getName()
              .equals("org.apache.iceberg.spark.source.SparkTable");
      return iceberg && PushedFilters.holdsData(relation) ? of(relation) : Optional.empty();
    } else if (leaf instanceof HiveTableRelation relation) {
      return Optional.of(of(relation.tableMeta().identifier()));
    } else if (leaf instanceof LogicalRelation relation
        && !relation.isStreaming()
        && relation.relation() instanceof HadoopFsRelation files) {
      return of(files, relation.catalogTable());
    }
    return Optional.empty();
  }

  /** The table's own columns, without those that tell where a row is stored. */
  static Set<String> columns(LogicalPlan leaf) {
    StructType schema = leaf.schema();
    if (leaf instanceof DataSourceV2ScanRelation scan) {
      return columns(scan.relation());
    } else if (leaf instanceof DataSourceV2Relation relation) {
      return Set.copyOf(
          Arrays.stream(relation.table().columns()).map(column -> column.name()).toList());
    } else if (leaf instanceof LogicalRelation relation) {
      schema = relation.relation().schema();
    }
    return Set.copyOf(List.of(schema.fieldNames()));
  }

  private static Optional<String> of(HadoopFsRelation files, scala.Option<CatalogTable> table) {
    String index = files.location().getClass().getName();
    boolean delta = index.contains(".delta.");
    // Delta's commands and its log have other indexes than a query has.
    if (delta
        && !index.endsWith(".TahoeLogFileIndex")
        && !index.endsWith(".PreparedDeltaFileIndex")) {
      return Optional.empty();
    } else if (table.isDefined()) {
      return Optional.of(of(table.get().identifier()));
    }
    List<Path> roots = asJava(files.location().rootPaths());
    if (roots.isEmpty() || !(files.fileFormat() instanceof ParquetFileFormat)) {
      return Optional.empty();
    }
    Path root = delta ? roots.get(0) : folder(roots);
    return Optional.of(at(delta ? DELTA : "parquet", root))
        .filter(name -> !root.toString().contains("/_delta_log"));
  }

  /** The folder of a table, of which a job may name some files or partitions. */
  static Path folder(List<Path> roots) {
    Path folder = roots.get(0);
    for (Path root : roots) {
      while (!folder.isRoot() && !(root + "/").startsWith(folder + "/")) {
        folder = folder.getParent();
      }
    }
    while (folder.getName().contains("=")) {
      folder = folder.getParent();
    }
    return folder;
  }

  static Optional<String> of(DataSourceV2Relation relation) {
    return relation.identifier().isDefined()
        ? Optional.of(of(relation.identifier().get()))
        : Optional.empty();
  }

  static String of(Identifier name) {
    List<String> levels = List.of(name.namespace());
    // Iceberg names a version of a table as if it lay inside that table.
    if (levels.size() > 1
        && name.name().matches("(branch|tag)_.+|(at_timestamp|snapshot_id)_\\d+")) {
      return of(levels.subList(0, levels.size() - 1), levels.get(levels.size() - 1));
    }
    return of(levels, name.name());
  }

  static String of(TableIdentifier name) {
    return of(
        name.database().isDefined() ? List.of(name.database().get()) : List.of(), name.table());
  }

  /** Without Spark's name for the catalog, which Cadastre does not share. */
  private static String of(List<String> namespace, String name) {
    if (namespace.size() == 1 && namespace.get(0).equalsIgnoreCase(DELTA) && name.contains("/")) {
      return at(DELTA, new Path(name));
    }
    return Stream.concat(namespace.stream(), Stream.of(name)).map(Sql::name).collect(joining("."));
  }

  static String at(String format, Path path) {
    String location =
        "file".equals(path.toUri().getScheme()) ? path.toUri().getPath() : path.toString();
    // An address may hold a key and its secret.
    return format
        + ".`"
        + location.replaceFirst("://[^/@:]*:[^/@]*@", "://").replace("`", "``")
        + "`";
  }
}
