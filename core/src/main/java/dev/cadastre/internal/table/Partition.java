package dev.cadastre.internal.table;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Bytes;
import dev.cadastre.internal.layout.Values;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/** One partition of one spec. The values are those of {@link Values}. */
public record Partition(PartitionSpec spec, List<@Nullable Object> values)
    implements StructLike, Serializable {
  public Partition { // A view of another list could not be sent to Spark.
    values = Collections.unmodifiableList(new ArrayList<>(values));
  }

  public static Partition of(PartitionSpec spec, StructLike stored) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      Object raw = stored.get(i, Object.class);
      Object value = raw == null ? null : IcebergValues.from(raw);
      values.add(
          value instanceof Bytes bytes && type(spec, i).typeId() == Type.TypeID.UUID
              ? UUIDUtil.convert(bytes.toArray())
              : value);
    }
    return new Partition(spec, values);
  }

  public static Type type(PartitionSpec spec, int field) {
    return spec.partitionType().fields().get(field).type();
  }

  @Override
  public int size() {
    return values.size();
  }

  @Override
  public <T> @Nullable T get(int field, Class<T> javaClass) {
    Object value = values.get(field);
    return value == null ? null : javaClass.cast(IcebergValues.to(type(spec, field), value));
  }

  @Override
  public <T> void set(int field, T value) {
    throw new UnsupportedOperationException("A partition does not change");
  }

  /** A field's value as people write it, such as {@code 2026-09} for a month. */
  @SuppressWarnings("unchecked")
  public String text(int field) {
    Transform<?, Object> transform = (Transform<?, Object>) spec.fields().get(field).transform();
    return transform.isIdentity()
        ? IcebergValues.text(type(spec, field), values.get(field))
        : transform.toHumanString(type(spec, field), get(field, Object.class));
  }

  @Override
  public String toString() {
    return IntStream.range(0, size())
        .mapToObj(i -> spec.fields().get(i).name() + "=" + text(i))
        .collect(joining("/"));
  }
}
