package dev.cadastre.internal.table;

import java.util.List;
import java.util.function.ToIntFunction;
import org.apache.iceberg.types.Types.NestedField;

/**
 * How a table spreads the values of a key over its files.
 *
 * @param scheme equal for two tables only if they hash equal values alike
 * @param ofFile a file's bucket, {@link #NULLS} or {@link #UNKNOWN}
 */
public record Buckets(
    String scheme, List<NestedField> columns, int count, ToIntFunction<TableFile> ofFile) {
  /** Iceberg keeps rows with a null key apart from every bucket. */
  public static final int NULLS = -1;

  /** The file was written before the table had these buckets. */
  public static final int UNKNOWN = -2;
}
