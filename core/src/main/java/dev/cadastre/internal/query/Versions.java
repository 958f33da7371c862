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

  /** The table as time travel shows it. A branch lives on, and so has the table's own columns. */
  static IcebergTable travel(IcebergTable table, String text, boolean isTime) {
    IcebergTable past = table.at(find(table, text, isTime));
    SnapshotRef named = isTime ? null : table.iceberg().refs().get(unquoted(text));
    return named != null && named.isBranch() ? past.withSchema(table.schema()) : past;
  }

  private static String unquoted(String text) {
    return text.strip().replaceAll("^'|'$", "");
  }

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
      String plain = unquoted(text);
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
