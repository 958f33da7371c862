package dev.cadastre.internal.format.hive;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.FileReader;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Hive's delimited text: no quotes, a marker for null, and null for any value that cannot be read.
 *
 * @param hiveTypes Hive's name for the type of each stored column
 */
record HiveText(
    List<NestedField> stored,
    List<String> hiveTypes,
    List<NestedField> wanted,
    Map<String, String> properties)
    implements FileReader {
  /** Stand-ins, from a private-use block, for escaped characters while a line is split. */
  private static final int FIRST_STAND_IN = 0x10FF00;

  /** No line holds this, so DuckDB's reader returns each line whole. */
  private static final String NO_SEPARATOR = Sql.string(Character.toString(0x10FFFD));

  /** What Hive takes for a value of each type. DuckDB's casts take much more, such as 0x1F. */
  private static final String WHOLE = "[-+]?\\d+(\\.\\d*)?|[-+]?\\.\\d+";

  private static final String DECIMAL = "[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?";
  private static final String FLOATING =
      "\\s*[-+]?((\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?[dDfF]?|NaN|Infinity)\\s*";
  private static final String DAY = "\\d{4,}-\\d\\d?-\\d\\d?( \\(BC\\))?";
  private static final String MOMENT = " *" + DAY + "([ T][\\d:.]+)?";

  static void check(List<NestedField> columns, Map<String, String> properties) {
    for (NestedField column : columns) {
      if (column.type().isNestedType()
          && column.type().asNestedType().fields().stream()
              .anyMatch(inner -> inner.type().isNestedType())) {
        throw badInput(
            "Column '"
                + column.name()
                + "' nests more than one level, which a text table cannot. Use STORED AS PARQUET.");
      }
    }
    if (!properties.getOrDefault("line.delim", "\n").equals("\n")) {
      throw badInput("As in Hive, lines can only be terminated by '\\n'.");
    } else if (new HiveText(columns, List.of(), columns, properties)
        .special().stream().anyMatch(text -> text.length() != 1)) {
      throw badInput("As in Hive, a separator or an escape is one character.");
    }
  }

  @Override
  public String select(List<Path> files) {
    String line = "coalesce(line, '')";
    List<String> special = special();
    for (int i = 0; escape() != null && i < special.size(); i++) {
      line = replace(line, escape() + special.get(i), Character.toString(FIRST_STAND_IN + i));
    }
    StringJoiner columns = new StringJoiner(", ");
    StringBuilder fields = new StringBuilder();
    for (NestedField column : wanted) {
      int place = stored.indexOf(column) + 1;
      String name = Rows.column(column);
      if (place == 0) {
        columns.add("NULL AS " + name);
      } else if (column.type().isNestedType()) {
        columns.add(read(column.type(), "parts[" + place + "]") + " AS " + name);
      } else {
        // A field is looked at several times, and DuckDB shares nothing inside a CASE.
        fields.append(", %s AS f%s".formatted(unescaped(present("parts[" + place + "]")), place));
        columns.add(narrowed(column, parse(column.type(), "f" + place)) + " AS " + name);
      }
    }
    return """
        SELECT %s, file_index, CAST(hash(parts) >> 33 AS BIGINT) AS file_row_number FROM (SELECT *%s FROM (
          SELECT string_split(%s, %s) AS parts, file_index
          FROM read_csv(%s, columns = {line: VARCHAR}, sep = %s, quote = '', escape = '', header = false, skip = %s,
            auto_detect = false, strict_mode = false, hive_partitioning = false)))"""
        .formatted(
            columns,
            fields,
            line,
            Sql.string(fieldSeparator()),
            Sql.paths(files),
            NO_SEPARATOR,
            headerLines());
  }

  /** The statement that writes a query's rows to a file. */
  String copy(String query, Path file) {
    if (!HiveTextFiles.charset(properties).equals(UTF_8)) {
      throw badInput("Text is written only as UTF-8, and the table has another encoding.");
    }
    if (HiveTextFiles.footerLines(properties) > 0) {
      throw badInput(
          "The table skips the last lines of each file, so rows written to it would be lost. Write to a table without skip.footer.line.count.");
    }
    String line =
        stored.stream()
            .map(column -> write(column.type(), inRange(column), column.name()))
            .collect(joining(" || " + Sql.string(fieldSeparator()) + " || "));
    String header = stored.stream().map(NestedField::name).collect(joining(fieldSeparator()));
    return "COPY (SELECT %s FROM (%s)) TO %s (FORMAT csv, HEADER false, SEP %s, QUOTE '', ESCAPE ''%s)"
        .formatted(
            line,
            query,
            Sql.string(file.toString()),
            NO_SEPARATOR,
            headerLines() == 0
                ? ""
                : ", PREFIX "
                    + Sql.string((header + "\n").repeat((int) headerLines()))
                    + ", SUFFIX "
                    + Sql.string("\n"));
  }

  /** Iceberg has no TINYINT or SMALLINT, so their ranges are kept here. */
  private String narrowType(NestedField column) {
    String type = hiveTypes.get(stored.indexOf(column));
    return type.equals("tinyint") || type.equals("smallint") ? type : "";
  }

  private String inRange(NestedField column) {
    String value = Rows.column(column);
    String narrow = narrowType(column);
    if (narrow.isEmpty()) {
      return value;
    }
    return "CASE WHEN TRY_CAST(%1$s AS %2$s) IS DISTINCT FROM %1$s THEN error(concat(%3$s, %1$s, %4$s)) ELSE %1$s END"
        .formatted(
            value,
            narrow,
            Sql.string("Column '" + column.name() + "' is a " + narrow + ", so Hive would read "),
            Sql.string(" back as null. Declare it as INT."));
  }

  private String present(String text) {
    return "nullif(" + text + ", " + Sql.string(nullMarker()) + ")";
  }

  private String narrowed(NestedField column, String value) {
    String narrow = narrowType(column);
    return narrow.isEmpty()
        ? value
        : "CAST(TRY_CAST(%s AS %s) AS INTEGER)".formatted(value, narrow);
  }

  private String read(Type type, String text) {
    String present = present(text);
    String items =
        "list_filter(string_split(%1$s, %2$s), lambda item: %1$s <> '')"
            .formatted(present, Sql.string(itemSeparator()));
    if (type.isListType()) {
      return "list_transform(%s, lambda item: %s)"
          .formatted(items, read(type.asListType().elementType(), "item"));
    } else if (type.isMapType()) {
      return map(type.asMapType(), items);
    } else if (type.isStructType()) {
      List<NestedField> fields = type.asStructType().fields();
      String part = "string_split(" + text + ", " + Sql.string(itemSeparator()) + ")";
      return fields.stream()
          .map(
              field ->
                  Sql.name(field.name())
                      + " := "
                      + read(field.type(), part + "[" + (fields.indexOf(field) + 1) + "]"))
          .collect(
              joining(", ", "CASE WHEN " + present + " IS NOT NULL THEN struct_pack(", ") END"));
    }
    return parse(type, unescaped(present));
  }

  /** An entry ends its key at the first separator. Of equal keys the first counts, and no null. */
  private String map(Types.MapType type, String items) {
    String separator = Sql.string(keySeparator());
    String key = read(type.keyType(), "split_part(item, " + separator + ", 1)");
    String rest =
        "CASE WHEN contains(item, %1$s) THEN item[strpos(item, %1$s) + 1:] END"
            .formatted(separator);
    return """
        list_transform([list_transform(%s, lambda item: {key: %s, value: %s})], lambda entries:
          map_from_entries(list_filter(entries, lambda entry, place: entry.key IS NOT NULL
            AND list_position(list_transform(entries, lambda other: other.key), entry.key) = place)))[1]"""
        .formatted(items, key, read(type.valueType(), rest));
  }

  /** Any character may follow the escape, and stands for itself unless it is n or r. */
  private String unescaped(String text) {
    String escape = escape();
    if (escape == null) {
      return text;
    }
    String result = replace(replace(text, escape + "n", "\n"), escape + "r", "\r");
    result =
        "regexp_replace(%s, %s, '\\1', 'gs')"
            .formatted(result, Sql.string("\\x{%x}(.)".formatted(escape.codePointAt(0))));
    List<String> special = special();
    for (int i = 0; i < special.size(); i++) {
      result = replace(result, Character.toString(FIRST_STAND_IN + i), special.get(i));
    }
    return result;
  }

  private static String parse(Type type, String text) {
    return switch (type.typeId()) {
      case STRING -> text;
      // Hive takes what is not Base64 for the bytes themselves.
      case BINARY, FIXED ->
          "coalesce(try(from_base64(%1$s)), try(from_base64(%1$s || '=')), try(from_base64(%1$s || '==')), encode(%1$s))"
              .formatted(text);
      case BOOLEAN -> when(text, "(?i)true|false", tryCast(type, text));
      // Hive drops a fraction, where DuckDB would round it.
      case INTEGER, LONG ->
          "CASE WHEN CAST(%1$s AS VARCHAR) = %2$s THEN %1$s ELSE %3$s END"
              .formatted(
                  tryCast(type, text),
                  text,
                  when(
                      text,
                      WHOLE,
                      tryCast(type, "regexp_replace(" + text + ", '(\\d*)\\..*', '0\\1')")));
      // Java's own reader takes a last letter that says float or double.
      case FLOAT, DOUBLE ->
          when(
              text,
              FLOATING,
              "coalesce(%s, %s)"
                  .formatted(tryCast(type, text), tryCast(type, "rtrim(" + text + ", 'dDfF ')")));
      case DECIMAL -> when(text, DECIMAL, tryCast(type, text));
      case DATE, TIMESTAMP, TIMESTAMP_NANO ->
          when(text, MOMENT + (DuckTypes.hasZone(type) ? ".*" : "Z? *"), tryCast(type, text));
      default -> tryCast(type, text);
    };
  }

  private static String when(String text, String form, String value) {
    return "CASE WHEN regexp_full_match(%s, %s) THEN %s END"
        .formatted(text, Sql.string(form), value);
  }

  private static String tryCast(Type type, String text) {
    return "TRY_CAST(" + text + " AS " + DuckTypes.sql(type) + ")";
  }

  private String write(Type type, String value, String column) {
    String text;
    if (type.isListType()) {
      text = joined(value, write(type.asListType().elementType(), "item", column));
    } else if (type.isMapType()) {
      String key = write(type.asMapType().keyType(), "item.key", column);
      text =
          joined(
              "map_entries(" + value + ")",
              key
                  + " || "
                  + Sql.string(keySeparator())
                  + " || "
                  + write(type.asMapType().valueType(), "item.value", column));
    } else if (type.isStructType()) {
      text =
          type.asStructType().fields().stream()
              .map(
                  field ->
                      write(
                          field.type(),
                          "struct_extract(" + value + ", " + Sql.string(field.name()) + ")",
                          column))
              .collect(joining(" || " + Sql.string(itemSeparator()) + " || "));
    } else {
      text = escaped(plain(type, value), column, !value.matches("c\\d+"));
    }
    return "CASE WHEN %s IS NULL THEN %s ELSE %s END"
        .formatted(value, Sql.string(nullMarker()), text);
  }

  private static String plain(Type type, String value) {
    String text = "CAST(" + value + " AS VARCHAR)";
    return switch (type.typeId()) {
      case BINARY, FIXED -> "to_base64(" + value + ")";
      case FLOAT, DOUBLE -> replace(replace(text, "inf", "Infinity"), "nan", "NaN");
      default -> text;
    };
  }

  private String escaped(String text, String column, boolean nested) {
    List<String> unwritable = new ArrayList<>(List.of("\n", "\r"));
    String result = text;
    if (escape() == null) {
      unwritable.addAll(nested ? special() : List.of(fieldSeparator()));
    } else {
      for (String character : special()) {
        result = replace(result, character, escape() + character);
      }
    }
    String error =
        "Column '"
            + column
            + "' has a value with a line break or a separator, or equal to the null marker, which a text table cannot hold. Use ESCAPED BY, or STORED AS PARQUET.";
    return "CASE WHEN %s OR %s = %s THEN error(%s) ELSE %s END"
        .formatted(
            unwritable.stream()
                .map(character -> "contains(" + text + ", " + Sql.string(character) + ")")
                .collect(joining(" OR ")),
            result,
            Sql.string(nullMarker()),
            Sql.string(error),
            result);
  }

  private String joined(String list, String ofItem) {
    return "coalesce(array_to_string(list_transform(%s, lambda item: %s), %s), '')"
        .formatted(list, ofItem, Sql.string(itemSeparator()));
  }

  private static String replace(String text, String from, String to) {
    return "replace(" + text + ", " + Sql.string(from) + ", " + Sql.string(to) + ")";
  }

  /** The escape, if there is one, and then the separators. */
  private List<String> special() {
    return Stream.of(escape(), fieldSeparator(), itemSeparator(), keySeparator())
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  private @Nullable String escape() {
    return properties.get("escape.delim");
  }

  private String fieldSeparator() {
    return character("field.delim", character("serialization.format", "\u0001"));
  }

  private String itemSeparator() {
    // Hive misspelled the key until release 3.
    return character("collection.delim", character("colelction.delim", "\u0002"));
  }

  private String keySeparator() {
    return character("mapkey.delim", "\u0003");
  }

  /** Hive takes a number for a character's code, so that '9' is a tab. */
  private String character(String key, String fallback) {
    String text = properties.getOrDefault(key, fallback);
    boolean code = text.matches("\\d{1,3}") && Integer.parseInt(text) <= Byte.MAX_VALUE;
    return code ? Character.toString(Integer.parseInt(text)) : text;
  }

  private String nullMarker() {
    return properties.getOrDefault("serialization.null.format", "\\N");
  }

  private long headerLines() {
    return Math.max(0, new Props(properties).number("skip.header.line.count", 0));
  }
}
