package dev.cadastre.internal.advise;

import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.FilterText;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;

/** A table's partitions, its order inside them, and the columns that have bloom filters. */
public record Design(PartitionSpec spec, Layout layout, Set<Integer> bloomColumns) {
  String describe(Schema schema) {
    String partitions =
        spec.isPartitioned()
            ? "partitions by " + FilterText.partitioning(spec, schema)
            : "no partitions";
    String order =
        layout.strategy() == Layout.Strategy.TREE
            ? "a learned tree"
            : FilterText.layout(layout.strategy(), layout.keys(), schema);
    return partitions + ", " + order + (bloomColumns.isEmpty() ? "" : ", bloom filters");
  }

  Design withBloomFilters(Set<Integer> columns) {
    return new Design(spec, layout, columns);
  }
}
