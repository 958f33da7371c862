package dev.cadastre.internal.optimize;

import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.workload.Workload;
import org.apache.iceberg.PartitionSpec;

/** Measures a table as it is, and as a layout would leave it. */
public interface Gauge {
  /** What some of a log reads of today's files. */
  Share now(Workload queries);

  /** The size of today's rows. */
  ColumnSizes sizes();

  long files();

  /** The size of the rows after a rewrite. The sample is in the partitions of the spec. */
  ColumnSizes after(Sample sample, PartitionSpec spec, Choice choice);
}
