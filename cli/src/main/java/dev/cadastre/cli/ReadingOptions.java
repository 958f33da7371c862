package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.LoadOptions;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that settle how a file is read. */
final class ReadingOptions {
  @Option(
      names = "--separator",
      paramLabel = "CHAR",
      description = "The CSV separator, or 'tab'. Default: found from the file.")
  @Nullable String separator;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description = "The text encoding. Default: found from the file.")
  @Nullable Charset encoding;

  @Option(
      names = "--header-line",
      paramLabel = "N",
      description = "The line that names the columns; 0 if none does.")
  @Nullable Integer headerLine;

  @Option(names = "--decimal-mark", paramLabel = "CHAR", description = "'.' or ','.")
  @Nullable Character decimalMark;

  @Option(
      names = "--date-order",
      paramLabel = "ORDER",
      description = "dmy or mdy, for dates such as 01/02/2024.")
  @Nullable DateOrder dateOrder;

  @Option(
      names = "--null",
      paramLabel = "TEXT",
      description = "A text that stands for null. May be repeated.")
  List<String> nullTexts = new ArrayList<>();

  @Option(
      names = "--ignore",
      paramLabel = "COLS",
      split = ",",
      description = "Columns of the files to leave out.")
  List<String> ignored = new ArrayList<>();

  @Option(names = "--add-columns", description = "Add the columns that the table lacks.")
  boolean addColumns;

  @Option(names = "--round-nanos", description = "Round nanoseconds down to microseconds.")
  boolean roundNanos;

  /** The order of a date's parts. */
  enum DateOrder {
    DMY,
    MDY
  }

  LoadOptions toOptions() {
    LoadOptions options =
        new LoadOptions()
            .nullTexts(nullTexts)
            .ignoredColumns(ignored)
            .addColumns(addColumns)
            .roundNanos(roundNanos);
    if (separator != null) {
      String character = separator.matches("(?i)tab|\\\\t") ? "\t" : separator;
      if (character.length() != 1) {
        throw badInput("--separator takes one character, or 'tab'.");
      }
      options.separator(character.charAt(0));
    }
    Optional.ofNullable(encoding).ifPresent(options::encoding);
    Optional.ofNullable(headerLine).ifPresent(options::headerLine);
    Optional.ofNullable(decimalMark).ifPresent(options::decimalMark);
    return dateOrder == null ? options : options.dayFirst(dateOrder == DateOrder.DMY);
  }
}
