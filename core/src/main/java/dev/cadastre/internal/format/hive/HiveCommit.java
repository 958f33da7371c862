package dev.cadastre.internal.format.hive;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.folder.DataFolders;
import dev.cadastre.internal.folder.HivePaths;
import dev.cadastre.internal.gate.Deletions;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.storage.Locks;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.PartitionFilter;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.iceberg.types.Types.NestedField;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes a Hive table's folders, each time under one {@link HiveWrite}. */
record HiveCommit(HiveTable table) {
  private static final Logger LOG = LoggerFactory.getLogger(HiveCommit.class);

  /** A folder has no versions, so writers take turns, and a later overwrite wins. */
  LakeTable run(Change change) {
    try {
      if (change.edits().isEmpty()) {
        return land(change, table.stored());
      }
      // Edits are made to the definition as it is now, or a rival's would be lost.
      return Locks.holding(
          table.host().state().resolve("locks/hive-definitions"),
          () -> land(change, table.refreshed().stored()));
    } finally {
      change.files().written().forEach(file -> Folders.delete(Path.of(file)));
    }
  }

  private LakeTable land(Change change, HiveDefinition before) {
    HiveDefinition definition = before;
    for (Edit edit : change.edits()) {
      definition = edit(definition, edit);
    }
    FileChange files = change.files();
    if (files instanceof FileChange.None || files.equals(new FileChange.Append(List.of()))) {
      // An attached folder gets no file of ours until rows are written to it.
      check(change);
    } else {
      write(change);
    }
    if (!table.isNamed()) {
      Folders.create(table.folder());
    }
    if (!table.isNamed() || !definition.equals(before)) {
      definition.store(table.host().state(), table.name());
    }
    LOG.info(
        "Committed {} to table {}",
        change.command().isEmpty() ? "metadata" : change.command(),
        table.name());
    return new HiveTable(table.format(), table.name(), definition, true);
  }

  private HiveDefinition edit(HiveDefinition definition, Edit edit) {
    if (edit instanceof Edit.SetProperties properties) {
      Map<String, String> changed = new TreeMap<>(definition.properties());
      changed.putAll(properties.set());
      properties.unset().forEach(changed::remove);
      HiveDefinition edited = definition.withProperties(changed);
      new HiveTable(table.format(), table.name(), edited, true).bucketing().check();
      return edited;
    } else if (edit instanceof Edit.AddPartitions add) {
      add.partitions()
          .forEach(partition -> Folders.create(table.folder().resolve(table.spell(partition))));
      return definition;
    }
    throw table.refusal(
        edit instanceof Edit.SetLayout ? Feature.REWRITES : Feature.EVOLUTION, "This ALTER TABLE");
  }

  private void check(Change change) {
    change
        .objection(table.refreshed())
        .ifPresent(
            reason -> {
              throw Change.conflict(table.name(), reason, null);
            });
  }

  private void write(Change change) {
    Predicate<TableFile> replaced = replaced(change.files());
    try (HiveWrite write = HiveWrite.begin(table.folder())) {
      check(change);
      List<HiveJournal.Addition> additions = new ArrayList<>();
      for (TableFile file : change.files().added()) {
        Path staged = stage(file, write.staging().resolve(Integer.toString(additions.size())));
        additions.add(
            write.addition(staged, table.spell(file.partition()), (Integer) file.handle()));
      }
      List<Path> removals = new ArrayList<>();
      if (change.files() instanceof FileChange.DropPartitions drop) {
        Map<Partition, List<Path>> folders = table.partitionFolders(write.table());
        folders.keySet().retainAll(drop.partitions());
        for (Path folder : folders.values().stream().flatMap(List::stream).toList()) {
          // The listing refuses a folder that holds another table.
          DataFolders.files(folder);
          collect(folder, removals);
        }
      } else {
        table.list(write.table()).stream()
            .filter(replaced)
            .forEach(file -> removals.add(Path.of(file.location())));
      }
      Deletions.checkRemovals(table, table.format().directory().neighbours(), removals, false);
      write.publish(removals, additions);
    }
  }

  private Predicate<TableFile> replaced(FileChange files) {
    if (files instanceof FileChange.Overwrite overwrite) {
      return PartitionFilter.test(overwrite.partitions(), table.schema());
    } else if (files instanceof FileChange.ReplacePartitions) {
      Set<Partition> written = files.added().stream().map(TableFile::partition).collect(toSet());
      return file -> written.contains(file.partition());
    } else if (files instanceof FileChange.Truncate) {
      return file -> true;
    } else if (files instanceof FileChange.Append || files instanceof FileChange.DropPartitions) {
      return file -> false;
    }
    throw table.refusal(Feature.HISTORY, "This change");
  }

  /** Removes the table's files and folders, and returns whether nothing else lay among them. */
  boolean purge() {
    Path root;
    try (HiveWrite write = HiveWrite.begin(table.folder())) {
      root = write.table();
      List<Path> removals = new ArrayList<>();
      Folders.children(root).forEach(child -> collect(child, removals));
      Deletions.checkRemovals(table, table.format().directory().neighbours(), removals, true);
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

  /** Text writes a null, and a list or a struct of one null, alike. Their hashes are equal too. */
  private void refuseChanged(String given, String read) {
    for (NestedField column : table.dataColumns()) {
      String lost =
          "SELECT %1$s::VARCHAR FROM (%2$s) EXCEPT ALL SELECT %1$s::VARCHAR FROM (%3$s) LIMIT 1"
              .formatted(Rows.column(column), given, read);
      if (column.type().isNestedType()) {
        for (String value :
            table.host().duck().list(lost, row -> String.valueOf(row.getString(1)))) {
          throw badInput(
              "Column '%s' has the value %s, which Hive's text would read back as another. Use a table STORED AS PARQUET."
                  .formatted(column.name(), value));
        }
      }
    }
  }

  private Path stage(TableFile file, Path staged) {
    Path written = Path.of(file.location());
    if (table.stored().text()) {
      Duck duck = table.host().duck();
      List<NestedField> columns = table.dataColumns();
      HiveText text = table.text(columns);
      String rows = ParquetReader.ofOwn(columns).select(List.of(written));
      duck.execute(text.copy(rows, staged));
      refuseChanged(rows, text.select(List.of(staged)));
      Checksum.of(duck, rows, columns)
          .verify(Checksum.of(duck, text.select(List.of(staged)), columns), file.rows());
      return staged;
    }
    try {
      return Files.move(written, staged);
    } catch (IOException e) {
      throw failure("Cannot write to " + table.folder(), e);
    }
  }
}
