package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.History;
import java.util.List;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Changes a table's metadata. Files are matched to columns by id, so none is touched. */
record IcebergEdits(IcebergTable base, Transaction transaction) {
  void apply(Edit edit) {

    try {
      if (edit instanceof Edit.SetProperties properties) {
        UpdateProperties update = transaction.updateProperties();
        properties.set().forEach(update::set);
        properties.unset().forEach(update::remove);
        update.commit();
      } else if (edit instanceof Edit.SetLayout layout) {
        store(layout);
      } else if (edit instanceof Edit.Repartition repartition) {
        repartition(repartition);
      } else if (edit instanceof Edit.OfColumns columns) {
        alter(columns);
      } else if (edit instanceof Edit.RestoreDesign design) {
        IcebergReversal.restore(design, transaction);
      } else if (edit instanceof Edit.SetRef set) {
        setRef(set.name(), set.ref());
      } else if (edit instanceof Edit.DropRef drop) {
        dropRef(drop.name());
      } else {
        throw base.refusal(Feature.EMPTY_PARTITIONS, "ADD PARTITION");
      }
    } catch (IllegalArgumentException | ValidationException | UnsupportedOperationException e) {
      throw badInput("Table '" + base.name() + "' cannot be altered so: " + e.getMessage() + ".");
    }
  }

  /** Fails if another writer has taken the ids that the new files use. */
  void evolve(Edit.Evolve edit, Schema expected) {
    ValidationException.check(schema().sameSchema(base.schema()), "its columns changed");

    NameMappings.commit(transaction, evolving(transaction.updateSchema(), edit));
    ValidationException.check(schema().sameSchema(expected), "its columns changed");
  }

  static UpdateSchema evolving(UpdateSchema update, Edit.Evolve edit) {
    edit.added().forEach(column -> update.addColumn(null, column.name(), column.type()));
    edit.widened()
        .forEach(column -> update.updateColumn(column.name(), column.type().asPrimitiveType()));
    return update;
  }

  private void store(Edit.SetLayout edit) {
    long today = base.host().today();
    if (!edit.cutsOnly()
        || IcebergLayouts.read(transaction.table(), today).stamp().equals(edit.layout().stamp())) {
      IcebergLayouts.store(edit.layout(), transaction, today);
    }
  }

  /** One that is moved keeps the retentions that are not given anew, as in Spark. */
  private void setRef(String name, History.Ref ref) {
    ManageSnapshots update = transaction.manageSnapshots();
    long id = ref.version().id();
    boolean exists = transaction.table().refs().containsKey(name);
    if (ref.branch()) {
      update = exists ? update.replaceBranch(name, id) : update.createBranch(name, id);
    } else {
      update = exists ? update.replaceTag(name, id) : update.createTag(name, id);
    }
    History.Retention retention = ref.retention();
    if (retention.age() != null) {
      update.setMaxRefAgeMs(name, retention.age().toMillis());
    }
    if (retention.versions() != null) {
      update.setMinSnapshotsToKeep(name, retention.versions());
    }
    if (retention.versionAge() != null) {
      update.setMaxSnapshotAgeMs(name, retention.versionAge().toMillis());
    }
    update.commit();
  }

  private void dropRef(String name) {
    SnapshotRef ref = transaction.table().refs().get(name);
    if (ref != null && ref.isBranch()) {
      transaction.manageSnapshots().removeBranch(name).commit();
    } else {
      transaction.manageSnapshots().removeTag(name).commit();
    }
  }

  private void repartition(Edit.Repartition edit) {
    UpdatePartitionSpec update = transaction.updateSpec();
    for (Edit.Field field : edit.dropped()) {
      if (field.name() != null) {
        update.removeField(field.name());
      } else {
        update.removeField(term(field));
      }
    }
    edit.added().forEach(field -> update.addField(field.name(), term(field)));
    update.commit();
  }

  private static Term term(Edit.Field field) {
    if (field.transform().equals("identity")) {
      return Expressions.ref(field.column());
    }
    return Expressions.transform(field.column(), Transforms.fromString(field.transform()));
  }

  private void alter(Edit.OfColumns change) {
    UpdateSchema update = transaction.updateSchema();
    if (change instanceof Edit.AddColumns add) {
      add.columns().forEach(column -> add(update, column));
    } else if (change instanceof Edit.DropColumns drop) {
      drop.columns().stream()
          .filter(name -> !drop.ifExists() || schema().caseInsensitiveFindField(name) != null)
          .forEach(name -> update.deleteColumn(droppable(name)));
    } else if (change instanceof Edit.RenameColumn rename) {
      update.renameColumn(spelled(rename.column()), rename.name());
    } else if (change instanceof Edit.WidenColumn widen) {
      widen(update, spelled(widen.column()), widen.type());
    } else if (change instanceof Edit.AllowNulls allow) {
      update.makeColumnOptional(spelled(allow.column()));
    } else if (change instanceof Edit.CommentColumn comment) {
      update.updateColumnDoc(spelled(comment.column()), comment.comment());
    } else if (change instanceof Edit.MoveColumn move) {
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

  private void add(UpdateSchema update, Edit.NewColumn added) {
    List<String> path = added.path();
    String parent =
        path.size() == 1 ? null : spelled(String.join(".", path.subList(0, path.size() - 1)));
    update.addColumn(parent, path.get(path.size() - 1), added.type(), added.comment());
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

  private void move(UpdateSchema update, String name, Edit.Position position) {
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
    } else if (base.specs().size() > 1
        && base.files(Filter.all(), List.of()).stream()
            .anyMatch(
                file ->
                    !file.deletes().isEmpty() && !file.spec().getFieldsBySourceId(id).isEmpty())) {
      throw badInput(
          "Some files with deletes are still partitioned by '" + name + "'. Run OPTIMIZE first.");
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
