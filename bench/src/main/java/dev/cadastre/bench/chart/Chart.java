package dev.cadastre.bench.chart;

import dev.cadastre.internal.text.Units;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Map;

/** Figures of one unit that belong side by side. Labels that start with "Cadastre" stand out. */
public record Chart(String title, String unit, Map<String, Double> bars) {
  /** Adds a figure, shows it at once since a run is long, and returns it. */
  public double bar(String label, double value) {
    bars.put(label, value);
    System.out.println(title + ", " + label + ": " + text(value) + " " + unit);
    return value;
  }

  /** Three significant digits, and every digit of a whole part. */
  public static String text(double value) {
    return value >= 1000 || value == Math.rint(value)
        ? Units.number(Math.round(value))
        : new BigDecimal(value, new MathContext(3)).toPlainString();
  }
}
