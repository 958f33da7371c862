package dev.cadastre.spark.internal;

import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.table.PartitionFilter;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.jspecify.annotations.Nullable;

/** Finds the file of a Spark row that holds some columns and then a number for breaking ties. */
public final class RowRouter implements UDF1<Row, Integer> {
  private static final long serialVersionUID = 1L;

  private final int[] columns;
  private final Schema schema;
  private final PartitionSpec spec;
  private final Routing routing;
  private final int[] fileOfLeaf;
  private transient @Nullable IdentityHashMap<Node, Integer> leavesOnLeft;
  private transient @Nullable List<Function<Object, @Nullable Object>> transforms;

  public RowRouter(List<Integer> columns, Schema schema, PartitionSpec spec, Routing routing) {
    this.schema = schema;
    this.columns = columns.stream().mapToInt(Integer::intValue).toArray();
    this.spec = spec;
    this.routing = routing;
    this.fileOfLeaf = routing.fileOfEachLeaf();
  }

  /** A value of a row as layouts compare it. */
  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof java.sql.Date date) {
      return date.toLocalDate().toEpochDay();
    } else if (value instanceof LocalDate date) {
      return date.toEpochDay();
    } else if (value instanceof Timestamp moment) {
      return DateTimeUtil.microsFromInstant(moment.toInstant());
    } else if (value instanceof Instant moment) {
      return DateTimeUtil.microsFromInstant(moment);
    } else if (value instanceof LocalDateTime moment) {
      return DateTimeUtil.microsFromTimestamp(moment);
    }
    return value == null ? null : IcebergValues.from(value);
  }

  public static @Nullable Object plain(@Nullable Object value, Type type) {
    return value != null && type.typeId() == Type.TypeID.UUID
        ? UUID.fromString(value.toString())
        : plain(value);
  }

  @Override
  public Integer call(Row row) {
    if (leavesOnLeft == null) {
      leavesOnLeft = new IdentityHashMap<>();
    }
    int leaf = 0;
    for (Node node = routing.tree(); node instanceof Node.Split split; ) {
      boolean left = split.cut().sendsLeft(id -> value(row, id));
      leaf += left ? 0 : leavesOnLeft.computeIfAbsent(split, key -> split.left().leaves());
      node = left ? split.left() : split.right();
    }
    return fileOfLeaf[leaf];
  }

  private @Nullable Object value(Row row, int id) {
    if (id == Key.POSITION.column()) {
      return row.getLong(columns.length);
    } else if (id >= 0) {
      int place = 0;
      while (columns[place] != id) {
        place++;
      }
      return plain(row.get(place), schema.findType(id));
    }
    if (transforms == null) {
      transforms =
          spec.fields().stream()
              .map(
                  field -> IcebergValues.bind(field.transform(), schema.findType(field.sourceId())))
              .toList();
    }
    int field = PartitionFilter.column(0) - id;
    Object source = value(row, spec.fields().get(field).sourceId());
    return source == null ? null : transforms.get(field).apply(source);
  }
}
