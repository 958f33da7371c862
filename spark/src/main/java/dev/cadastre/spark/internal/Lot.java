package dev.cadastre.spark.internal;

import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.TableFile;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Consecutive files of a group, which one task reads.
 *
 * @param first the place of its first file in the group
 */
record Lot(int first, List<TableFile> files) implements Serializable {
  static List<Lot> of(List<TableFile> files, int parallelism) {
    long bytes = Math.max(1, Math.min(Target.DEFAULT_BYTES, TableFile.bytes(files) / parallelism));
    List<Lot> lots = new ArrayList<>();
    int first = 0;
    long filled = 0;
    for (int i = 0; i < files.size(); i++) {
      filled += files.get(i).bytes();
      if (filled >= bytes || i == files.size() - 1) {
        lots.add(new Lot(first, new ArrayList<>(files.subList(first, i + 1))));
        first = i + 1;
        filled = 0;
      }
    }
    return lots;
  }

  /** Its rows, with the positions that they have in the whole group. */
  Rows rows(IcebergTable table, List<NestedField> columns) {
    Rows rows = table.rows(files, columns);
    return new Rows(
        "SELECT * REPLACE (pos + " + ((long) first << 32) + " AS pos) FROM (" + rows.sql() + ")",
        rows.count());
  }
}
