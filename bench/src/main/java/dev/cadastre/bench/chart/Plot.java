package dev.cadastre.bench.chart;

import java.util.List;
import java.util.Map;

/** Draws charts as horizontal bars, one under the other. */
final class Plot {
  private static final int LINE = 22;
  private static final int LABEL_WIDTH = 290;
  private static final int LONGEST_BAR = 380;
  private static final int WIDTH = 760;

  private Plot() {}

  static String svg(List<Chart> charts) {
    StringBuilder body = new StringBuilder();
    int y = 0;
    for (Chart chart : charts) {
      y += LINE + LINE / 2;
      body.append(text(12, y, "font-weight='bold'", chart.title() + " (" + chart.unit() + ")"));
      double largest = chart.bars().values().stream().reduce(Double.MIN_NORMAL, Math::max);
      for (Map.Entry<String, Double> bar : chart.bars().entrySet()) {
        y += LINE;
        long length = Math.round(LONGEST_BAR * bar.getValue() / largest);
        String colour = bar.getKey().startsWith("Cadastre") ? "#1f6feb" : "#a8b1bb";
        body.append(text(LABEL_WIDTH - 8, y, "text-anchor='end'", bar.getKey()))
            .append(
                "<rect x='%s' y='%s' width='%s' height='16' fill='%s'/>\n"
                    .formatted(LABEL_WIDTH, y - 13, length, colour))
            .append(text(LABEL_WIDTH + length + 6, y, "fill='#444'", Chart.text(bar.getValue())));
      }
    }
    return """
    <svg xmlns='http://www.w3.org/2000/svg' width='%s' height='%s' font-family='sans-serif' font-size='13'>
    <rect width='100%%' height='100%%' fill='white'/>
    %s</svg>
    """
        .formatted(WIDTH, y + LINE, body);
  }

  private static String text(long x, int y, String attribute, String words) {
    String escaped = words.replace("&", "&amp;").replace("<", "&lt;");
    return "<text x='%s' y='%s' %s>%s</text>\n".formatted(x, y, attribute, escaped);
  }
}
