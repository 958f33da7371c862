package dev.cadastre.internal.text;

import java.util.HexFormat;

/**
 * Text for people to read. Characters that would drive a terminal, or reorder the text around them,
 * are spelled out as escapes.
 */
public final class Visible {
  private Visible() {}

  /** The text on one line. */
  public static String line(String text) {
    return escape(text, "");
  }

  /** The text with its line breaks and tabs. */
  public static String lines(String text) {
    return escape(text.replace("\r\n", "\n"), "\n\t");
  }

  /** Whether it is a control character, a line separator or a mark of direction. */
  private static boolean isControl(char c) {
    return Character.isISOControl(c)
        || c == 0x061c
        || c == 0x200e
        || c == 0x200f
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x206f);
  }

  private static String escape(String text, String kept) {
    int plain = 0;
    while (plain < text.length() && !isControl(text.charAt(plain))) {
      plain++;
    }
    if (plain == text.length()) {
      return text;
    }
    StringBuilder shown = new StringBuilder().append(text, 0, plain);
    for (int i = plain; i < text.length(); i++) {
      char c = text.charAt(i);
      if (!isControl(c) || kept.indexOf(c) >= 0) {
        shown.append(c);
      } else {
        shown.append(
            switch (c) {
              case '\n' -> "\\n";
              case '\r' -> "\\r";
              case '\t' -> "\\t";
              default -> "\\u" + HexFormat.of().toHexDigits(c);
            });
      }
    }
    return shown.toString();
  }
}
