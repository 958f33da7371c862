package dev.cadastre.internal.plan;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The types of a plan that we can compute with. */
public final class SqlTypes {
  public static final String BOOLEAN = "BOOLEAN";
  public static final String DATE = "DATE";
  public static final String TIMESTAMP = "TIMESTAMP";
  public static final String INSTANT = "TIMESTAMP WITH TIME ZONE";
  static final String INTERVAL = "INTERVAL";

  private static final Map<String, Type> STORED =
      Map.ofEntries(
          Map.entry(BOOLEAN, Types.BooleanType.get()),
          Map.entry("TINYINT", Types.IntegerType.get()),
          Map.entry("SMALLINT", Types.IntegerType.get()),
          Map.entry("INTEGER", Types.IntegerType.get()),
          Map.entry("BIGINT", Types.LongType.get()),
          Map.entry("HUGEINT", Types.DecimalType.of(38, 0)),
          Map.entry("FLOAT", Types.FloatType.get()),
          Map.entry("DOUBLE", Types.DoubleType.get()),
          Map.entry("VARCHAR", Types.StringType.get()),
          Map.entry("BLOB", Types.BinaryType.get()),
          Map.entry("UUID", Types.UUIDType.get()),
          Map.entry(DATE, Types.DateType.get()),
          Map.entry("TIME", Types.TimeType.get()),
          Map.entry(TIMESTAMP, Types.TimestampType.withoutZone()),
          Map.entry(INSTANT, Types.TimestampType.withZone()),
          Map.entry("TIMESTAMP_NS", Types.TimestampNanoType.withoutZone()));

  private SqlTypes() {}

  /** A plan's type in SQL; empty for a nested one, and for text with rules of its own. */
  static String of(JsonNode type) {
    String id = type.path("id").asText();
    JsonNode details = type.path("type_info");
    if (id.equals("DECIMAL")) {
      return "DECIMAL(" + details.path("width").asInt() + "," + details.path("scale").asInt() + ")";
    }
    boolean known = STORED.containsKey(id) || id.equals(INTERVAL);
    return known && !details.has("collation") && !details.has("alias") ? id : "";
  }

  /** The column type that holds the same values. */
  static @Nullable Type stored(String type) {
    return type.startsWith("DECIMAL") ? Types.fromPrimitiveString(type) : STORED.get(type);
  }

  public static boolean isExact(String type) {
    return type.endsWith("INT") || type.equals("INTEGER") || type.startsWith("DECIMAL");
  }

  public static boolean isFloating(String type) {
    return type.equals("FLOAT") || type.equals("DOUBLE");
  }

  public static boolean isMoment(String type) {
    return type.equals(DATE) || type.equals(TIMESTAMP) || type.equals(INSTANT);
  }

  /** The digits after the point of an exact number, or of a count of days or microseconds. */
  public static int scale(String type) {
    return stored(type) instanceof Types.DecimalType decimal ? decimal.scale() : 0;
  }
}
