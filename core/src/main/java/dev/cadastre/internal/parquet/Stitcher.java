package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.failure;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** Makes one Parquet file from row groups of others, copying their pages without decoding them. */
public final class Stitcher {
  /** A row group to copy, with the bloom filters to add to it by chunk. */
  public record Part(ParquetFile.Group group, Map<Integer, byte[]> bloomFilters) {}

  private final ParquetFile model;
  private final BitSet kept;
  private final UnaryOperator<String> rename;

  /**
   * A stitcher for files with the schema of {@code model}.
   *
   * @param kept the chunks to keep, which must make up whole top-level columns
   * @param rename gives the new name of each top-level column
   */
  public Stitcher(ParquetFile model, BitSet kept, UnaryOperator<String> rename) {
    this.model = model;
    this.kept = kept;
    this.rename = rename;
  }

  public ParquetFile write(List<Part> parts, Path file) {
    parts.stream().map(part -> part.group().file()).forEach(this::checkSchema);
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      OutputStream out = Channels.newOutputStream(channel);
      out.write(ParquetFile.MAGIC);
      List<RowGroup> groups = new ArrayList<>();
      for (Part part : parts) {
        groups.add(copy(part.group(), channel));
      }
      for (int i = 0; i < parts.size(); i++) {
        for (Map.Entry<Integer, byte[]> filter : parts.get(i).bloomFilters().entrySet()) {
          ColumnMetaData chunk =
              groups
                  .get(i)
                  .getColumns()
                  .get(kept.get(0, filter.getKey()).cardinality())
                  .getMeta_data();
          chunk
              .setBloom_filter_offset(channel.position())
              .setBloom_filter_length(filter.getValue().length);
          out.write(filter.getValue());
        }
      }
      FileMetaData footer = footer(groups);
      writeFooter(footer, out);
      return new ParquetFile(new ByteSource.Local(file), footer);
    } catch (IOException e) {
      throw failure("Cannot write to the scratch folder; --scratch names another", e);
    }
  }

  /** Pages mean something only under their own schema, down to which columns may be null. */
  private void checkSchema(ParquetFile source) {
    if (!source.footer().getSchema().equals(model.footer().getSchema())) {
      throw failure(
          "%s and %s differ in their columns, so they cannot be joined. Nothing was committed."
              .formatted(model.source().name(), source.source().name()));
    }
  }

  static void writeFooter(FileMetaData footer, OutputStream out) throws IOException {
    ByteArrayOutputStream tail = new ByteArrayOutputStream();
    Util.writeFileMetaData(footer, tail);
    tail.write(
        ByteBuffer.allocate(Integer.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(tail.size())
            .array());
    tail.write(ParquetFile.MAGIC);
    tail.writeTo(out);
  }

  private RowGroup copy(ParquetFile.Group group, FileChannel out) throws IOException {
    long first = out.position();
    long position = first;

    long uncompressed = 0;
    List<ColumnChunk> chunks = new ArrayList<>();
    for (int place = kept.nextSetBit(0); place >= 0; place = kept.nextSetBit(place + 1)) {
      long start = group.start(place);
      long size = group.chunk(place).getTotal_compressed_size();
      group.file().source().copy(start, size, out);
      chunks.add(new ColumnChunk(0).setMeta_data(moved(group.chunk(place), start, position)));
      position += size;
      uncompressed += group.chunk(place).getTotal_uncompressed_size();
    }
    return new RowGroup(chunks, uncompressed, group.rows())
        .setFile_offset(first)
        .setTotal_compressed_size(position - first);
  }

  private ColumnMetaData moved(ColumnMetaData original, long from, long to) {
    ColumnMetaData chunk = original.deepCopy();
    chunk.setData_page_offset(Math.max(from, original.getData_page_offset()) + to - from);
    if (original.getDictionary_page_offset() == from) {
      chunk.setDictionary_page_offset(to);
    } else {
      chunk.unsetDictionary_page_offset();
    }
    chunk.unsetIndex_page_offset();
    chunk.unsetBloom_filter_offset();
    chunk.unsetBloom_filter_length();
    chunk.getPath_in_schema().set(0, rename.apply(original.getPath_in_schema().get(0)));
    return chunk;
  }

  private FileMetaData footer(List<RowGroup> groups) {
    FileMetaData original = model.footer();
    long rows = groups.stream().mapToLong(RowGroup::getNum_rows).sum();
    FileMetaData footer =
        new FileMetaData(original.getVersion(), schema(), rows, groups)
            .setCreated_by(original.getCreated_by())
            .setKey_value_metadata(original.getKey_value_metadata());
    if (original.isSetColumn_orders()) {
      footer.setColumn_orders(kept.stream().mapToObj(original.getColumn_orders()::get).toList());
    }
    return footer;
  }

  /** The elements of the kept columns. A schema is a tree written depth first. */
  private List<SchemaElement> schema() {
    Iterator<SchemaElement> elements = model.footer().getSchema().iterator();
    SchemaElement root = elements.next().deepCopy().setNum_children(0);
    List<SchemaElement> schema = new ArrayList<>(List.of(root));
    for (FileColumn column : model.root().children()) {
      List<SchemaElement> subtree = new ArrayList<>();
      for (int missing = 1;
          missing > 0;
          missing += subtree.get(subtree.size() - 1).getNum_children() - 1) {
        subtree.add(elements.next().deepCopy());
      }
      if (kept.get(column.firstChunk())) {
        subtree.get(0).setName(rename.apply(column.name()));
        schema.addAll(subtree);
        root.setNum_children(root.getNum_children() + 1);
      }
    }
    return schema;
  }
}
