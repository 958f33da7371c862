package dev.cadastre.internal.text;

import dev.cadastre.CadastreException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes, durations, counts and shares, as people type and read them. */
public final class Units {
  private static final Pattern AMOUNT =
      Pattern.compile("\\s*(\\d{1,18}(?:\\.\\d{1,9})?)\\s*([a-z]*)\\s*");
  private static final List<String> SIZE_UNITS = List.of("B", "KB", "MB", "GB", "TB", "PB");

  private Units() {}

  /** Reads {@code 256MB}, {@code 1.5 GiB} or {@code 4096}. Units are powers of 1,024. */
  public static long parseBytes(String text) {
    Matcher amount = AMOUNT.matcher(text.toLowerCase(Locale.ROOT));
    if (amount.matches() && amount.group(2).matches("b?|[kmgt](i?b)?")) {
      int power = amount.group(2).isEmpty() ? 0 : "bkmgt".indexOf(amount.group(2).charAt(0));
      long bytes = Math.round(Double.parseDouble(amount.group(1)) * Math.pow(1024, power));
      if (bytes > 0) {
        return bytes;
      }
    }
    throw CadastreException.badInput("'" + text + "' is not a size. Write it like 256MB or 2GB.");
  }

  /** Reads {@code 30s}, {@code 5m}, {@code 2h} or {@code 400d}. */
  public static Duration parseDuration(String text) {
    Matcher amount = AMOUNT.matcher(text.toLowerCase(Locale.ROOT));
    long unitMillis =
        switch (amount.matches() ? amount.group(2) : "") {
          case "ms" -> 1;
          case "s", "sec", "second", "seconds" -> 1_000;
          case "m", "min", "minute", "minutes" -> 60_000;
          case "h", "hour", "hours" -> 3_600_000;
          case "d", "day", "days" -> 86_400_000;
          default ->
              throw CadastreException.badInput(
                  "'" + text + "' is not a duration. Write it like 30s, 5m, 2h or 400d.");
        };
    return Duration.ofMillis(Math.round(Double.parseDouble(amount.group(1)) * unitMillis));
  }

  /**
   * Reads a duration after which something is deleted. It has a floor, and {@code m} is refused.
   *
   * @param what the option or property, for the message
   */
  public static Duration parseRetention(String what, String text) {
    Duration duration = parseDuration(text);
    if (text.strip().matches(".*[\\d\\s][mM]")) {
      throw CadastreException.badInput(
          "%s is '%s', which may mean minutes or months. Set it in days or hours, such as 365d."
              .formatted(what, text.strip()));
    } else if (duration.compareTo(Duration.ofHours(1)) < 0) {
      throw CadastreException.badInput(
          what + " decides what is deleted, so it must be at least 1h. Set it like 400d.");
    }
    return duration;
  }

  public static String bytes(long bytes) {
    int power = 0;
    double value = (double) bytes;
    while (value >= 1024 && power < SIZE_UNITS.size() - 1) {
      value /= 1024;
      power++;
    }
    String number = decimal(value, power == 0 || value >= 100 ? 0 : 1);
    return number + " " + SIZE_UNITS.get(power);
  }

  public static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  /** {@code 1 file}, {@code 2,000 files}, {@code 3 queries}. */
  public static String count(long count, String noun) {
    String plural =
        noun.matches(".*[^aeiou]y") ? noun.substring(0, noun.length() - 1) + "ies" : noun + "s";
    return number(count) + " " + (count == 1 ? noun : plural);
  }

  public static String percent(double share) {
    return decimal(100 * share, 1) + "%";
  }

  public static String decimal(double value, int places) {
    return BigDecimal.valueOf(value).setScale(places, RoundingMode.HALF_UP).toPlainString();
  }
}
