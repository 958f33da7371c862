package dev.cadastre.internal.query;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.table.IcebergTable;
import java.math.BigInteger;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SnapshotUtil;

/** Finds the snapshot that time travel, or a rollback, names. */
public final class Versions {
  private Versions() {}

  /** {@code text} is a snapshot's id, a branch or tag in quotes, or an expression for a moment. */
  public static Snapshot find(IcebergTable table, String text, boolean isTime) {
    Table iceberg = table.iceberg();
    Long id;
    if (isTime) {
      Object micros =
          DuckValues.evaluate(table.workspace().duck(), Types.TimestampType.withZone(), text);
      id =
          micros == null
              ? null
              : SnapshotUtil.nullableSnapshotIdAsOfTime(
                  iceberg, Math.floorDiv((Long) micros, 1000));
    } else {
      String plain = text.strip().replaceAll("^'|'$", "");
      SnapshotRef named = iceberg.refs().get(plain);
      id =
          named != null
              ? (Long) named.snapshotId()
              : plain.matches("-?\\d{1,19}") ? (Long) new BigInteger(plain).longValue() : null;
    }
    Snapshot snapshot = id == null ? null : iceberg.snapshot(id);
    if (snapshot == null) {
      throw badInput(
          "Table '%s' has no snapshot %s %s. DESCRIBE HISTORY %s lists those it has."
              .formatted(table.name(), isTime ? "as old as" : "named", text, table.name().sql()));
    }
    return snapshot;
  }
}
