package dev.cadastre.internal.format.hive;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.folder.FolderValues;
import dev.cadastre.internal.folder.NameFiles;
import dev.cadastre.internal.folder.ParquetFolder;
import dev.cadastre.internal.gate.Directory;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableFormat;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.WritableTable;
import dev.cadastre.internal.text.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.types.Types.NestedField;

/** The Hive tables of one catalog, whose definitions lie in the host's state folder. */
public record HiveFormat(Host host, Directory directory) implements TableFormat {
  @Override
  public String name() {
    return TableDefinition.HIVE_FORMAT;
  }

  @Override
  public boolean supports(Feature feature) {
    return feature == Feature.EMPTY_PARTITIONS;
  }

  @Override
  public List<TableName> list(String namespace) {
    return NameFiles.in(host.state(), name(), namespace);
  }

  @Override
  public HiveTable load(TableName name) {
    return new HiveTable(this, name, HiveDefinition.read(host.state(), name), true);
  }

  /** Plain Parquet files, perhaps in {@code k=v} folders, as a table that no catalog knows. */
  public LakeTable open(Path path) {
    Path root = path.toAbsolutePath().normalize();
    if (Files.notExists(root)) {
      throw badInput("There is no file or folder " + path + ".");
    }
    List<Path> files = ParquetFolder.files(root, host.listener()::notice);
    TableName name =
        new TableName("", String.valueOf(root.getFileName()).replaceFirst("\\.parquet$", ""));
    return new HiveTable(
            this, name, HiveDefinition.of(ParquetFolder.define(root, files), root), false)
        .restrictedTo(files);
  }

  @Override
  public WritableTable create(TableName name, TableDefinition definition, boolean replace) {
    String location = definition.location();
    Path folder =
        location != null
            ? Locations.path(location).toAbsolutePath().normalize()
            : directory
                .newFolder(name)
                .orElseThrow(() -> badInput("In a named catalog, a Hive table needs a LOCATION."));
    for (PartitionField field : definition.spec().fields()) {
      NestedField column = definition.schema().findField(field.sourceId());
      if (!FolderValues.supports(column.type())) {
        throw badInput(
            "Column '"
                + column.name()
                + "' is a "
                + column.type()
                + ", which cannot name a Hive folder.");
      }
    }
    HiveTable table = new HiveTable(this, name, HiveDefinition.of(definition, folder), false);
    if (table.dataColumns().isEmpty() || !table.dataColumns().containsAll(table.bucketColumns())) {
      throw badInput(
          "A Hive table needs a column that is no partition column, and its buckets must be on such columns.");
    }
    table.stored().hashVersion();
    table.inspect();
    return table.forWriting();
  }

  @Override
  public void rename(TableName from, TableName to) {
    load(from).stored().store(host.state(), to);
    forget(from);
  }

  @Override
  public void forget(TableName name) {
    Folders.delete(HiveDefinition.file(host.state(), name));
  }
}
