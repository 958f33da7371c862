package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.cdc.debezium.Debezium;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Gives Debezium's deletes a place among changes that are ordered by a column of the source, such
 * as {@code updated_at}. A delete has at best the value that the row had before it.
 */
final class DeleteTimes {
  private DeleteTimes() {}

  static void fill(ChangeBatch changes) {
    Duck duck = changes.duck();
    if (changes.order().stream().allMatch(column -> column.name().startsWith(Debezium.PREFIX))) {
      return;
    }
    String deleted = Rows.column(requireNonNull(changes.column(Debezium.DELETED)));
    String time = Rows.column(requireNonNull(changes.column(Debezium.TIME)));
    NestedField order = changes.order().get(0);
    if (duck.rowsOf("FROM " + changes.table() + " WHERE " + deleted) == 0) {
      return;
    } else if (changes.order().size() > 1 || order.type().typeId() != Type.TypeID.TIMESTAMP) {
      throw refusal(order);
    }
    // A source that hides the old row sends 1970 for a column that is NOT NULL.
    String deletes =
        duck.keep(
            "deletes",
            """
            SELECT pos, %2$s AS time, max(CASE WHEN epoch_us(%1$s) <> 0 THEN %1$s END)
              OVER (PARTITION BY %3$s ORDER BY %2$s, pos) AS previous
            FROM %4$s QUALIFY %5$s"""
                .formatted(
                    Rows.column(order),
                    time,
                    Rows.columns(changes.key()),
                    changes.table(),
                    deleted));
    String ahead =
        "FROM %s WHERE epoch(%s) > epoch(%s) + 60"
            .formatted(changes.table(), Rows.column(order), time);
    if (duck.rowsOf(ahead) > 0 && duck.rowsOf("FROM " + deletes + " WHERE previous IS NULL") > 0) {
      // The column is not on the log's clock, so the delete could seem older than its row.
      throw refusal(order);
    }
    duck.execute(
        """
        UPDATE %s c SET %s = greatest(
          CAST(make_timestamp(epoch_us(d.time)) || 'Z' AS %s), d.previous + INTERVAL 1 MICROSECOND)
        FROM %s d WHERE c.pos = d.pos"""
            .formatted(changes.table(), Rows.column(order), DuckTypes.sql(order.type()), deletes));
  }

  private static RuntimeException refusal(NestedField order) {
    return badInput(
        "A delete has no new value for '%s', so its place in the order is unknown. Leave out --order-by, and the events are ordered by the source's log."
            .formatted(order.name()));
  }
}
