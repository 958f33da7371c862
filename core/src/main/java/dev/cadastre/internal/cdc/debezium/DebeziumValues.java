package dev.cadastre.internal.cdc.debezium;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.load.text.ColumnNames;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the values of one column of change events: as their schema says, or else as the user
 * does, or else in the only way that fits the column's type.
 */
public final class DebeziumValues {
  private static final Pattern ENCODINGS =
      Pattern.compile("text|base64(:-?\\d{1,2})?|hex|days|millis|micros|nanos");
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]+={0,2}");
  private static final Pattern NUMBER = Pattern.compile("\\+?\\d+([Ee]\\+?\\d+)?");
  private static final Pattern HEX = Pattern.compile("\\p{XDigit}+");

  public static final String PLACEHOLDER = "__debezium_unavailable_value";
  private static final byte[] PLACEHOLDER_BYTES = PLACEHOLDER.getBytes(UTF_8);

  /** The placeholder as text, as bytes in each encoding, and as an hstore written in JSON. */
  private static final Set<String> PLACEHOLDERS =
      Set.of(
          PLACEHOLDER,
          Base64.getEncoder().encodeToString(PLACEHOLDER_BYTES),
          HexFormat.of().formatHex(PLACEHOLDER_BYTES),
          "{\"" + PLACEHOLDER + "\":\"" + PLACEHOLDER + "\"}",
          UUID.nameUUIDFromBytes(PLACEHOLDER_BYTES).toString());

  /** The impossible points that stand for a withheld geometry and geography, as Base64 of WKB. */
  private static final Set<String> PLACEHOLDER_POINTS =
      Set.of("AQEAACDmEAAAAAAA/IPXl8EAAAD8g9eXwQ==", "AQEAACDmEAAADCHn/f9/ZkAYQs77/39WQA==");

  private final String column;
  private final @Nullable Type columnType;
  private final String encoding;
  private String guessedUnit = "";
  private String rounded = "";
  private @Nullable String firstRounding;

  /** {@code type} is null if the table lacks the column. */
  DebeziumValues(String column, @Nullable Type type, MergeOptions options) {
    this.column = column;
    this.columnType = type;
    this.encoding =
        options.decodings().entrySet().stream()
            .filter(entry -> entry.getKey().equalsIgnoreCase(column))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse("");
  }

  public static void checkEncoding(String column, String encoding) {
    if (!ENCODINGS.matcher(encoding).matches()) {
      throw badInput(
          "--decode %s=%s names no encoding. Use text, base64, base64:SCALE, hex, days, millis, micros or nanos."
              .formatted(column, encoding));
    }
  }

  /** Whether a value stands for a large one that did not change, and so was not sent. */
  static boolean isWithheld(JsonNode value) {
    if (value.isObject()) {
      return value.has(PLACEHOLDER) || PLACEHOLDER_POINTS.contains(value.path("wkb").asText());
    } else if (!value.isArray()) {
      return value.isTextual() && PLACEHOLDERS.contains(value.asText());
    } else if (value.size() == 1) {
      return isWithheld(value.path(0));
    }
    return value.size() == PLACEHOLDER_BYTES.length
        && IntStream.range(0, value.size())
            .allMatch(i -> value.path(i).asDouble() == PLACEHOLDER_BYTES[i]);
  }

  /** The value as a plain JSON file would have it. {@code schema} may be a missing node. */
  JsonNode decode(JsonNode value, JsonNode schema, String connector, String place) {
    try {
      JsonNode decoded = exactly(value, schema, columnType, connector);
      if (firstRounding == null && !rounded.isEmpty()) {
        firstRounding = "%s, column '%s': %s".formatted(place, column, rounded);
      }
      return decoded;
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      String meaning = DebeziumTypes.meaning(schema);
      String problem =
          meaning.isEmpty() && !encoding.isEmpty()
              ? "cannot be read as " + encoding + ". Check --decode."
              : "is not a valid " + (meaning.isEmpty() ? columnType : meaning) + ".";
      throw badInput("%s, column '%s': %s %s".formatted(place, column, value, problem));
    } catch (CadastreException e) {
      throw badInput("%s, column '%s': %s".formatted(place, column, e.getMessage()));
    }
  }

  /** The first value that the column would round although its schema promises every digit. */
  Optional<String> rounding() {
    return Optional.ofNullable(firstRounding);
  }

  private JsonNode exactly(JsonNode value, JsonNode schema, @Nullable Type type, String connector) {
    JsonNode decoded = decode(value, schema, type, connector);
    boolean single = type instanceof Types.FloatType;
    boolean finer =
        DebeziumTypes.meaning(schema).endsWith("Decimal")
            || (single && schema.path("type").asText().matches("double|float64"));
    if (finer && decoded.isBigDecimal() && (single || type instanceof Types.DoubleType)) {
      BigDecimal number = decoded.decimalValue().stripTrailingZeros();
      double kept = single ? number.floatValue() : number.doubleValue();
      MathContext digits = new MathContext(number.precision(), RoundingMode.HALF_EVEN);
      if (!Double.isFinite(kept) || new BigDecimal(kept).round(digits).compareTo(number) != 0) {
        rounded = decoded + " would lose digits as a " + type + ".";
      }
    }
    return decoded;
  }

  private JsonNode decode(JsonNode value, JsonNode schema, @Nullable Type type, String connector) {
    String meaning = DebeziumTypes.meaning(schema);
    if (isScaled(value, type)) {
      return decimal(value.path("value").asText(), value.path("scale").asInt());
    } else if (value.isContainerNode()) {
      return nested(value, schema, type, connector);
    } else if (value.isIntegralNumber()) {
      return integer(value, meaning, type, connector);
    } else if (!value.isTextual()) {
      return value;
    } else if (meaning.equals("Decimal")) {
      return decimal(value.asText(), schema.path("parameters").path("scale").asInt());
    } else if (isEncodedNumber(value.asText(), type)) {
      if (encoding.equals("base64")) {
        return decimal(value.asText(), 0);
      }
      throw ambiguous(
          value + " is no number, unless it is a decimal in Base64", "base64:SCALE if it is");
    } else if (schema.path("type").asText().equals("bytes") && !encoding.startsWith("base64:")) {
      return value;
    }
    Type.TypeID kind = type == null ? Type.TypeID.UNKNOWN : type.typeId();
    if (kind == Type.TypeID.BINARY || kind == Type.TypeID.FIXED) {
      return bytes(value.asText());
    } else if (encoding.startsWith("base64:")) {
      return decimal(value.asText(), Integer.parseInt(encoding.substring("base64:".length())));
    } else if (type instanceof Types.DecimalType decimal && schema.isMissingNode()) {
      return bareDecimal(value, decimal);
    }
    return new TextNode(DebeziumTimes.withoutOffset(value.asText(), meaning, type));
  }

  /** Whether a column of integers or floating-point numbers is given Base64 without a scale. */
  private boolean isEncodedNumber(String text, @Nullable Type type) {
    boolean whole = type instanceof Types.IntegerType || type instanceof Types.LongType;
    if (!isBase64(text) || !(whole || (type != null && DuckTypes.isFloating(type)))) {
      return false;
    } else if (whole && encoding.equals("base64")) {
      return true;
    }
    return encoding.isEmpty()
        && !NUMBER.matcher(text).matches()
        && !text.equalsIgnoreCase("Infinity");
  }

  /** A decimal that brings its own scale. */
  private static boolean isScaled(JsonNode value, @Nullable Type type) {
    return value.size() == 2
        && value.path("scale").isInt()
        && value.path("value").isTextual()
        && isBase64(value.path("value").asText())
        && (type == null || type.isPrimitiveType());
  }

  private JsonNode nested(JsonNode value, JsonNode schema, @Nullable Type type, String connector) {
    if (value.isArray()) {
      Type element = type != null && type.isListType() ? type.asListType().elementType() : null;
      ArrayNode items = JsonNodeFactory.instance.arrayNode();
      value.forEach(item -> items.add(exactly(item, schema.path("items"), element, connector)));
      return items;
    }
    ObjectNode members = JsonNodeFactory.instance.objectNode();
    for (Map.Entry<String, JsonNode> member : value.properties()) {
      JsonNode inner =
          schema.has("values")
              ? schema.path("values")
              : DebeziumTypes.field(schema, member.getKey());
      Type innerType = memberType(type, member.getKey());
      members.set(member.getKey(), exactly(member.getValue(), inner, innerType, connector));
    }
    return members;
  }

  private static @Nullable Type memberType(@Nullable Type type, String name) {
    if (type == null || type.isPrimitiveType() || type.isListType()) {
      return null;
    } else if (type.isMapType()) {
      return type.asMapType().valueType();
    }
    NestedField member = ColumnNames.find(type.asStructType().fields(), name);
    return member == null ? null : member.type();
  }

  private JsonNode integer(JsonNode value, String meaning, @Nullable Type type, String connector) {
    if (DebeziumTimes.isCounted(meaning)) {
      return new TextNode(
          DebeziumTimes.declared(value.bigIntegerValue().longValueExact(), meaning));
    }
    boolean told = DebeziumTimes.isUnit(encoding);
    if (type == null ? !told : !DebeziumTimes.isTime(type)) {
      return value;
    }
    long count = value.bigIntegerValue().longValueExact();
    if (told) {
      return new TextNode(DebeziumTimes.counted(count, encoding, type));
    }
    String unit = DebeziumTimes.onlyUnit(count, type, connector);
    if (unit.isEmpty() || (count != 0 && !guessedUnit.isEmpty() && !guessedUnit.equals(unit))) {
      throw ambiguous(value + " is a count of an unknown unit", "days, millis, micros or nanos");
    } else if (count != 0 && type != null && type.equals(columnType)) {
      guessedUnit = unit;
    }
    return new TextNode(DebeziumTimes.counted(count, unit, type));
  }

  private JsonNode bareDecimal(JsonNode value, Types.DecimalType type) {
    String text = value.asText();
    if (encoding.equals("base64")) {
      return decimal(text, type.scale());
    } else if (encoding.equals("text") || !isBase64(text)) {
      return value;
    } else if (NUMBER.matcher(text).matches()) {
      throw ambiguous(value + " may be a number or Base64", "text or base64:SCALE");
    }
    throw ambiguous(
        value + " is a decimal in Base64, whose scale only the source knows",
        "base64:SCALE, or base64 if the scale is the column's");
  }

  /** Bytes as Base64, which is how plain files give them. */
  private JsonNode bytes(String text) {
    boolean hex = text.length() % 2 == 0 && HEX.matcher(text).matches();
    if (encoding.isEmpty() && hex && isBase64(text)) {
      throw ambiguous("the bytes may be in hex or in Base64", "hex or base64");
    } else if (encoding.equals("hex") || (encoding.isEmpty() && hex)) {
      return new TextNode(Base64.getEncoder().encodeToString(HexFormat.of().parseHex(text)));
    } else if (encoding.equals("text")) {
      return new TextNode(Base64.getEncoder().encodeToString(text.getBytes(UTF_8)));
    }
    return new TextNode(text.replace('-', '+').replace('_', '/'));
  }

  private CadastreException ambiguous(String doubt, String choices) {
    return badInput("%s. Pass --decode %s=ENCODING with %s.".formatted(doubt, column, choices));
  }

  private static boolean isBase64(String text) {
    return text.length() % 4 == 0 && BASE64.matcher(text).matches();
  }

  private static JsonNode decimal(String base64, int scale) {
    return new DecimalNode(
        new BigDecimal(new BigInteger(Base64.getDecoder().decode(base64)), scale));
  }
}
