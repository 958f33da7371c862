package dev.cadastre.internal.merge;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.IcebergFilters;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.iceberg.util.ScanTaskUtil;

/** Writes the files of a merge, and adds them to a transaction under serializable validation. */
final class MergeWriter {
  private final IcebergTable table;
  private final Changes changes;
  private final MergePlan plan;
  private final Duck duck;
  private final Schema schema;
  private final List<DataFile> data = new ArrayList<>();
  private final List<DeleteFile> deletes = new ArrayList<>();

  MergeWriter(IcebergTable table, Changes changes, MergePlan plan) {
    this.table = table;
    this.changes = changes;
    this.plan = plan;
    this.duck = table.workspace().duck();
    this.schema = table.rewriteSchema();
  }

  void write() {
    table.unlessExpired(this::writeFiles);
  }

  private List<DataFile> writeFiles() {
    TableWriter writer = TableWriter.of(table);
    String columns = Rows.columns(schema.columns());
    try {
      if (!plan.rewritten().isEmpty()) {
        rewrite(writer, plan.rewritten());
      }
      if (!plan.masked().isEmpty()) {
        deletes.addAll(
            new DeleteWriter(table, plan.masked())
                .write("SELECT pos FROM (" + changesIn(plan.masked()) + ")"));
      }
      String added =
          "SELECT %1$s FROM (%2$s) WHERE moved AND NOT deleted UNION ALL SELECT %1$s FROM (%3$s) WHERE NOT deleted UNION ALL SELECT %1$s FROM %4$s"
              .formatted(
                  columns,
                  changesIn(plan.rewritten()),
                  changesIn(plan.masked()),
                  changes.inserted());
      data.addAll(writer.append(Rows.of(duck, duck.keep("added", added)), schema));
      return data;
    } catch (RuntimeException e) {
      table.storage().discard(locations());
      throw e;
    }
  }

  private void rewrite(TableWriter writer, List<TableFile> files) {
    String own = duck.keep("own", changesIn(files));
    if (Patcher.suits(duck, own)
        && files.stream().allMatch(file -> file.deletes().isEmpty() && writer.keepsOrder(file))) {
      data.addAll(writer.replaceInOrder(files, new Patcher(table, files, own)::rows, schema));
      return;
    }
    Rows old = table.rows(files, schema.columns());
    String rows =
        "SELECT %1$s, pos FROM (%2$s) ANTI JOIN %3$s USING (pos) UNION ALL SELECT %1$s, pos FROM %3$s WHERE NOT deleted AND NOT moved"
            .formatted(Rows.columns(schema.columns()), old.sql(), own);
    data.addAll(
        writer.replace(
            files,
            new Rows(rows, old.count() - duck.rowsOf("FROM " + own + " WHERE deleted OR moved")),
            schema));
  }

  List<String> locations() {
    return Stream.concat(data.stream(), deletes.stream())
        .map(file -> file.location())
        .distinct()
        .toList();
  }

  long bytes() {
    return data.stream().mapToLong(DataFile::fileSizeInBytes).sum()
        + deletes.stream().mapToLong(ScanTaskUtil::contentSizeInBytes).sum();
  }

  long dataFiles() {
    return data.size();
  }

  void commit(Transaction transaction, String verb) {
    Expression read = IcebergFilters.of(changes.candidates().either(), table.iceberg());
    List<TableFile> removed =
        Stream.concat(plan.dropped().stream(), plan.rewritten().stream()).toList();
    Optional<Long> base = table.snapshot().map(Snapshot::snapshotId);
    Commit.requireNoNewDeletes(transaction, table, plan.rewritten());
    if (deletes.isEmpty()) {
      OverwriteFiles overwrite =
          transaction
              .newOverwrite()
              .conflictDetectionFilter(read)
              .validateNoConflictingData()
              .validateNoConflictingDeletes();
      base.ifPresent(overwrite::validateFromSnapshot);
      overwrite.deleteFiles(
          DataFileSet.of(removed.stream().map(TableFile::data).toList()),
          DeleteFileSet.of(ownDeletes(removed)));
      data.forEach(overwrite::addFile);
      sign(overwrite, verb).commit();
      return;
    }
    RowDelta delta =
        transaction
            .newRowDelta()
            .conflictDetectionFilter(read)
            .validateNoConflictingDataFiles()
            .validateNoConflictingDeleteFiles();
    base.ifPresent(delta::validateFromSnapshot);
    delta
        .validateDeletedFiles()
        .validateDataFilesExist(plan.masked().stream().map(TableFile::location).toList());
    removed.forEach(file -> delta.removeRows(file.data()));
    ownDeletes(removed).forEach(delta::removeDeletes);
    ownDeletes(plan.masked()).forEach(delta::removeDeletes);
    data.forEach(delta::addRows);
    deletes.forEach(delta::addDeletes);
    sign(delta, verb).commit();
  }

  private SnapshotUpdate<?> sign(SnapshotUpdate<?> update, String verb) {
    Map.of(
            Commit.OPERATION,
            verb,
            Commit.ROWS_CHANGED,
            Long.toString(plan.changed()),
            Commit.WRITER,
            table.workspace().id())
        .forEach(update::set);
    return update;
  }

  /** The delete files that concern one of these files and no other. */
  private static List<DeleteFile> ownDeletes(List<TableFile> files) {
    return files.stream()
        .flatMap(file -> file.deletes().stream())
        .filter(ContentFileUtil::isFileScoped)
        .toList();
  }

  /** The changes to some of the files, with positions that point into that shorter list. */
  private String changesIn(List<TableFile> some) {
    Map<String, String> places = new HashMap<>();
    some.forEach(file -> places.put(file.location(), Integer.toString(places.size())));
    String place =
        some.isEmpty()
            ? "NULL"
            : Scan.lookUp(
                changes.files().stream()
                    .map(file -> places.getOrDefault(file.location(), "NULL"))
                    .toList(),
                Scan.FILE);
    return "FROM (SELECT * REPLACE ((CAST(%s AS BIGINT) << 32) + %s AS pos) FROM %s) WHERE pos IS NOT NULL"
        .formatted(place, Scan.ROW, changes.changed());
  }
}
