package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.AdviseOptions;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Optional;

/** What a terabyte read costs, in whatever currency the user has. */
record Price(double perTerabyte) {
  private static final double TERABYTE = 1L << 40;

  static Optional<Price> of(AdviseOptions options) {
    if (options.pricePerTb().filter(price -> !(price > 0 && price < 1e12)).isPresent()) {
      throw badInput("--price-per-tb must be a positive number, such as 5 or 6.25.");
    }
    return options.pricePerTb().map(Price::new);
  }

  double of(long bytes) {
    return bytes / TERABYTE * perTerabyte;
  }

  String text(long bytes) {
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
