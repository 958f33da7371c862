package dev.cadastre.internal.merge;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;

/**
 * Applies a few changes to a file's rows as they stream past. A join would lose the rows' order,
 * and sorting them again would cost more than the rest of the rewrite.
 */
final class Patcher {
  /**
   * A file's new values are constants of its query, which DuckDB sets up again for each batch of
   * rows.
   */
  private static final int MOST_VALUES = 8000;

  private static final String FUNCTION = "cadastre_change_of";
  private static final String VARIABLE = "cadastre_new_";

  private final LakeTable table;
  private final List<TableFile> files;
  private final String changes;
  private final Duck duck;
  private final Slots slots;

  /** {@code changes} is a table of changed rows whose positions point into {@code files}. */
  Patcher(LakeTable table, List<TableFile> files, String changes) {
    this.table = table;
    this.files = files;
    this.changes = changes;
    this.duck = table.host().duck();
    this.slots =
        (Slots)
            duck.function(
                FUNCTION, List.of(DuckDBColumnType.BIGINT), DuckDBColumnType.BIGINT, new Slots());
  }

  /** Whether no file has too many changes to be patched. */
  static boolean suits(Duck duck, String changes) {
    String values =
        "SELECT count(*) * len(list_distinct(flatten(list(differs)))) AS n FROM "
            + changes
            + " GROUP BY "
            + Scan.FILE;
    return duck.rowsOf(
                "SELECT 1 FROM "
                    + changes
                    + " GROUP BY "
                    + Scan.FILE
                    + " HAVING count(*) > "
                    + MOST_VALUES)
            == 0
        && duck.count("SELECT max(n) FROM (" + values + ")") <= MOST_VALUES;
  }

  /** One file's rows with their changes. The query is good until the next call. */
  Rows rows(int place) {
    List<NestedField> columns = table.rewriteSchema().columns();
    String own = " FROM " + changes + " WHERE " + Scan.FILE + " = " + place;
    List<long[]> found =
        duck.list(
            "SELECT " + Scan.ROW + ", CAST(deleted OR moved AS INTEGER)" + own + " ORDER BY pos",
            row -> new long[] {row.getLong(1), row.getLong(2)});
    slots.set(found);
    Set<Integer> differing =
        new HashSet<>(duck.list("SELECT DISTINCT unnest(differs)" + own, row -> row.getInt(1)));
    differing.add(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId());
    StringJoiner select = new StringJoiner(", ");
    for (NestedField field : columns) {
      String column = Rows.column(field);
      if (differing.contains(field.fieldId())) {
        duck.execute(
            "SET VARIABLE %s%s = (SELECT list(%2$s ORDER BY pos)%s)"
                .formatted(VARIABLE, column, own));
        select.add(
            "CASE WHEN slot = 0 THEN %1$s ELSE getvariable('%2$s%1$s')[slot] END AS %1$s"
                .formatted(column, VARIABLE));
      } else {
        select.add(column);
      }
    }
    Rows old = table.rows(List.of(files.get(place)), columns);
    long gone = found.stream().mapToLong(change -> change[1]).sum();
    return new Rows(
        "SELECT %s FROM (SELECT *, %s(pos) AS slot FROM (%s))%s"
            .formatted(select, FUNCTION, old.sql(), gone == 0 ? "" : " WHERE slot >= 0"),
        old.count() - gone);
  }

  /** Gives a row's change, counting from 1; 0 if it has none, and -1 if it leaves the file. */
  private static final class Slots implements Duck.Stateful {
    private volatile Map<Long, Long> byRow = Map.of();
    private volatile BitSet changed = new BitSet();

    void set(List<long[]> changes) {
      Map<Long, Long> slots = new HashMap<>();
      BitSet rows = new BitSet();
      for (long[] change : changes) {
        slots.put(change[0], change[1] == 1 ? -1 : slots.size() + 1L);
        rows.set(Math.toIntExact(change[0]));
      }
      byRow = slots;
      changed = rows;
    }

    @Override
    public void apply(DuckDBDataChunkReader input, DuckDBWritableVector output) {
      DuckDBReadableVector positions = input.vector(0);
      BitSet rows = changed;
      for (long i = 0; i < input.rowCount(); i++) {
        long row = positions.getLong(i);
        output.setLong(i, rows.get(Math.toIntExact(row)) ? byRow.getOrDefault(row, 0L) : 0);
      }
    }
  }
}
