package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.text.Sql;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Types.NestedField;

/**
 * How Parquet files are encoded.
 *
 * @param bloomFilters for each column that gets a filter, its rate of false positives
 */
public record Encoding(String codec, Map<Integer, Double> bloomFilters) {
  public static final Encoding DEFAULT = new Encoding("zstd", Map.of());

  public Encoding {
    if (!codec.matches("zstd|gzip|snappy|lz4|brotli|uncompressed")) {
      throw badInput(
          "The compression codec '"
              + codec
              + "' is not supported. Use zstd, gzip, snappy, lz4, brotli or uncompressed.");
    }
  }

  /** Options of COPY, for a query whose columns are named after their ids. */
  public String options(List<NestedField> columns) {
    String ids =
        columns.stream()
            .map(column -> Rows.column(column) + ": " + ids(column))
            .collect(joining(", "));
    return "FORMAT parquet, WRITE_BLOOM_FILTER false, COMPRESSION "
        + codec
        + (codec.equals("zstd") ? ", COMPRESSION_LEVEL 1" : "")
        + ", FIELD_IDS {"
        + ids
        + "}";
  }

  private static String ids(NestedField field) {
    if (field.type().isPrimitiveType()) {
      return Integer.toString(field.fieldId());
    }
    return field.type().asNestedType().fields().stream()
        .map(inner -> Sql.name(inner.name()) + ": " + ids(inner))
        .collect(joining(", ", "{__duckdb_field_id: " + field.fieldId() + ", ", "}"));
  }
}
