package dev.cadastre.internal.scan;

import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Sampler;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.PartitionFilter;
import dev.cadastre.internal.table.TableFile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Samples a table, to learn from and to predict with. */
public final class TableSample {
  /** A larger table is sampled from this many of its files, evenly spread. */
  private static final int MOST_FILES = 1024;

  public static final long MOST_BYTES = 16L << 30;

  private TableSample() {}

  public static Sample draw(
      LakeTable table, List<TableFile> files, Collection<Integer> ids, long size) {
    List<NestedField> columns = Columns.among(table.schema(), ids);
    List<TableFile> read = TableFile.bytes(files) > MOST_BYTES ? spread(files, MOST_FILES) : files;
    String scan =
        table.scan(
            read,
            columns.isEmpty() ? table.schema().columns().subList(0, 1) : columns,
            Filter.all());
    boolean listed =
        table.supports(Feature.STATISTICS)
            && read.stream().allMatch(file -> file.deletes().isEmpty());
    long rows = listed ? TableFile.rows(read) : table.host().duck().rowsOf(scan);
    long all =
        read.size() == files.size()
            ? rows
            : Math.round((double) rows * TableFile.bytes(files) / TableFile.bytes(read));
    return Sampler.of(table.host().duck(), new Rows(scan, rows), table.schema(), ids, size, all);
  }

  /** The sample in the partitions of a spec, all of whose source columns it holds. */
  public static Sample partitioned(Sample sample, PartitionSpec spec, Schema schema) {
    Map<Integer, List<@Nullable Object>> fields = new LinkedHashMap<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (sample.has(field.sourceId()) && !field.transform().isVoid()) {
        Function<Object, @Nullable Object> transform =
            IcebergValues.bind(field.transform(), schema.findType(field.sourceId()));
        List<@Nullable Object> values = new ArrayList<>();
        sample
            .values(field.sourceId())
            .forEach(value -> values.add(value == null ? null : transform.apply(value)));
        fields.put(PartitionFilter.column(i), values);
      }
    }
    return fields.isEmpty()
        ? sample
        : sample.partitioned(fields, filter -> PartitionFilter.project(filter, spec, schema));
  }

  /** At most {@code limit} items, evenly spread. */
  public static <T> List<T> spread(List<T> all, int limit) {
    return all.size() <= limit
        ? all
        : IntStream.range(0, limit)
            .mapToObj(i -> all.get((int) ((long) i * all.size() / limit)))
            .toList();
  }
}
