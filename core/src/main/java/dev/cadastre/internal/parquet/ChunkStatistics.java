package dev.cadastre.internal.parquet;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** The statistics of one column in one row group, less those that cannot be trusted. */
public final class ChunkStatistics {
  private final ParquetFile file;
  private final FileColumn column;
  private final ColumnMetaData chunk;
  private final Statistics stated;
  private final boolean typed;

  ChunkStatistics(ParquetFile file, FileColumn column, ColumnMetaData chunk) {
    this.file = file;
    this.column = column;
    this.chunk = chunk;
    this.stated = chunk.isSetStatistics() ? chunk.getStatistics() : new Statistics();
    this.typed = stated.isSetMin_value() || stated.isSetMax_value();
  }

  /** The least and the greatest value in their plain encoding, or nothing. */
  List<byte[]> range() {
    byte[] min = statedMin();
    byte[] max = statedMax();
    if (min == null || max == null || !isOrderKnown() || hasFaultyWriter() || areFalse()) {
      return List.of();
    }
    return List.of(min, max);
  }

  OptionalLong nulls() {
    long nulls = stated.getNull_count();
    // Before release 6, Arrow counted no nulls in a categorical column.
    boolean uncounted = file.producer().isArrowBefore(6) && isDictionaryText();
    boolean impossible = nulls < 0 || nulls > chunk.getNum_values();
    if (!stated.isSetNull_count() || uncounted || impossible) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(nulls);
  }

  /** Whether the footer states something that is not trusted here, and that DuckDB would act on. */
  boolean mayMislead() {
    return (statedMin() != null && statedMax() != null && range().isEmpty())
        || (stated.isSetNull_count() && nulls().isEmpty());
  }

  /** Whether readers that follow the format will trust bounds that cannot be true. */
  public boolean misleadsEveryReader() {
    byte[] min = statedMin();
    byte[] max = statedMax();
    return min != null && max != null && isOrderKnown() && isInverted(min, max);
  }

  private byte @Nullable [] statedMin() {
    return typed ? stated.getMin_value() : stated.getMin();
  }

  private byte @Nullable [] statedMax() {
    return typed ? stated.getMax_value() : stated.getMax();
  }

  /**
   * The format's first bounds compared everything as signed, texts byte by byte. Its later ones
   * mean something only if the footer says in what order they are.
   */
  private boolean isOrderKnown() {
    if (column.isInt96() || column.annotation().equals("INTERVAL")) {
      return false;
    } else if (!isBytes() && column.unsignedBits() < 32) {
      return true;
    }
    List<ColumnOrder> orders = file.footer().getColumn_orders();
    return typed
        && orders != null
        && column.firstChunk() < orders.size()
        && orders.get(column.firstChunk()).isSetTYPE_ORDER();
  }

  /**
   * Arrow misordered decimals before release 4. Until release 12 it could take the bounds of a
   * categorical column from its first rows alone, and a footer does not say which columns those
   * are.
   */
  private boolean hasFaultyWriter() {
    if (column.annotation().equals("DECIMAL")) {
      return isBytes() && file.producer().isArrowBefore(4);
    }
    return file.producer().isArrowBefore(12) && isDictionaryText();
  }

  private boolean areFalse() {
    byte[] min = statedMin();
    byte[] max = statedMax();
    return min == null || max == null || isNaN(min) || isNaN(max) || isInverted(min, max);
  }

  private boolean isNaN(byte[] bound) {
    return isFloating() && (bound.length != width() || Double.isNaN(floating(bound)));
  }

  private boolean isInverted(byte[] min, byte[] max) {
    if (column.annotation().equals("FLOAT16")) {
      return false;
    } else if (isBytes() && !column.annotation().equals("DECIMAL")) {
      return Arrays.compareUnsigned(min, max) > 0;
    } else if (min.length == 0 || max.length == 0) {
      return false;
    } else if (isFloating()) {
      return min.length == width() && max.length == width() && floating(min) > floating(max);
    }
    return integer(min).compareTo(integer(max)) > 0;
  }

  private BigInteger integer(byte[] bound) {
    if (isBytes()) {
      return new BigInteger(bound);
    }
    byte[] bigEndian = new byte[bound.length];
    for (int i = 0; i < bound.length; i++) {
      bigEndian[i] = bound[bound.length - 1 - i];
    }
    return column.unsignedBits() > 0 ? new BigInteger(1, bigEndian) : new BigInteger(bigEndian);
  }

  private double floating(byte[] bound) {
    ByteBuffer bytes = ByteBuffer.wrap(bound).order(ByteOrder.LITTLE_ENDIAN);
    return physical() == Type.FLOAT ? bytes.getFloat() : bytes.getDouble();
  }

  private int width() {
    return physical() == Type.FLOAT ? Float.BYTES : Double.BYTES;
  }

  private boolean isFloating() {
    return physical() == Type.FLOAT || physical() == Type.DOUBLE;
  }

  private boolean isBytes() {
    return physical() == Type.BYTE_ARRAY || physical() == Type.FIXED_LEN_BYTE_ARRAY;
  }

  private boolean isDictionaryText() {
    return physical() == Type.BYTE_ARRAY
        && (chunk.getEncodings().contains(Encoding.PLAIN_DICTIONARY)
            || chunk.getEncodings().contains(Encoding.RLE_DICTIONARY));
  }

  private Type physical() {
    return column.element().getType();
  }
}
