package dev.cadastre.bench.chart;

import java.util.Collections;
import java.util.List;

/**
 * Draws pairs of charts as points, side by side: the first of each across, on a logarithmic axis.
 */
final class ScatterPlot {
  private static final int WIDTH = 460;
  private static final int HEIGHT = 300;
  private static final int MARGIN = 50;

  private ScatterPlot() {}

  static String svg(List<List<Chart>> pairs) {
    StringBuilder svg = new StringBuilder();
    svg.append(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%s' height='%s' font-family='sans-serif' font-size='11'>"
            .formatted(WIDTH * pairs.size(), HEIGHT));
    svg.append("<rect width='100%' height='100%' fill='white'/>\n");
    for (int i = 0; i < pairs.size(); i++) {
      svg.append(
          "<g transform='translate(%s 0)'>%s</g>\n"
              .formatted(i * WIDTH, panel(pairs.get(i).get(0), pairs.get(i).get(1))));
    }
    return svg + "</svg>\n";
  }

  private static String panel(Chart across, Chart up) {
    double right = 1.3 * Math.log1p(Collections.max(across.bars().values()));
    double top = 1.15 * Collections.max(up.bars().values());
    int floor = HEIGHT - MARGIN;
    StringBuilder svg = new StringBuilder();
    svg.append(
        "<text x='%s' y='20' font-size='13' font-weight='bold'>%s</text>"
            .formatted(MARGIN, across.title()));
    svg.append(
        "<path d='M%s 30V%sH%s' fill='none' stroke='#888'/>".formatted(MARGIN, floor, WIDTH - 10));
    svg.append(
        "<text x='%s' y='%s' text-anchor='middle'>%s (logarithmic)</text>"
            .formatted(WIDTH / 2, floor + 22, across.unit()));
    svg.append(
        "<text transform='translate(35 %s) rotate(-90)' text-anchor='middle'>%s, from 0</text>"
            .formatted(HEIGHT / 2, up.unit()));
    across
        .bars()
        .forEach(
            (label, cost) -> {
              double gain = up.bars().getOrDefault(label, 0.0);
              long x = MARGIN + Math.round((WIDTH - 2 * MARGIN) * Math.log1p(cost) / right);
              long y = floor - Math.round((floor - 30) * gain / top);
              boolean ours = label.startsWith("Cadastre");
              String text = "<text x='%s' y='%s' text-anchor='%s'>%s</text>";
              svg.append(
                  "<circle cx='%s' cy='%s' r='5' fill='%s'/>"
                      .formatted(x, y, ours ? "#d9480f" : "#778"));
              svg.append(
                  text.formatted(
                      x + (ours ? -9 : 9),
                      y - 2,
                      ours ? "end" : "start",
                      label.replace(" (appends only)", "")));
              svg.append(
                  text.formatted(
                      x + (ours ? -9 : 9),
                      y + 11,
                      ours ? "end" : "start",
                      Chart.text(gain) + ", " + Chart.text(cost) + " MB"));
            });
    return svg.toString();
  }
}
