package dev.cadastre.internal.workload;

import dev.cadastre.Reader;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.KeyRanges;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.table.state.RelativeDates;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** What an engine makes of the filters that come from other tables. */
public record ReaderModel(@Nullable Reader reader, long tableBytes) {
  /** Cadastre's own queries, which use them all. */
  public static final ReaderModel OWN = new ReaderModel(null, 0);

  /** DuckDB's {@code dynamic_or_filter_threshold}. */
  private static final int DUCKDB_KEYS = 50;

  /** Databricks's {@code deltaTableSizeThreshold}. */
  private static final long DATABRICKS_BYTES = 10_000_000_000L;

  /** Whether join keys skip partitions, and nothing finer. */
  public boolean needsPartitions() {
    return reader == Reader.SPARK || (reader == Reader.DATABRICKS && tableBytes < DATABRICKS_BYTES);
  }

  /** As much of a filter as the engine uses under a partitioning. */
  Filter sees(JoinFilter join, Filter filter, PartitionSpec spec) {
    if (needsPartitions()) {
      boolean prunes = join.origin() == ScanFilter.Origin.FILTERED_JOIN;
      return prunes ? wholePartitions(filter, join.column(), spec) : Filter.all();
    } else if (reader == Reader.DUCKDB) {
      return join.keys() <= DUCKDB_KEYS
          ? filter
          : KeyRanges.of(filter).map(ranges -> ranges.atMost(1).filter()).orElse(filter);
    }
    return reader != null && join.origin() == ScanFilter.Origin.TOP ? Filter.all() : filter;
  }

  /** The filter widened to the edges of its partitions, so that no file inside them is skipped. */
  private static Filter wholePartitions(Filter filter, int column, PartitionSpec spec) {
    List<Filter> each = new ArrayList<>();
    for (PartitionField field : spec.getFieldsBySourceId(column)) {
      Type type = spec.schema().findType(column);
      KeyRanges ranges = KeyRanges.of(filter).orElse(null);
      if (field.transform().isIdentity()) {
        each.add(filter);
      } else if (ranges != null
          && field.transform().preservesOrder()
          && IcebergValues.classOf(type) == Long.class) {
        Function<Object, @Nullable Object> partition = IcebergValues.bind(field.transform(), type);
        long reach =
            RelativeDates.unitsPerDay(type) > 0
                ? 366 * RelativeDates.unitsPerDay(type)
                : width(field);
        List<KeyRanges.Span> spans = new ArrayList<>();
        for (KeyRanges.Span span : ranges.spans()) {
          spans.add(
              new KeyRanges.Span(
                  edge((Long) span.low(), -reach, partition),
                  edge((Long) span.high(), reach, partition)));
        }
        each.add(KeyRanges.of(new KeyRanges(column, spans).filter()).orElseThrow().filter());
      }
    }
    return Filter.and(each);
  }

  private static long width(PartitionField truncation) {
    return Long.parseLong(truncation.transform().toString().replaceAll("\\D", ""));
  }

  /** The furthest value in the same partition, which lies less than {@code reach} away. */
  private static long edge(long value, long reach, Function<Object, @Nullable Object> partition) {
    long inside = 0;
    try {
      for (long outside = reach; Math.abs(outside - inside) > 1; ) {
        long middle = (inside + outside) / 2;
        if (Objects.equals(partition.apply(Math.addExact(value, middle)), partition.apply(value))) {
          inside = middle;
        } else {
          outside = middle;
        }
      }
    } catch (ArithmeticException e) {
      // The type ends before the partition does.
    }
    return value + inside;
  }
}
