package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.merge.Ledger;
import dev.cadastre.internal.table.Deletions;
import dev.cadastre.internal.table.HiveDefinition;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.HiveWriter;
import dev.cadastre.internal.table.Home;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.workload.QueryLog;
import org.apache.iceberg.TableProperties;

/**
 * DROP TABLE. Without PURGE it changes the catalog alone, so it also serves for a table that can no
 * longer be read or written.
 */
record TableDrop(Workspace workspace, Warehouse.Entry entry) {
  String run(boolean purge) {
    if (Warehouse.isMetadataFile(entry.name().name())) {
      throw badInput("A table opened from its metadata file is read-only. Drop it in its catalog.");
    }
    LakeTable table;
    try {
      table = workspace.warehouse().peek(entry);
    } catch (RuntimeException e) {
      if (purge) {
        workspace.warehouse().checkWritable();
        throw badInput(
            "The files of '%s' cannot be told (%s). Drop it without PURGE."
                .formatted(entry.name(), workspace.explain(e).getMessage()));
      }
      forget();
      return "Dropped table " + entry.name() + ", which could not be read. Its files stay.";
    }
    String outcome =
        table instanceof HiveTable hive ? drop(hive, purge) : drop((IcebergTable) table, purge);
    new QueryLog(workspace, table).delete();
    return "Dropped table " + entry.name() + outcome;
  }

  private String drop(HiveTable table, boolean purge) {
    if (!purge || table.definition().external()) {
      forget();
      return ". Its files stay in " + table.folder() + ".";
    }
    boolean emptied = new HiveWriter(table).purge();
    forget();
    if (!emptied) {
      return " and its files. Hidden files that were not the table's stay in "
          + table.folder()
          + ".";
    }
    return " and its files.";
  }

  private String drop(IcebergTable table, boolean purge) {
    if (!purge || !table.props().flag(TableProperties.GC_ENABLED, true)) {
      forget();
      return ". Its files stay in " + table.iceberg().location() + ".";
    }
    new Deletions(table).purge(Ledger.pages(table).stream().map(Ledger.Page::location).toList());
    return " and its files.";
  }

  private void forget() {
    workspace.warehouse().home().ifPresent(Home::checkOwnDatabase);
    if (entry.kind() == Warehouse.Kind.HIVE) {
      Folders.delete(HiveDefinition.file(workspace.state(), entry.name()));
    } else {
      workspace.warehouse().catalog().dropTable(entry.name().identifier(), false);
    }
  }
}
