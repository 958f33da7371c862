package dev.cadastre.internal.load.text;

import dev.cadastre.CadastreException;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.load.value.Evidence;
import dev.cadastre.internal.text.CsvRecords;
import dev.cadastre.internal.text.CsvSample;
import dev.cadastre.internal.text.Units;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/** Finds a CSV file's separator and header from its first rows. */
final class CsvSniffer {
  private static final Pattern EXCEL_HINT = Pattern.compile("(?i)\"?sep=([^\"])\"?");

  private final PlainText file;
  private final List<NestedField> target;
  private final ColumnNames.Index columns;
  private final LoadOptions options;
  private long start;

  CsvSniffer(PlainText file, List<NestedField> target, LoadOptions options) {
    this.file = file;
    this.target = target;
    this.columns = new ColumnNames.Index(target);
    this.options = options;
    this.start = options.headerLine().orElse(1);
  }

  CsvDialect sniff() throws IOException {
    CsvSample sample = bestSample();
    if (sample.rows().isEmpty()) {
      throw sample.error() != null
          ? sample.error()
          : CadastreException.badInput(
              file.name()
                  + (start > 1 ? " has nothing from line " + start + " on." : " is empty."));
    }
    boolean hasHeader = options.headerLine().orElse(1) > 0;
    int index = options.headerLine().isPresent() ? 0 : headerIndex(sample);
    CsvRecords.Row header = sample.rows().get(index);
    List<CsvRecords.Row> table = sample.rows().subList(index, sample.rows().size());
    List<CsvRecords.Field> afterFirst = header.fields().subList(1, header.fields().size());
    return new CsvDialect(
        sample.separator(),
        header.line(),
        hasHeader,
        hasHeader ? names(table) : positionalNames(header),
        !afterFirst.isEmpty()
            && afterFirst.stream().allMatch(field -> field.text().startsWith(" ")),
        table.stream().flatMap(row -> row.fields().stream()).allMatch(CsvRecords.Field::quoted),
        index == 0
            ? List.of()
            : List.of(
                file.line(header.line())
                    + " was taken for the header, and what is above it ("
                    + Units.count(index, "line")
                    + " of text) was skipped."
                    + " --header-line names another."));
  }

  private CsvSample bestSample() throws IOException {
    String candidates = CsvSample.SEPARATORS;
    try (BufferedReader in = file.open()) {
      char[] first = new char[16];
      String opening = new String(first, 0, Math.max(0, in.read(first)));
      Matcher hint = EXCEL_HINT.matcher(opening.lines().findFirst().orElse(""));
      if (hint.matches()) {
        candidates = hint.group(1);
        start = Math.max(start, 2);
      } else if (opening.startsWith("```")) {
        throw CadastreException.badInput(
            file.line(1) + " is a code fence. Remove the ``` lines around the data.");
      }
    }
    String separators = options.separator().map(String::valueOf).orElse(candidates);
    List<CsvSample> samples =
        CsvSample.ranked(
            file.name(), file::open, separators, start, name -> columns.find(name) != null);
    CsvSample best = samples.get(0);
    if (samples.size() > 1
        && best.evenness() > 0
        && CsvSample.BEST_FIRST.compare(best, samples.get(1)) == 0) {
      throw CadastreException.badInput(
          "%s is ambiguous: both '%s' and '%s' split it into columns. Name one with --separator."
              .formatted(file.name(), best.separator(), samples.get(1).separator())
              .replace("\t", "tab"));
    }
    return best;
  }

  private int headerIndex(CsvSample sample) {
    List<CsvRecords.Row> rows = sample.rows();
    long known = sample.knownNames();
    int[] filled = rows.stream().mapToInt(CsvRecords.Row::filled).sorted().toArray();
    int usual = filled[filled.length / 2];
    int width = sample.width();
    int index =
        IntStream.range(0, Math.min(rows.size(), CsvSample.LONGEST_PREAMBLE))
            .filter(
                i ->
                    known > 0
                        ? sample.knownNames(rows.get(i)) == known
                        : !isTitle(rows.get(i), usual, width))
            .findFirst()
            .orElse(0);
    Optional<String> value =
        rows.get(index).texts().stream().filter(Evidence::isNumberOrDate).findFirst();
    if (index > 0 && !showsItselfAHeader(sample, index)) {
      throw CadastreException.badInput(
          "%s is ambiguous: its header may be line %d, or line %d below a title. Name it with --header-line. If values hold the separator, quote them or, for a single column, pass a --separator that the file lacks."
              .formatted(file.name(), rows.get(0).line(), rows.get(index).line()));
    } else if (known == 0 && value.isPresent()) {
      long line = rows.get(index).line();
      throw CadastreException.badInput(
          "%s holds '%s', which looks like data, not a column's name. Pass --header-line 0 if the file has no header, or else the header's line, as in --header-line %d."
              .formatted(file.line(line), value.get(), line));
    }
    return index;
  }

  /** Width alone proves nothing: rows with stray separators are wider than their header too. */
  private boolean showsItselfAHeader(CsvSample sample, int index) {
    List<CsvRecords.Row> rows = sample.rows();
    CsvRecords.Row row = rows.get(index);
    if (sample.knownNames(row) >= Math.min(2, row.filled())) {
      return true;
    }
    boolean prose = row.fields().stream().skip(1).anyMatch(field -> field.text().startsWith(" "));
    if (prose || row.texts().stream().anyMatch(Evidence::isNumberOrDate)) {
      return false;
    }
    List<CsvRecords.Row> below = rows.subList(index + 1, rows.size());
    boolean setApart = row.line() > rows.get(index - 1).line() + 1;
    return setApart
        || IntStream.range(0, row.fields().size())
            .anyMatch(i -> !row.fields().get(i).isBlank() && holdsNumbersOrDates(below, i));
  }

  private boolean holdsNumbersOrDates(List<CsvRecords.Row> rows, int column) {
    List<String> values =
        rows.stream()
            .flatMap(row -> row.texts().stream().skip(column).limit(1))
            .filter(text -> !text.isEmpty() && !options.nullTexts().contains(text))
            .toList();
    return !values.isEmpty() && values.stream().allMatch(Evidence::isNumberOrDate);
  }

  private static boolean isTitle(CsvRecords.Row row, int usuallyFilled, int width) {
    int filled = row.filled();
    boolean unnamedIndex = row.fields().get(0).isBlank() && filled == width - 1;
    boolean brief = filled <= 2 && row.fields().size() < width;
    return filled < usuallyFilled && !unnamedIndex && (filled * 2 <= usuallyFilled || brief);
  }

  private static List<String> names(List<CsvRecords.Row> table) {
    List<String> names = new ArrayList<>(table.get(0).texts());
    // Spreadsheets save empty columns at the right.
    while (names.size() > 1
        && names.get(names.size() - 1).isEmpty()
        && isEmpty(table, names.size() - 1)) {
      names.remove(names.size() - 1);
    }
    return IntStream.range(0, names.size())
        .mapToObj(i -> names.get(i).isEmpty() ? "column" + (i + 1) : names.get(i))
        .toList();
  }

  private static boolean isEmpty(List<CsvRecords.Row> table, int column) {
    return table.stream()
        .allMatch(row -> row.fields().size() <= column || row.fields().get(column).isBlank());
  }

  private List<String> positionalNames(CsvRecords.Row row) {
    return IntStream.range(0, row.fields().size())
        .mapToObj(i -> i < target.size() ? target.get(i).name() : "column" + (i + 1))
        .toList();
  }
}
