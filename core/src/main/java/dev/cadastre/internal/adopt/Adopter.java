package dev.cadastre.internal.adopt;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Report;
import dev.cadastre.internal.engine.FileColumn;
import dev.cadastre.internal.engine.FooterMetrics;
import dev.cadastre.internal.engine.ParquetFile;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Locations;
import dev.cadastre.internal.table.NewTable;
import dev.cadastre.internal.table.Parallel;
import dev.cadastre.internal.table.ParquetFolder;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Describes a folder's Parquet files in a new Iceberg table. The folder itself is never written to.
 */
public final class Adopter {
  private Adopter() {}

  public static Report adopt(Workspace workspace, TableName name, Path folder) {
    Warehouse warehouse = workspace.warehouse();
    if (warehouse.find(name).isPresent()) {
      throw badInput("'" + name + "' already exists. Give the adopted table another name.");
    }
    HiveTable source = source(workspace, folder);
    List<TableFile> files = source.files();
    IcebergTable table =
        new NewTable(
                name,
                source.schema(),
                source.spec(),
                Map.of(TableProperties.GC_ENABLED, "false"),
                null)
            .begin(workspace, false);
    String location = table.iceberg().location();
    if (Locations.isInside(location + "/data", source.folder().toString())) {
      throw badInput(
          "The table would write its own files to "
              + location
              + ", inside the adopted folder. Use a warehouse outside it.");
    }
    Schema schema = table.schema();
    NameMapping names = MappingUtil.create(schema);
    MetricsConfig metrics = MetricsConfig.forTable(table.iceberg());
    List<DataFile> data = Parallel.map(files, file -> describe(table, file, names, metrics));
    new Commit(table)
        .run(
            transaction -> {
              transaction
                  .updateProperties()
                  .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(names))
                  .commit();
              Commit.append(transaction, data, "adopt");
            });
    long rows = data.stream().mapToLong(DataFile::recordCount).sum();
    return Report.builder()
        .line(
            "Adopted %s (%s, %s) as %s, without copying."
                .formatted(
                    Units.count(data.size(), "file"),
                    Units.count(rows, "row"),
                    Units.bytes(TableFile.bytes(files)),
                    table.name()))
        .line(
            "No clean-up will delete them until you hand them over: ALTER TABLE "
                + table.name().sql()
                + " SET TBLPROPERTIES ('gc.enabled'='true')")
        .put("table", table.name().toString())
        .put("files", (long) data.size())
        .put("rows", rows)
        .put("partitioned_by", source.partitionColumns().stream().map(NestedField::name).toList())
        .build();
  }

  /**
   * A Hive table that is already defined on the folder knows its partitions' types better than a
   * guess.
   */
  private static HiveTable source(Workspace workspace, Path folder) {
    Warehouse warehouse = workspace.warehouse();
    return warehouse.entries(workspace.session().namespace()).stream()
        .filter(entry -> entry.kind() == Warehouse.Kind.HIVE)
        .map(entry -> (HiveTable) warehouse.load(entry))
        .filter(
            hive ->
                !hive.definition().text()
                    && hive.folder().equals(folder.toAbsolutePath().normalize()))
        .findFirst()
        .orElseGet(() -> ParquetFolder.open(workspace, folder));
  }

  private static DataFile describe(
      IcebergTable table, TableFile file, NameMapping names, MetricsConfig metrics) {
    ParquetFile footer = ParquetFile.open(Path.of(file.location()));
    checkIds(footer.root(), footer.root().hasIds(), table.schema().asStruct(), file);
    return DataFiles.builder(table.spec())
        .withPath(file.location())
        .withFormat(FileFormat.PARQUET)
        .withPartition(new Partition(table.spec(), file.partition().values()))
        .withFileSizeInBytes(file.bytes())
        .withMetrics(FooterMetrics.of(footer, table.schema(), metrics, names, Map.of()))
        .withSplitOffsets(FooterMetrics.splitOffsets(footer))
        .build();
  }

  /**
   * Every engine reads a file by its ids if it has any, so ids that disagree with ours would swap
   * columns.
   */
  private static void checkIds(FileColumn parent, boolean hasIds, Type type, TableFile file) {
    List<NestedField> fields = type.isNestedType() ? type.asNestedType().fields() : List.of();
    for (int i = 0; i < parent.children().size() && !fields.isEmpty(); i++) {
      FileColumn column = parent.children().get(i);
      NestedField field =
          type.isStructType()
              ? type.asStructType().caseInsensitiveField(column.name())
              : fields.get(Math.min(i, fields.size() - 1));
      if (field == null) {
        continue;
      } else if (hasIds
          ? column.element().getField_id() != field.fieldId()
          : type.isStructType() && !field.name().equals(column.name())) {
        throw badInput(
            "%s gives column '%s' %s than the table would, so other engines would misread it. Copy the files with cadastre load instead."
                .formatted(
                    file.location(),
                    column.name(),
                    hasIds ? "another field id" : "in another case"));
      }
      checkIds(column, hasIds, field.type(), file);
    }
  }
}
