package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.cadastre.internal.engine.DuckTypes;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Writes new columns as a Delta schema has them, and notes what they need. */
final class NewFields {
  static final String HIGHEST_ID = "delta.columnMapping.maxColumnId";

  private final String tableId;
  private final boolean mapped;
  private long highestId;
  private boolean localTimes;

  NewFields(String tableId, boolean mapped, long highestId) {
    this.tableId = tableId;
    this.mapped = mapped;
    this.highestId = highestId;
  }

  long highestId() {
    return highestId;
  }

  /** Whether a timestamp without a zone was among them. */
  boolean hasLocalTimes() {
    return localTimes;
  }

  ObjectNode struct(List<NestedField> members) {
    ObjectNode struct = Actions.object().put("type", "struct");
    ArrayNode list = struct.putArray("fields");
    members.forEach(member -> list.add(field(member)));
    return struct;
  }

  ObjectNode field(NestedField field) {
    ObjectNode metadata = Actions.object();
    if (mapped) {
      highestId++;
      // A write's files are made before its commit, and both must arrive at one name.
      metadata
          .put(DeltaSchema.MAPPED_ID, highestId)
          .put(
              DeltaSchema.PHYSICAL_NAME,
              "col-"
                  + UUID.nameUUIDFromBytes(
                      (tableId + " " + highestId + " " + field.name()).getBytes(UTF_8)));
    } else if (field.name().chars().anyMatch(character -> " ,;{}()\n\t=".indexOf(character) >= 0)) {
      throw badInput(
          "Delta allows the name '%s' only under column mapping. Rename the column, or create the table with 'delta.columnMapping.mode'='name'."
              .formatted(field.name()));
    }
    if (field.doc() != null) {
      metadata.put("comment", field.doc());
    }
    ObjectNode json = Actions.object().put("name", field.name());
    json.set("type", type(field.name(), field.type()));
    return json.put("nullable", field.isOptional()).set("metadata", metadata);
  }

  private JsonNode type(String name, Type type) {
    if (type.isStructType()) {
      return struct(type.asStructType().fields());
    } else if (type.isListType()) {
      return Actions.object()
          .put("type", "array")
          .put("containsNull", type.asListType().isElementOptional())
          .set("elementType", type(name, type.asListType().elementType()));
    } else if (type.isMapType()) {
      ObjectNode map =
          Actions.object()
              .put("type", "map")
              .put("valueContainsNull", type.asMapType().isValueOptional());
      map.set("keyType", type(name, type.asMapType().keyType()));
      return map.set("valueType", type(name, type.asMapType().valueType()));
    }
    localTimes |= type.equals(Types.TimestampType.withoutZone());
    return TextNode.valueOf(
        switch (type.typeId()) {
          case INTEGER -> "integer";
          case TIMESTAMP -> DuckTypes.hasZone(type) ? "timestamp" : "timestamp_ntz";
          case LONG, FLOAT, DOUBLE, BOOLEAN, STRING, BINARY, DATE, DECIMAL ->
              type.toString().replace(" ", "");
          default ->
              throw badInput(
                  "Column '%s' has the type %s, which Delta lacks. Cast it, as in CAST(... AS VARCHAR)."
                      .formatted(name, type));
        });
  }
}
