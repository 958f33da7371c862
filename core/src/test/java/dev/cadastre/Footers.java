package dev.cadastre;

import dev.cadastre.internal.parquet.ParquetFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** Makes DuckDB's files look like other writers', by changing their footers. */
final class Footers {
  private Footers() {}

  static Path edit(Path file, Consumer<FileMetaData> change) {
    FileMetaData footer = ParquetFile.open(file).footer();
    change.accept(footer);
    try {
      byte[] old = Files.readAllBytes(file);
      int pages = old.length - 8 - little(old).getInt(old.length - 8);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      out.write(old, 0, pages);
      Util.writeFileMetaData(footer, out);
      out.write(little(new byte[4]).putInt(out.size() - pages).array());
      out.write(old, 0, 4);
      return Files.write(file, out.toByteArray());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static SchemaElement element(FileMetaData footer, String name) {
    return footer.getSchema().stream()
        .filter(element -> element.getName().equals(name))
        .findFirst()
        .orElseThrow();
  }

  /** A column's chunk in the first row group. */
  static ColumnMetaData chunk(FileMetaData footer, int place) {
    return footer.getRow_groups().get(0).getColumns().get(place).getMeta_data();
  }

  /** Takes away what a column's bytes mean. */
  static SchemaElement bare(SchemaElement element) {
    element.unsetConverted_type();
    element.unsetLogicalType();
    return element;
  }

  private static ByteBuffer little(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
