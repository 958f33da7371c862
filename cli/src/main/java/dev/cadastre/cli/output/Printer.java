package dev.cadastre.cli.output;

import dev.cadastre.Report;
import dev.cadastre.Result;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jline.utils.WCWidth;
import org.jspecify.annotations.Nullable;

/** Prints reports and rows. Rows stream, so a result of any size takes little memory. */
public record Printer(Console console, Format format) {
  /** The columns of a table are as wide as this many first rows need. */
  private static final int MEASURED_ROWS = 1000;

  /** How results are written. */
  public enum Format {
    TABLE,
    CSV,
    JSON
  }

  /** Prints a report, and returns the exit code of success. */
  public int print(Report report) {
    PrintWriter out = console.out();
    if (format == Format.TABLE && !report.text().isEmpty()) {
      out.println(report.text());
    } else if (format == Format.JSON && !report.values().isEmpty()) {
      out.println(Json.of(report));
    } else if (format == Format.CSV && !report.values().isEmpty()) {
      List<Report> rows =
          report.values().containsKey("tables") ? report.list("tables") : List.of(report);
      List<String> names =
          rows.stream().flatMap(row -> row.values().keySet().stream()).distinct().toList();
      csv(names);
      rows.forEach(row -> csv(names.stream().map(row.values()::get).toList()));
    }
    out.flush();
    return 0;
  }

  public void print(Result result) {
    try (result) {
      if (result.report().isPresent()) {
        print(result.report().get());
      } else if (!result.columns().isEmpty()) {
        switch (format) {
          case TABLE -> table(result);
          case CSV -> {
            csv(result.columns());
            forEach(result, this::csv);
          }
          case JSON -> json(result);
        }
      }
      console.flush();
    }
  }

  public void list(String name, List<String> values) {
    switch (format) {
      case TABLE -> values.forEach(console.out()::println);
      case CSV ->
          Stream.concat(Stream.of(name), values.stream()).forEach(value -> csv(List.of(value)));
      case JSON -> console.out().println(Json.of(values));
    }
  }

  public static String text(@Nullable Object value) {
    if (value instanceof BigDecimal number) {
      return number.toPlainString();
    } else if (value instanceof LocalDateTime moment) {
      return moment.toLocalDate() + " " + text(moment.toLocalTime());
    } else if (value instanceof OffsetDateTime moment) {
      return text(moment.toLocalDateTime()) + moment.getOffset().getId().replace("Z", "+00:00");
    } else if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    } else if (value instanceof byte[] bytes) {
      return "\\x" + HexFormat.of().formatHex(bytes);
    } else if (value instanceof Double number
        && Double.isFinite(number)
        && Math.abs(number) >= 1e7
        && Math.abs(number) < 1e16) {
      return BigDecimal.valueOf(number).toPlainString();
    }
    return value instanceof Map<?, ?> || value instanceof Collection<?>
        ? Json.of(value)
        : value == null ? "NULL" : value.toString();
  }

  private void csv(List<?> values) {
    StringJoiner line = new StringJoiner(",");
    for (Object value : values) {
      String text = value == null ? "" : text(value);
      // Quotes tell an empty string from a null.
      boolean quoted =
          (value != null && text.isEmpty())
              || text.chars().anyMatch(c -> c == ',' || c == '"' || c == '\n' || c == '\r');
      line.add(quoted ? '"' + text.replace("\"", "\"\"") + '"' : text);
    }
    console.out().append(line.toString()).append('\n');
  }

  private void json(Result result) {
    Set<String> taken = new LinkedHashSet<>();
    for (String column : result.columns()) {
      for (int repeat = 0; !taken.add(repeat == 0 ? column : column + "_" + repeat); ) {
        repeat++;
      }
    }
    List<String> names = List.copyOf(taken);
    String[] before = {"["};
    forEach(
        result,
        row -> {
          Map<String, @Nullable Object> object = new LinkedHashMap<>();
          IntStream.range(0, names.size()).forEach(i -> object.put(names.get(i), row.get(i)));
          console.out().append(before[0]).append(Json.of(object));
          before[0] = ",\n";
        });
    console.out().println(before[0].equals("[") ? "[]" : "]");
  }

  private void table(Result result) {
    List<List<String>> first = new ArrayList<>(List.of(result.columns()));
    boolean more = true;
    while (first.size() <= MEASURED_ROWS && (more = result.next())) {
      first.add(cells(row(result)));
    }
    if (result.columns().equals(List.of("statement")) && first.size() == 2) {
      console.out().println(first.get(1).get(0).replace("\\n", "\n"));
      return;
    }
    int[] widths =
        IntStream.range(0, result.columns().size())
            .map(i -> first.stream().mapToInt(row -> width(row.get(i))).max().orElse(0))
            .toArray();
    List<Boolean> numeric =
        result.types().stream()
            .map(type -> type.matches("\\w*INT(EGER)?|FLOAT|DOUBLE|DECIMAL[^\\[]*"))
            .toList();
    first.add(1, IntStream.of(widths).mapToObj("-"::repeat).toList());
    first.forEach(row -> aligned(row, widths, numeric));
    if (more) {
      forEach(result, row -> aligned(cells(row), widths, numeric));
    }
  }

  private void aligned(List<String> cells, int[] widths, List<Boolean> numeric) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < widths.length; i++) {
      String padding = " ".repeat(Math.max(0, widths[i] - width(cells.get(i))));
      line.add(
          numeric.get(i)
              ? padding + cells.get(i)
              : cells.get(i) + (i + 1 < widths.length ? padding : ""));
    }
    console.out().append(line.toString()).append('\n');
  }

  /** A value must not move the terminal's cursor, or break its row. */
  private static List<String> cells(List<@Nullable Object> row) {
    return row.stream()
        .map(
            value ->
                text(value).replace("\n", "\\n").replace("\t", "\\t").replaceAll("\\p{Cc}", "?"))
        .toList();
  }

  private static int width(String text) {
    return text.chars().allMatch(c -> c < 128)
        ? text.length()
        : text.codePoints().map(point -> Math.max(0, WCWidth.wcwidth(point))).sum();
  }

  /** Stops early when nobody reads any more, as after {@code | head}. */
  private void forEach(Result result, Consumer<List<@Nullable Object>> printer) {
    for (long count = 1;
        result.next() && (count % 8192 != 0 || !console.out().checkError());
        count++) {
      printer.accept(row(result));
    }
  }

  private static List<@Nullable Object> row(Result result) {
    return IntStream.range(0, result.columns().size())
        .<@Nullable Object>mapToObj(result::get)
        .toList();
  }
}
