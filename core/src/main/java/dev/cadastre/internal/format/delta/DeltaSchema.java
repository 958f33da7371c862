package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.parquet.FileColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * A table's columns in Iceberg's types. Most Delta tables have no ids for them, and a stored layout
 * needs some. So an id is a hash of the physical path and the kind of value, which outlasts
 * renames, moves and new columns.
 */
final class DeltaSchema {
  static final String PHYSICAL_NAME = "delta.columnMapping.physicalName";
  static final String MAPPED_ID = "delta.columnMapping.id";

  /** Above the ids that files hold, and below those that changes use for their own columns. */
  private static final int FIRST_ID = 100_000_000;

  private static final int IDS = 800_000_000;
  private static final int DEEPEST = 64;
  private static final Pattern DECIMAL =
      Pattern.compile("decimal\\(\\s*(\\d+)\\s*,\\s*(\\d+)\\s*\\)");

  private final String table;
  private final boolean mapped;
  private final Map<Integer, Field> fields = new LinkedHashMap<>();
  private final Schema schema;

  /**
   * What Delta says of a field, or of a list's or a map's part.
   *
   * @param type its Delta type, if that is a plain one
   */
  record Field(String physicalName, String type, JsonNode metadata) {}

  DeltaSchema(String table, String json, boolean mapped) {
    this.table = table;
    this.mapped = mapped;
    this.schema = new Schema(members(Actions.parse(json), List.of()));
  }

  Schema schema() {
    return schema;
  }

  Field field(int id) {
    return requireNonNull(fields.get(id));
  }

  Map<Integer, Field> fields() {
    return fields;
  }

  /** The physical names from a column down to one of its structs' fields. */
  List<String> physicalPath(int id) {
    return Fields.path(schema, id).stream()
        .map(step -> field(step.fieldId()).physicalName())
        .toList();
  }

  /** The names under which files hold the columns. */
  List<MappedField> names() {
    return schema.columns().stream().map(column -> name(column, null)).toList();
  }

  /** The same for a file in which the mapped ids count, and not the names. */
  List<MappedField> namesIn(FileColumn root) {
    return schema.columns().stream().map(column -> name(column, root)).toList();
  }

  private MappedField name(NestedField field, @Nullable FileColumn parent) {
    Field own = field(field.fieldId());
    FileColumn stored = null;
    String name = own.physicalName();
    if (parent != null && parent.kind() == FileColumn.Kind.STRUCT) {
      int id = own.metadata().path(MAPPED_ID).asInt(-1);
      stored =
          parent.children().stream()
              .filter(
                  child -> child.element().isSetField_id() && child.element().getField_id() == id)
              .findFirst()
              .orElse(null);
      if (stored != null) {
        name = stored.name();
      } else if (parent.member(name).isPresent()) {
        name = "cadastre$absent";
      }
    } else if (parent != null && !parent.children().isEmpty()) {
      stored = parent.children().get(name.equals("value") ? parent.children().size() - 1 : 0);
    }
    if (!field.type().isNestedType()) {
      return MappedField.of(field.fieldId(), name);
    }
    FileColumn holder = stored;
    return MappedField.of(
        field.fieldId(),
        name,
        MappedFields.of(
            field.type().asNestedType().fields().stream()
                .map(inner -> name(inner, holder))
                .toList()));
  }

  private List<NestedField> members(JsonNode struct, List<String> path) {
    List<NestedField> members = new ArrayList<>();
    for (JsonNode member : struct.path("fields")) {
      String name = member.path("name").asText();
      JsonNode metadata = member.path("metadata");
      members.add(
          NestedField.from(
                  field(
                      name,
                      mapped ? metadata.path(PHYSICAL_NAME).asText(name) : name,
                      member.path("type"),
                      metadata,
                      path))
              .isOptional(member.path("nullable").asBoolean(true))
              .withDoc(metadata.path("comment").textValue())
              .build());
    }
    return members;
  }

  private NestedField field(
      String name, String physical, JsonNode json, JsonNode metadata, List<String> outer) {
    List<String> path = Stream.concat(outer.stream(), Stream.of(physical)).toList();
    if (path.size() > DEEPEST) {
      throw badInput("Column '" + name + "' nests deeper than the limit of " + DEEPEST + ".");
    }
    Type type = json.isTextual() ? plain(name, json.asText()) : nested(name, json, path);
    String kind = type.typeId().name().replace("INTEGER", "LONG").replace("FLOAT", "DOUBLE");
    int id =
        FIRST_ID
            + Math.floorMod(
                UUID.nameUUIDFromBytes((String.join("\n", path) + "\n" + kind).getBytes(UTF_8))
                    .getLeastSignificantBits(),
                IDS);
    while (fields.putIfAbsent(id, new Field(physical, json.asText(), metadata)) != null) {
      id++;
    }
    return NestedField.optional(id, name, type);
  }

  private Type nested(String name, JsonNode json, List<String> path) {
    JsonNode none = MissingNode.getInstance();
    String kind = json.path("type").asText();
    if (kind.equals("struct")) {
      return Types.StructType.of(members(json, path));
    } else if (kind.equals("array")) {
      NestedField element = field(name, "element", json.path("elementType"), none, path);
      return json.path("containsNull").asBoolean(true)
          ? Types.ListType.ofOptional(element.fieldId(), element.type())
          : Types.ListType.ofRequired(element.fieldId(), element.type());
    } else if (kind.equals("map")) {
      NestedField key = field(name, "key", json.path("keyType"), none, path);
      NestedField value = field(name, "value", json.path("valueType"), none, path);
      return json.path("valueContainsNull").asBoolean(true)
          ? Types.MapType.ofOptional(key.fieldId(), value.fieldId(), key.type(), value.type())
          : Types.MapType.ofRequired(key.fieldId(), value.fieldId(), key.type(), value.type());
    }
    return plain(name, kind);
  }

  private Type plain(String name, String type) {
    Matcher decimal = DECIMAL.matcher(type);
    if (decimal.matches()) {
      return Types.DecimalType.of(
          Integer.parseInt(decimal.group(1)), Integer.parseInt(decimal.group(2)));
    }
    return switch (type) {
      case "byte", "short", "integer" -> Types.IntegerType.get();
      case "long", "float", "double", "boolean", "string", "binary", "date" ->
          Types.fromPrimitiveString(type);
      case "timestamp" -> Types.TimestampType.withZone();
      case "timestamp_ntz" -> Types.TimestampType.withoutZone();
      default ->
          throw badInput(
              "Column '%s' of the Delta table %s has the type %s, which is not supported. Use the engine that wrote it."
                  .formatted(name, table, type));
    };
  }
}
