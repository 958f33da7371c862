package dev.cadastre.spark;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.format.iceberg.IcebergLayouts;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.layout.learn.Router;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.spark.internal.RowRouter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Arranges a DataFrame by a table's stored layout.
 *
 * <pre>{@code
 * Layouts.route(rows, Spark3Util.loadIcebergTable(spark, "lake.sales.events"))
 *     .writeTo("lake.sales.events").options(Layouts.WRITE_OPTIONS).append();
 * }</pre>
 */
public final class Layouts {
  /** The write options that keep Iceberg from arranging the rows again. */
  public static final Map<String, String> WRITE_OPTIONS =
      Map.of("use-table-distribution-and-ordering", "false", "fanout-enabled", "true");

  private static final double ASSUMED_ROW_BYTES = 100;

  private Layouts() {}

  /**
   * The same rows, with one task for each file that the layout would make of them. The rows are
   * counted and sampled first, so cache them if they are costly to compute.
   */
  public static Dataset<Row> route(Dataset<Row> rows, Table table) {
    StoredLayout stored = IcebergLayouts.read(table, Host.today(Host.SYSTEM_CLOCK));
    Set<Integer> ids = new HashSet<>(stored.layout().columns());
    table.spec().fields().forEach(field -> ids.add(field.sourceId()));
    List<NestedField> columns =
        Fields.keys(table.schema()).stream().filter(key -> ids.contains(key.fieldId())).toList();
    List<Column> keys =
        new ArrayList<>(
            columns.stream()
                .map(
                    column ->
                        named(table.schema(), column.fieldId())
                            .cast(SparkSchemaUtil.convert(column.type())))
                .toList());
    long count = rows.count();
    Sizes sizes = stored.target().sizes(bytesPerRow(table), count);
    List<Row> drawn =
        rows.select(keys.toArray(Column[]::new))
            .sample(Math.min(1, (double) Target.sampleSize(sizes, count) / Math.max(1, count)), 1)
            .collectAsList();
    Map<Integer, List<@Nullable Object>> values = new HashMap<>();
    for (NestedField column : columns) {
      int place = columns.indexOf(column);
      values.put(
          column.fieldId(),
          drawn.stream()
              .<@Nullable Object>map(row -> RowRouter.plain(row.get(place), column.type()))
              .toList());
    }
    values.put(
        Key.POSITION.column(),
        LongStream.range(0, drawn.size()).<@Nullable Object>mapToObj(place -> place).toList());
    Sample sample = TableSample.partitioned(Sample.of(values, count), table.spec(), table.schema());
    Routing routing =
        Router.route(
            stored.layout(), "", sample, new Sizes(sizes.fileRows(), Target.UNLIMITED.rows()));
    keys.add(
        functions.pmod(
            functions.xxhash64(functions.monotonically_increasing_id()),
            functions.lit(Math.max(1L, drawn.size()))));
    RowRouter router =
        new RowRouter(
            columns.stream().map(NestedField::fieldId).toList(),
            table.schema(),
            table.spec(),
            routing);
    String file = "cadastre_file_" + Layout.newId();
    Dataset<Row> routed =
        rows.withColumn(
                file,
                functions
                    .udf(router, DataTypes.IntegerType)
                    .apply(functions.struct(keys.toArray(Column[]::new))))
            .repartitionById(routing.files().size(), functions.col(file))
            .drop(file);
    List<Key> order = stored.layout().keys();
    return order.isEmpty()
        ? routed
        : routed.sortWithinPartitions(
            order.stream().map(key -> ordered(key, table.schema())).toArray(Column[]::new));
  }

  private static Column named(Schema schema, int id) {
    return functions.col(
        Fields.path(schema, id).stream()
            .map(field -> "`" + field.name().replace("`", "``") + "`")
            .collect(joining(".")));
  }

  private static Column ordered(Key key, Schema schema) {
    Column column = named(schema, key.column());
    if (key.descending()) {
      return key.nullsFirst() ? column.desc_nulls_first() : column.desc_nulls_last();
    }
    return key.nullsFirst() ? column.asc_nulls_first() : column.asc_nulls_last();
  }

  private static double bytesPerRow(Table table) {
    Props totals =
        new Props(table.currentSnapshot() == null ? Map.of() : table.currentSnapshot().summary());
    long rows = totals.number(SnapshotSummary.TOTAL_RECORDS_PROP, 0);
    return rows == 0
        ? ASSUMED_ROW_BYTES
        : (double) totals.number(SnapshotSummary.TOTAL_FILE_SIZE_PROP, 1) / rows;
  }
}
