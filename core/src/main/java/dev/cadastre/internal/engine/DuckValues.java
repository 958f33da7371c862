package dev.cadastre.internal.engine;

import dev.cadastre.internal.layout.Bytes;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.text.Sql;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Moves the values of {@link Values} into and out of DuckDB's SQL. */
public final class DuckValues {
  private DuckValues() {}

  public static String literal(Type type, @Nullable Object value) {
    if (value == null) {
      return "CAST(NULL AS " + DuckTypes.sql(type) + ")";
    }
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG -> "(" + value + ")";
      case FLOAT, DOUBLE -> "'" + value + "'::DOUBLE";
      case DECIMAL -> "'" + ((BigDecimal) value).toPlainString() + "'::" + DuckTypes.sql(type);
      case DATE -> "(DATE '1970-01-01' + (" + value + ")::INTEGER)";
      case TIME -> "(TIME '00:00:00' + to_microseconds(" + value + "))";
      case TIMESTAMP ->
          (DuckTypes.hasZone(type) ? "make_timestamptz(" : "make_timestamp(") + value + "::BIGINT)";
      case TIMESTAMP_NANO -> "make_timestamp_ns(" + value + "::BIGINT)";
      case UUID -> "'" + value + "'::UUID";
      case BINARY, FIXED -> "unhex('" + ((Bytes) value).hex() + "')";
      default -> Sql.string(value.toString());
    };
  }

  /** An expression in the form that {@link #read} takes. */
  public static String fetch(Type type, String expression) {
    return switch (type.typeId()) {
      case DATE -> "(" + expression + " - DATE '1970-01-01')";
      case TIME, TIMESTAMP -> "epoch_us(" + expression + ")";
      case TIMESTAMP_NANO -> "epoch_ns(" + expression + ")";
      case FLOAT -> "CAST(" + expression + " AS DOUBLE)";
      case UUID -> "CAST(" + expression + " AS VARCHAR)";
      case BINARY, FIXED -> "lower(hex(" + expression + "))";
      default -> expression;
    };
  }

  public static @Nullable Object read(Type type, ResultSet row, int column) throws SQLException {
    Object value =
        switch (type.typeId()) {
          case BOOLEAN -> (Object) row.getBoolean(column);
          case FLOAT, DOUBLE -> (Object) row.getDouble(column);
          case DECIMAL -> row.getBigDecimal(column);
          case STRING, UUID, BINARY, FIXED -> row.getString(column);
          default -> (Object) row.getLong(column);
        };
    return row.wasNull() ? null : value instanceof String text ? fromText(type, text) : value;
  }

  /** A string, or a UUID or bytes as {@link #fetch} writes them. */
  static Object fromText(Type type, String text) {
    return switch (type.typeId()) {
      case UUID -> UUID.fromString(text);
      case BINARY, FIXED -> new Bytes(text);
      default -> text;
    };
  }

  /** The value of a constant expression, cast to a type. */
  public static @Nullable Object evaluate(Duck duck, Type type, String expression) {
    String cast = "CAST((" + expression + ") AS " + DuckTypes.sql(type) + ")";
    return duck.one("SELECT " + fetch(type, cast), row -> Optional.ofNullable(read(type, row, 1)))
        .orElse(null);
  }
}
