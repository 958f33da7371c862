package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.TokenCursor;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Iceberg's types in DuckDB, and DuckDB's in Iceberg. */
public final class DuckTypes {
  private static final int DEEPEST = 64;

  private final String column;
  private final TokenCursor in;
  private int ids;

  private DuckTypes(String column, String type) {
    this.column = column;
    this.in = new TokenCursor(type);
  }

  public static String sql(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, FLOAT, DOUBLE, DATE, TIME, UUID -> type.typeId().name();
      case LONG -> "BIGINT";
      case STRING, UNKNOWN -> "VARCHAR";
      case BINARY, FIXED -> "BLOB";
      case TIMESTAMP -> hasZone(type) ? "TIMESTAMP WITH TIME ZONE" : "TIMESTAMP";
      case DECIMAL -> type.toString().toUpperCase(Locale.ROOT).replace(" ", "");
      case LIST -> sql(type.asListType().elementType()) + "[]";
      case MAP ->
          "MAP(" + sql(type.asMapType().keyType()) + ", " + sql(type.asMapType().valueType()) + ")";
      case STRUCT -> "STRUCT(" + definitions(type.asStructType().fields()) + ")";
      default -> {
        if (type.equals(Types.TimestampNanoType.withoutZone())) {
          yield "TIMESTAMP_NS";
        }
        throw badInput(
            "The type " + type + " is not supported. Use another engine for this table.");
      }
    };
  }

  /** Fields as they stand in CREATE TABLE. */
  public static String definitions(List<NestedField> fields) {
    return fields.stream()
        .map(field -> Sql.name(field.name()) + " " + sql(field.type()))
        .collect(joining(", "));
  }

  public static boolean hasZone(Type type) {
    return type.equals(Types.TimestampType.withZone());
  }

  public static boolean isFloating(Type type) {
    return type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
  }

  /** The type that stores a query's column. Nested ids mean nothing. */
  public static Type toIceberg(Duck.Column column) {
    return new DuckTypes(column.name(), column.type()).type(0);
  }

  /** A schema with ids counted from 1, for these columns. Their own ids are ignored. */
  public static Schema newSchema(List<NestedField> columns) {
    AtomicInteger ids = new AtomicInteger();
    refuseRepeats(Types.StructType.of(columns));
    return new Schema(
        TypeUtil.assignFreshIds(Types.StructType.of(columns), ids::incrementAndGet)
            .asStructType()
            .fields());
  }

  /** SQL ignores case, so two names that differ in nothing else could not be told apart. */
  public static void refuseRepeats(Type type) {
    Set<String> seen = new HashSet<>();
    for (NestedField field :
        type.isNestedType() ? type.asNestedType().fields() : List.<NestedField>of()) {
      if (!seen.add(field.name().toLowerCase(Locale.ROOT))) {
        throw badInput("Two columns are named '" + field.name() + "'. Rename one.");
      }
      refuseRepeats(field.type());
    }
  }

  private Type type(int depth) {
    if (depth > DEEPEST) {
      throw badInput("Column '" + column + "' nests deeper than the limit of " + DEEPEST + ".");
    }
    Type type = element(depth);
    while (in.accept("[")) {
      while (!in.accept("]")) {
        in.next();
      }
      type = Types.ListType.ofOptional(++ids, type);
    }
    return type;
  }

  private Type element(int depth) {
    if (in.accept("STRUCT")) {
      return Types.StructType.of(in.parenthesized(() -> member(depth)));
    } else if (in.accept("MAP")) {
      List<Type> parts = in.parenthesized(() -> type(depth + 1));
      ids += 2;
      return Types.MapType.ofOptional(ids - 1, ids, parts.get(0), parts.get(1));
    } else if (in.accept("DECIMAL")) {
      List<Long> digits = in.parenthesized(() -> in.integer("digits", 0, 38));
      return Types.DecimalType.of(digits.get(0).intValue(), digits.get(1).intValue());
    } else if (in.accept("ENUM")) {
      in.parenthesized(in::next);
      return Types.StringType.get();
    } else if (in.accept("TIMESTAMP WITH TIME ZONE")) {
      return Types.TimestampType.withZone();
    }
    String name = in.accept("TIME WITH TIME ZONE") ? "TIME WITH TIME ZONE" : in.next().text();
    return switch (name) {
      case "BOOLEAN" -> Types.BooleanType.get();
      case "TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT" -> Types.IntegerType.get();
      case "BIGINT", "UINTEGER" -> Types.LongType.get();
      case "UBIGINT" -> Types.DecimalType.of(20, 0);
      case "HUGEINT", "UHUGEINT" -> Types.DecimalType.of(38, 0);
      case "FLOAT" -> Types.FloatType.get();
      case "DOUBLE" -> Types.DoubleType.get();
      case "VARCHAR", "JSON" -> Types.StringType.get();
      case "BLOB" -> Types.BinaryType.get();
      case "UUID" -> Types.UUIDType.get();
      case "DATE" -> Types.DateType.get();
      case "TIME", "TIME_NS" -> Types.TimeType.get();
      case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS" ->
          Types.TimestampType.withoutZone();
      case "TIMESTAMPTZ_NS" -> Types.TimestampType.withZone();
      default ->
          throw badInput(
              "Column '%s' has the type %s, which a table cannot store. Cast it, as in CAST(... AS VARCHAR), in CREATE TABLE ... AS SELECT."
                  .formatted(column, name));
    };
  }

  private NestedField member(int depth) {
    String name = in.name("a field name");
    Type type = type(depth + 1);
    return NestedField.optional(++ids, name, type);
  }
}
