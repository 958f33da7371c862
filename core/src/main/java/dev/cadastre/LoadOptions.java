package dev.cadastre;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How to read input files. Each setting is found from the file itself unless it is given here; give
 * one when a file is ambiguous.
 */
public final class LoadOptions {
  private @Nullable Character separator;
  private @Nullable Charset encoding;
  private @Nullable Integer headerLine;
  private @Nullable Character decimalMark;
  private @Nullable Boolean dayFirst;
  private List<String> nullTexts = List.of();
  private List<String> ignoredColumns = List.of();
  private boolean addColumns;
  private boolean roundNanos;

  /** The character between the fields of a CSV file. */
  public LoadOptions separator(char character) {
    if (character == '"' || character == '\n' || character == '\r' || character == 0) {
      throw CadastreException.badInput("A quote or a line end cannot separate fields.");
    }
    separator = character;
    return this;
  }

  public Optional<Character> separator() {
    return Optional.ofNullable(separator);
  }

  public LoadOptions encoding(Charset charset) {
    encoding = charset;
    return this;
  }

  public Optional<Charset> encoding() {
    return Optional.ofNullable(encoding);
  }

  /** The line of a CSV file that names the columns, counting from 1; 0 when there is none. */
  public LoadOptions headerLine(int line) {
    if (line < 0) {
      throw CadastreException.badInput("The header line counts from 1, and 0 means no header.");
    }
    headerLine = line;
    return this;
  }

  public Optional<Integer> headerLine() {
    return Optional.ofNullable(headerLine);
  }

  /** A point or a comma. The other one then separates thousands. */
  public LoadOptions decimalMark(char mark) {
    if (mark != '.' && mark != ',') {
      throw CadastreException.badInput("The decimal mark is '.' or ',', not '" + mark + "'.");
    }
    decimalMark = mark;
    return this;
  }

  public Optional<Character> decimalMark() {
    return Optional.ofNullable(decimalMark);
  }

  /** Whether 01/02/2024 is the first of February, or else the second of January. */
  public LoadOptions dayFirst(boolean first) {
    dayFirst = first;
    return this;
  }

  public Optional<Boolean> dayFirst() {
    return Optional.ofNullable(dayFirst);
  }

  /** Texts, such as {@code NA}, that stand for null. An empty field always does. */
  public LoadOptions nullTexts(List<String> texts) {
    nullTexts = List.copyOf(texts);
    return this;
  }

  public List<String> nullTexts() {
    return nullTexts;
  }

  /** Columns of the files to leave out of the table. */
  public LoadOptions ignoredColumns(List<String> columns) {
    ignoredColumns = List.copyOf(columns);
    return this;
  }

  public List<String> ignoredColumns() {
    return ignoredColumns;
  }

  /** Whether columns that the table lacks are added to it. Otherwise they are an error. */
  public LoadOptions addColumns(boolean add) {
    addColumns = add;
    return this;
  }

  public boolean addColumns() {
    return addColumns;
  }

  /**
   * Whether the nanoseconds of a file's times are rounded down for a column that keeps
   * microseconds. Otherwise they are an error.
   */
  public LoadOptions roundNanos(boolean round) {
    roundNanos = round;
    return this;
  }

  public boolean roundNanos() {
    return roundNanos;
  }
}
