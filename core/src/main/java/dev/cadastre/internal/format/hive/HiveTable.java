package dev.cadastre.internal.format.hive;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.FileReader;
import dev.cadastre.internal.engine.FloatCounts;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.folder.CommitLogs;
import dev.cadastre.internal.folder.DataFolders;
import dev.cadastre.internal.folder.FolderValues;
import dev.cadastre.internal.folder.HivePaths;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.parquet.Conversion;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.parquet.FooterMetrics;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.storage.LakeFileIO;
import dev.cadastre.internal.storage.Storage;
import dev.cadastre.internal.table.Buckets;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.FileSpec;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.PartitionFilter;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.WritableTable;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.text.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * A folder that Hive lays out. Its files are whatever a listing finds, so others' partitions just
 * appear.
 */
public final class HiveTable implements WritableTable {
  static final int CHECKED_FILES = 32;

  private final HiveFormat format;
  private final boolean named;
  private final TableName name;
  private final HiveDefinition definition;
  private final Schema schema;
  private final PartitionSpec spec;
  private final NameMapping names;
  private @Nullable List<TableFile> listed;

  /** {@code named} says whether the catalog has the table already. */
  HiveTable(HiveFormat format, TableName name, HiveDefinition definition, boolean named) {
    this.format = format;
    this.named = named;
    this.name = name;
    this.definition = definition;
    this.schema = SchemaParser.fromJson(definition.schemaJson());
    // A partition's value is its folder's, whatever a file stores under that name.
    this.names = MappingUtil.create(new Schema(dataColumns()));
    PartitionSpec.Builder fields = PartitionSpec.builderFor(schema);
    partitionColumns().forEach(column -> fields.identity(column.name()));
    this.spec = fields.build();
    if (definition.text()) {
      HiveText.check(dataColumns(), definition.properties());
    }
    bucketing().hashes(bucketColumns());
  }

  public HiveDefinition stored() {
    return definition;
  }

  HiveFormat format() {
    return format;
  }

  boolean isNamed() {
    return named;
  }

  @Override
  public Host host() {
    return format.host();
  }

  @Override
  public String location() {
    return definition.location();
  }

  @Override
  public Storage storage() {
    return host().storage(new LakeFileIO());
  }

  @Override
  public boolean ownsFiles() {
    return !definition.external();
  }

  @Override
  public boolean supports(Feature feature) {
    return format.supports(feature);
  }

  @Override
  public TableDefinition definition() {
    Map<String, String> all = new TreeMap<>(properties());
    all.put("bucketing_version", Integer.toString(definition.hashVersion()));
    return new TableDefinition(
        format.name(),
        schema,
        spec,
        all,
        location(),
        new TableDefinition.HiveClauses(
            definition.external(),
            definition.text(),
            definition.hiveTypes(),
            definition.bucketColumns(),
            definition.sortColumns(),
            definition.bucketCount()));
  }

  @Override
  public StoredLayout layout() {
    return new StoredLayout(Layout.PACKED, StoredLayout.target(properties()));
  }

  @Override
  public OptionalLong countRows() {
    return OptionalLong.empty();
  }

  @Override
  public Set<Partition> partitions() {
    Set<Partition> all = new HashSet<>(WritableTable.super.partitions());
    all.addAll(partitionFolders(folder()).keySet());
    return all;
  }

  @Override
  public String spell(Partition partition) {
    return FolderValues.path(partitionColumns(), partition.values());
  }

  @Override
  public Rows rows(List<TableFile> files, List<NestedField> columns) {
    String rows = scan(files, columns, Filter.all());
    return new Rows(rows, host().duck().rowsOf(rows));
  }

  @Override
  public HiveTable refreshed() {
    if (!named) {
      return this;
    }
    HiveTable fresh = format.load(name);
    if (!fresh.id().equals(id())) {
      throw Change.replaced(name);
    }
    return fresh;
  }

  @Override
  public WritableTable forWriting() {
    format.directory().checkWritable(location());
    return this;
  }

  @Override
  public FileSpec newFiles(StoredLayout layout) {
    return new HiveFileSpec(this);
  }

  @Override
  public LakeTable commit(Change change) {
    return new HiveCommit(this).run(change);
  }

  @Override
  public boolean purge() {
    boolean emptied = new HiveCommit(this).purge();
    format.forget(name);
    return emptied;
  }

  public Path folder() {
    return Path.of(definition.location());
  }

  public List<NestedField> dataColumns() {
    return schema.columns().subList(0, schema.columns().size() - definition.partitionColumns());
  }

  public List<NestedField> partitionColumns() {
    return schema.columns().subList(dataColumns().size(), schema.columns().size());
  }

  public List<NestedField> bucketColumns() {
    return definition.bucketColumns().stream().map(column -> Columns.find(schema, column)).toList();
  }

  @Override
  public CadastreException refusal(Feature feature, String operation) {
    String remedy =
        definition.text()
            ? "Copy it into one: CREATE TABLE new_name AS SELECT * FROM " + name.sql()
            : "Adopt its files without copying them: cadastre adopt new_name " + folder();
    return badInput(
        "%s needs an Iceberg table, and '%s' is a Hive folder. %s"
            .formatted(operation, name, remedy));
  }

  @Override
  public TableName name() {
    return name;
  }

  @Override
  public String id() {
    return UUID.nameUUIDFromBytes((definition.location() + definition.schemaJson()).getBytes(UTF_8))
        .toString();
  }

  @Override
  public Schema schema() {
    return schema;
  }

  @Override
  public PartitionSpec spec() {
    return spec;
  }

  @Override
  public Map<String, String> properties() {
    return definition.properties();
  }

  @Override
  public NameMapping names() {
    return names;
  }

  @Override
  public List<TableFile> files(Filter filter) {
    if (listed == null) {
      listed =
          Files.exists(folder()) ? HiveWrite.betweenWrites(folder(), this::listWhole) : List.of();
    }
    return listed;
  }

  /** This table, made of just these files of its folder. */
  public HiveTable restrictedTo(List<Path> files) {
    Set<Path> kept = Set.copyOf(files);
    listed =
        HiveWrite.betweenWrites(
            folder(),
            () ->
                describe(
                    folder(),
                    DataFolders.files(folder()).stream()
                        .filter(entry -> kept.contains(entry.path()))
                        .toList()));
    return this;
  }

  /** Refuses a folder that could not be read as defined, by a look at some of its files. */
  public void inspect() {
    host()
        .duck()
        .scoped(
            () -> scan(TableSample.spread(files(), CHECKED_FILES), schema.columns(), Filter.all()));
    bucketing().check();
  }

  /** It takes a read of each footer, or of all the text. */
  @Override
  public List<TableFile> described() {
    MetricsConfig all =
        MetricsConfig.from(
            Map.of(TableProperties.DEFAULT_WRITE_METRICS_MODE, "full"),
            schema,
            SortOrder.unsorted());
    Function<TableFile, Metrics> metrics =
        file ->
            footer(file)
                .map(footer -> FooterMetrics.of(footer, schema, all, names, new FloatCounts()))
                .orElseGet(
                    () ->
                        new Metrics(
                            host()
                                .duck()
                                .rowsOf(scan(List.of(file), dataColumns(), Filter.all()))));
    return files().stream()
        .map(file -> file(file.location(), file.bytes(), file.partition(), metrics.apply(file)))
        .toList();
  }

  /** The files that a write finds under the table's folder, as {@code root} spells it. */
  List<TableFile> list(Path root) {
    CommitLogs.refuseWrite(root);
    return describe(root, DataFolders.files(root));
  }

  private List<TableFile> listWhole() {
    List<DataFolders.Entry> entries = DataFolders.files(folder());
    CommitLogs.refuseDead(
        folder(),
        entries.stream().filter(entry -> entry.size() > 0).map(DataFolders.Entry::path).toList());
    return describe(folder(), entries);
  }

  /** Row counts are not known. */
  private List<TableFile> describe(Path root, List<DataFolders.Entry> entries) {
    List<TableFile> files = new ArrayList<>();
    for (DataFolders.Entry entry : entries) {
      Partition partition = partition(root.relativize(entry.path()), entry.path());
      if (entry.size() > 0) {
        files.add(file(entry.path().toString(), entry.size(), partition, new Metrics()));
      }
    }
    return files;
  }

  private static TableFile file(String location, long bytes, Partition partition, Metrics stats) {
    return new TableFile(location, bytes, partition, 0, 0, 0, stats, List.of(), "");
  }

  /** The partitions, empty folders included, with their folders under {@code root}. */
  public Map<Partition, List<Path>> partitionFolders(Path root) {
    List<Path> level = List.of(root);
    for (NestedField column : partitionColumns()) {
      level =
          level.stream()
              .flatMap(parent -> Folders.children(parent).stream())
              .filter(
                  child ->
                      Files.isDirectory(child)
                          && HivePaths.column(child.getFileName().toString())
                              .filter(column.name()::equalsIgnoreCase)
                              .isPresent())
              .toList();
    }
    return level.stream()
        .collect(
            groupingBy(
                path -> partition(root.relativize(path), path),
                LinkedHashMap::new,
                Collectors.toList()));
  }

  private Partition partition(Path relative, Path file) {
    List<@Nullable Object> values = new ArrayList<>();
    for (NestedField column : partitionColumns()) {
      String folder =
          values.size() < relative.getNameCount() ? relative.getName(values.size()).toString() : "";
      if (HivePaths.column(folder).filter(column.name()::equalsIgnoreCase).isEmpty()) {
        throw badInput(
            "%s lies outside the %s=... folders of table '%s'. Move it, or correct PARTITIONED BY."
                .formatted(file, column.name(), name));
      }
      values.add(FolderValues.parse(column, HivePaths.value(folder), file));
    }
    return new Partition(spec, values);
  }

  @Override
  public Predicate<TableFile> partitionTest(Filter filter) {
    return PartitionFilter.test(filter, schema).and(bucketing().test(filter));
  }

  @Override
  public Optional<ParquetFile> footer(TableFile file) {
    return definition.text()
        ? Optional.empty()
        : Optional.of(ParquetFile.open(Path.of(file.location())).withoutIds());
  }

  @Override
  public String scan(List<TableFile> files, List<NestedField> columns, Filter filter) {
    HiveText text = text(columns);
    UnaryOperator<Path> lines =
        definition.text()
            ? new HiveTextFiles(host().duck(), properties())::readable
            : UnaryOperator.identity();
    return Scan.sql(
        columns,
        Parallel.map(
            files,
            file -> {
              Map<Integer, Optional<Object>> constants = new HashMap<>();
              for (NestedField column : partitionColumns()) {
                constants.put(
                    column.fieldId(),
                    Optional.ofNullable(file.partition().values().get(constants.size())));
              }
              FileReader reader =
                  footer(file).<FileReader>map(footer -> reader(columns, footer)).orElse(text);
              return new Scan.File(lines.apply(Path.of(file.location())), reader, constants);
            }));
  }

  /** How the lines of a text table give these columns. */
  HiveText text(List<NestedField> wanted) {
    return new HiveText(dataColumns(), definition.hiveTypes(), wanted, properties());
  }

  private ParquetReader reader(List<NestedField> columns, ParquetFile file) {
    boolean byPlace = props().flag("parquet.column.index.access", false);
    List<NestedField> declared = dataColumns();
    List<FileColumn> stored = file.root().children();
    for (int i = 0; byPlace && i < Math.min(declared.size(), stored.size()); i++) {
      if (!declared.get(i).name().equalsIgnoreCase(stored.get(i).name())) {
        throw badInput(
            "Table '%s' asks for columns by their place, but they are read by name, and %s has '%s' in the place of '%s'. Declare the file's names."
                .formatted(
                    name, file.source().name(), stored.get(i).name(), declared.get(i).name()));
      }
    }
    if (!declared.isEmpty()
        && declared.stream().allMatch(column -> file.column(column, names).isEmpty())) {
      throw badInput(
          "%s has none of the columns of table '%s', so its rows would be all null. Its own are %s. Declare those, or move the file."
              .formatted(
                  file.source().name(),
                  name,
                  String.join(", ", stored.stream().limit(10).map(FileColumn::name).toList())));
    }
    return ParquetReader.of(columns, file, names, Conversion.Mode.EXACT);
  }

  @Override
  public String bucketSql(List<NestedField> key, int count) {
    return HiveBuckets.sql(
        host().duck(), definition.hashVersion(), bucketing().hashes(key), key, count);
  }

  @Override
  public List<Buckets> buckets() {
    return bucketing().described();
  }

  HiveBuckets bucketing() {
    return new HiveBuckets(this, definition);
  }
}
