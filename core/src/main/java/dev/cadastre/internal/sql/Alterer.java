package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.optimize.Keys;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.FolderValues;
import dev.cadastre.internal.table.HiveDefinition;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** ALTER TABLE. No alteration rewrites data. */
record Alterer(Workspace workspace, LakeTable table) {
  String alter(Alteration change) {
    if (change instanceof Alteration.DropPartitions drop) {
      return new PartitionDrop(workspace, table).run(drop);
    } else if (change instanceof Alteration.RenameTable rename) {
      return rename(workspace.warehouse().name(rename.name()));
    } else if (change instanceof Alteration.RecoverPartitions) {
      return "%s has %s. Its files are listed afresh for every statement."
          .formatted(
              table.name(),
              Units.count(
                  table.files().stream().map(TableFile::partition).distinct().count(),
                  "partition"));
    } else if (table instanceof HiveTable hive) {
      alterHive(hive, change);
    } else {
      new Commit((IcebergTable) table)
          .run(
              transaction -> {
                try {
                  apply(change, transaction);
                } catch (IllegalArgumentException
                    | ValidationException
                    | UnsupportedOperationException e) {
                  throw badInput(
                      "Table '" + table.name() + "' cannot be altered so: " + e.getMessage() + ".");
                }
              });
    }
    boolean affectsFiles =
        change instanceof Alteration.ChangePartitioning
            || change instanceof Alteration.ClusterBy
            || change instanceof Alteration.WriteOrdered;
    return "Altered "
        + table.name()
        + "."
        + (affectsFiles ? " New writes follow it; OPTIMIZE rewrites the files already there." : "");
  }

  private void apply(Alteration change, Transaction transaction) {
    Schema schema = transaction.table().schema();
    if (change instanceof Alteration.OfSchema columns) {
      new SchemaChange(transaction).apply(columns);
    } else if (change instanceof Alteration.ChangePartitioning partitioning) {
      repartition(partitioning, transaction);
    } else if (change instanceof Alteration.ClusterBy cluster) {
      if (!cluster.clustering().automatic()) {
        declare(Keys.clusterBy(schema, cluster.clustering().keys()), transaction);
      } else {
        transaction.updateProperties().set(StoredLayout.AUTO, "true").commit();
      }
    } else if (change instanceof Alteration.WriteOrdered order) {
      declare(
          Keys.layout(Layout.Strategy.SORT, Declarations.keys(schema, order.keys()), schema),
          transaction);
    } else if (change instanceof Alteration.ChangeProperties properties) {
      UpdateProperties update = transaction.updateProperties();
      Declarations.properties(schema, properties.set()).forEach(update::set);
      properties.unset().forEach(update::remove);
      if (properties.set().containsKey(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES)
          && !properties.set().containsKey(StoredLayout.TARGET_ROWS)) {
        update.remove(StoredLayout.TARGET_ROWS);
      }
      update.commit();
    } else {
      throw badInput(
          "An Iceberg table's partitions appear with their rows, so there is nothing to add.");
    }
  }

  private void declare(Layout layout, Transaction transaction) {
    new StoredLayout(layout, StoredLayout.target(table.properties())).store(transaction);
    transaction.updateProperties().remove(StoredLayout.AUTO).commit();
  }

  private void repartition(Alteration.ChangePartitioning change, Transaction transaction) {
    UpdatePartitionSpec update = transaction.updateSpec();
    Statement.Transformed dropped = change.dropped();
    if (dropped != null) {
      Optional<PartitionField> named =
          table.spec().fields().stream()
              .filter(
                  field ->
                      dropped.transform().equals("identity")
                          && field.name().equalsIgnoreCase(dropped.column()))
              .findFirst();
      update =
          named.isPresent()
              ? update.removeField(named.get().name())
              : update.removeField(term(dropped));
    }
    if (change.added() != null) {
      update.addField(change.name(), term(change.added()));
    }
    update.commit();
  }

  private Term term(Statement.Transformed field) {
    String column =
        Columns.name(table.schema(), Declarations.source(table.schema(), field).fieldId());
    return field.transform().equals("identity")
        ? Expressions.ref(column)
        : Expressions.transform(column, Transforms.fromString(field.transform()));
  }

  private void alterHive(HiveTable hive, Alteration change) {
    workspace.warehouse().checkWritable(hive.folder().toString());
    if (change instanceof Alteration.ChangeProperties properties) {
      Map<String, String> changed = new TreeMap<>(hive.properties());
      changed.putAll(Declarations.properties(hive.schema(), properties.set()));
      properties.unset().forEach(changed::remove);
      HiveDefinition definition = hive.definition().withProperties(changed);
      new HiveTable(workspace, hive.name(), definition).checkBuckets();
      definition.store(workspace.state(), hive.name());
    } else if (change instanceof Alteration.AddPartitions add) {
      add.partitions()
          .forEach(values -> Folders.create(hive.folder().resolve(folder(hive, values))));
    } else {
      throw hive.refusal("This ALTER TABLE");
    }
  }

  private String folder(HiveTable hive, List<Statement.PartitionValue> given) {
    List<@Nullable Object> values = new ArrayList<>();
    for (NestedField column : hive.partitionColumns()) {
      String expression =
          given.stream()
              .filter(value -> Columns.find(hive.schema(), value.column()).equals(column))
              .findFirst()
              .map(Statement.PartitionValue::expression)
              .orElseThrow(
                  () -> badInput("The partition needs a value for '" + column.name() + "'."));
      values.add(DuckValues.evaluate(workspace.duck(), column.type(), expression));
    }
    return FolderValues.path(hive.partitionColumns(), values);
  }

  private String rename(TableName typed) {
    Warehouse warehouse = workspace.warehouse();
    if (warehouse.find(typed).isPresent()) {
      throw badInput("'" + typed + "' already exists.");
    }
    TableName name = warehouse.prepare(typed);
    if (table instanceof HiveTable hive) {
      hive.definition().store(workspace.state(), name);
      Folders.delete(HiveDefinition.file(workspace.state(), hive.name()));
    } else {
      ((IcebergTable) table).checkWritable();
      warehouse.catalog().renameTable(table.name().identifier(), name.identifier());
    }
    return "Renamed " + table.name() + " to " + name + ".";
  }
}
