package dev.cadastre.internal.text;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.CadastreException;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The first rows of CSV text under one separator. DuckDB's sniffer cannot choose among separators
 * for us: given one ragged row, it skips the rows above it, or reads the file as one column.
 *
 * @param isKnown whether a text is the name of a column that the reader expects
 * @param error what ended the rows early
 */
public record CsvSample(
    char separator,
    List<CsvRecords.Row> rows,
    Predicate<String> isKnown,
    @Nullable CadastreException error) {
  public static final String SEPARATORS = ",;\t|";

  /** A header is looked for in this many rows. */
  public static final int LONGEST_PREAMBLE = 30;

  /** Known names count first, then rows of equal width. */
  public static final Comparator<CsvSample> BEST_FIRST =
      Comparator.<CsvSample>comparingLong(CsvSample::knownNames)
          .thenComparingDouble(CsvSample::evenness)
          .reversed();

  private static final int ROWS = 200;
  private static final int MOST_COLUMNS = 10_000;

  /** A sample for each separator, the best first. */
  public static List<CsvSample> ranked(
      String file,
      TextFiles.Source<BufferedReader> text,
      String separators,
      long firstLine,
      Predicate<String> isKnown)
      throws IOException {
    List<CsvSample> samples = new ArrayList<>();
    for (int i = 0; i < separators.length(); i++) {
      char separator = separators.charAt(i);
      List<CsvRecords.Row> rows = new ArrayList<>();
      try (BufferedReader in = text.open()) {
        CsvRecords records = new CsvRecords(file, in, separator, firstLine);
        for (var row = records.next(); row != null && rows.size() < ROWS; row = records.next()) {
          if (row.fields().size() > MOST_COLUMNS) {
            throw CadastreException.badInput(
                "%s, line %s has more than %s."
                    .formatted(file, row.line(), Units.count(MOST_COLUMNS, "column")));
          }
          rows.add(row);
        }
        samples.add(new CsvSample(separator, rows, isKnown, null));
      } catch (CadastreException e) {
        samples.add(new CsvSample(separator, rows, isKnown, e));
      }
    }
    samples.sort(BEST_FIRST);
    return samples;
  }

  /** The usual number of fields; of equally usual ones, the greatest. */
  public int width() {
    return rows.stream()
        .collect(groupingBy(row -> row.fields().size(), counting()))
        .entrySet()
        .stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .orElse(0);
  }

  /** The share of rows that have the usual number of fields; 0 when that is one. */
  public double evenness() {
    int width = width();
    long even = rows.stream().filter(row -> row.fields().size() == width).count();
    return width < 2 ? 0 : (double) even / (rows.size() + (error == null ? 0 : 1));
  }

  /** The most known names in any row that may be the header. */
  public long knownNames() {
    return rows.stream().limit(LONGEST_PREAMBLE).mapToLong(this::knownNames).max().orElse(0);
  }

  public long knownNames(CsvRecords.Row row) {
    return row.texts().stream().filter(isKnown).count();
  }
}
