package dev.cadastre.internal.load.value;

import dev.cadastre.internal.engine.DuckTypes;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads the types that are written alike everywhere: text, booleans, UUIDs and bytes.
 *
 * @param guessed whether the type is only a guess, so that 1 and "no" are not taken for booleans
 */
record PlainReading(Type type, boolean guessed) implements Reading {
  private static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}");

  /** A SQL condition: the text is exactly how DuckDB writes a value of the type. */
  static String roundTrips(String text, Type type) {
    return "CAST(TRY_CAST(%1$s AS %2$s) AS VARCHAR) = %1$s".formatted(text, DuckTypes.sql(type));
  }

  @Override
  public @Nullable String canonical(String text) {
    return switch (type.typeId()) {
      case STRING -> text;
      case BOOLEAN ->
          switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "false" -> text;
            case "t", "yes", "y", "1" -> guessed ? null : "true";
            case "f", "no", "n", "0" -> guessed ? null : "false";
            default -> null;
          };
      case UUID -> UUID_TEXT.matcher(text).matches() ? text : null;
      case BINARY, FIXED -> escapedBytes(text);
      default -> null;
    };
  }

  private @Nullable String escapedBytes(String text) {
    byte[] bytes;
    try {
      bytes =
          text.startsWith("\\x")
              ? HexFormat.of().parseHex(text.replace("\\x", ""))
              : Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      return null;
    }
    boolean fits = !(type instanceof Types.FixedType fixed) || fixed.length() == bytes.length;
    return fits ? HexFormat.of().withPrefix("\\x").formatHex(bytes) : null;
  }

  @Override
  public String isUsual(String text) {
    return type.typeId() == Type.TypeID.BOOLEAN || type.typeId() == Type.TypeID.UUID
        ? roundTrips(text, type)
        : "false";
  }

  @Override
  public String objection(String text) {
    return switch (type.typeId()) {
      case BINARY, FIXED -> "is not " + type + ". Write bytes in Base64, or as hex after \\x.";
      case LIST, MAP, STRUCT -> "cannot fill a nested column. Use JSON Lines or Parquet.";
      default ->
          "is not a " + type + ". Correct it or, if it stands for no value, pass it with --null.";
    };
  }
}
