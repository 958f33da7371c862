package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.storage.Locations;
import java.io.Serializable;
import java.net.URLDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An add or a remove. It keeps the action as text, which takes a fraction of a tree's memory.
 *
 * @param path decoded, and relative to the table unless it is absolute
 * @param vector the id of its deletion vector, or empty
 * @param rows -1 if the action does not say
 * @param version the commit that added its path, as far as the log tells
 */
record LoggedFile(String path, String vector, long bytes, long rows, long version, String json)
    implements Serializable {
  private static final Pattern ROWS =
      Pattern.compile("^\\s*\\{\\s*\"numRecords\"\\s*:\\s*(\\d{1,18})\\s*[,}]");
  private static final Pattern ABSOLUTE = Pattern.compile("(?s)/.*|[A-Za-z][A-Za-z0-9+.-]*:/.*");

  static LoggedFile of(JsonNode action, long version) {
    if (!action.path("path").isTextual()) {
      throw failure("A Delta log has a file action without a path.");
    }
    JsonNode vector = action.path("deletionVector");
    String id = "";
    if (vector.isObject()) {
      id =
          vector.path("storageType").asText()
              + vector.path("pathOrInlineDv").asText()
              + (vector.hasNonNull("offset") ? "@" + vector.path("offset").asLong() : "");
    }
    Matcher first = ROWS.matcher(action.path("stats").asText(""));
    long rows =
        first.find()
            ? Long.parseLong(first.group(1))
            : statistics(action).path("numRecords").asLong(-1);
    return new LoggedFile(
        decode(action.path("path").asText()),
        id,
        action.path("size").asLong(),
        rows,
        version,
        Actions.text(action));
  }

  /** Statistics are optional, so those that cannot be read count as none. */
  static JsonNode statistics(JsonNode action) {
    if (!action.hasNonNull("stats")) {
      return action.path("stats_parsed");
    }
    try {
      return Actions.JSON.readTree(action.path("stats").asText());
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  static String decode(String uri) {
    try {
      return URLDecoder.decode(uri.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw failure("A Delta log names the file " + uri + ", which is no valid URI.");
    }
  }

  static String locate(String root, String path) {
    return ABSOLUTE.matcher(path).matches() ? Locations.canonical(path) : root + "/" + path;
  }

  /** What tells it from every other logical file. */
  String key() {
    return vector.isEmpty() ? path : path + "\n" + vector;
  }

  ObjectNode action() {
    return Actions.parse(json);
  }

  LoggedFile addedIn(long earlier) {
    return new LoggedFile(path, vector, bytes, rows, earlier, json);
  }
}
