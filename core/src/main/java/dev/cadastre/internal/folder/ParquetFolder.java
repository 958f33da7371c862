package dev.cadastre.internal.folder;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.parquet.Inspection;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.parquet.StoredTypes;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TypePromotion;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Plain Parquet files, perhaps in {@code k=v} folders, as a table that no catalog knows. */
public final class ParquetFolder {
  private ParquetFolder() {}

  /** The table that some files under a folder make. */
  public static TableDefinition define(Path root, List<Path> files) {
    List<NestedField> partitions = partitionColumns(root, files);
    List<NestedField> columns = columns(files).stream().map(ParquetFolder::storable).toList();
    List<NestedField> all = new ArrayList<>(columns);
    for (NestedField partition : partitions) {
      NestedField stored = Types.StructType.of(columns).caseInsensitiveField(partition.name());
      all.remove(stored);
      all.add(stored != null && FolderValues.supports(stored.type()) ? stored : partition);
    }
    Schema schema = DuckTypes.newSchema(all);
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    schema
        .columns()
        .subList(all.size() - partitions.size(), all.size())
        .forEach(column -> spec.identity(column.name()));
    TableDefinition.HiveClauses clauses =
        new TableDefinition.HiveClauses(
            true, false, Collections.nCopies(all.size(), ""), List.of(), List.of(), 0);
    return new TableDefinition(
        TableDefinition.HIVE_FORMAT, schema, spec.build(), Map.of(), root.toString(), clauses);
  }

  /** The files that make up a folder's rows, of which there must be one. */
  public static List<Path> files(Path root, Consumer<String> notices) {
    List<Path> listed = DataFolders.filled(root);
    Set<Path> dead = CommitLogs.uncommitted(listed);
    if (dead.size() == listed.size()) {
      throw badInput(root + " holds no file that its writer committed.");
    } else if (!dead.isEmpty()) {
      notices.accept(
          "Left out %s that the folder's commit log does not list as live, such as %s."
              .formatted(Units.count(dead.size(), "file"), dead.iterator().next()));
    }
    return listed.stream().filter(file -> !dead.contains(file)).toList();
  }

  /** The columns that hold all the files' rows. */
  private static List<NestedField> columns(List<Path> files) {
    Map<List<NestedField>, Path> firstOfEach = new ConcurrentHashMap<>();
    Parallel.map(
        files,
        file ->
            firstOfEach.merge(
                columns(ParquetFile.open(file)), file, BinaryOperator.minBy(Path::compareTo)));
    List<NestedField> all = List.of();
    for (Map.Entry<List<NestedField>, Path> alike :
        firstOfEach.entrySet().stream().sorted(Map.Entry.comparingByValue()).toList()) {
      all = TypePromotion.union(all, alike.getKey(), alike.getValue().toString(), false);
    }
    return all;
  }

  private static List<NestedField> columns(ParquetFile file) {
    Inspection.check(file);
    List<NestedField> columns = new ArrayList<>();
    for (FileColumn column : file.root().children()) {
      Optional<String> obstacle = Inspection.obstacle(file, column);
      if (obstacle.isPresent()) {
        throw badInput(obstacle.get() + " Copy the other columns with cadastre load --ignore.");
      }
      columns.add(
          NestedField.optional(0, column.name(), StoredTypes.inPlace(column, file.producer())));
    }
    return columns;
  }

  /** A column that no file gives a type becomes text. */
  private static NestedField storable(NestedField column) {
    return NestedField.optional(column.fieldId(), column.name(), storable(column.type()));
  }

  private static Type storable(Type type) {
    return switch (type.typeId()) {
      case UNKNOWN -> Types.StringType.get();
      case STRUCT ->
          Types.StructType.of(
              type.asStructType().fields().stream().map(ParquetFolder::storable).toList());
      case LIST -> Types.ListType.ofOptional(0, storable(type.asListType().elementType()));
      case MAP ->
          Types.MapType.ofOptional(
              0, 1, storable(type.asMapType().keyType()), storable(type.asMapType().valueType()));
      default -> type;
    };
  }

  /**
   * Refuses files that store a column of their {@code k=v} folders with another value. Engines
   * differ in which of the two they show, and some show one and filter by the other.
   */
  public static void refuseTwoValues(Duck duck, Path root, List<Path> files) {
    for (String name : folderValues(root, files.get(0)).keySet()) {
      Map<Type, List<Scan.File>> byType = new LinkedHashMap<>();
      Parallel.map(files, file -> storing(root, file, name)).stream()
          .flatMap(Optional::stream)
          .forEach(
              found ->
                  byType
                      .computeIfAbsent(found.getKey(), type -> new ArrayList<>())
                      .add(found.getValue()));
      byType.forEach((type, storing) -> refuseTwoValues(duck, name, type, storing));
    }
  }

  /** A read of a file's own column as c1, and of its folder's text as c2. */
  private static Optional<Map.Entry<Type, Scan.File>> storing(Path root, Path path, String name) {
    ParquetFile file = ParquetFile.open(path).withoutIds();
    FileColumn column = file.root().member(name).orElse(null);
    if (column == null) {
      return Optional.empty();
    }
    Schema schema =
        DuckTypes.newSchema(
            List.of(
                storable(NestedField.optional(0, name, StoredTypes.of(column, file.producer())))));
    ParquetReader reader = ParquetReader.of(schema.columns(), file, MappingUtil.create(schema));
    Optional<Object> text =
        folderValues(root, path).getOrDefault(name, Optional.empty()).map(value -> value);
    return Optional.of(Map.entry(schema.findType(1), new Scan.File(path, reader, Map.of(2, text))));
  }

  private static void refuseTwoValues(Duck duck, String name, Type type, List<Scan.File> files) {
    List<NestedField> columns =
        List.of(
            NestedField.optional(1, name, type),
            NestedField.optional(2, "folder", Types.StringType.get()));
    duck.forEach(
        """
        SELECT %s, CAST(c1 AS VARCHAR), c2 FROM (%s)
        WHERE c1 IS DISTINCT FROM TRY_CAST(c2 AS %s) OR (c1 IS NULL AND c2 IS NOT NULL) LIMIT 1"""
            .formatted(Scan.FILE, Scan.sql(columns, files), DuckTypes.sql(type)),
        row -> {
          throw badInput(
              "%s stores '%s' in column '%s', but its folder says '%s'. To keep the stored values, give cadastre load the files themselves; to keep the folders', attach them with CREATE EXTERNAL TABLE ... PARTITIONED BY."
                  .formatted(
                      files.get(row.getInt(1)).path(), row.getString(2), name, row.getString(3)));
        });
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
      String name = HivePaths.column(folder.toString()).orElse(null);
      if (name != null
          && values.put(name, Optional.ofNullable(HivePaths.value(folder.toString()))) != null) {
        throw badInput(file + " lies under two folders that give '" + name + "'. Move it.");
      }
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
}
