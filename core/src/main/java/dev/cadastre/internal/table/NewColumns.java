package dev.cadastre.internal.table;

import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types.NestedField;

/** Columns that a write adds to a table, in the same commit as its rows. */
public record NewColumns(List<NestedField> columns) {
  /** The table as it will be. */
  public IcebergTable preview(IcebergTable table) {
    return columns.isEmpty()
        ? table
        : table.withSchema(update(table.iceberg().updateSchema()).apply());
  }

  /** Adds them, unless another writer has taken the ids that the new files use. */
  public void add(Transaction transaction, Schema expected) {
    if (!columns.isEmpty()) {
      ValidationException.check(
          columns.stream()
              .allMatch(
                  column ->
                      transaction.table().schema().caseInsensitiveFindField(column.name()) == null),
          "its columns changed");
      NameMappings.commit(transaction, update(transaction.updateSchema()));
      ValidationException.check(
          transaction.table().schema().sameSchema(expected), "its columns changed");
    }
  }

  private UpdateSchema update(UpdateSchema update) {
    columns.forEach(column -> update.addColumn(null, column.name(), column.type()));
    return update;
  }
}
