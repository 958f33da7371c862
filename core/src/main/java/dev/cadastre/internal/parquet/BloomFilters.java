package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.text.Sql;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.format.BloomFilterAlgorithm;
import org.apache.parquet.format.BloomFilterCompression;
import org.apache.parquet.format.BloomFilterHash;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.SplitBlockAlgorithm;
import org.apache.parquet.format.Uncompressed;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.XxHash;
import org.apache.parquet.io.api.Binary;

/**
 * Parquet's split-block bloom filters. DuckDB writes them only for columns that hardly need them.
 */
public final class BloomFilters {
  private static final int LONGEST_HEADER = 64;

  private BloomFilters() {}

  /** Whether a row group may hold any of these values. Without a filter it may. */
  public static boolean mayHoldAny(
      ParquetFile.Group group, FileColumn column, Type type, List<Object> values) {
    if (!column.element().isSetType()
        || !group.chunk(column.firstChunk()).isSetBloom_filter_offset()) {
      return true;
    }
    BlockSplitBloomFilter filter = read(group.file().source(), group.chunk(column.firstChunk()));
    PlainValues plain = new PlainValues(column, type);
    for (Object value : values) {
      byte[] bytes = plain.encode(value);
      if (bytes == null || filter.findHash(filter.hash(Binary.fromConstantByteArray(bytes)))) {
        return true;
      }
    }
    return false;
  }

  public static boolean suits(Type type) {
    return type.isPrimitiveType()
        && !DuckTypes.isFloating(type)
        && type.typeId() != Type.TypeID.BOOLEAN;
  }

  private static BlockSplitBloomFilter read(ByteSource source, ColumnMetaData chunk) {
    try {
      long offset = chunk.getBloom_filter_offset();
      int known =
          chunk.isSetBloom_filter_length()
              ? chunk.getBloom_filter_length()
              : (int) Math.min(LONGEST_HEADER, source.length() - offset);
      ByteArrayInputStream in = new ByteArrayInputStream(source.read(offset, known));
      int size = Util.readBloomFilterHeader(in).getNumBytes();
      return new BlockSplitBloomFilter(
          in.available() >= size
              ? in.readNBytes(size)
              : source.read(offset + known - in.available(), size));
    } catch (IOException e) {
      throw failure("Cannot read a bloom filter of " + source.name(), e);
    }
  }

  /** For each row group of a file that DuckDB wrote, the stored form of a column's filter. */
  public static List<byte[]> build(
      Duck duck, ParquetFile file, Schema schema, NestedField field, double falsePositives) {
    PlainValues plain =
        new PlainValues(
            file.field(schema, field.fieldId(), ParquetFile.NO_NAMES).orElseThrow(), field.type());
    BlockSplitBloomFilter hasher =
        new BlockSplitBloomFilter(BlockSplitBloomFilter.LOWER_BOUND_BYTES);
    List<byte[]> filters = new ArrayList<>();
    long first = 0;
    for (ParquetFile.Group group : file.groups()) {
      String column = Rows.value(schema, field.fieldId());
      List<Long> hashes =
          duck.list(
              "SELECT DISTINCT %s FROM read_parquet(%s, hive_partitioning = false) WHERE %s IS NOT NULL AND file_row_number BETWEEN %s AND %s"
                  .formatted(
                      DuckValues.fetch(field.type(), column),
                      Sql.path(Path.of(file.source().name())),
                      column,
                      first,
                      first + group.rows() - 1),
              row -> {
                Object value = requireNonNull(DuckValues.read(field.type(), row, 1));
                return hasher.hash(
                    Binary.fromConstantByteArray(requireNonNull(plain.encode(value))));
              });
      int bits = BlockSplitBloomFilter.optimalNumOfBits(Math.max(1, hashes.size()), falsePositives);
      BlockSplitBloomFilter filter = new BlockSplitBloomFilter(bits / Byte.SIZE);
      hashes.forEach(filter::insertHash);
      filters.add(stored(filter));
      first += group.rows();
    }
    return filters;
  }

  private static byte[] stored(BlockSplitBloomFilter filter) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      Util.writeBloomFilterHeader(
          new BloomFilterHeader(
              filter.getBitsetSize(),
              BloomFilterAlgorithm.BLOCK(new SplitBlockAlgorithm()),
              BloomFilterHash.XXHASH(new XxHash()),
              BloomFilterCompression.UNCOMPRESSED(new Uncompressed())),
          out);
      filter.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }
}
