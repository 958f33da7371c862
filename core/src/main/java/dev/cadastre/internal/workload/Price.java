package dev.cadastre.internal.workload;

import static dev.cadastre.CadastreException.badInput;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.Optional;

/** What a terabyte read costs, in whatever currency the user has. */
public record Price(double perTerabyte) {
  private static final double TERABYTE = 1L << 40;

  public static Optional<Price> of(Optional<Double> given) {
    if (given.filter(price -> !(price > 0 && price < 1e12)).isPresent()) {
      throw badInput("--price-per-tb must be a positive number, such as 5 or 6.25.");
    }
    return given.map(Price::new);
  }

  public double of(long bytes) {
    return bytes / TERABYTE * perTerabyte;
  }

  public String text(long bytes) {
    return bytes > 0 && of(bytes) < 0.005
        ? "under 0.01"
        : String.format(Locale.ROOT, "%,.2f", of(bytes));
  }

  @Override
  public String toString() {
    return "at a price of "
        + BigDecimal.valueOf(perTerabyte).stripTrailingZeros().toPlainString()
        + " a TB";
  }
}
