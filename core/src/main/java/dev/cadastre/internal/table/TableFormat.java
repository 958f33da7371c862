package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import java.util.List;

/** The tables of one format in one catalog. */
public interface TableFormat {
  /** As SQL shows it, such as {@code iceberg}. */
  String name();

  /** Whether its tables can have a feature. */
  boolean supports(Feature feature);

  /** Its tables in a namespace, found without opening any. */
  List<TableName> list(String namespace);

  /** The newest version of a table, by the name that {@link #list} gives. */
  LakeTable load(TableName name);

  /** A table to look at, but not to write. It fails at once if the table is damaged. */
  default LakeTable peek(TableName name) {
    return load(name);
  }

  /** A table that appears, or takes the place of its namesake, with its first commit. */
  WritableTable create(TableName name, TableDefinition definition, boolean replace);

  /** Gives a name to the table that lies in a folder. */
  default LakeTable attach(TableName name, String location) {
    throw badInput("A new table needs its columns, or AS SELECT.");
  }

  /** Changes a name to one that is free, and moves no file. */
  void rename(TableName from, TableName to);

  /** Takes a name out of the catalog, and touches no file of the table. */
  void forget(TableName name);
}
