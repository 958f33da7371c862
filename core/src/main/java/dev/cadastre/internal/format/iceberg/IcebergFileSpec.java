package dev.cadastre.internal.format.iceberg;

import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.parquet.FooterMetrics;
import dev.cadastre.internal.table.FileSpec;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.write.WrittenFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.mapping.NameMapping;

/** Where an Iceberg table's new files go, and what its manifests say of them. */
record IcebergFileSpec(IcebergTable table, MetricsConfig metrics) implements FileSpec {
  static FileSpec of(IcebergTable table, Layout layout) {
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.putAll(IcebergLayouts.missingMetrics(layout, table.iceberg()));
    return new IcebergFileSpec(
        table, MetricsConfig.from(properties, table.schema(), table.iceberg().sortOrder()));
  }

  @Override
  public Encoding encoding() {
    return table.props().encoding(table.schema());
  }

  @Override
  public String location(WrittenFile file, Partition partition, Placement placement) {
    return location(table, partition, placement.newFileName());
  }

  static String location(IcebergTable table, Partition partition, String name) {
    LocationProvider locations = table.iceberg().locationProvider();
    // A folder's name is only for people, so one that a file system would refuse is left out.
    if (partition.spec().isPartitioned()
        && Stream.of(partition.spec().partitionToPath(partition).split("/", -1))
            .allMatch(folder -> folder.length() <= 200)) {
      return locations.newDataLocation(partition.spec(), partition, name);
    }
    return locations.newDataLocation(name);
  }

  @Override
  public TableFile describe(
      WrittenFile file, String location, Partition partition, Layout layout, NameMapping names) {
    SortOrder order = table.iceberg().sortOrder();
    boolean sorted =
        layout.strategy() == Layout.Strategy.SORT
            && layout.keys().size() == order.fields().size()
            && layout.keys().equals(IcebergLayouts.sortKeys(table.iceberg()));
    DataFile data =
        DataFiles.builder(partition.spec())
            .withPath(location)
            .withFormat(FileFormat.PARQUET)
            .withPartition(partition)
            .withFileSizeInBytes(file.parquet().source().length())
            .withMetrics(
                FooterMetrics.of(file.parquet(), table.schema(), metrics, names, file.floats()))
            .withSplitOffsets(FooterMetrics.splitOffsets(file.parquet()))
            .withSortOrder(sorted ? order : SortOrder.unsorted())
            .build();
    return IcebergFiles.of(data, partition, List.of());
  }
}
