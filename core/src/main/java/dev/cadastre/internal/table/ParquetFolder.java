package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.Casts;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.FileColumn;
import dev.cadastre.internal.engine.ParquetFile;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.format.SchemaElement;

/** Plain Parquet files, perhaps in {@code k=v} folders, as a table that no catalog knows. */
public final class ParquetFolder {
  private ParquetFolder() {}

  public static HiveTable open(Workspace workspace, Path path) {
    Path root = path.toAbsolutePath().normalize();
    if (Files.notExists(root)) {
      throw badInput("There is no file or folder " + path + ".");
    }
    List<Path> files = DataFolders.filled(root);
    List<NestedField> partitions = partitionColumns(root, files);
    List<NestedField> columns = List.of();
    for (List<Path> alike : bySchema(files)) {
      List<Duck.Column> described = describe(workspace.duck(), alike.get(0));
      columns =
          Widening.union(
              columns, DuckTypes.schemaOf(described).columns(), alike.get(0).toString(), false);
      refuseLossyTypes(workspace.duck(), alike, described);
    }
    List<NestedField> all = new ArrayList<>(columns);
    for (NestedField partition : partitions) {
      NestedField stored = Types.StructType.of(columns).caseInsensitiveField(partition.name());
      all.remove(stored);
      all.add(stored != null && FolderValues.supports(stored.type()) ? stored : partition);
    }
    Schema schema = DuckTypes.newSchema(all);
    HiveDefinition definition =
        new HiveDefinition(
            HiveDefinition.VERSION,
            root.toString(),
            true,
            false,
            SchemaParser.toJson(schema),
            all.stream().map(column -> HiveHash.typeName(column.type())).toList(),
            partitions.size(),
            List.of(),
            List.of(),
            0,
            Map.of());
    return new HiveTable(
        workspace,
        new TableName("", String.valueOf(root.getFileName()).replaceFirst("\\.parquet$", "")),
        definition);
  }

  /** Files with equal columns, together. */
  public static Collection<List<Path>> bySchema(List<Path> files) {
    List<List<SchemaElement>> schemas =
        Parallel.map(files, file -> ParquetFile.open(file).footer().getSchema());
    Map<List<SchemaElement>, List<Path>> alike = new LinkedHashMap<>();
    IntStream.range(0, files.size())
        .forEach(
            i -> alike.computeIfAbsent(schemas.get(i), key -> new ArrayList<>()).add(files.get(i)));
    return alike.values();
  }

  public static List<Duck.Column> describe(Duck duck, Path file) {
    Set<String> seen = new HashSet<>();
    for (FileColumn column : ParquetFile.open(file).root().children()) {
      if (!seen.add(column.name().toLowerCase(Locale.ROOT))) {
        throw badInput(
            file + " has two columns named '" + column.name() + "'. Rename or remove one.");
      }
    }
    return duck.describe("FROM read_parquet(" + Sql.path(file) + ", hive_partitioning = false)");
  }

  /**
   * The columns that the folders give. Each has the narrowest type that spells all its values back.
   */
  public static List<NestedField> partitionColumns(Path root, List<Path> files) {
    Map<String, Set<String>> values = new LinkedHashMap<>();
    for (Path file : files) {
      Map<String, Optional<String>> own = folderValues(root, file);
      if (!file.equals(files.get(0))
          && !List.copyOf(own.keySet()).equals(List.copyOf(values.keySet()))) {
        throw badInput(
            "%s and %s lie under different k=v folders. Move one, or name a folder with one layout."
                .formatted(files.get(0), file));
      }
      own.forEach(
          (name, value) ->
              value.ifPresent(values.computeIfAbsent(name, key -> new HashSet<>())::add));
    }
    return values.entrySet().stream()
        .map(entry -> NestedField.optional(0, entry.getKey(), typeOf(entry.getValue())))
        .toList();
  }

  public static Map<String, Optional<String>> folderValues(Path root, Path file) {
    Map<String, Optional<String>> values = new LinkedHashMap<>();
    Path folders = root.relativize(file).getParent();
    for (Path folder : folders == null ? List.<Path>of() : folders) {
      HivePaths.column(folder.toString())
          .ifPresent(
              name -> values.put(name, Optional.ofNullable(HivePaths.value(folder.toString()))));
    }
    return values;
  }

  private static Type typeOf(Set<String> texts) {
    if (!texts.isEmpty() && texts.stream().allMatch(text -> text.matches("0|-?[1-9]\\d{0,17}"))) {
      return texts.stream().allMatch(text -> text.length() < 10)
          ? Types.IntegerType.get()
          : Types.LongType.get();
    }
    try {
      texts.forEach(LocalDate::parse);
      return texts.isEmpty() ? Types.StringType.get() : Types.DateType.get();
    } catch (DateTimeException e) {
      return Types.StringType.get();
    }
  }

  private static void refuseLossyTypes(Duck duck, List<Path> files, List<Duck.Column> columns) {
    for (Duck.Column column : columns) {
      if (column.type().contains("_NS")) {
        String value =
            Casts.exactly(
                NestedField.optional(0, column.name(), DuckTypes.toIceberg(column)),
                Sql.name(column.name()),
                column.type(),
                files.get(0).toString());
        duck.count(
            "SELECT count("
                + value
                + ") FROM read_parquet("
                + Sql.paths(files)
                + ", hive_partitioning = false)");
      }
    }
  }
}
