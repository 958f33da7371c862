package dev.cadastre.bench.chart;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The results of one benchmark, as Markdown, JSON and a plot. */
public final class Figures {
  private final String name;
  private final double scale;
  private final List<Chart> charts = new ArrayList<>();
  private final List<List<Chart>> scatters = new ArrayList<>();
  private final Map<String, Double> ratios = new LinkedHashMap<>();

  public Figures(String name, double scale) {
    this.name = name;
    this.scale = scale;
  }

  public Chart chart(String title, String unit) {
    Chart chart = new Chart(title, unit, new LinkedHashMap<>());
    charts.add(chart);
    return chart;
  }

  /** A cost and what it buys. */
  public record Point(double x, double y) {}

  /** Points to plot against each other; each axis is also kept as a chart. */
  public void scatter(String title, String across, String up, Map<String, Point> points) {
    Chart costs = chart(title, across);
    Chart gains = chart(title, up);
    points.forEach(
        (label, point) -> {
          costs.bar(label, point.x());
          gains.bar(label, point.y());
        });
    scatters.add(List.of(costs, gains));
  }

  /** A ratio between two figures of this run, which is what carries over to other machines. */
  public void ratio(String label, double value) {
    ratios.put(label, value);
  }

  public String markdown() {
    StringBuilder text = new StringBuilder();
    charts.forEach(chart -> text.append(table(chart.title(), chart.unit(), chart.bars())));
    return ratios.isEmpty() ? text.toString() : text + table("Ratio", "times", ratios);
  }

  public void write(Path folder) throws IOException {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("benchmark", name);
    json.put("scale", scale);
    json.put("cores", Runtime.getRuntime().availableProcessors());
    json.put("system", System.getProperty("os.name") + " " + System.getProperty("os.arch"));
    json.put("java", Runtime.version().toString());
    json.put("charts", charts);
    json.put("ratios", ratios);
    Files.createDirectories(folder);
    new ObjectMapper()
        .writerWithDefaultPrettyPrinter()
        .writeValue(folder.resolve(name + ".json").toFile(), json);
    Files.writeString(
        folder.resolve(name + ".svg"),
        scatters.isEmpty() ? Plot.svg(charts) : ScatterPlot.svg(scatters));
  }

  private static String table(String title, String unit, Map<String, Double> values) {
    StringBuilder text = new StringBuilder("| " + title + " | " + unit + " |\n|---|--:|\n");
    values.forEach(
        (label, value) -> text.append("| " + label + " | " + Chart.text(value) + " |\n"));
    return text + "\n";
  }
}
