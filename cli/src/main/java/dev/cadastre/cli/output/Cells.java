package dev.cadastre.cli.output;

import dev.cadastre.internal.text.Visible;
import java.util.regex.Pattern;
import org.jline.utils.WCWidth;
import org.jspecify.annotations.Nullable;

/** Values as the cells of a table on a screen, of a CSV file and of a spreadsheet. */
final class Cells {
  /** What a spreadsheet may skip before it looks for a formula. */
  private static final String BLANK = "\\p{Z}\\p{Cc}\\p{Cf}";

  /** = + - @, then their full-width, small, raised and lowered forms, and the minus sign. */
  private static final String SIGN =
      "[=+\\-@\\x{ff1d}\\x{ff0b}\\x{ff0d}\\x{ff20}\\x{fe66}\\x{fe62}\\x{fe63}\\x{fe6b}\\x{207a}-\\x{207c}\\x{208a}-\\x{208c}\\x{fb29}\\x{2212}]";

  private static final Pattern FORMULA = Pattern.compile("[\\t\\r\\n]|[" + BLANK + "]*+" + SIGN);

  /**
   * A spreadsheet that splits at semicolons or tabs does not see our quotes, so cells start here.
   */
  private static final Pattern INNER_FORMULA =
      Pattern.compile("([;\\t\\r\\n])(?=[\"" + BLANK + "&&[^\\t\\r\\n]]*+" + SIGN + ")");

  private Cells() {}

  static String csv(@Nullable Object value) {
    return value == null ? "" : quoted(Printer.text(value), ",\"\n\r");
  }

  /** As in CSV, with an apostrophe wherever a formula could start. Numbers stay numbers. */
  static String spreadsheet(@Nullable Object value) {
    if (value == null
        || (value instanceof Number number && Double.isFinite(number.doubleValue()))) {
      return csv(value);
    }
    String text = Printer.text(value);
    String start = FORMULA.matcher(text).lookingAt() ? "'" : "";
    return quoted(start + INNER_FORMULA.matcher(text).replaceAll("$1'"), ",\"\n\r;\t");
  }

  /** A value must not move the terminal's cursor, or break its row. */
  static String shown(@Nullable Object value) {
    return Visible.line(Printer.text(value));
  }

  /** The columns that text takes on a terminal. */
  static int width(String text) {
    return text.chars().allMatch(c -> c < 128)
        ? text.length()
        : text.codePoints().map(Cells::width).sum();
  }

  /** The start of the text that fits in some columns. */
  static String cut(String text, int columns) {
    int end = 0;
    int used = 0;
    while (end < text.length()) {
      used += width(text.codePointAt(end));
      if (used > columns) {
        break;
      }
      end = text.offsetByCodePoints(end, 1);
    }
    return text.substring(0, end);
  }

  private static int width(int point) {
    return Math.max(0, WCWidth.wcwidth(point));
  }

  /** Quotes also tell an empty string from a null. */
  private static String quoted(String text, String special) {
    boolean needed = text.isEmpty() || text.chars().anyMatch(c -> special.indexOf(c) >= 0);
    return needed ? '"' + text.replace("\"", "\"\"") + '"' : text;
  }
}
