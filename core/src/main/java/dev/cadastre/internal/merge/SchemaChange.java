package dev.cadastre.internal.merge;

import dev.cadastre.internal.load.text.ColumnNames;
import dev.cadastre.internal.table.IcebergTable;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** The columns that a merge adds to a table, and those that it widens, in its own commit. */
record SchemaChange(IcebergTable table, List<NestedField> added, List<NestedField> widened) {
  /**
   * The table's columns that are declared with a wider type, which its files can be read as. The
   * source of a partition is left alone: within one transaction its transform keeps the old type.
   */
  static List<NestedField> widenings(IcebergTable table, List<NestedField> declared) {
    List<Integer> partitioning =
        table.iceberg().specs().values().stream()
            .flatMap(spec -> spec.fields().stream())
            .map(PartitionField::sourceId)
            .toList();
    List<NestedField> widened = new ArrayList<>();
    for (NestedField wide : declared) {
      NestedField own = ColumnNames.find(table.schema().columns(), wide.name());
      if (own != null
          && wide.type().isPrimitiveType()
          && !own.type().equals(wide.type())
          && TypeUtil.isPromotionAllowed(own.type(), wide.type().asPrimitiveType())
          && !partitioning.contains(own.fieldId())) {
        widened.add(NestedField.optional(own.fieldId(), own.name(), wide.type()));
      }
    }
    return widened;
  }

  /** The table as it will be. */
  IcebergTable preview() {
    if (added.isEmpty() && widened.isEmpty()) {
      return table;
    }
    // An update of a table that is being created would become part of its transaction.
    Schema coming = update(copyWith(table.metadata()).updateSchema()).apply();
    if (widened.isEmpty() || table.metadata().metadataFileLocation() == null) {
      return table.withSchema(coming);
    }
    // Filters take their types from the metadata.
    TableMetadata wider = table.metadata().updateSchema(coming);
    return new IcebergTable(table.workspace(), table.name(), copyWith(wider), null);
  }

  private Table copyWith(TableMetadata metadata) {
    return new BaseTable(
        new StaticTableOperations(
            metadata, table.iceberg().io(), table.iceberg().locationProvider()),
        table.name().toString());
  }

  /** Makes the change, unless another writer has taken the ids that the new files use. */
  Merger.Rider rider() {
    if (added.isEmpty() && widened.isEmpty()) {
      return Merger.Rider.NONE;
    }
    Schema expected = preview().schema();
    return Merger.Rider.of(
        transaction -> {
          ValidationException.check(
              transaction.table().schema().sameSchema(table.schema()), "its columns changed");
          update(transaction.updateSchema()).commit();
          ValidationException.check(
              transaction.table().schema().sameSchema(expected), "its columns changed");
        });
  }

  private UpdateSchema update(UpdateSchema update) {
    added.forEach(column -> update.addColumn(null, column.name(), column.type()));
    widened.forEach(column -> update.updateColumn(column.name(), column.type().asPrimitiveType()));
    return update;
  }
}
