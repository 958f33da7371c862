package dev.cadastre.internal.load.text;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonEncoding;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.cadastre.CadastreException;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.load.value.Mark;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Reads JSON Lines. DuckDB would pass numbers through doubles and take the structure from a sample,
 * so one pass finds the structure, and a second writes a copy whose leaves are all strings.
 */
public final class JsonFile {
  /**
   * Among the target's columns, this one asks for the names that a record lacks and others of its
   * file have. A file whose records are all alike does not get the column.
   */
  public static final NestedField ABSENT =
      NestedField.optional(
          0, "cadastre$absent", Types.ListType.ofOptional(0, Types.StringType.get()));

  private static final int LARGEST_RECORD = 64 << 20;

  private JsonFile() {}

  public static Staged stage(
      Duck duck, PlainText file, List<NestedField> target, LoadOptions options) throws IOException {
    JsonNodeShape root =
        new JsonNodeShape(file, "", NestedField.optional(0, "row", Types.StructType.of(target)), 0);
    JsonRecords.forEach(file, root::observe);
    if (ColumnNames.exactly(target, ABSENT.name()) != null) {
      root.listAbsentIn(ABSENT);
    }
    if (!(root.shape() instanceof Shape.Struct shape) || shape.members().isEmpty()) {
      throw CadastreException.badInput(file.name() + " is empty.");
    }
    Path copy = duck.newFolder("json").resolve("strings.jsonl");
    try {
      try (JsonGenerator out =
          JsonRecords.FACTORY.createGenerator(copy.toFile(), JsonEncoding.UTF8)) {
        out.setRootValueSeparator(new SerializedString("\n"));
        JsonRecords.forEach(file, parser -> root.copy(parser, out));
      }
      String sql =
          "SELECT * FROM read_json(%s, columns = %s, format = 'newline_delimited', records = true, hive_partitioning = false, maximum_object_size = %d)"
              .formatted(
                  Sql.path(copy),
                  shape.asColumns(),
                  Math.min(LARGEST_RECORD, Files.size(copy) + 1024));
      return Typing.stage(
          duck, new RawRows(sql, shape, Mark.LIKELY_POINT, row -> place(file, row)), options);
    } finally {
      Files.deleteIfExists(copy);
    }
  }

  private static String place(PlainText file, long row) {
    AtomicLong passed = new AtomicLong();
    AtomicReference<String> place = new AtomicReference<>(file.name());
    try {
      JsonRecords.forEach(
          file,
          parser -> {
            if (passed.getAndIncrement() == row) {
              place.set(JsonRecords.place(file, parser));
            }
            parser.skipChildren();
          });
    } catch (IOException e) {
      throw TextFiles.unreadable(file.content(), e);
    }
    return requireNonNull(place.get());
  }
}
