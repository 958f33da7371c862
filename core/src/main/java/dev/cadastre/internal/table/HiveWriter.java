package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Arrangement;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.FileWriter;
import dev.cadastre.internal.engine.ParquetReader;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.engine.WrittenFile;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Changes a Hive table's folders, each time under one {@link HiveWrite}. */
public record HiveWriter(HiveTable table) {
  /**
   * Writes rows, and removes the files of the partitions that {@code replaced} accepts, given those
   * written.
   */
  public int write(Rows rows, Arrangement wanted, BiPredicate<Partition, Set<Partition>> replaced) {
    Workspace workspace = table.workspace();
    if (!table.definition().text()) {
      refuseOutOfRange(rows);
    }
    Schema data = new Schema(table.dataColumns());
    String codec =
        table.properties().getOrDefault("parquet.compression", "snappy").toLowerCase(Locale.ROOT);
    Encoding encoding = new Encoding(codec, new Props(table.properties()).bloomFilters(data));
    List<WrittenFile> files =
        new FileWriter(workspace.duck(), data, encoding, workspace.listener())
            .write(
                rows,
                arrange(wanted),
                (long) workspace.session().number(Session.Setting.MAX_PARTITIONS)
                    * Math.max(1, table.definition().bucketCount()))
            .files();
    int fields = table.partitionColumns().size();
    try (HiveWrite write = begin()) {
      Set<Partition> written = new HashSet<>();
      List<HiveJournal.Addition> additions = new ArrayList<>();
      for (WrittenFile file : files) {
        Partition partition = new Partition(table.spec(), file.division().subList(0, fields));
        written.add(partition);
        int bucket =
            file.division().size() > fields
                ? ((Long) requireNonNull(file.division().get(fields))).intValue()
                : 0;
        Path staged = stage(file, write.staging().resolve(Integer.toString(additions.size())));
        additions.add(
            write.addition(
                staged, FolderValues.path(table.partitionColumns(), partition.values()), bucket));
      }
      List<Path> removals =
          table.list(write.table()).stream()
              .filter(file -> replaced.test(file.partition(), written))
              .map(file -> Path.of(file.location()))
              .toList();
      Deletions.checkRemovals(table, removals, false);
      write.publish(removals, additions);
    }
    return files.size();
  }

  /** Removes partitions with their folders, and returns how many there were. */
  public int drop(Predicate<Partition> dropped) {
    try (HiveWrite write = begin()) {
      List<Path> removals = new ArrayList<>();
      Map<Partition, List<Path>> folders = table.partitionFolders(write.table());
      folders.keySet().removeIf(dropped.negate());
      for (List<Path> paths : folders.values()) {
        for (Path path : paths) {
          // The listing refuses a folder that holds another table.
          DataFolders.files(path);
          collect(path, removals);
        }
      }
      Deletions.checkRemovals(table, removals, false);
      write.publish(removals, List.of());
      return folders.size();
    }
  }

  private HiveWrite begin() {
    table.workspace().warehouse().checkWritable(table.folder().toString());
    return HiveWrite.begin(table.folder());
  }

  /** Removes the table's files and folders, and returns whether nothing else lay among them. */
  public boolean purge() {
    Path root;
    try (HiveWrite write = begin()) {
      root = write.table();
      List<Path> removals = new ArrayList<>();
      Folders.children(root).forEach(child -> collect(child, removals));
      Deletions.checkRemovals(table, removals, true);
      // The listing refuses a folder that holds another table, or files outside the partitions.
      table.list(root);
      write.publish(removals, List.of());
    }
    Folders.delete(root.resolve(HiveWrite.WORK_FOLDER));
    return root.toFile().delete();
  }

  /** What readers do not see is no part of the table, but for the marks of finished jobs. */
  private static void collect(Path path, List<Path> all) {
    String name = path.getFileName().toString();
    if (HivePaths.isHidden(name) && !name.equals("_SUCCESS")) {
      return;
    }
    all.add(path);
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      Folders.children(path).forEach(child -> collect(child, all));
    }
  }

  private Arrangement arrange(Arrangement wanted) {
    HiveDefinition definition = table.definition();
    List<Arrangement.Divider> dividers = new ArrayList<>();
    for (NestedField column : table.partitionColumns()) {
      dividers.add(
          new Arrangement.Divider(
              column.name(), DuckValues.fetch(column.type(), Rows.column(column)), column.type()));
    }
    if (definition.bucketCount() == 0) {
      return wanted.dividedBy(dividers);
    }
    dividers.add(
        new Arrangement.Divider(
            "bucket",
            table.bucketSql(table.bucketColumns(), definition.bucketCount()),
            Types.LongType.get()));
    Layout layout =
        definition.sortColumns().isEmpty()
            ? wanted.layout()
            : Layout.declared(Layout.Strategy.SORT, definition.sortColumns());
    return Arrangement.of(layout, Target.UNLIMITED).dividedBy(dividers);
  }

  /** Text writes a null, and a list or a struct of one null, alike. Their hashes are equal too. */
  private void refuseChanged(String given, String read) {
    for (NestedField column : table.dataColumns()) {
      String lost =
          "SELECT %1$s::VARCHAR FROM (%2$s) EXCEPT ALL SELECT %1$s::VARCHAR FROM (%3$s) LIMIT 1"
              .formatted(Rows.column(column), given, read);
      if (column.type().isNestedType()) {
        for (String value :
            table.workspace().duck().list(lost, row -> String.valueOf(row.getString(1)))) {
          throw badInput(
              "Column '%s' has the value %s, which Hive's text would read back as another. Use a table STORED AS PARQUET."
                  .formatted(column.name(), value));
        }
      }
    }
  }

  /** The files hold these as 32-bit integers, which Hive would cut. */
  private void refuseOutOfRange(Rows rows) {
    List<NestedField> columns = table.schema().columns();
    for (int i = 0; i < columns.size() && rows.count() > 0; i++) {
      String type = table.definition().hiveTypes().get(i);
      String wide =
          "FROM (%s) WHERE %s IS NOT NULL AND TRY_CAST(%2$s AS %s) IS NULL"
              .formatted(rows.sql(), Rows.column(columns.get(i)), type);
      if (type.matches("tinyint|smallint") && table.workspace().duck().rowsOf(wide) > 0) {
        throw badInput(
            "Column '%s' is a %s, and a value does not fit it. Declare it INT."
                .formatted(columns.get(i).name(), type));
      }
    }
  }

  private Path stage(WrittenFile file, Path staged) {
    if (table.definition().text()) {
      Duck duck = table.workspace().duck();
      List<NestedField> columns = table.dataColumns();
      HiveText text = table.text(columns);
      String rows = ParquetReader.ofOwn(columns).select(List.of(file.path()));
      duck.execute(text.copy(rows, staged));
      refuseChanged(rows, text.select(List.of(staged)));
      Checksum.of(duck, rows, columns)
          .verify(Checksum.of(duck, text.select(List.of(staged)), columns), file.parquet().rows());
      return staged;
    }
    try {
      return Files.move(file.path(), staged);
    } catch (IOException e) {
      throw failure("Cannot write to " + table.folder(), e);
    }
  }
}
