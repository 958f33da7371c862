package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The JSON of a log's actions. */
final class Actions {
  /** DuckDB prints a checkpoint's NaN bare, and a double would round a decimal's bounds. */
  static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .build();

  private Actions() {}

  static ObjectNode object() {
    return JSON.createObjectNode();
  }

  static ObjectNode of(String kind, JsonNode body) {
    return object().set(kind, body);
  }

  static ObjectNode parse(String text) {
    try {
      if (JSON.readTree(text) instanceof ObjectNode object) {
        return object;
      }
    } catch (JsonProcessingException e) {
      throw failure("A Delta log holds damaged JSON", e);
    }
    throw failure("A Delta log holds JSON that is no object, where one is needed.");
  }

  static String text(JsonNode node) {
    try {
      return JSON.writeValueAsString(node);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  static Map<String, String> strings(JsonNode object) {
    Map<String, String> strings = new TreeMap<>();
    object.properties().stream()
        .filter(entry -> !entry.getValue().isNull())
        .forEach(entry -> strings.put(entry.getKey(), entry.getValue().asText()));
    return strings;
  }

  static List<String> list(JsonNode array) {
    List<String> items = new ArrayList<>();
    array.forEach(item -> items.add(item.asText()));
    return items;
  }
}
