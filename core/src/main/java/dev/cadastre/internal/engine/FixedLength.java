package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.failure;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/**
 * Gives Iceberg's fixed columns their proper Parquet type. DuckDB writes every binary value behind
 * its length, and other engines cannot read that as fixed, so the lengths are taken out of the
 * pages here. The pages must be gzipped, which is the one codec that Java has by itself.
 */
final class FixedLength {
  private final ParquetFile piece;
  private final Map<Integer, Leaf> leaves = new HashMap<>();
  private int chunks;

  /** A fixed column's length, and how many runs of levels precede the values of its pages. */
  private record Leaf(int length, int levels) {}

  private FixedLength(ParquetFile piece) {
    this.piece = piece;
  }

  static boolean isNeeded(Schema schema) {
    return TypeUtil.find(schema, type -> type.typeId() == Type.TypeID.FIXED) != null;
  }

  /** Rewrites a piece in place. */
  static void convert(Path file, Schema schema) {
    FixedLength converter = new FixedLength(ParquetFile.open(file));
    converter.retype(converter.piece.footer().getSchema().iterator(), schema, false, false);
    Path converted = file.resolveSibling(file.getFileName() + ".fixed");
    try {
      try (FileChannel out =
          FileChannel.open(converted, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
        converter.write(out);
      }
      Files.move(converted, file, StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException e) {
      throw failure("Cannot write to the scratch folder", e);
    }
  }

  private void retype(
      Iterator<SchemaElement> elements, Schema schema, boolean inList, boolean nullable) {
    SchemaElement element = elements.next();
    boolean repeated = inList || element.getRepetition_type() == FieldRepetitionType.REPEATED;
    boolean optional =
        nullable || repeated || element.getRepetition_type() == FieldRepetitionType.OPTIONAL;
    if (element.isSetField_id()
        && schema.findType(element.getField_id()) instanceof Types.FixedType fixed) {
      element
          .setType(org.apache.parquet.format.Type.FIXED_LEN_BYTE_ARRAY)
          .setType_length(fixed.length());
      leaves.put(chunks, new Leaf(fixed.length(), (repeated ? 1 : 0) + (optional ? 1 : 0)));
    }
    chunks += element.isSetType() ? 1 : 0;
    for (int i = 0; i < element.getNum_children(); i++) {
      retype(elements, schema, repeated, optional);
    }
  }

  private void write(FileChannel channel) throws IOException {
    OutputStream out = Channels.newOutputStream(channel);
    piece.source().copy(0, piece.source().length(), channel);
    // The new chunks and footer follow the old, which the stitcher then leaves behind.
    for (ParquetFile.Group group : piece.groups()) {
      for (Map.Entry<Integer, Leaf> leaf : leaves.entrySet()) {
        ColumnMetaData chunk = group.chunk(leaf.getKey());
        InputStream in =
            new ByteArrayInputStream(
                piece
                    .source()
                    .read(
                        group.start(leaf.getKey()),
                        Math.toIntExact(chunk.getTotal_compressed_size())));
        long start = channel.position();
        chunk
            .setType(org.apache.parquet.format.Type.FIXED_LEN_BYTE_ARRAY)
            .setData_page_offset(start)
            .unsetDictionary_page_offset();
        while (in.available() > 0) {
          if (copyPage(in, out, leaf.getValue()) == PageType.DICTIONARY_PAGE) {
            chunk.setDictionary_page_offset(start).setData_page_offset(channel.position());
          }
        }
        chunk.setTotal_compressed_size(channel.position() - start);
      }
    }
    Stitcher.writeFooter(piece.footer(), out);
  }

  private static PageType copyPage(InputStream in, OutputStream out, Leaf leaf) throws IOException {
    PageHeader header = Util.readPageHeader(in);
    byte[] stored = in.readNBytes(header.getCompressed_page_size());
    boolean dictionary = header.getType() == PageType.DICTIONARY_PAGE;
    if (dictionary || header.getData_page_header().getEncoding() == Encoding.PLAIN) {
      ByteBuffer page =
          ByteBuffer.wrap(new GZIPInputStream(new ByteArrayInputStream(stored)).readAllBytes())
              .order(ByteOrder.LITTLE_ENDIAN);
      int values = 0;
      for (int run = 0; !dictionary && run < leaf.levels(); run++) {
        values += Integer.BYTES + page.getInt(values);
      }
      ByteArrayOutputStream bare = new ByteArrayOutputStream();
      bare.write(page.array(), 0, values);
      for (int at = values; at < page.limit(); at += Integer.BYTES + leaf.length()) {
        bare.write(page.array(), at + Integer.BYTES, leaf.length());
      }
      ByteArrayOutputStream zipped = new ByteArrayOutputStream();
      try (OutputStream zip = new GZIPOutputStream(zipped)) {
        bare.writeTo(zip);
      }
      stored = zipped.toByteArray();
      header
          .setUncompressed_page_size(bare.size())
          .setCompressed_page_size(stored.length)
          .unsetCrc();
    }
    Util.writePageHeader(header, out);
    out.write(stored);
    return header.getType();
  }
}
