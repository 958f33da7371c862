package dev.cadastre.internal.advise;

import dev.cadastre.internal.layout.Layout;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;

/** A table's partitions, its order inside them, and the columns that have bloom filters. */
public record Design(PartitionSpec spec, Layout layout, Set<Integer> bloomColumns) {}
