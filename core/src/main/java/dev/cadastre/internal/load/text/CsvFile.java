package dev.cadastre.internal.load.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.CadastreException;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.load.value.Mark;
import dev.cadastre.internal.load.value.Origin;
import dev.cadastre.internal.text.CsvRecords;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.TextFiles;
import dev.cadastre.internal.text.Units;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Reads a CSV file. DuckDB's strict reader goes first. If it objects, {@link CsvRecords} copies the
 * file into a tidy one, which either mends it or finds the line to blame.
 */
public final class CsvFile {
  private static final int TAIL = 4096;
  private static final String EMPTY_ROW = "a row without a value";
  private static final Pattern TOTALS =
      Pattern.compile("(?i)\"?(grand |sub)?(totals?|sum):?\"?[,;\t|].*");

  private final Duck duck;
  private final PlainText file;
  private final CsvDialect dialect;
  private final List<NestedField> target;
  private long longestLine = 2_000_000;
  private long emptyRows;

  private CsvFile(Duck duck, PlainText file, CsvDialect dialect, List<NestedField> target) {
    this.duck = duck;
    this.file = file;
    this.dialect = dialect;
    this.target = target;
  }

  public static Staged stage(
      Duck duck, PlainText file, List<NestedField> target, LoadOptions options) throws IOException {
    CsvFile csv = new CsvFile(duck, file, new CsvSniffer(file, target, options).sniff(), target);
    Staged staged = csv.stage(options);
    List<String> notices = new ArrayList<>(csv.dialect.notices());
    notices.addAll(staged.notices());
    if (csv.emptyRows > 0) {
      notices.add(
          "%s has %s in which every field is empty, which %s left out."
              .formatted(
                  file.name(),
                  Units.count(csv.emptyRows, "row"),
                  csv.emptyRows == 1 ? "was" : "were"));
    }
    if (csv.endsWithTotals()) {
      notices.add(
          file.name() + " ends with what looks like a row of totals, which was read as data.");
    }
    return new Staged(staged.table(), staged.columns(), notices);
  }

  private Staged stage(LoadOptions options) throws IOException {
    if (dialect.firstLine() == 1 && !dialect.padded()) {
      try {
        return stageInPlace(options);
      } catch (CadastreException e) {
        if (!(e.getCause() instanceof SQLException)
            || e.kind() != CadastreException.Kind.BAD_INPUT) {
          throw e;
        }
      }
    }
    Path tidy = tidyCopy();
    try {
      return Typing.stage(duck, rows(read(tidy, ',', false)), options);
    } finally {
      Files.delete(tidy);
    }
  }

  /** Empty rows are rare, so they are counted only once the first has stopped the read. */
  private Staged stageInPlace(LoadOptions options) {
    String all = read(file.content(), dialect.separator(), dialect.hasHeader());
    String filled =
        all
            + " WHERE CASE WHEN c0 >= '!' THEN true WHEN trim(concat(*COLUMNS(*)), ' ') <> '' THEN true ELSE ";
    try {
      return Typing.stage(duck, rows(filled + "error('" + EMPTY_ROW + "') END"), options);
    } catch (CadastreException e) {
      if (!e.getMessage().startsWith(EMPTY_ROW)) {
        throw e;
      }
    }
    Staged staged = Typing.stage(duck, rows(filled + "false END"), options);
    emptyRows = duck.rowsOf(all) - duck.rowsOf("FROM " + staged.table());
    return staged;
  }

  private RawRows rows(String sql) {
    ColumnNames.Index columns = new ColumnNames.Index(target);
    List<String> names = ColumnNames.resolve(file.name(), dialect.names(), target);
    List<Shape> leaves = new ArrayList<>();
    for (String name : names) {
      NestedField column = columns.find(name);
      boolean known = column != null && column.name().equals(name);
      leaves.add(Shape.Leaf.of(name, known ? column : null, Origin.BARE));
    }
    return new RawRows(
        sql,
        new Shape.Struct(names, leaves),
        dialect.separator() == ';' ? Mark.UNKNOWN : Mark.LIKELY_POINT,
        this::place);
  }

  private String read(Path path, char separator, boolean header) {
    return """
        SELECT * FROM read_csv(%s, columns = %s, sep = %s, header = %s, quote = '"', escape = '"',
          auto_detect = false, strict_mode = true, compression = 'none', hive_partitioning = false,
          allow_quoted_nulls = %s%s)"""
        .formatted(
            Sql.path(path),
            IntStream.range(0, dialect.names().size())
                .mapToObj(i -> "c" + i + ": 'VARCHAR'")
                .collect(joining(", ", "{", "}")),
            Sql.string(String.valueOf(separator)),
            header,
            dialect.quotesAll(),
            path.equals(file.content()) ? "" : ", max_line_size = " + longestLine);
  }

  private Path tidyCopy() throws IOException {
    Path copy = duck.newFolder("csv").resolve("tidy.csv");
    int width = dialect.names().size();
    try (BufferedReader in = file.open();
        Writer out = Files.newBufferedWriter(copy)) {
      CsvRecords records = dialect.data(file, in);
      for (CsvRecords.Row row = records.next(); row != null; row = records.next()) {
        List<CsvRecords.Field> fields = row.fields();
        if (fields.size() < width
            || !fields.stream().skip(width).allMatch(CsvRecords.Field::isBlank)) {
          throw CadastreException.badInput(
              "%s has %s, but %s has %d. Look for a missing value, a separator outside quotes or a file cut short; --separator and --header-line correct a wrong guess."
                  .formatted(
                      file.line(row.line()),
                      Units.count(fields.size(), "field"),
                      dialect.hasHeader() ? "the header" : "the first row",
                      width));
        }
        String line = fields.stream().limit(width).map(this::tidy).collect(joining(",", "", "\n"));
        longestLine = Math.max(longestLine, 3L * line.length());
        out.write(line);
      }
      emptyRows = records.passedOver(width);
    }
    return copy;
  }

  private String tidy(CsvRecords.Field field) {
    String text = dialect.padded() && !field.quoted() ? field.text().strip() : field.text();
    return text.isEmpty() && !field.quoted() ? "" : '"' + text.replace("\"", "\"\"") + '"';
  }

  private String place(long rowNumber) {
    try (BufferedReader in = file.open()) {
      CsvRecords records = dialect.data(file, in);
      CsvRecords.Row row = records.next();
      for (long passed = 0; passed < rowNumber && row != null; passed++) {
        row = records.next();
      }
      return row == null ? file.name() : file.line(row.line());
    } catch (IOException e) {
      throw TextFiles.unreadable(file.content(), e);
    }
  }

  private boolean endsWithTotals() throws IOException {
    try (InputStream in = Files.newInputStream(file.content())) {
      in.skipNBytes(Math.max(0, Files.size(file.content()) - TAIL));
      String tail = new String(in.readAllBytes(), UTF_8).strip();
      return tail.contains("\n")
          && TOTALS.matcher(tail.substring(tail.lastIndexOf('\n') + 1)).matches();
    }
  }
}
