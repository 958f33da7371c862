package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.failure;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** Gives the columns of a finished local file other names and ids, by writing its footer again. */
public final class Relabeling {
  private Relabeling() {}

  /** {@code label} changes each element that has a field id. */
  public static void apply(ParquetFile file, Consumer<SchemaElement> label) {
    FileMetaData footer = file.footer().deepCopy();
    footer.getSchema().stream().skip(1).filter(SchemaElement::isSetField_id).forEach(label);
    List<List<String>> paths = new ArrayList<>();
    Iterator<SchemaElement> elements = footer.getSchema().iterator();
    collect(elements, elements.next(), List.of(), paths);
    for (RowGroup group : footer.getRow_groups()) {
      for (int chunk = 0; chunk < paths.size(); chunk++) {
        group.getColumns().get(chunk).getMeta_data().setPath_in_schema(paths.get(chunk));
      }
    }
    try (RandomAccessFile out = new RandomAccessFile(file.source().name(), "rw")) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      Util.writeFileMetaData(footer, bytes);
      out.seek(out.length() - 8);
      long start = out.length() - 8 - Integer.reverseBytes(out.readInt());
      out.setLength(start);
      out.seek(start);
      out.write(bytes.toByteArray());
      out.writeInt(Integer.reverseBytes(bytes.size()));
      out.write(ParquetFile.MAGIC);
    } catch (IOException e) {
      throw failure("Cannot write " + file.source().name(), e);
    }
  }

  private static void collect(
      Iterator<SchemaElement> elements,
      SchemaElement parent,
      List<String> path,
      List<List<String>> leaves) {
    for (int i = 0; i < parent.getNum_children(); i++) {
      SchemaElement child = elements.next();
      List<String> longer = Stream.concat(path.stream(), Stream.of(child.getName())).toList();
      if (child.getNum_children() == 0) {
        leaves.add(longer);
      } else {
        collect(elements, child, longer, leaves);
      }
    }
  }
}
