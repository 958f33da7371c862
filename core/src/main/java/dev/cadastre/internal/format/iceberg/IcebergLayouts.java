package dev.cadastre.internal.format.iceberg;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.state.StoredLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Keeps a layout in step with Iceberg's own sort order and metrics. */
public final class IcebergLayouts {
  /** Iceberg cuts text bounds at 16 characters, where keys with a long prefix all tie. */
  private static final String KEY_METRICS = "truncate(128)";

  private IcebergLayouts() {}

  /** {@code today} is the day in UTC, counted from 1970. */
  public static StoredLayout read(Table table, long today) {
    List<Key> sorted = sortKeys(table);
    Layout declared = Layout.PACKED;
    if (!sorted.isEmpty()) {
      declared =
          new Layout(
              "order" + table.sortOrder().orderId(),
              Layout.Strategy.SORT,
              sorted,
              List.of(),
              Node.leaf());
    }
    return StoredLayout.read(table.properties(), table.schema(), table.spec(), declared, today);
  }

  /** The metrics properties that the keys need and that the table lacks. */
  static Map<String, String> missingMetrics(Layout layout, Table table) {
    MetricsConfig config = MetricsConfig.forTable(table);
    Map<String, String> missing = new HashMap<>();
    Set<Integer> keys = layout.columns();
    for (NestedField column : Fields.keys(table.schema())) {
      if (keys.contains(column.fieldId())) {
        String key =
            TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX
                + Columns.name(table.schema(), column.fieldId());
        MetricsModes.MetricsMode mode = config.columnMode(column.fieldId());
        boolean text =
            column.type().typeId() == Type.TypeID.STRING
                || column.type().typeId() == Type.TypeID.BINARY;
        boolean enough =
            mode instanceof MetricsModes.Full || (mode instanceof MetricsModes.Truncate && !text);
        if (!enough && !table.properties().containsKey(key)) {
          missing.put(key, KEY_METRICS);
        }
      }
    }
    return missing;
  }

  static void store(StoredLayout stored, Transaction transaction, long today) {
    Table table = transaction.table();
    Layout layout = stored.layout();
    Edit.SetProperties wanted = stored.asProperties(table.properties(), today);
    UpdateProperties properties = transaction.updateProperties();
    missingMetrics(layout, table).forEach(properties::set);
    wanted.set().forEach(properties::set);
    wanted.unset().forEach(properties::remove);
    properties.commit();
    List<Key> keys = layout.strategy() == Layout.Strategy.SORT ? layout.keys() : List.of();
    if (!keys.equals(sortKeys(table))) {
      ReplaceSortOrder order = transaction.replaceSortOrder();
      for (Key key : keys) {
        String column = table.schema().findColumnName(key.column());
        NullOrder nulls = key.nullsFirst() ? NullOrder.NULLS_FIRST : NullOrder.NULLS_LAST;
        order = key.descending() ? order.desc(column, nulls) : order.asc(column, nulls);
      }
      order.commit();
    }
  }

  /** The leading fields of the sort order that have no transform. */
  static List<Key> sortKeys(Table table) {
    return table.sortOrder().fields().stream()
        .takeWhile(
            field ->
                field.transform().isIdentity() && Fields.isKey(table.schema(), field.sourceId()))
        .map(
            field ->
                new Key(
                    field.sourceId(),
                    field.direction() == SortDirection.DESC,
                    field.nullOrder() == NullOrder.NULLS_FIRST))
        .toList();
  }
}
