package dev.cadastre.internal.table;

import java.util.List;

/** The tables of one format in one catalog. */
public interface TableFormat {
  /** As SQL shows it, such as {@code iceberg}. */
  String name();

  /** Whether its tables can have a feature. */
  boolean supports(Feature feature);

  List<TableName> list(String namespace);

  LakeTable load(TableName name);

  /** A table to look at, but not to write. It fails at once if the table is damaged. */
  default LakeTable peek(TableName name) {
    return load(name);
  }

  /** A table that appears, or takes the place of its namesake, with its first commit. */
  WritableTable create(TableName name, TableDefinition definition, boolean replace);

  void rename(TableName from, TableName to);

  /** Takes a name out of the catalog, and touches no file of the table. */
  void forget(TableName name);
}
