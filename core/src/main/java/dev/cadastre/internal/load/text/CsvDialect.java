package dev.cadastre.internal.load.text;

import dev.cadastre.internal.text.CsvRecords;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.List;

/**
 * How a CSV file is laid out.
 *
 * @param firstLine the line of the header or, when there is none, of the first row
 * @param padded whether a space follows each separator, and is no part of the value
 * @param quotesAll whether every field is quoted, so that empty quotes stand for null
 */
record CsvDialect(
    char separator,
    long firstLine,
    boolean hasHeader,
    List<String> names,
    boolean padded,
    boolean quotesAll,
    List<String> notices) {

  /** The records of a file from its first row of data on. */
  CsvRecords data(PlainText file, BufferedReader in) throws IOException {
    CsvRecords records = new CsvRecords(file.name(), in, separator, firstLine);
    if (hasHeader) {
      records.next();
    }
    return records;
  }
}
