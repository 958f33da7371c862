package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.NameMappings;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Adds, renames, widens and drops columns. Files are matched by id, so none is touched. */
record SchemaChange(Transaction transaction) {
  void apply(Alteration.OfSchema change) {
    UpdateSchema update = transaction.updateSchema();
    if (change instanceof Alteration.AddColumns add) {
      add.columns().forEach(column -> add(update, column));
    } else if (change instanceof Alteration.DropColumns drop) {
      drop.columns().stream()
          .filter(name -> !drop.ifExists() || schema().caseInsensitiveFindField(name) != null)
          .forEach(name -> update.deleteColumn(droppable(name)));
    } else if (change instanceof Alteration.RenameColumn rename) {
      update.renameColumn(spelled(rename.column()), rename.name());
    } else if (change instanceof Alteration.WidenColumn widen) {
      widen(update, spelled(widen.column()), widen.type());
    } else if (change instanceof Alteration.AllowNulls allow) {
      update.makeColumnOptional(spelled(allow.column()));
    } else if (change instanceof Alteration.CommentColumn comment) {
      update.updateColumnDoc(spelled(comment.column()), comment.comment());
    } else if (change instanceof Alteration.MoveColumn move) {
      move(update, spelled(move.column()), move.position());
    }
    Schema result = update.apply();
    DuckTypes.refuseRepeats(result.asStruct());
    if (TypeUtil.find(result, type -> type.isStructType() && type.asStructType().fields().isEmpty())
            != null
        || result.columns().isEmpty()) {
      throw badInput("A table, or a struct, must keep at least one column.");
    }
    NameMappings.commit(transaction, update);
  }

  private void add(UpdateSchema update, Alteration.NewColumn added) {
    Statement.Column column = added.column();
    List<String> path = column.path();
    if (column.required()) {
      throw badInput(
          "A new column cannot be NOT NULL, since the rows already there have no value for it.");
    }
    String parent =
        path.size() == 1 ? null : spelled(String.join(".", path.subList(0, path.size() - 1)));
    update.addColumn(parent, path.get(path.size() - 1), column.type(), column.comment());
    if (added.position() != null) {
      move(
          update,
          (parent == null ? "" : parent + ".") + path.get(path.size() - 1),
          added.position());
    }
  }

  private void widen(UpdateSchema update, String name, Type type) {
    Type current = schema().findType(name);
    if (!type.isPrimitiveType() || !TypeUtil.isPromotionAllowed(current, type.asPrimitiveType())) {
      throw badInput(
          "Column '%s' cannot change from %s to %s. Only int to bigint, float to double, and more digits of a decimal leave old files readable."
              .formatted(name, current, type));
    }
    update.updateColumn(name, type.asPrimitiveType());
  }

  private void move(UpdateSchema update, String name, Alteration.Position position) {
    if (position.after() == null) {
      update.moveFirst(name);
    } else {
      update.moveAfter(name, spelled(position.after()));
    }
  }

  private String droppable(String typed) {
    String name = spelled(typed);
    int id = schema().findField(name).fieldId();
    Table table = transaction.table();
    if (table.spec().getFieldsBySourceId(id).stream()
        .anyMatch(field -> !field.transform().isVoid())) {
      throw badInput(
          "The table is partitioned by '"
              + name
              + "'. Use DROP PARTITION FIELD, then OPTIMIZE, first.");
    } else if (table.sortOrder().fields().stream().anyMatch(field -> field.sourceId() == id)) {
      throw badInput(
          "The table is ordered by '" + name + "'. Use CLUSTER BY NONE, or other keys, first.");
    }
    return name;
  }

  private String spelled(String typed) {
    NestedField exact = schema().findField(typed);
    NestedField field = exact != null ? exact : schema().caseInsensitiveFindField(typed);
    return field == null
        ? Columns.find(schema(), typed).name()
        : schema().findColumnName(field.fieldId());
  }

  private Schema schema() {
    return transaction.table().schema();
  }
}
