package dev.cadastre.internal.parquet;

import dev.cadastre.internal.layout.ColumnSizes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types.NestedField;

/** Measures columns in the footers of Parquet files. */
public final class FooterSizes {
  private FooterSizes() {}

  /**
   * The sizes over all the files' rows. Without any row, each column has an equal share of a byte.
   */
  public static ColumnSizes of(List<ParquetFile> files, Schema schema, NameMapping names) {
    long rows = files.stream().mapToLong(ParquetFile::rows).sum();
    Map<Integer, Double> bytes = new HashMap<>();
    if (rows == 0) {
      schema
          .columns()
          .forEach(column -> bytes.put(column.fieldId(), 1.0 / schema.columns().size()));
      return new ColumnSizes(bytes, 1);
    }
    files.forEach(file -> add(file, file.root(), schema.columns(), names, bytes));
    bytes.replaceAll((field, total) -> total / rows);
    double footers =
        files.stream().mapToLong(file -> file.source().length() - size(file, file.root())).sum();
    double columns =
        schema.columns().stream()
            .mapToDouble(column -> bytes.getOrDefault(column.fieldId(), 0.0))
            .sum();
    return new ColumnSizes(bytes, columns + footers / rows);
  }

  private static void add(
      ParquetFile file,
      FileColumn parent,
      List<NestedField> fields,
      NameMapping names,
      Map<Integer, Double> bytes) {
    for (NestedField field : fields) {
      FileColumn column = parent.member(field.fieldId(), names).orElse(null);
      if (column != null) {
        bytes.merge(field.fieldId(), (double) size(file, column), Double::sum);
        if (field.type().isStructType()) {
          add(file, column, field.type().asStructType().fields(), names, bytes);
        }
      }
    }
  }

  private static long size(ParquetFile file, FileColumn column) {
    if (!column.element().isSetType()) {
      return column.children().stream().mapToLong(child -> size(file, child)).sum();
    }
    return file.groups().stream()
        .mapToLong(group -> group.chunk(column.firstChunk()).getTotal_compressed_size())
        .sum();
  }
}
