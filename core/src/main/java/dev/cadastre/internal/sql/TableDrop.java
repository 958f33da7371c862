package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.catalog.Home;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.workload.QueryLog;

/**
 * DROP TABLE. Without PURGE it changes the catalog alone, so it also serves for a table that can no
 * longer be read or written.
 */
record TableDrop(Workspace workspace, CatalogEntry entry) {
  String run(boolean purge) {
    if (TableName.isMetadataFile(entry.name().name())) {
      throw badInput("A table opened from its metadata file is read-only. Drop it in its catalog.");
    }
    LakeTable table;
    try {
      table = entry.tableFormat().peek(entry.name());
    } catch (RuntimeException e) {
      if (purge) {
        workspace.warehouse().checkWritable();
        throw badInput(
            "The files of '%s' cannot be told (%s). Drop it without PURGE."
                .formatted(entry.name(), workspace.host().explain(e).getMessage()));
      }
      forget();
      return "Dropped table " + entry.name() + ", which could not be read. Its files stay.";
    }
    String outcome = drop(table, purge);
    new QueryLog(table).delete();
    return "Dropped table " + entry.name() + outcome;
  }

  private String drop(LakeTable table, boolean purge) {
    if (!purge || !table.ownsFiles()) {
      forget();
      return ". Its files stay in " + table.location() + ".";
    } else if (table.forWriting().purge()) {
      return " and its files.";
    }
    return " and its files. Hidden files that were not the table's stay in "
        + table.location()
        + ".";
  }

  private void forget() {
    workspace.warehouse().home().ifPresent(Home::checkOwnDatabase);
    entry.tableFormat().forget(entry.name());
  }
}
