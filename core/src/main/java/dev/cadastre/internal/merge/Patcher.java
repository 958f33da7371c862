package dev.cadastre.internal.merge;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.write.FileWriter;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicReferenceArray;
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
  private final Path values;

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
    // Other connections see no temporary table.
    this.values = duck.newFolder("patches").resolve("changes.parquet");
    duck.execute(
        "COPY (SELECT %s, pos FROM %s ORDER BY pos) TO %s (FORMAT parquet)"
            .formatted(
                Rows.columns(table.rewriteSchema().columns()),
                changes,
                Sql.string(values.toString())));
  }

  /** The statements that give a connection one file's new values. */
  List<String> setUp(int place) {
    Set<Integer> differing = differing(place);
    long first = (long) place << 32;
    return table.rewriteSchema().columns().stream()
        .filter(field -> differing.contains(field.fieldId()))
        .map(
            field ->
                "SET VARIABLE %s%s = (SELECT list(CAST(%2$s AS %s) ORDER BY pos) FROM read_parquet(%s, hive_partitioning = false) WHERE pos BETWEEN %s AND %s)"
                    .formatted(
                        VARIABLE,
                        Rows.column(field),
                        DuckTypes.sql(field.type()),
                        Sql.path(values),
                        first,
                        first + 0xFFFFFFFFL))
        .toList();
  }

  private Set<Integer> differing(int place) {
    Set<Integer> differing =
        new HashSet<>(
            duck.list(
                "SELECT DISTINCT unnest(differs) FROM "
                    + changes
                    + " WHERE "
                    + Scan.FILE
                    + " = "
                    + place,
                row -> row.getInt(1)));
    differing.add(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId());
    return differing;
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

  /** One file's rows with their changes. The query is good while its turn lasts. */
  Rows rows(int place) {
    List<NestedField> columns = table.rewriteSchema().columns();
    String own = " FROM " + changes + " WHERE " + Scan.FILE + " = " + place;
    List<long[]> found =
        duck.list(
            "SELECT " + Scan.ROW + ", CAST(deleted OR moved AS INTEGER)" + own + " ORDER BY pos",
            row -> new long[] {row.getLong(1), row.getLong(2)});
    slots.set(place, found);
    Set<Integer> differing = differing(place);
    StringJoiner select = new StringJoiner(", ");
    for (NestedField field : columns) {
      String column = Rows.column(field);
      if (differing.contains(field.fieldId())) {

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
        "SELECT %s FROM (SELECT *, %s(pos + %s) AS slot FROM (%s))%s"
            .formatted(
                select,
                FUNCTION,
                (long) place << 32,
                old.sql(),
                gone == 0 ? "" : " WHERE slot >= 0"),
        old.count() - gone);
  }

  /** Gives a row's change, counting from 1; 0 if it has none, and -1 if it leaves the file. */
  private static final class Slots implements Duck.Stateful {
    /** The files of one turn have neighbouring places. */
    private final AtomicReferenceArray<OfFile> files =
        new AtomicReferenceArray<>(FileWriter.MOST_LANES);

    private record OfFile(Map<Long, Long> byRow, BitSet changed) {}

    void set(int place, List<long[]> changes) {
      Map<Long, Long> slots = new HashMap<>();
      BitSet rows = new BitSet();
      for (long[] change : changes) {
        slots.put(change[0], change[1] == 1 ? -1 : slots.size() + 1L);
        rows.set(Math.toIntExact(change[0]));
      }
      files.set(place % files.length(), new OfFile(slots, rows));
    }

    @Override
    public void apply(DuckDBDataChunkReader input, DuckDBWritableVector output) {
      DuckDBReadableVector positions = input.vector(0);
      for (long i = 0; i < input.rowCount(); i++) {
        long position = positions.getLong(i);
        OfFile file = files.get((int) (position >> 32) % files.length());
        long row = position & 0xFFFFFFFFL;
        output.setLong(
            i, file.changed().get(Math.toIntExact(row)) ? file.byRow().getOrDefault(row, 0L) : 0);
      }
    }
  }
}
