package dev.cadastre.internal.cdc;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.cdc.debezium.Debezium;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A row that changed its key takes its withheld values from its old key's last change, or from the
 * table.
 */
final class KeyChanges {
  private KeyChanges() {}

  static void fill(ChangeBatch changes) {
    List<NestedField> old = new ArrayList<>();
    StringJoiner asKey = new StringJoiner(", ");
    for (NestedField column : changes.key()) {
      NestedField before = changes.column(Debezium.OLD_KEY + old.size());
      if (before == null) {
        return;
      }
      old.add(before);
      asKey.add(
          "CAST(%s AS %s) AS %s"
              .formatted(Rows.column(before), DuckTypes.sql(column.type()), Rows.column(column)));
    }
    Duck duck = changes.duck();
    String moved =
        duck.keep(
            "moved",
            "SELECT %s, pos FROM %s WHERE %s"
                .formatted(
                    asKey,
                    changes.table(),
                    old.stream()
                        .map(column -> Rows.column(column) + " IS NOT NULL")
                        .collect(joining(" OR "))));
    String stored =
        changes.targetRows(
            moved, Stream.concat(changes.key().stream(), changes.partial().stream()).toList());
    for (NestedField column : changes.partial()) {
      String open = "FROM %s WHERE u%s".formatted(changes.table(), column.fieldId());
      // A row may change its key again, so one round can settle what the next needs.
      for (long before = -1, now = duck.rowsOf(open); now != before; now = duck.rowsOf(open)) {
        before = now;
        fill(changes, column, moved, stored);
      }
    }
  }

  private static void fill(ChangeBatch changes, NestedField column, String moved, String stored) {
    changes
        .duck()
        .execute(
            """
            UPDATE %2$s AS own SET c%1$s = found.value[1], u%1$s = false FROM (
              SELECT m.pos, arg_max([e.c%1$s], e.pos) AS value, arg_max(e.open, e.pos) AS open
              FROM %3$s m JOIN (
                SELECT %4$s, c%1$s, u%1$s AS open, pos FROM %2$s
                WHERE NOT deleted AND (NOT u%1$s OR pos IN (SELECT pos FROM %3$s))
                UNION ALL SELECT %4$s, c%1$s, false, -1 FROM (%5$s)) e
              ON %6$s AND e.pos < m.pos GROUP BY m.pos) found
            WHERE own.pos = found.pos AND u%1$s AND NOT found.open"""
                .formatted(
                    column.fieldId(),
                    changes.table(),
                    moved,
                    Rows.columns(changes.key()),
                    stored,
                    changes.sameKey("m", "e")));
  }
}
