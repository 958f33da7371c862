package dev.cadastre.internal.table;

import dev.cadastre.CadastreException;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/** A table to create, or to put in the place of one. It appears with its first commit. */
public record NewTable(
    TableName name,
    Schema schema,
    PartitionSpec spec,
    Map<String, String> properties,
    @Nullable String location) {
  public static NewTable plain(TableName name, Schema schema) {
    return new NewTable(name, schema, PartitionSpec.unpartitioned(), Map.of(), null);
  }

  public IcebergTable begin(Workspace workspace, boolean replace) {
    Warehouse warehouse = workspace.warehouse();
    TableName spelled = warehouse.prepare(name);
    Catalog.TableBuilder builder =
        warehouse
            .catalog()
            .buildTable(spelled.identifier(), schema)
            .withPartitionSpec(spec)
            .withProperties(replace ? Map.of() : Map.of(TableProperties.FORMAT_VERSION, "2"))
            .withProperties(properties);
    if (location != null) {
      builder.withLocation(Locations.canonical(location));
    } else if (!replace) {
      warehouse.newFolder(spelled).ifPresent(folder -> builder.withLocation(folder.toString()));
    }
    Transaction creation = replace ? replacing(builder) : builder.createTransaction();
    if (location != null && !(replace && isAt(warehouse.iceberg(spelled, "REPLACE"), location))) {
      refuseOccupied(creation.table().io(), Locations.canonical(location));
      refuseHiveFolder(warehouse, Locations.real(location));
    }
    if (replace) {
      UpdateProperties cleared = creation.updateProperties();
      creation.table().properties().keySet().stream()
          .filter(key -> key.startsWith("cadastre.") && !properties.containsKey(key))
          .forEach(cleared::remove);
      cleared.commit();
    }
    return new IcebergTable(workspace, spelled, creation.table(), creation);
  }

  private Transaction replacing(Catalog.TableBuilder builder) {
    try {
      return builder.replaceTransaction();
    } catch (IllegalArgumentException | ValidationException e) {
      throw clash(name, e);
    }
  }

  static CadastreException clash(TableName name, RuntimeException cause) {
    return CadastreException.badInput(
        "The new columns do not fit an earlier partitioning or order of '%s', which Iceberg keeps (%s). Nothing was changed. Create the table under another name, then drop this one and rename it."
            .formatted(name, cause.getMessage()));
  }

  private static void refuseHiveFolder(Warehouse warehouse, String location) {
    for (HiveTable hive : warehouse.hiveTables()) {
      if ((location + "/").startsWith(Locations.real(hive.folder().toString()) + "/")) {
        throw CadastreException.badInput(
            "%s lies in the folder of the Hive table '%s', which takes every file there for its own. Name a folder outside it."
                .formatted(location, hive.name()));
      }
    }
  }

  private static boolean isAt(IcebergTable table, String location) {
    return Locations.canonical(table.iceberg().location()).equals(Locations.canonical(location));
  }

  /** Whatever lies in a table's folder and is not in its history is removed as an orphan. */
  private static void refuseOccupied(FileIO io, String folder) {
    if (!(io instanceof SupportsPrefixOperations listing)) {
      return;
    }
    for (FileInfo file : listing.listPrefix(folder + "/")) {
      // An object store shows an empty folder as an object whose name ends in a slash.
      if (!file.location().endsWith("/")) {
        throw CadastreException.badInput(
            "%s already holds files, such as %s, and maintenance would take them for the table's leftovers. Name an empty folder, or use cadastre adopt to make a table of them."
                .formatted(Locations.display(folder), Locations.fileName(file.location())));
      }
    }
  }
}
