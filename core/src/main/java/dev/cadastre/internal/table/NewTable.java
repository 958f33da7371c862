package dev.cadastre.internal.table;

import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.catalog.Catalog;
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
    Transaction creation = replace ? builder.replaceTransaction() : builder.createTransaction();
    if (replace) {
      UpdateProperties cleared = creation.updateProperties();
      creation.table().properties().keySet().stream()
          .filter(key -> key.startsWith("cadastre.") && !properties.containsKey(key))
          .forEach(cleared::remove);
      cleared.commit();
    }
    return new IcebergTable(workspace, spelled, creation.table(), creation);
  }
}
