package dev.cadastre.internal.adopt;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Report;
import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.FloatCounts;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.folder.HivePaths;
import dev.cadastre.internal.folder.ParquetFolder;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.load.NewRows;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.FileSpec;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.WritableTable;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.write.WrittenFile;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Describes a folder's Parquet files in a new Iceberg table. The folder itself is never written to.
 */
public final class Adopter {
  private Adopter() {}

  public static Report adopt(Workspace workspace, TableName name, Path folder) {
    Warehouse warehouse = workspace.warehouse();
    if (warehouse.find(name).isPresent()) {
      throw badInput("'" + name + "' already exists. Give the adopted table another name.");
    }
    LakeTable source = source(workspace, folder);
    List<TableFile> files = source.files();
    if (!files.isEmpty()) {
      ParquetFolder.refuseTwoValues(
          workspace.duck(),
          Path.of(source.location()),
          files.stream().map(file -> Path.of(file.location())).toList());
    }
    WritableTable table =
        warehouse.create(
            name,
            TableDefinition.of(
                source.schema(), source.spec(), Map.of(TableProperties.GC_ENABLED, "false")),
            false);
    String location = table.location();
    if (Locations.isInside(location + "/data", source.location())) {
      throw badInput(
          "The table would write its own files to "
              + location
              + ", inside the adopted folder. Use a warehouse outside it.");
    }
    Schema schema = table.schema();
    NameMapping names = MappingUtil.create(schema);
    FileSpec spec = table.newFiles(table.layout());
    check(source, schema, names);
    Int96Range.check(source);
    checkFolders(source);
    List<FloatCounts> floats = countFloats(source);
    List<TableFile> data =
        Parallel.map(
            IntStream.range(0, files.size()).boxed().toList(),
            place -> {
              TableFile file = files.get(place);
              return spec.describe(
                  new WrittenFile(open(file), List.of(), "", floats.get(place)),
                  file.location(),
                  new Partition(table.spec(), file.partition().values()),
                  Layout.PACKED,
                  names);
            });
    table.commit(
        Change.of(Edit.set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(names)))
            .and(Change.of("adopt", new FileChange.Adopt(data))));
    long rows = TableFile.rows(data);
    return Report.builder()
        .result(new NewRows(table.name().toString(), true, rows, data.size()))
        .line(
            "Adopted %s (%s, %s) as %s, without copying."
                .formatted(
                    Units.count(data.size(), "file"),
                    Units.count(rows, "row"),
                    Units.bytes(TableFile.bytes(files)),
                    table.name()))
        .line(
            "No clean-up will delete them until you hand them over: ALTER TABLE "
                + table.name().sql()
                + " SET TBLPROPERTIES ('gc.enabled'='true')")
        .put("table", table.name().toString())
        .put("files", (long) data.size())
        .put("rows", rows)
        .put(
            "partitioned_by",
            Columns.partitioning(source.schema(), source.spec()).stream()
                .map(NestedField::name)
                .toList())
        .build();
  }

  /**
   * A Hive table that is already defined on the folder knows its partitions' types better than a
   * guess.
   */
  private static LakeTable source(Workspace workspace, Path folder) {
    Warehouse warehouse = workspace.warehouse();
    return warehouse.entries(workspace.session().namespace()).stream()
        .filter(entry -> !entry.isView() && !entry.supports(Feature.HISTORY))
        .map(warehouse::load)
        .filter(
            table ->
                !table.definition().isText()
                    && Path.of(table.location()).equals(folder.toAbsolutePath().normalize()))
        .findFirst()
        .orElseGet(() -> warehouse.open(folder));
  }

  private static void check(LakeTable source, Schema schema, NameMapping names) {
    Set<String> leftOut = new ConcurrentSkipListSet<>();
    Portability portability = new Portability(schema, names, leftOut::add);
    Set<Integer> inDoubt = new HashSet<>();
    Parallel.map(source.files(), file -> portability.check(open(file))).forEach(inDoubt::addAll);
    readThrough(source, inDoubt);
    if (!leftOut.isEmpty()) {
      source
          .host()
          .listener()
          .notice(
              "The files also hold %s, which table '%s' does not declare. The adopted table leaves that out, and so will files that it rewrites."
                  .formatted(String.join(", ", leftOut), source.name()));
    }
  }

  /** PyIceberg 0.11 takes an empty or zero partition value for null, unless the file stores it. */
  private static void checkFolders(LakeTable source) {
    List<NestedField> columns = Columns.partitioning(source.schema(), source.spec());
    Set<String> zeros = new TreeSet<>();
    for (TableFile file : source.files()) {
      for (int i = 0; i < columns.size(); i++) {
        Object value = file.partition().values().get(i);
        String name = columns.get(i).name();
        boolean zero =
            Boolean.FALSE.equals(value) || (value instanceof Number n && n.doubleValue() == 0);
        boolean doubtful = "".equals(value) || (zero && !zeros.contains(name));
        if (!doubtful || open(file).root().member(name).isPresent()) {
          continue;
        } else if (!zero) {
          throw badInput(
              "%s: its folder gives '%s' an empty value, which other readers take for null. Rename the folder %s if null is meant, or copy the files with cadastre load instead."
                  .formatted(file.location(), name, HivePaths.folder(name, null)));
        }
        zeros.add(name);
      }
    }
    if (!zeros.isEmpty()) {
      source
          .host()
          .listener()
          .notice(
              "A folder gives %s the value 0, false or 1970-01-01, which PyIceberg 0.11 reads as null. For that reader, copy the files with cadastre load instead."
                  .formatted(String.join(", ", zeros)));
    }
  }

  /** Reads the columns that only their values can show to be readable, and fails if one is not. */
  private static void readThrough(LakeTable source, Set<Integer> inDoubt) {
    List<NestedField> columns =
        Columns.besidePartitioning(source.schema(), source.spec()).stream()
            .filter(column -> inDoubt.contains(column.fieldId()))
            .toList();
    if (!columns.isEmpty()) {
      Checksum.of(
          source.host().duck(), source.scan(source.files(), columns, Filter.all()), columns);
    }
  }

  /** Without a count of NaNs, other engines take the bounds for the whole truth about a file. */
  private static List<FloatCounts> countFloats(LakeTable source) {
    List<TableFile> files = source.files();
    List<FloatCounts> counts = Stream.generate(FloatCounts::new).limit(files.size()).toList();
    FloatCounts.count(
        source.host().duck(),
        source.schema(),
        FloatCounts.fields(source.schema()),
        columns ->
            "SELECT *, %s AS file_index FROM (%s)"
                .formatted(Scan.FILE, source.scan(files, columns, Filter.all())),
        counts::get);
    return counts;
  }

  private static ParquetFile open(TableFile file) {
    return ParquetFile.open(Path.of(file.location()));
  }
}
