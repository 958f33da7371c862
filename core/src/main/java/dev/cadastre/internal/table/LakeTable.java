package dev.cadastre.internal.table;

import dev.cadastre.internal.engine.ParquetFile;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.layout.Filter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A table of any kind, at one moment. Planners see only its files, row counts, bounds and deletes.
 */
public interface LakeTable {
  TableName name();

  /** Tells this table from any other that has had its name. */
  String id();

  Schema schema();

  PartitionSpec spec();

  Map<String, String> properties();

  /** The live files, without at least some of those whose partition rules the filter out. */
  List<TableFile> files(Filter filter);

  /** Whether a file's partition and bucket allow rows that meet the filter. */
  Predicate<TableFile> partitionTest(Filter filter);

  /** The file's footer, unless it is not Parquet. */
  Optional<ParquetFile> footer(TableFile file);

  /** The names by which files without field ids hold the columns. */
  NameMapping names();

  /**
   * A query for the live rows of some files, in the form of {@link Rows}. Rows that fail the filter
   * may or may not be among them.
   */
  String scan(List<TableFile> files, List<NestedField> columns, Filter filter);

  List<Buckets> buckets();

  /** SQL for a row's bucket, out of {@code count}, under this kind of table's hash. */
  String bucketSql(List<NestedField> key, int count);

  /** The same as {@link #scan}, for rows that will be joined. Hive's row counts are a guess. */
  default String scanToJoin(List<TableFile> files, List<NestedField> columns, Filter filter) {
    return Scan.sized(
        scan(files, columns, filter),
        columns,
        this instanceof HiveTable ? TableFile.bytes(files) / 32 : TableFile.rows(files));
  }

  default List<TableFile> files() {
    return files(Filter.all());
  }
}
