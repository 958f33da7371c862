package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.JavaFunctions;
import dev.cadastre.internal.engine.ParquetFile;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.transforms.UnknownTransform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** An Iceberg table at one snapshot. */
public final class IcebergTable implements LakeTable {
  private final Workspace workspace;
  private final TableName name;
  private final Table table;
  private final @Nullable Transaction creation;
  private final Map<String, ParquetFile> footers = new ConcurrentHashMap<>();
  private final NameMapping names;
  private @Nullable Snapshot snapshot;
  private Schema schema;

  /** {@code creation} is the transaction that makes the table, if it does not exist yet. */
  public IcebergTable(
      Workspace workspace, TableName name, Table table, @Nullable Transaction creation) {
    this.workspace = workspace;
    this.name = name;
    this.table = table;
    this.creation = creation;
    this.snapshot = table.currentSnapshot();
    this.schema = table.schema();
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    this.names = mapping == null ? ParquetFile.NO_NAMES : NameMappingParser.fromJson(mapping);
  }

  public Workspace workspace() {
    return workspace;
  }

  public Table iceberg() {
    return table;
  }

  @Nullable Transaction creation() {
    return creation;
  }

  public Optional<Snapshot> snapshot() {
    return Optional.ofNullable(snapshot);
  }

  public TableMetadata metadata() {
    return ((HasTableOperations) table).operations().current();
  }

  public Storage storage() {
    return new Storage(table.io(), workspace.cache(), workspace.downloads());
  }

  public Props props() {
    return new Props(properties());
  }

  /** The table as it is now. It fails if the name has passed to another table. */
  public IcebergTable refreshed() {
    if (creation == null && Warehouse.isMetadataFile(name.name())) {
      return this;
    }
    IcebergTable fresh =
        new IcebergTable(
            workspace, name, workspace.warehouse().catalog().loadTable(name.identifier()), null);
    if (creation == null && !fresh.id().equals(id())) {
      throw new CadastreException(
          CadastreException.Kind.CONFLICT,
          "The name '"
              + name
              + "' was given to another table meanwhile. Check which is meant, and run it again.",
          null);
    }
    return fresh;
  }

  /** The table as it was at a snapshot, with the columns that it had then. */
  public IcebergTable at(Snapshot earlier) {
    IcebergTable past = new IcebergTable(workspace, name, table, null);
    past.snapshot = earlier;
    past.schema = SnapshotUtil.schemaFor(table, earlier.snapshotId());
    return past;
  }

  /** The same rows, seen with the columns that a coming commit will give the table. */
  public IcebergTable withSchema(Schema coming) {
    IcebergTable wider = new IcebergTable(workspace, name, table, creation);
    wider.snapshot = snapshot;
    wider.schema = coming;
    return wider;
  }

  /** Refuses, before any work is done, a table that cannot be written. */
  public void checkWritable() {
    if (Warehouse.isMetadataFile(name.name())) {
      throw badInput(
          "A table opened from its metadata file is read-only, since a write would fork it. Open it through its catalog.");
    } else if (properties().containsKey("encryption.key-id")) {
      throw badInput("Table '" + name + "' is encrypted, which is not supported.");
    }
    workspace.warehouse().checkWritable(table.location());
    for (PartitionField field : spec().fields()) {
      if (field.transform() instanceof UnknownTransform<?, ?>) {
        throw badInput(
            "The partition transform "
                + field.transform()
                + " is unknown, so the table cannot be written here.");
      }
    }
  }

  /** The columns, followed by those of row lineage where a rewrite must carry them. */
  public Schema rewriteSchema() {
    return TableUtil.supportsRowLineage(table)
        ? MetadataColumns.schemaWithRowLineage(schema)
        : schema;
  }

  @Override
  public TableName name() {
    return name;
  }

  @Override
  public String id() {
    return requireNonNullElse(
        metadata().uuid(), UUID.nameUUIDFromBytes(table.location().getBytes(UTF_8)).toString());
  }

  @Override
  public Schema schema() {
    return schema;
  }

  @Override
  public PartitionSpec spec() {
    return table.spec();
  }

  @Override
  public Map<String, String> properties() {
    return table.properties();
  }

  @Override
  public NameMapping names() {
    return names;
  }

  @Override
  public List<TableFile> files(Filter filter) {
    return unlessExpired(() -> plan(filter, null));
  }

  /**
   * The same, with statistics only for some columns, which saves most of a large table's memory.
   */
  public List<TableFile> files(Filter filter, Collection<Integer> withStatistics) {
    return unlessExpired(() -> plan(filter, withStatistics));
  }

  /**
   * The files that appends have added since a snapshot, oldest first. Rewrites and deletes add
   * none.
   */
  public List<TableFile> appendedSince(long snapshotId) {
    List<TableFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks =
        table.newIncrementalAppendScan().fromSnapshotExclusive(snapshotId).planFiles()) {
      tasks.forEach(task -> files.add(new TableFile(task.file(), task.spec(), List.of())));
    } catch (IOException | IllegalArgumentException e) {
      throw failure(
          "What '"
              + name
              + "' gained since snapshot "
              + snapshotId
              + " can no longer be told; its snapshots were expired or rolled back",
          e);
    }
    files.sort(Comparator.comparingLong(TableFile::sequence));
    return files;
  }

  private List<TableFile> plan(Filter filter, @Nullable Collection<Integer> withStatistics) {
    if (snapshot == null || filter.equals(Filter.none())) {
      return List.of();
    }
    boolean current = snapshot.equals(table.currentSnapshot());
    Set<Integer> sources =
        table.specs().values().stream()
            .flatMap(spec -> spec.fields().stream())
            .map(PartitionField::sourceId)
            .collect(toSet());
    Filter pushed =
        filter.map(term -> current && sources.contains(term.column()) ? term : Filter.all());
    TableScan scan = current ? table.newScan() : table.newScan().useSnapshot(snapshot.snapshotId());
    scan = scan.filter(IcebergFilters.of(pushed, table)).ignoreResiduals().includeColumnStats();
    Map<Integer, PartitionSpec> specs = table.specs();
    Set<Integer> kept = withStatistics == null ? null : Set.copyOf(withStatistics);
    List<TableFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = scan.planFiles()) {
      for (FileScanTask task : tasks) {
        DataFile data = kept == null ? task.file() : task.file().copyWithStats(kept);
        files.add(new TableFile(data, requireNonNull(specs.get(data.specId())), task.deletes()));
      }
    } catch (IOException e) {
      throw failure("Cannot read the manifests of " + name, e);
    } catch (RuntimeException e) {
      throw FixedPartitions.explain(e, name, specs.values());
    }
    files.sort(
        Comparator.comparingLong(TableFile::sequence)
            .thenComparing(file -> file.data().manifestLocation())
            .thenComparing(file -> file.data().pos()));
    return files;
  }

  @Override
  public Predicate<TableFile> partitionTest(Filter filter) {
    return PartitionFilter.test(filter, schema);
  }

  @Override
  public Optional<ParquetFile> footer(TableFile file) {
    IcebergScan.checkReadable(file.data());
    ParquetFile known = footers.get(file.location());
    ParquetFile footer =
        known != null ? known : ParquetFile.open(storage().source(file.location(), file.bytes()));
    if (!Locations.isLocal(file.location())) {
      footers.put(file.location(), footer);
    }
    return Optional.of(footer);
  }

  @Override
  public String scan(List<TableFile> files, List<NestedField> columns, Filter filter) {
    return unlessExpired(() -> new IcebergScan(this, files).sql(columns, filter));
  }

  /** The live rows of some files, whose number is checked against the manifests. */
  public Rows rows(List<TableFile> files, List<NestedField> columns) {
    return new IcebergScan(this, files).rows(columns);
  }

  /**
   * Runs work that reads these files. DuckDB does not say which file it failed on, so that is then
   * found out.
   */
  public <T> T blamingDamage(List<TableFile> files, Supplier<T> work) {
    try {
      return unlessExpired(work);
    } catch (CadastreException e) {
      if (e.getCause() instanceof SQLException
          && !e.getMessage().matches("(?s)Out of memory.*|Cancelled.*|.*(write|space).*")) {
        files.forEach(this::readThrough);
      }
      throw e;
    }
  }

  /**
   * Runs work on this snapshot. If it fails since a clean-up has taken the snapshot away, then
   * nothing is damaged, and the work can be planned again.
   */
  public <T> T unlessExpired(Supplier<T> work) {
    try {
      return work.get();
    } catch (NotFoundException | UncheckedIOException | CadastreException e) {
      boolean stopped =
          e instanceof CadastreException ours
              && ours.kind() != CadastreException.Kind.FAILURE
              && ours.kind() != CadastreException.Kind.BAD_INPUT;
      if (!stopped
          && creation == null
          && snapshot != null
          && refreshed().iceberg().snapshot(snapshot.snapshotId()) == null) {
        throw new CadastreException(
            CadastreException.Kind.CONFLICT,
            "The snapshot of '"
                + name
                + "' that was being read has just been expired. Run it again, or keep snapshots longer.",
            null);
      }
      throw e;
    }
  }

  private void readThrough(TableFile file) {
    Duck duck = workspace.duck();
    try {
      duck.scoped(
          () ->
              Checksum.of(
                  duck, scan(List.of(file), schema.columns(), Filter.all()), schema.columns()));
    } catch (CadastreException e) {
      throw e.getCause() instanceof SQLException && e.kind() != CadastreException.Kind.CANCELLED
          ? failure(
              "The data file %s of table '%s' is damaged (%s). Restore it from a copy."
                  .formatted(file.location(), name, e.getMessage().lines().findFirst().orElse("")))
          : e;
    }
  }

  @Override
  public List<Buckets> buckets() {
    List<Buckets> all = new ArrayList<>();
    for (PartitionField field : spec().fields()) {
      NestedField column = schema.asStruct().field(field.sourceId());
      String transform = field.transform().toString();
      if (column != null && transform.startsWith("bucket[")) {
        // Iceberg hashes an int as a long, so the two can be joined.
        Type hashed =
            column.type().typeId() == Type.TypeID.INTEGER ? Types.LongType.get() : column.type();
        all.add(
            new Buckets(
                "Iceberg's hash of " + hashed,
                List.of(column),
                Integer.parseInt(transform.replaceAll("\\D", "")),
                file -> bucket(file, field)));
      }
    }
    return all;
  }

  private static int bucket(TableFile file, PartitionField wanted) {
    List<PartitionField> fields = file.spec().fields();
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i).sourceId() == wanted.sourceId()
          && fields.get(i).transform().toString().equals(wanted.transform().toString())) {
        return requireNonNullElse(file.data().partition().get(i, Integer.class), Buckets.NULLS);
      }
    }
    return Buckets.UNKNOWN;
  }

  @Override
  public String bucketSql(List<NestedField> key, int count) {
    if (key.size() != 1 || !Transforms.bucket(count).canTransform(key.get(0).type())) {
      throw badInput(
          "Iceberg hashes one column, which is no boolean, floating-point number or nested value.");
    }
    return "coalesce("
        + JavaFunctions.transform(
            workspace.duck(), Transforms.bucket(count), key.get(0).type(), Rows.column(key.get(0)))
        + ", 0)";
  }
}
