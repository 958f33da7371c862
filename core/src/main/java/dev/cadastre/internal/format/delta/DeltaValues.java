package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Bytes;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Values as the text of partition values and statistics. A time without an offset is taken as UTC.
 */
final class DeltaValues {
  private static final DateTimeFormatter MOMENT =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .optionalEnd()
          .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
          .toFormatter(Locale.ROOT);
  private static final DateTimeFormatter MICROS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS", Locale.ROOT);

  private DeltaValues() {}

  /**
   * Empty if the text is no value of the type. A decimal keeps the digits that it was written with.
   */
  static Optional<Object> parse(Type type, String text) {
    try {
      return Optional.ofNullable(
          switch (type.typeId()) {
            case BOOLEAN -> text.matches("(?i)true|false") ? Boolean.valueOf(text) : null;
            case INTEGER -> (Object) (long) Integer.parseInt(text);
            case LONG -> Long.valueOf(text);
            case FLOAT -> (Object) (double) Float.parseFloat(spelled(text));
            case DOUBLE -> Double.valueOf(spelled(text));
            case DECIMAL -> new BigDecimal(text);
            case DATE -> (Object) (long) Math.toIntExact(LocalDate.parse(text).toEpochDay());
            case TIMESTAMP ->
                (Object) micros(OffsetDateTime.parse(text.replace(' ', 'T'), MOMENT).toInstant());
            case STRING -> text;
            default -> null;
          });
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      return Optional.empty();
    }
  }

  private static long micros(Instant moment) {
    return Math.addExact(
        Math.multiplyExact(moment.getEpochSecond(), 1_000_000L), moment.getNano() / 1000);
  }

  /** Rust writes infinity in short. */
  private static String spelled(String number) {
    return number.replaceFirst("inf$", "Infinity");
  }

  static String moment(long micros) {
    return MICROS.format(DateTimeUtil.timestampFromMicros(micros));
  }

  static @Nullable Object partitionValue(NestedField column, @Nullable String text, String file) {
    if (text == null || text.isEmpty()) {
      return null;
    }
    Object value =
        parse(column.type(), text)
            .orElseThrow(
                () ->
                    badInput(
                        "The log gives %s the partition value '%s' for '%s', which cannot be read as %s. Use the engine that wrote it."
                            .formatted(file, text, column.name(), column.type())));
    return value instanceof BigDecimal ? IcebergValues.to(column.type(), value) : value;
  }

  static @Nullable String partitionText(NestedField column, @Nullable Object value) {
    Type type = column.type();
    if (value == null) {
      return null;
    } else if (value.equals("") || value instanceof Bytes) {
      throw badInput(
          "Delta would not read this value of the partition column '%s' back: it is empty or binary. Use another value, or null."
              .formatted(column.name()));
    } else if (type.typeId() == Type.TypeID.TIMESTAMP) {
      return DuckTypes.hasZone(type)
          ? moment((Long) value) + "Z"
          : moment((Long) value).replace('T', ' ');
    }
    return type.typeId() == Type.TypeID.FLOAT
        ? IcebergValues.to(type, value).toString()
        : IcebergValues.text(type, value);
  }
}
