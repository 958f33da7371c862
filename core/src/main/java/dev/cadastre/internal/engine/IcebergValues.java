package dev.cadastre.internal.engine;

import dev.cadastre.internal.layout.Bytes;
import dev.cadastre.internal.layout.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.UUID;
import java.util.function.Function;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/** Converts between the values of {@link Values} and those that Iceberg uses inside. */
public final class IcebergValues {
  private IcebergValues() {}

  public static Object from(Object stored) {
    if (stored instanceof Integer number) {
      return number.longValue();
    } else if (stored instanceof Float number) {
      return number.doubleValue();
    } else if (stored instanceof CharSequence text) {
      return text.toString();
    } else if (stored instanceof ByteBuffer bytes) {
      return Bytes.of(ByteBuffers.toByteArray(bytes));
    }
    return stored instanceof byte[] bytes ? Bytes.of(bytes) : stored;
  }

  public static Object to(Type type, Object value) {
    return switch (type.typeId()) {
      case INTEGER, DATE -> (Object) Math.toIntExact((Long) value);
      case FLOAT -> (Object) ((Double) value).floatValue();
      case DECIMAL -> ((BigDecimal) value).setScale(((Types.DecimalType) type).scale());
      case BINARY, FIXED -> ByteBuffer.wrap(((Bytes) value).toArray());
      default -> value;
    };
  }

  /** A partition transform on our values. A void transform gives null. */
  @SuppressWarnings("unchecked")
  public static Function<Object, @Nullable Object> bind(Transform<?, ?> transform, Type source) {
    Function<Object, Object> bound = ((Transform<Object, Object>) transform).bind(source);
    return value -> {
      Object result = bound.apply(to(source, value));
      return result == null ? null : from(result);
    };
  }

  /** A value as people write it. */
  public static String text(Type type, @Nullable Object value) {
    if (value instanceof Long count) {
      return switch (type.typeId()) {
        case DATE -> LocalDate.ofEpochDay(count).toString();
        case TIME -> DateTimeUtil.microsToIsoTime(count);
        case TIMESTAMP ->
            DateTimeUtil.microsToIsoTimestamp(count).replace('T', ' ')
                + (DuckTypes.hasZone(type) ? "Z" : "");
        case TIMESTAMP_NANO -> DateTimeUtil.nanosToIsoTimestamp(count).replace('T', ' ');
        default -> count.toString();
      };
    } else if (value instanceof BigDecimal number) {
      return number.toPlainString();
    }
    return value instanceof Bytes bytes ? bytes.hex() : String.valueOf(value);
  }

  /** The class of a type's values. */
  public static Class<?> classOf(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN -> Boolean.class;
      case FLOAT, DOUBLE -> Double.class;
      case DECIMAL -> BigDecimal.class;
      case STRING -> String.class;
      case UUID -> UUID.class;
      case BINARY, FIXED -> Bytes.class;
      default -> Long.class;
    };
  }
}
