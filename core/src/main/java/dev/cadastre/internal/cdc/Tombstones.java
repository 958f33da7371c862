package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.cdc.debezium.Debezium;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.state.TombstonePage;
import dev.cadastre.internal.text.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Remembers, for a while, when keys last changed where the table cannot show it: above all, when
 * they were deleted. Each page is a Parquet file named by a table property, so it lands with its
 * merge.
 */
public final class Tombstones {

  private static final int MOST_PAGES = 16;
  static final NestedField DELETED =
      NestedField.optional(2_000_000_000, "cadastre$deleted", Types.BooleanType.get());
  static final NestedField NOTED =
      NestedField.optional(2_000_000_001, "cadastre$noted", Types.LongType.get());
  public static final int FIRST_ORDER_ID = 2_000_000_002;

  private final ChangeBatch changes;
  private final List<NestedField> order;
  private final TombstoneFiles files;
  private final long cutoff;
  private final String signature;
  private final List<NestedField> columns = new ArrayList<>();
  private final List<TombstonePage> pages;
  private final String stored;

  /** The ledger of the changes' key under some order columns. */
  Tombstones(ChangeBatch changes, List<NestedField> order, Duration horizon) {
    this.changes = changes;
    this.order = order;
    this.files = new TombstoneFiles(changes.target());
    this.cutoff = changes.target().host().clock().millis() - horizon.toMillis();
    changes.key().forEach(column -> columns.add(column.asOptional()));
    for (NestedField column : order) {
      int place = columns.size();
      columns.add(
          NestedField.optional(FIRST_ORDER_ID + place, "cadastre$order" + place, column.type()));
    }
    columns.addAll(List.of(DELETED, NOTED));
    this.signature = MergeKey.signature(changes.key(), order);
    this.pages = TombstonePage.of(changes.target(), signature);
    this.stored = rowsOf(pages);
  }

  /**
   * What is remembered: the key and order columns as in the change set, {@code deleted} and {@code
   * noted}.
   */
  String remembered() {
    StringJoiner select = new StringJoiner(", ").add(Rows.columns(changes.key()));
    for (int i = 0; i < order.size(); i++) {
      select.add(
          Rows.column(columns.get(changes.key().size() + i)) + " AS " + Rows.column(order.get(i)));
    }
    return "(SELECT %s, %s AS deleted, %s AS noted FROM (%s))"
        .formatted(select, Rows.column(DELETED), Rows.column(NOTED), stored);
  }

  /**
   * The changes that something remembered stands against. {@code against} compares a change {@code
   * c} with what is remembered of its key, {@code r}.
   */
  String opposed(String against) {
    return "FROM %s c SEMI JOIN %s r ON %s AND (%s)"
        .formatted(changes.table(), remembered(), changes.sameKey("c", "r"), against);
  }

  /** Writes a page with the rows of a query that has the change set's columns. */
  Change add(String query) {
    long now = changes.target().host().clock().millis();
    boolean compacting = pages.size() >= MOST_PAGES;
    String rows =
        "%s UNION ALL SELECT %s, %s, deleted, %s FROM (%s)"
            .formatted(
                compacting ? stored : rowsOf(List.of()),
                Rows.columns(changes.key()),
                Rows.columns(order),
                now,
                query);
    List<NestedField> types = new ArrayList<>(columns);
    List<Duck.Column> found = changes.duck().describe(rows);
    for (int i = changes.key().size(); i < changes.key().size() + order.size(); i++) {
      // An order column that the table lacks may have had a wider type in earlier files.
      NestedField column = columns.get(i);
      types.set(
          i,
          NestedField.optional(
              column.fieldId(), column.name(), TombstoneFiles.typeOf(found.get(i))));
    }
    // Version 1 would take the text of a position for its order.
    boolean positions = order.stream().anyMatch(column -> column.name().equals(Debezium.POSITION));
    return Change.requiring(this::hasNoNews, "it changed the same keys")
        .and(
            files.write(
                new TombstoneFiles.Content(types, rows),
                (positions ? "v2 " : "v1 ") + signature,
                now,
                pages.stream().filter(page -> compacting || page.written() < cutoff).toList()));
  }

  /** A delete of a key that has no row touches no file, so Iceberg sees no conflict with it. */
  private boolean hasNoNews(LakeTable now) {
    List<TombstonePage> news = new ArrayList<>(TombstonePage.of(now, signature));
    news.removeAll(pages);
    if (news.isEmpty()) {
      return true;
    }
    String shared =
        "FROM %s c SEMI JOIN (%s) r ON %s"
            .formatted(changes.table(), rowsOf(news), changes.sameKey("c", "r"));
    return changes.duck().rowsOf(shared) == 0;
  }

  private String rowsOf(List<TombstonePage> some) {
    List<String> queries = new ArrayList<>();
    queries.add("SELECT " + Rows.columns(columns) + " FROM (" + Scan.sql(columns, List.of()) + ")");
    for (TombstonePage page : some) {
      if (page.written() >= cutoff) {
        TombstoneFiles.Content content = files.read(page);
        for (int i = 0; i < order.size(); i++) {
          checkComparable(order.get(i), content.columns().get(changes.key().size() + i).type());
        }
        queries.add(content.sql() + " WHERE " + Rows.column(NOTED) + " >= " + cutoff);
      }
    }
    return Sql.unionAll(queries);
  }

  private void checkComparable(NestedField column, Type earlier) {
    if (!kind(column.type()).equals(kind(earlier))) {
      throw badInput(
          "The order column '%s' is read as %s, but was %s in earlier changes, and the two cannot be compared. Write it in one way, or give '%s' such a column."
              .formatted(column.name(), column.type(), earlier, changes.target().name()));
    }
  }

  private static Type.TypeID kind(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE -> Type.TypeID.DECIMAL;
      case DATE, TIMESTAMP_NANO -> Type.TypeID.TIMESTAMP;
      case FIXED -> Type.TypeID.BINARY;
      default -> type.typeId();
    };
  }
}
