package dev.cadastre.cli.output;

import dev.cadastre.Report;
import dev.cadastre.Result;
import dev.cadastre.internal.text.Visible;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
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
import org.jspecify.annotations.Nullable;

/**
 * Prints reports and rows. Rows stream, so a result of any size takes little memory.
 *
 * @param widest a table that is wider than this many columns is printed vertically
 */
public record Printer(Console console, Format format, int widest) {
  /** The columns of a table are as wide as this many first rows need. */
  private static final int MEASURED_ROWS = 1000;

  /** How results are written. */
  public enum Format {
    TABLE,
    /** A line for each value. */
    VERTICAL,
    /** Every value exactly. */
    CSV,
    /** CSV in which no cell can start a formula. */
    SPREADSHEET,
    JSON;

    boolean isForPeople() {
      return this == TABLE || this == VERTICAL;
    }
  }

  public Printer(Console console, Format format) {
    this(console, format, Integer.MAX_VALUE);
  }

  /** Prints a report, and returns the exit code of success. */
  public int print(Report report) {
    PrintWriter out = console.out();
    if (format.isForPeople()) {
      if (!report.text().isEmpty()) {
        out.println(Visible.lines(report.text()));
      }
    } else if (format == Format.JSON && !report.values().isEmpty()) {
      out.println(Json.line(report));
    } else if (!report.values().isEmpty()) {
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
          case TABLE, VERTICAL -> table(result);
          case CSV, SPREADSHEET -> {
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
      case TABLE, VERTICAL -> {
        // A program that reads the list from a pipe needs the paths as they are.
        boolean seen = console.isOutTerminal();
        values.forEach(value -> console.out().println(seen ? Visible.line(value) : value));
      }
      case CSV, SPREADSHEET ->
          Stream.concat(Stream.of(name), values.stream()).forEach(value -> csv(List.of(value)));
      case JSON -> console.out().println(Json.line(values));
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
      line.add(format == Format.CSV ? Cells.csv(value) : Cells.spreadsheet(value));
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
          console.out().append(before[0]).append(Json.line(object));
          before[0] = ",\n";
        });
    console.out().println(before[0].equals("[") ? "[]" : "]");
  }

  private void table(Result result) {
    List<String> names = result.columns().stream().map(Visible::line).toList();
    List<List<@Nullable Object>> measured = new ArrayList<>();
    boolean more = true;
    while (measured.size() < MEASURED_ROWS && (more = result.next())) {
      measured.add(row(result));
    }
    if (names.equals(List.of("statement")) && measured.size() == 1) {
      console.out().println(Visible.lines(text(measured.get(0).get(0))));
      return;
    }
    List<List<String>> first = measured.stream().map(Printer::cells).toList();
    int[] widths = names.stream().mapToInt(Cells::width).toArray();
    first.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], Cells.width(row.get(i)))));
    boolean tooWide =
        widths.length > 1 && IntStream.of(widths).sum() + 2 * (widths.length - 1) > widest;
    Consumer<List<String>> printer =
        !first.isEmpty() && (format == Format.VERTICAL || tooWide)
            ? vertical(names)
            : headed(names, widths, result.types());
    first.forEach(printer);
    if (more) {
      forEach(result, row -> printer.accept(cells(row)));
    }
  }

  /** Prints the heading, and returns what prints a row below it. */
  private Consumer<List<String>> headed(List<String> names, int[] widths, List<String> types) {
    List<Boolean> numeric =
        types.stream()
            .map(type -> type.matches("\\w*INT(EGER)?|FLOAT|DOUBLE|DECIMAL[^\\[]*"))
            .toList();
    aligned(names, widths, numeric);
    aligned(IntStream.of(widths).mapToObj("-"::repeat).toList(), widths, numeric);
    return row -> aligned(row, widths, numeric);
  }

  private Consumer<List<String>> vertical(List<String> names) {
    int width = names.stream().mapToInt(Cells::width).max().orElse(0);
    List<String> labels =
        names.stream().map(name -> name + " ".repeat(width - Cells.width(name) + 2)).toList();
    long[] count = {0};
    return row -> {
      PrintWriter out = console.out();
      count[0]++;
      out.append(count[0] == 1 ? "" : "\n").append("-- Row " + count[0] + " --\n");
      for (int i = 0; i < labels.size(); i++) {
        out.append(labels.get(i)).append(row.get(i)).append('\n');
      }
    };
  }

  private void aligned(List<String> cells, int[] widths, List<Boolean> numeric) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < widths.length; i++) {
      String padding = " ".repeat(Math.max(0, widths[i] - Cells.width(cells.get(i))));
      line.add(
          numeric.get(i)
              ? padding + cells.get(i)
              : cells.get(i) + (i + 1 < widths.length ? padding : ""));
    }
    console.out().append(line.toString()).append('\n');
  }

  private static List<String> cells(List<@Nullable Object> row) {
    return row.stream().map(Cells::shown).toList();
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
