package dev.cadastre.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Bytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/** Parquet's plain encoding of one value, as statistics and bloom filters use it. */
record PlainValues(FileColumn column, Type type) {
  /** A value of a statistic, or null where it cannot be taken for a bound of this type. */
  @Nullable Object decode(byte[] bytes, boolean upper) {
    ByteBuffer little = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    if (!isComparable()) {
      return null;
    }
    return switch (physical()) {
      case "BOOLEAN" -> bytes.length == 1 ? (Object) (bytes[0] != 0) : null;
      case "INT32" -> bytes.length == 4 ? fromInteger(little.getInt(), upper) : null;
      case "INT64" -> bytes.length == 8 ? fromInteger(little.getLong(), upper) : null;
      case "FLOAT" -> bytes.length == 4 ? unlessNaN(little.getFloat()) : null;
      case "DOUBLE" -> bytes.length == 8 ? unlessNaN(little.getDouble()) : null;
      default -> fromBytes(bytes);
    };
  }

  /**
   * The bytes that a bloom filter hashes for a value, or null where equal values may differ in
   * them.
   */
  byte @Nullable [] encode(Object value) {
    if (!isComparable()
        || (column.unitsPerSecond() != 0 && column.unitsPerSecond() != ourUnitsPerSecond())) {
      return null;
    } else if (value instanceof BigDecimal decimal) {
      return decimal.scale() == ((Types.DecimalType) type).scale()
          ? encode(decimal.unscaledValue())
          : null;
    } else if (value instanceof Long number) {
      return littleEndian(number);
    } else if (value instanceof UUID id) {
      return UUIDUtil.convert(id);
    }
    return value instanceof String text
        ? text.getBytes(UTF_8)
        : value instanceof Bytes bytes ? bytes.toArray() : null;
  }

  private byte @Nullable [] encode(BigInteger unscaled) {
    if (physical().startsWith("INT")) {
      return littleEndian(unscaled.longValue());
    }
    byte[] least = unscaled.toByteArray();
    byte[] padded = new byte[column.element().getType_length()];
    if (least.length > padded.length) {
      return null;
    }
    Arrays.fill(padded, (byte) (unscaled.signum() < 0 ? -1 : 0));
    System.arraycopy(least, 0, padded, padded.length - least.length, least.length);
    return padded;
  }

  private byte[] littleEndian(long number) {
    byte[] bytes =
        ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(number).array();
    return physical().equals("INT32") ? Arrays.copyOf(bytes, Integer.BYTES) : bytes;
  }

  /** Whether the file stores the column as our type does, so that its order is ours. */
  private boolean isComparable() {
    Type stored = StoredTypes.value(column, false);
    if (column.isInt96()
        || column.unsignedBits() >= 32
        || column.annotation().equals("FLOAT16")
        || StoredTypes.obstacle(column).isPresent()) {
      return false;
    }
    Type.TypeID theirs = stored.typeId();
    return switch (type.typeId()) {
      case INTEGER, LONG -> theirs == Type.TypeID.INTEGER || theirs == Type.TypeID.LONG;
      case TIMESTAMP, TIMESTAMP_NANO -> theirs == Type.TypeID.TIMESTAMP;
      case DOUBLE -> DuckTypes.isFloating(stored);
      case DECIMAL ->
          stored instanceof Types.DecimalType decimal
              && decimal.scale() == ((Types.DecimalType) type).scale();
      case UUID ->
          (theirs == Type.TypeID.UUID || theirs == Type.TypeID.BINARY)
              && column.element().getType_length() == 16;
      case STRING, BINARY, FIXED -> theirs == Type.TypeID.STRING || theirs == Type.TypeID.BINARY;
      case BOOLEAN, DATE, TIME, FLOAT -> theirs == type.typeId();
      default -> false;
    };
  }

  private @Nullable Object fromInteger(long number, boolean upper) {
    if (type instanceof Types.DecimalType decimal) {
      return BigDecimal.valueOf(number, decimal.scale());
    } else if (type.typeId() == Type.TypeID.INTEGER && number != (int) number) {
      return null;
    }
    long theirs = column.unitsPerSecond();
    if (theirs > ourUnitsPerSecond()) {
      return Math.floorDiv(number, theirs / ourUnitsPerSecond()) + (upper ? 1 : 0);
    }
    long factor = theirs == 0 ? 1 : ourUnitsPerSecond() / theirs;
    return Math.abs((double) number * factor) < Long.MAX_VALUE || factor == 1
        ? (Object) (number * factor)
        : null;
  }

  private @Nullable Object fromBytes(byte[] bytes) {
    if (type instanceof Types.DecimalType decimal) {
      return bytes.length == 0 ? null : new BigDecimal(new BigInteger(bytes), decimal.scale());
    } else if (type.typeId() == Type.TypeID.STRING) {
      String text = new String(bytes, UTF_8);
      return Arrays.equals(text.getBytes(UTF_8), bytes) ? text : null;
    } else if (type.typeId() == Type.TypeID.UUID) {
      return bytes.length == 16 ? UUIDUtil.convert(bytes) : null;
    }
    return Bytes.of(bytes);
  }

  private static @Nullable Object unlessNaN(double value) {
    return Double.isNaN(value) ? null : value;
  }

  private long ourUnitsPerSecond() {
    return type.typeId() == Type.TypeID.TIMESTAMP_NANO ? 1_000_000_000 : 1_000_000;
  }

  private String physical() {
    return String.valueOf(column.element().getType());
  }
}
