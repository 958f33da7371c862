package dev.cadastre.internal.table;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Arrangement;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.FileWriter;
import dev.cadastre.internal.engine.FooterMetrics;
import dev.cadastre.internal.engine.JavaFunctions;
import dev.cadastre.internal.engine.ParquetFile;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.engine.WrittenFile;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Writes data files for an Iceberg table, in its partitions and by its layout. It commits nothing.
 */
public final class TableWriter {
  private static final int MANY_PARTITIONS = 20;
  private static final long TINY_PARTITION = 1L << 20;

  private final IcebergTable table;
  private final StoredLayout stored;
  private final Workspace workspace;

  /** New files, the layout with any new cuts, and the checksum of the rows. */
  public record Written(List<DataFile> files, Layout layout, Checksum checksum) {}

  public TableWriter(IcebergTable table, StoredLayout stored) {
    table.checkWritable();
    this.table = table;
    this.stored = stored;
    this.workspace = table.workspace();
  }

  /** A writer by the table's own layout. One that cannot be read costs order, and never a row. */
  public static TableWriter of(IcebergTable table) {
    return new TableWriter(table, readableLayout(table));
  }

  public static StoredLayout readableLayout(IcebergTable table) {
    Target target = StoredLayout.target(table.properties());
    try {
      return StoredLayout.read(table.iceberg());
    } catch (CadastreException e) {
      table.workspace().listener().notice(e.getMessage() + " The table is taken to have no order.");
      return new StoredLayout(Layout.PACKED, target);
    }
  }

  public StoredLayout stored() {
    return stored;
  }

  /** Writes new rows, which have the columns of {@code schema}. */
  public List<DataFile> append(Rows rows, Schema schema) {
    return append(rows, schema, Arrangement.of(stored.layout(), stored.target()));
  }

  public List<DataFile> append(Rows rows, Schema schema, Arrangement arrangement) {
    String stamp = arrangement.layout().equals(stored.layout()) ? stored.stamp() : Placement.NONE;
    Placement placement = new Placement(stamp, "", Layout.newId());
    List<DataFile> files =
        write(
                rows,
                schema,
                arrangement,
                placement,
                workspace.session().number(Session.Setting.MAX_PARTITIONS))
            .files();
    long partitions =
        files.stream().map(file -> Partition.of(table.spec(), file.partition())).distinct().count();
    long bytes = files.stream().mapToLong(DataFile::fileSizeInBytes).sum();
    if (partitions >= MANY_PARTITIONS && bytes / partitions < TINY_PARTITION) {
      workspace
          .listener()
          .notice(
              "This write spreads over %s of only %s each. Such tiny partitions slow queries down: partition by something coarser, and CLUSTER BY the rest."
                  .formatted(
                      Units.count(partitions, "partition"), Units.bytes(bytes / partitions)));
    }
    return files;
  }

  /** Writes rows as files of one run, in the table's current partitions. */
  public Written write(
      Rows rows, Schema schema, Arrangement arrangement, Placement placement, long mostPartitions) {
    PartitionSpec spec = table.spec();
    return publish(
        schema,
        writer ->
            writer.write(rows, arrangement.dividedBy(partitionDividers(table)), mostPartitions),
        file -> new Partition(spec, file.division().subList(0, spec.fields().size())),
        file -> new Placement(placement.stamp(), file.region(), placement.run()));
  }

  /**
   * Writes one file in place of each of {@code originals}, with the rows whose position points to
   * it.
   */
  public List<DataFile> replace(List<TableFile> originals, Rows rows, Schema schema) {
    Arrangement arrangement =
        Arrangement.of(stored.layout().withTree(Node.leaf()), Target.UNLIMITED)
            .dividedBy(List.of(new Arrangement.Divider("file", Scan.FILE, Types.LongType.get())));
    return publishInPlace(
        originals, schema, writer -> writer.write(rows, arrangement, Long.MAX_VALUE));
  }

  /** The same, for files whose rows can keep their order. */
  public List<DataFile> replaceInOrder(
      List<TableFile> originals, IntFunction<Rows> rows, Schema schema) {
    IntFunction<FileWriter.Ordered> sets =
        place -> {
          TableFile file = originals.get(place);
          List<Long> groups = requireNonNullElse(file.data().splitOffsets(), List.of());
          return new FileWriter.Ordered(
              rows.apply(place),
              Math.max(2048, Math.min(1 << 17, file.rows() / Math.max(1, groups.size()) + 1)));
        };
    return publishInPlace(
        originals, schema, writer -> writer.writeEach(originals.size(), sets, stored.layout()));
  }

  /**
   * Whether a file stays true to the layout wherever its row groups end, as long as its rows keep
   * their order.
   */
  public boolean keepsOrder(TableFile file) {
    Layout.Strategy strategy = stored.layout().strategy();
    return strategy == Layout.Strategy.PACK
        || (strategy == Layout.Strategy.SORT && stored.placed(file).isPresent());
  }

  private List<DataFile> publishInPlace(
      List<TableFile> originals, Schema schema, Function<FileWriter, FileWriter.Output> writing) {
    Function<WrittenFile, TableFile> original =
        file -> originals.get(((Long) requireNonNull(file.division().get(0))).intValue());
    return publish(
            schema,
            writing,
            original.andThen(TableFile::partition),
            original.andThen(
                file -> file.placement().orElse(new Placement(Placement.NONE, "", Layout.newId()))))
        .files();
  }

  public static List<Arrangement.Divider> partitionDividers(IcebergTable table) {
    List<Arrangement.Divider> dividers = new ArrayList<>();
    for (PartitionField field : table.spec().fields()) {
      boolean none = field.transform().isVoid();
      Type source = none ? Types.LongType.get() : table.schema().findType(field.sourceId());
      String column = none ? "NULL" : Rows.value(table.schema(), field.sourceId());
      dividers.add(
          new Arrangement.Divider(
              field.name(),
              JavaFunctions.transform(table.workspace().duck(), field.transform(), source, column),
              field.transform().getResultType(source)));
    }
    return dividers;
  }

  private Written publish(
      Schema schema,
      Function<FileWriter, FileWriter.Output> writing,
      Function<WrittenFile, Partition> partitions,
      Function<WrittenFile, Placement> placements) {
    try (Publication publication = new Publication(table.storage())) {
      Consumer<WrittenFile> send =
          file ->
              publication.add(
                  file.path(),
                  location(table, partitions.apply(file), placements.apply(file).newFileName()));
      Encoding encoding = table.props().encoding(table.schema());
      FileWriter.Output output =
          writing.apply(
              new FileWriter(workspace.duck(), schema, encoding, workspace.listener(), send));
      List<DataFile> files = describe(output.files(), partitions, publication, output.layout());
      publication.finish();
      return new Written(files, output.layout(), output.checksum());
    }
  }

  private List<DataFile> describe(
      List<WrittenFile> files,
      Function<WrittenFile, Partition> partitions,
      Publication publication,
      Layout layout) {
    Table iceberg = table.iceberg();
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.putAll(stored.missingMetrics(iceberg));
    MetricsConfig metrics = MetricsConfig.from(properties, table.schema(), iceberg.sortOrder());
    boolean sorted =
        layout.strategy() == Layout.Strategy.SORT
            && layout.keys().size() == iceberg.sortOrder().fields().size()
            && layout.keys().equals(StoredLayout.sortKeys(iceberg));

    List<DataFile> described = new ArrayList<>();
    for (WrittenFile file : files) {
      Partition partition = partitions.apply(file);

      described.add(
          DataFiles.builder(partition.spec())
              .withPath(publication.location(file.path()))
              .withFormat(FileFormat.PARQUET)
              .withPartition(partition)
              .withFileSizeInBytes(file.parquet().source().length())
              .withMetrics(
                  FooterMetrics.of(
                      file.parquet(), table.schema(), metrics, ParquetFile.NO_NAMES, file.floats()))
              .withSplitOffsets(FooterMetrics.splitOffsets(file.parquet()))
              .withSortOrder(sorted ? iceberg.sortOrder() : SortOrder.unsorted())
              .build());
    }

    return described;
  }

  /** Where a new file of a partition goes. */
  public static String location(IcebergTable table, Partition partition, String name) {
    LocationProvider locations = table.iceberg().locationProvider();
    // A folder's name is only for people, so one that a file system would refuse is left out.
    boolean folders =
        partition.spec().isPartitioned()
            && Stream.of(partition.spec().partitionToPath(partition).split("/", -1))
                .allMatch(folder -> folder.length() <= 200);
    return folders
        ? locations.newDataLocation(partition.spec(), partition, name)
        : locations.newDataLocation(name);
  }
}
