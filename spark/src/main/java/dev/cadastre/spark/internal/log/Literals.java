package dev.cadastre.spark.internal.log;

import dev.cadastre.internal.text.Sql;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Spark's types and internal values, written so that they mean the same in any time zone. */
final class Literals {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);
  private static final int LONGEST_BYTES = 4096;
  private static final Map<DataType, String> TYPES =
      Map.of(
          DataTypes.BooleanType,
          "BOOLEAN",
          DataTypes.ByteType,
          "TINYINT",
          DataTypes.ShortType,
          "SMALLINT",
          DataTypes.IntegerType,
          "INTEGER",
          DataTypes.LongType,
          "BIGINT",
          DataTypes.FloatType,
          "FLOAT",
          DataTypes.DoubleType,
          "DOUBLE",
          DataTypes.DateType,
          "DATE",
          DataTypes.TimestampType,
          "TIMESTAMPTZ",
          DataTypes.TimestampNTZType,
          "TIMESTAMP");

  private Literals() {}

  /** Nothing for a type that the reader lacks or compares otherwise, such as a collated string. */
  static Optional<String> type(DataType type) {
    if (type instanceof DecimalType decimal) {
      return Optional.of("DECIMAL(" + decimal.precision() + "," + decimal.scale() + ")");
    } else if (type instanceof StringType text) {
      return Optional.of("VARCHAR").filter(name -> text.isUTF8BinaryCollation());
    } else if (type.equals(DataTypes.BinaryType)) {
      return Optional.of("BLOB");
    }
    return Optional.ofNullable(TYPES.get(type));
  }

  static Term of(@Nullable Object value, DataType type) {
    String text =
        type(type)
            .map(name -> value == null ? "CAST(NULL AS " + name + ")" : text(value, name))
            .orElse(null);
    return text == null ? Term.unknown(type, List.of()) : Term.constant(text);
  }

  private static @Nullable String text(Object value, String type) {
    if (value instanceof UTF8String text) {
      boolean writable =
          text.numBytes() <= LONGEST_BYTES && text.isValid() && text.toString().indexOf(0) < 0;
      return writable ? Sql.string(text.toString()) : null;
    } else if (value instanceof byte[] bytes) {
      return bytes.length <= LONGEST_BYTES
          ? "unhex('" + HexFormat.of().formatHex(bytes) + "')"
          : null;
    } else if (value instanceof Decimal decimal) {
      return "CAST('" + decimal.toJavaBigDecimal().toPlainString() + "' AS " + type + ")";
    }
    return switch (type) {
      case "FLOAT", "DOUBLE" -> "CAST('" + value + "' AS " + type + ")";
      case "DATE" -> dated(type, LocalDate.ofEpochDay((Integer) value).toString());
      case "TIMESTAMP" -> dated(type, time((Long) value));
      case "TIMESTAMPTZ" -> dated(type, time((Long) value) + "+00:00");
      default -> value.toString();
    };
  }

  private static String time(long micros) {
    return TIME.format(Instant.EPOCH.plus(micros, ChronoUnit.MICROS).atOffset(ZoneOffset.UTC));
  }

  /** Java writes years beyond four digits with a sign, which SQL does not take. */
  private static @Nullable String dated(String type, String text) {
    return Character.isDigit(text.charAt(0)) ? type + " '" + text + "'" : null;
  }

  /** A zone's name. Only offsets of whole hours have one. */
  static Optional<Term> zone(ZoneId zone) {
    if (!(zone.normalized() instanceof ZoneOffset offset)) {
      return Optional.of(Term.constant(Sql.string(zone.getId())));
    }
    int seconds = offset.getTotalSeconds();
    // The sign in these names is the opposite of the offset's.
    String name = seconds == 0 ? "UTC" : String.format(Locale.ROOT, "Etc/GMT%+d", -seconds / 3600);
    return Optional.of(Term.constant(Sql.string(name))).filter(term -> seconds % 3600 == 0);
  }
}
