package dev.cadastre.internal.workload;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Bytes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The constants of a plan as our values. */
final class PlanConstants {
  private static final Pattern ESCAPED_BYTE = Pattern.compile("\\\\x(\\p{XDigit}{2})");

  private PlanConstants() {}

  /** The constant, or null if it is null, infinite in time, or not of exactly this type. */
  static @Nullable Object of(Type type, JsonNode constant) {
    JsonNode value = constant.path("value");
    if (constant.path("is_null").asBoolean(true)
        || !isOfType(type, constant.path("type"))
        || (value.isMissingNode() && !isText(type))) {
      return null;
    }
    return switch (type.typeId()) {
      case BOOLEAN -> (Object) value.asBoolean();
      case INTEGER, LONG, TIME -> (Object) value.asLong();
      case DATE ->
          Math.abs(value.asLong()) >= Integer.MAX_VALUE - 1 ? null : (Object) value.asLong();
      case TIMESTAMP, TIMESTAMP_NANO ->
          Math.abs(value.asLong()) >= Long.MAX_VALUE - 1 ? null : (Object) value.asLong();
      case FLOAT -> value.isNumber() ? (Object) (double) (float) value.asDouble() : null;
      case DOUBLE -> value.isNumber() ? (Object) value.asDouble() : null;
      case DECIMAL -> number(constant);
      case STRING -> value.asText();
      case UUID ->
          new UUID(
              value.path("upper").asLong() ^ Long.MIN_VALUE,
              value.path("lower").bigIntegerValue().longValue());
      default -> bytes(value.asText());
    };
  }

  static boolean isOfType(Type type, JsonNode planType) {
    if (!type.isPrimitiveType() || planType.path("type_info").has("collation")) {
      return false;
    }
    boolean sameScale =
        !(type instanceof Types.DecimalType decimal) || decimal.scale() == scale(planType);
    return sameScale
        && DuckTypes.sql(type).replaceFirst("\\(.*", "").equals(planType.path("id").asText());
  }

  static int scale(JsonNode planType) {
    return planType.path("type_info").path("scale").asInt();
  }

  /** An integer or decimal constant of any width. */
  static BigDecimal number(JsonNode constant) {
    JsonNode value = constant.path("value");
    BigInteger unscaled =
        value.isObject()
            ? value
                .path("upper")
                .bigIntegerValue()
                .shiftLeft(Long.SIZE)
                .add(value.path("lower").bigIntegerValue())
            : value.bigIntegerValue();
    return new BigDecimal(unscaled, scale(constant.path("type")));
  }

  /** An empty string may be left out of the plan. */
  private static boolean isText(Type type) {
    return type.typeId() == Type.TypeID.STRING || type.typeId() == Type.TypeID.BINARY;
  }

  private static Bytes bytes(String escaped) {
    String latin =
        ESCAPED_BYTE
            .matcher(escaped)
            .replaceAll(
                code ->
                    Matcher.quoteReplacement(
                        Character.toString(HexFormat.fromHexDigits(code.group(1)))));
    return Bytes.of(latin.getBytes(StandardCharsets.ISO_8859_1));
  }
}
