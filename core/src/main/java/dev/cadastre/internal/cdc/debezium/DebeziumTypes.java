package dev.cadastre.internal.cdc.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.cadastre.internal.load.text.ColumnNames;
import dev.cadastre.internal.table.TypePromotion;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Gathers the columns that the schemas of change events declare. */
final class DebeziumTypes {
  private static final int MOST_DIGITS = 38;

  private List<NestedField> columns = List.of();
  private JsonNode last = MissingNode.getInstance();
  private final List<NestedField> table;

  /** {@code table} is the columns that the table has already. */
  DebeziumTypes(List<NestedField> table) {
    this.table = table;
  }

  /** The schema of a struct's field, or a missing node. */
  static JsonNode field(JsonNode struct, String name) {
    for (JsonNode field : struct.path("fields")) {
      if (field.path("field").asText().equals(name)) {
        return field;
      }
    }
    return MissingNode.getInstance();
  }

  /** What a value stands for, such as {@code MicroTimestamp}; empty if its schema does not say. */
  static String meaning(JsonNode schema) {
    String name = schema.path("name").asText();
    boolean known = name.startsWith("io.debezium.") || name.startsWith("org.apache.kafka.");
    return known ? name.substring(name.lastIndexOf('.') + 1) : "";
  }

  /** Every column so far, with a type that holds all that it was declared as. */
  List<NestedField> columns() {
    return columns;
  }

  void see(JsonNode envelope, String place) {
    JsonNode row = field(envelope, "after");
    if (!row.isMissingNode() && !row.equals(last)) {
      last = row;
      List<NestedField> typed =
          members(row).stream()
              .filter(column -> column.type() != Types.UnknownType.get())
              // The table settles whether its own times have a zone.
              .filter(
                  column ->
                      !DebeziumTimes.isTime(column.type())
                          || ColumnNames.find(table, column.name()) == null)
              .toList();
      columns = TypePromotion.union(columns, typed, place, true);
    }
  }

  private static List<NestedField> members(JsonNode struct) {
    List<NestedField> members = new ArrayList<>();
    for (JsonNode field : struct.path("fields")) {
      members.add(NestedField.optional(members.size(), field.path("field").asText(), type(field)));
    }
    return members;
  }

  private static Type type(JsonNode schema) {
    return switch (meaning(schema)) {
      case "Decimal" -> decimal(schema.path("parameters"));
      case "VariableScaleDecimal" -> Types.DecimalType.of(MOST_DIGITS, 18);
      case "Date", "IsoDate" -> Types.DateType.get();
      case "Time", "MicroTime", "NanoTime", "IsoTime", "ZonedTime" -> Types.TimeType.get();
      case "Timestamp", "MicroTimestamp", "NanoTimestamp", "IsoTimestamp" ->
          Types.TimestampType.withoutZone();
      case "ZonedTimestamp" -> Types.TimestampType.withZone();
      case "Uuid" -> Types.UUIDType.get();
      default -> plain(schema);
    };
  }

  private static Type plain(JsonNode schema) {
    return switch (schema.path("type").asText()) {
      case "boolean" -> Types.BooleanType.get();
      case "int8", "int16", "int32" -> Types.IntegerType.get();
      case "int64" -> Types.LongType.get();
      case "float", "float32" -> Types.FloatType.get();
      case "double", "float64" -> Types.DoubleType.get();
      case "string" -> Types.StringType.get();
      case "bytes" -> Types.BinaryType.get();
      case "array" -> Types.ListType.ofOptional(0, type(schema.path("items")));
      case "map" ->
          Types.MapType.ofOptional(0, 1, type(schema.path("keys")), type(schema.path("values")));
      case "struct" -> Types.StructType.of(members(schema));
      default -> Types.UnknownType.get();
    };
  }

  /** A decimal with more digits than a table's can have keeps them all as text. */
  private static Type decimal(JsonNode parameters) {
    int scale = parameters.path("scale").asInt();
    int digits = parameters.path("connect.decimal.precision").asInt(MOST_DIGITS);
    // Oracle's NUMBER(5, -2) has seven digits, and its NUMBER(2, 5) has five.
    digits = Math.max(digits - Math.min(scale, 0), scale);
    return digits > MOST_DIGITS
        ? Types.StringType.get()
        : Types.DecimalType.of(digits, Math.max(scale, 0));
  }
}
