package dev.cadastre.internal.text;

import dev.cadastre.CadastreException;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits CSV text into records, with any line ends. It serves where DuckDB's reader cannot. */
public final class CsvRecords {
  static final int LONGEST_RECORD = 32 << 20;

  /** One field; {@code text} is without its quotes. */
  public record Field(String text, boolean quoted) {
    public boolean isBlank() {
      return text.chars().allMatch(character -> character == ' ');
    }
  }

  /** A record that is not blank, and the line on which it starts. */
  public record Row(long line, List<Field> fields) {
    public int filled() {
      return (int) fields.stream().filter(field -> !field.isBlank()).count();
    }

    public List<String> texts() {
      return fields.stream().map(field -> TextFiles.strip(field.text())).toList();
    }
  }

  private final String file;
  private final Reader in;
  private final char separator;
  private final char[] buffer = new char[1 << 14];
  private int position;
  private int limit;
  private long line = 1;
  private int length;
  private long emptyLines;
  private long emptyRows;

  public CsvRecords(String file, Reader in, char separator) {
    this.file = file;
    this.in = in;
    this.separator = separator;
  }

  /** Moves past whole lines, whatever quotes they hold, until {@code target} comes next. */
  public void skipTo(long target) throws IOException {
    while (line < target && peek() >= 0) {
      length = 0;
      take();
    }
  }

  /** The next record that has a value, or null at the end. */
  public @Nullable Row next() throws IOException {
    while (peek() >= 0) {
      length = 0;
      long first = line;
      List<Field> fields = new ArrayList<>();
      int end;
      do {
        fields.add(field());
        end = take();
      } while (end == separator);
      if (end == '\r' && peek() == '\n') {
        take();
      }
      Row row = new Row(first, fields);
      if (row.filled() > 0) {
        return row;
      } else if (fields.size() == 1) {
        emptyLines++;
      } else {
        emptyRows++;
      }
    }
    return null;
  }

  /** The records passed over so far. An empty line is one only where a record has one field. */
  public long passedOver(int width) {
    return width == 1 ? emptyLines + emptyRows : emptyRows;
  }

  private Field field() throws IOException {
    StringBuilder text = new StringBuilder();
    while (peek() == ' ' && separator != ' ') {
      text.append((char) take());
    }
    if (peek() == '"') {
      return quoted();
    }
    while (!atFieldEnd()) {
      text.append((char) take());
    }
    return new Field(text.toString(), false);
  }

  private Field quoted() throws IOException {
    long first = line;
    StringBuilder text = new StringBuilder();
    take();
    for (int character = take(); character != '"' || peek() == '"'; character = take()) {
      if (character < 0) {
        throw CadastreException.badInput(
            (file + ", line " + first) + ": a quote is never closed. The file may be cut short.");
      }
      text.append((char) (character == '"' ? take() : character));
    }
    while (peek() == ' ' && separator != ' ') {
      take();
    }
    if (!atFieldEnd()) {
      throw CadastreException.badInput(
          (file + ", line " + first)
              + ": text follows the closing quote of a field. Write a quote inside a field as two.");
    }
    return new Field(text.toString(), true);
  }

  private boolean atFieldEnd() throws IOException {
    int next = peek();
    return next < 0 || next == separator || next == '\n' || next == '\r';
  }

  private int peek() throws IOException {
    if (position == limit) {
      limit = Math.max(0, in.read(buffer));
      position = 0;
    }
    return position < limit ? buffer[position] : -1;
  }

  private int take() throws IOException {
    int character = peek();
    position += character < 0 ? 0 : 1;
    if (character == '\n' || (character == '\r' && peek() != '\n')) {
      line++;
    }
    if (++length > LONGEST_RECORD) {
      throw CadastreException.badInput(
          "%s: a row is longer than %s. A quote above may never be closed."
              .formatted((file + ", line " + line), Units.bytes(LONGEST_RECORD)));
    }
    return character;
  }
}
