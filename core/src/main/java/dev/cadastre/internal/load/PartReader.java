package dev.cadastre.internal.load;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.LoadOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.ParquetFile;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.load.text.CsvFile;
import dev.cadastre.internal.load.text.JsonFile;
import dev.cadastre.internal.load.text.JsonRecords;
import dev.cadastre.internal.load.text.PlainText;
import dev.cadastre.internal.load.text.Staged;
import dev.cadastre.internal.table.DataFolders;
import dev.cadastre.internal.table.FolderValues;
import dev.cadastre.internal.table.ParquetFolder;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Opens one input: Parquet where it lies, and text as typed rows in a temporary table. */
record PartReader(
    Duck duck, LoadOptions options, List<NestedField> target, Consumer<String> notices) {
  /** Formats that people try to load, by how their files begin. */
  private static final Map<String, String> UNSUPPORTED =
      Map.of(
          "ORC\n",
          "an ORC file",
          "ORC\u0011",
          "an ORC file",
          "Obj\u0001",
          "an Avro file",
          "PK\u0003\u0004",
          "a zip archive or a spreadsheet",
          "\u00d0\u00cf\u0011\u00e0",
          "an Excel workbook",
          "(\u00b5/\u00fd",
          "compressed with zstd",
          "BZh9",
          "compressed with bzip2",
          "ARRO",
          "an Arrow file",
          "PARE",
          "encrypted");

  List<Part> read(Path input) {
    try {
      if (Files.isDirectory(input)) {
        return folder(input);
      }
      Path plain = unpacked(input);
      return isParquet(input, plain)
          ? List.of(parquet(input.toString(), List.of(plain), List.of(), plain))
          : List.of(text(input.toString(), plain));
    } catch (IOException e) {
      throw TextFiles.unreadable(input, e);
    }
  }

  private List<Part> folder(Path root) throws IOException {
    List<Path> files = DataFolders.filled(root);
    List<NestedField> fromFolders = ParquetFolder.partitionColumns(root, files);
    if (start(files.get(0)).equals("PAR1")) {
      return ParquetFolder.bySchema(files).stream()
          .map(alike -> parquet(alike.get(0).toString(), alike, fromFolders, root))
          .toList();
    } else if (!fromFolders.isEmpty()) {
      throw badInput(
          root
              + " holds text in k=v folders. Attach it with CREATE EXTERNAL TABLE ... STORED AS TEXTFILE LOCATION, then INSERT from it.");
    }
    return files.stream().flatMap(file -> read(file).stream()).toList();
  }

  private Part parquet(String name, List<Path> files, List<NestedField> fromFolders, Path root) {
    List<Duck.Column> columns = new ArrayList<>(ParquetFolder.describe(duck, files.get(0)));
    String source =
        "read_parquet(%s, hive_partitioning = false) AS input(%s)"
            .formatted(Sql.paths(files), Part.aliases(columns.size()));
    StringBuilder select = new StringBuilder(Part.aliases(columns.size()));
    for (NestedField column : fromFolders) {
      if (columns.stream().noneMatch(stored -> stored.name().equalsIgnoreCase(column.name()))) {
        List<String> literals =
            files.stream()
                .map(
                    file ->
                        DuckValues.literal(
                            column.type(),
                            FolderValues.parse(
                                column,
                                ParquetFolder.folderValues(root, file)
                                    .getOrDefault(column.name(), Optional.empty())
                                    .orElse(null),
                                file)))
                .toList();
        select.append(
            ", CAST("
                + Scan.lookUp(literals, "file_index")
                + " AS "
                + DuckTypes.sql(column.type())
                + ") AS x"
                + columns.size());
        columns.add(new Duck.Column(column.name(), DuckTypes.sql(column.type())));
      }
    }
    List<NestedField> fields =
        columns.stream()
            .map(column -> NestedField.optional(0, column.name(), typeOf(column)))
            .toList();
    long rows = files.stream().mapToLong(file -> ParquetFile.open(file).rows()).sum();
    List<String> types = columns.stream().map(Duck.Column::type).toList();
    if (columns.stream()
        .anyMatch(column -> column.name().matches("(?i)file_index|file_row_number"))) {
      // The user's columns hide those that number DuckDB's rows.
      return new Part(
          name,
          "SELECT *, rowid AS pos FROM "
              + duck.keep("input", "SELECT " + select + " FROM " + source),
          fields,
          types,
          rows);
    }
    return new Part(
        name,
        "SELECT "
            + select
            + ", (CAST(file_index AS BIGINT) << 32) + file_row_number AS pos FROM "
            + source,
        fields,
        types,
        rows);
  }

  private Type typeOf(Duck.Column column) {
    boolean unneeded =
        options.ignoredColumns().stream().anyMatch(column.name()::equalsIgnoreCase)
            || column.type().equals("\"NULL\"");
    return unneeded ? Types.UnknownType.get() : DuckTypes.toIceberg(column);
  }

  private Part text(String name, Path file) throws IOException {
    PlainText text = PlainText.of(name, file, options, duck.newFolder("text"));
    Staged staged =
        JsonRecords.isJson(text)
            ? JsonFile.stage(duck, text, target, options)
            : CsvFile.stage(duck, text, target, options);
    Stream.concat(text.notices().stream(), staged.notices().stream()).forEach(notices);
    List<NestedField> columns = staged.columns().fields();
    String sql =
        "SELECT *, rowid AS pos FROM %s AS input(%s)"
            .formatted(staged.table(), Part.aliases(columns.size()));
    return new Part(
        name,
        sql,
        columns,
        columns.stream().map(column -> DuckTypes.sql(column.type())).toList(),
        duck.rowsOf("FROM " + staged.table()));
  }

  /** The file itself, or a copy if it is gzipped or, like a pipe, can be read only once. */
  private Path unpacked(Path input) throws IOException {
    if (Files.isRegularFile(input) && !start(input).startsWith("\u001f\u008b")) {
      return input;
    }
    Path copy = duck.newFolder("unpacked").resolve("content");
    try (InputStream in = TextFiles.open(input)) {
      Files.copy(in, copy);
    }
    return copy;
  }

  private static boolean isParquet(Path named, Path content) throws IOException {
    String start = start(content);
    if (UNSUPPORTED.containsKey(start)) {
      throw badInput(
          named
              + " is "
              + UNSUPPORTED.get(start)
              + ", which cannot be loaded. Save it as Parquet, CSV or JSON Lines.");
    }
    return start.equals("PAR1") || named.toString().toLowerCase(Locale.ROOT).endsWith(".parquet");
  }

  private static String start(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(4), StandardCharsets.ISO_8859_1);
    }
  }
}
