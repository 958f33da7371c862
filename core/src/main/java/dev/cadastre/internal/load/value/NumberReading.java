package dev.cadastre.internal.load.value;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads integers, decimals and floating-point numbers.
 *
 * @param guessed whether the type is only a guess, which must not cost a code its leading zeros or
 *     a long number its last digits
 */
record NumberReading(Type type, Mark mark, boolean guessed) implements Reading {
  private static final Pattern NOT_FINITE = Pattern.compile("(?i)nan|[-+]?inf(inity)?");
  // 007, +33612345678, and 12E345, which is more likely a part number than a power of ten.
  private static final Pattern CODE = Pattern.compile("-?0\\d.*|\\+\\d+|\\d\\d+[eE]\\d+");
  private static final int DIGITS_OF_A_DOUBLE = 15;

  @Override
  public @Nullable String canonical(String text) {
    if (isFloating() && NOT_FINITE.matcher(text).matches()) {
      return text;
    }
    String plain = mark.plain(text);
    boolean code = CODE.matcher(text).matches() || (mark != Mark.COMMA && text.contains(" "));
    if (plain == null || (guessed && code)) {
      return null;
    }
    BigDecimal number = new BigDecimal(plain).stripTrailingZeros();
    if (isFloating()) {
      return survivesAsFloating(plain, number) ? plain.replaceFirst("^\\+", "") : null;
    } else if (type instanceof Types.DecimalType decimal) {
      int wholeDigits = number.signum() == 0 ? 0 : number.precision() - number.scale();
      boolean fits =
          number.scale() <= decimal.scale() && wholeDigits <= decimal.precision() - decimal.scale();
      // 2.0 is a measure that happens to be whole, and no integer too long for a BIGINT.
      boolean measure = guessed && decimal.scale() == 0 && plain.contains(".");
      return fits && !measure ? number.toPlainString() : null;
    }
    int bits = type.typeId() == Type.TypeID.INTEGER ? Integer.SIZE : Long.SIZE;
    boolean whole = number.scale() <= 0 && !(guessed && !plain.matches("-?\\d+"));
    return whole && number.toBigInteger().bitLength() < bits ? number.toPlainString() : null;
  }

  /** A floating-point column rounds fractions by its nature, but must not change an integer. */
  private boolean survivesAsFloating(String plain, BigDecimal number) {
    double value =
        type.typeId() == Type.TypeID.FLOAT ? Float.parseFloat(plain) : Double.parseDouble(plain);
    if (Double.isInfinite(value) || (value == 0) != (number.signum() == 0)) {
      return false;
    }
    boolean integer = plain.matches("[-+]?\\d+");
    if (integer && guessed) {
      return plain.replace("-", "").length() <= DIGITS_OF_A_DOUBLE;
    }
    BigDecimal kept =
        new BigDecimal(value).round(new MathContext(number.precision(), RoundingMode.HALF_EVEN));
    return !(integer || guessed) || kept.compareTo(number) == 0;
  }

  private boolean isFloating() {
    return type.typeId() == Type.TypeID.DOUBLE || type.typeId() == Type.TypeID.FLOAT;
  }

  @Override
  public String isUsual(String text) {
    boolean point = mark == Mark.POINT || mark == Mark.LIKELY_POINT;
    if (type instanceof Types.DecimalType decimal) {
      int whole = decimal.precision() - decimal.scale();
      return "regexp_full_match(%s, '-?(0%s)%s')"
          .formatted(
              text,
              whole == 0 ? "" : "|[1-9]\\d{0," + (whole - 1) + "}",
              point && decimal.scale() > 0 ? "(\\.\\d{1," + decimal.scale() + "})?" : "");
    } else if (isFloating()) {
      int digits = type.typeId() == Type.TypeID.FLOAT ? 7 : DIGITS_OF_A_DOUBLE;
      String brief =
          "(strlen(%1$s) <= %2$d AND regexp_full_match(%1$s, '-?(0|[1-9]\\d*)%3$s'))"
              .formatted(text, digits, point ? "(\\.\\d+)?" : "");
      return point ? brief + " OR " + PlainReading.roundTrips(text, type) : brief;
    }
    return PlainReading.roundTrips(text, type);
  }

  @Override
  public String objection(String text) {
    boolean point = Mark.POINT.plain(text) != null;
    boolean comma = Mark.COMMA.plain(text) != null;
    if (mark.plain(text) != null) {
      return "does not fit type " + type + " exactly. Correct it, or widen the column.";
    } else if (point && comma) {
      return "is ambiguous: its mark may separate decimals or thousands."
          + " Pass --decimal-mark . or --decimal-mark , to settle it.";
    } else if (point || comma) {
      return "does not have the decimal mark of the other numbers. Correct it, or pass"
          + " --decimal-mark.";
    }
    return "is not a number. Correct it or, if it stands for no value, pass it with --null.";
  }
}
