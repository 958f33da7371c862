package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one value of a change event: by the name in its schema or, without one, by its column's
 * type.
 */
record DebeziumValues(String place) {
  private static final String PLACEHOLDER = "__debezium_unavailable_value";

  private static final long YEAR_10000_IN_MILLIS = 253_402_300_800_000L;

  static JsonNode field(JsonNode struct, String name) {
    return struct
        .path("fields")
        .valueStream()
        .filter(field -> field.path("field").asText().equals(name))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  static boolean isWithheld(JsonNode value) {
    String text = value.isArray() && value.size() == 1 ? value.path(0).asText() : value.asText();
    boolean asNumbers =
        value.isArray()
            && value
                .valueStream()
                .map(code -> Character.toString(code.asInt() & 0x7F))
                .collect(joining())
                .equals(PLACEHOLDER);
    return text.equals(PLACEHOLDER)
        || text.equals(Base64.getEncoder().encodeToString(PLACEHOLDER.getBytes(UTF_8)))
        || asNumbers
        || value.has(PLACEHOLDER);
  }

  JsonNode decode(JsonNode value, JsonNode schema, @Nullable Type type) {
    String name = schema.path("name").asText();
    String kind = name.substring(name.lastIndexOf('.') + 1);
    try {
      if (value.isNull()) {
        return value;
      } else if (value.isArray()) {
        ArrayNode items = JsonNodeFactory.instance.arrayNode();
        value.forEach(
            item ->
                items.add(
                    decode(
                        item,
                        schema.path("items"),
                        type != null && type.isListType()
                            ? type.asListType().elementType()
                            : null)));
        return items;
      } else if (value.has("scale") && value.has("value") && value.size() == 2) {
        return decimal(value.path("value").asText(), value.path("scale").asInt());
      } else if (kind.equals("Decimal") && value.isTextual()) {
        return decimal(value.asText(), schema.path("parameters").path("scale").asInt());
      } else if (schema.isMissingNode()
          && type instanceof Types.DecimalType decimal
          && value.isTextual()) {
        return bareDecimal(value, decimal);
      }
      return value.isIntegralNumber()
          ? time(value, schema.isMissingNode() ? guess(value.asLong(), type) : kind)
          : value;
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      throw badInput(
          place
              + ": "
              + value
              + " is not a valid "
              + (kind.isEmpty() ? String.valueOf(type) : kind)
              + ".");
    }
  }

  private JsonNode bareDecimal(JsonNode value, Types.DecimalType type) {
    String text = value.asText();
    boolean encoded = text.length() % 4 == 0 && text.matches("[A-Za-z0-9+/]+={0,2}");
    if (encoded && type.scale() == 0 && text.matches("\\d+")) {
      throw badInput(
          place
              + ": '"
              + text
              + "' may be a number or Base64. Send the events with their schemas (value.converter.schemas.enable=true).");
    }
    return encoded ? decimal(text, type.scale()) : value;
  }

  private static JsonNode decimal(String base64, int scale) {
    return new DecimalNode(
        new BigDecimal(new BigInteger(Base64.getDecoder().decode(base64)), scale));
  }

  /** Without a schema, a timestamp's unit shows in its size, except within 8 years of 1970. */
  private static String guess(long number, @Nullable Type type) {
    long size = Math.abs(number);
    return switch (type == null ? Type.TypeID.UNKNOWN : type.typeId()) {
      case DATE -> "Date";
      case TIME -> "MicroTime";
      case TIMESTAMP, TIMESTAMP_NANO ->
          size < YEAR_10000_IN_MILLIS
              ? "Timestamp"
              : size < 1000 * YEAR_10000_IN_MILLIS ? "MicroTimestamp" : "NanoTimestamp";
      default -> "";
    };
  }

  private static JsonNode time(JsonNode value, String kind) {
    ChronoUnit unit =
        kind.startsWith("Micro")
            ? ChronoUnit.MICROS
            : kind.startsWith("Nano") ? ChronoUnit.NANOS : ChronoUnit.MILLIS;
    if (kind.equals("Date")) {
      return new TextNode(LocalDate.ofEpochDay(value.asLong()).toString());
    } else if (kind.matches("(Micro|Nano)?Timestamp")) {
      return new TextNode(
          DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
              Instant.EPOCH.plus(value.asLong(), unit).atOffset(ZoneOffset.UTC)));
    }
    return kind.matches("(Micro|Nano)?Time")
        ? new TextNode(
            DateTimeFormatter.ISO_LOCAL_TIME.format(
                LocalTime.ofNanoOfDay(Duration.of(value.asLong(), unit).toNanos())))
        : value;
  }
}
