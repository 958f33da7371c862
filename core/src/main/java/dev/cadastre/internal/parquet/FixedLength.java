package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.failure;
import static org.apache.parquet.format.Encoding.PLAIN;

import dev.cadastre.internal.engine.Encoding;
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
import java.util.Arrays;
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
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/**
 * Gives columns of a fixed length the Parquet type that Iceberg prescribes, by taking bytes out of
 * each value. DuckDB writes a binary value behind its length, which other engines cannot read as
 * fixed. It also pads long decimals to 16 bytes, where other engines hash fewer to look one up in a
 * bloom filter. The pages must be gzipped, which is the one codec that Java has by itself.
 */
public final class FixedLength {
  private static final int DECIMAL_BYTES = 16;

  private final ParquetFile piece;
  private final Encoding encoding;
  private final Map<Integer, Leaf> leaves = new HashMap<>();
  private int chunks;

  /**
   * @param dropped the bytes to take from the start of each value
   * @param levels how many runs of levels precede the values of a page
   */
  private record Leaf(int length, int dropped, int levels) {}

  private FixedLength(ParquetFile piece, Encoding encoding) {
    this.piece = piece;
    this.encoding = encoding;
  }

  public static boolean isNeeded(Schema schema, Encoding encoding) {
    return TypeUtil.find(schema, type -> type.typeId() == Type.TypeID.FIXED) != null
        || encoding.bloomFilters().keySet().stream().anyMatch(id -> isPadded(schema.findType(id)));
  }

  private static boolean isPadded(@Nullable Type type) {
    return type instanceof Types.DecimalType decimal
        && decimal.precision() > 18
        && TypeUtil.decimalRequiredBytes(decimal.precision()) < DECIMAL_BYTES;
  }

  /** Rewrites a piece in place. */
  public static void convert(Path file, Schema schema, Encoding encoding) {
    FixedLength converter = new FixedLength(ParquetFile.open(file), encoding);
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
    Type type = element.isSetField_id() ? schema.findType(element.getField_id()) : null;
    int levels = (repeated ? 1 : 0) + (optional ? 1 : 0);
    if (type instanceof Types.FixedType fixed) {
      element
          .setType(org.apache.parquet.format.Type.FIXED_LEN_BYTE_ARRAY)
          .setType_length(fixed.length());
      leaves.put(chunks, new Leaf(fixed.length(), Integer.BYTES, levels));
    } else if (isPadded(type) && encoding.bloomFilters().containsKey(element.getField_id())) {
      int length = TypeUtil.decimalRequiredBytes(element.getPrecision());
      element.setType_length(length);
      leaves.put(chunks, new Leaf(length, DECIMAL_BYTES - length, levels));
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
        if (chunk.getType() == org.apache.parquet.format.Type.FIXED_LEN_BYTE_ARRAY) {
          trim(chunk.getStatistics(), leaf.getValue());
        }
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

  private static void trim(@Nullable Statistics bounds, Leaf leaf) {
    if (bounds != null && bounds.isSetMin_value() && bounds.isSetMax_value()) {
      bounds.setMin_value(Arrays.copyOfRange(bounds.getMin_value(), leaf.dropped(), DECIMAL_BYTES));
      bounds.setMax_value(Arrays.copyOfRange(bounds.getMax_value(), leaf.dropped(), DECIMAL_BYTES));
      bounds.unsetMin();
      bounds.unsetMax();
    }
  }

  private static PageType copyPage(InputStream in, OutputStream out, Leaf leaf) throws IOException {
    PageHeader header = Util.readPageHeader(in);
    byte[] stored = in.readNBytes(header.getCompressed_page_size());
    boolean dictionary = header.getType() == PageType.DICTIONARY_PAGE;
    if (dictionary || header.getData_page_header().getEncoding() == PLAIN) {
      ByteBuffer page =
          ByteBuffer.wrap(new GZIPInputStream(new ByteArrayInputStream(stored)).readAllBytes())
              .order(ByteOrder.LITTLE_ENDIAN);
      int values = 0;
      for (int run = 0; !dictionary && run < leaf.levels(); run++) {
        values += Integer.BYTES + page.getInt(values);
      }
      ByteArrayOutputStream bare = new ByteArrayOutputStream();
      bare.write(page.array(), 0, values);
      for (int at = values; at < page.limit(); at += leaf.dropped() + leaf.length()) {
        bare.write(page.array(), at + leaf.dropped(), leaf.length());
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
