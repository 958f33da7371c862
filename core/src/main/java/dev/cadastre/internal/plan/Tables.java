package dev.cadastre.internal.plan;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import java.util.List;
import java.util.Optional;

/** The tables that a plan's stand-ins stand for. */
public interface Tables {
  /** The table behind a catalog, schema and name in DuckDB. */
  Optional<LakeTable> at(List<String> path);

  /** Whether the query sees only a sample of that table, so that nothing is sure to be in it. */
  default boolean isSampled(List<String> path) {
    return false;
  }

  /** The files that a filter cannot rule out. */
  default List<TableFile> files(LakeTable table, Filter filter) {
    return new FilePruner(table, filter).files();
  }
}
