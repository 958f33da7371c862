package dev.cadastre.internal.format.iceberg;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.TableFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.ReplacePartitions;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;

/**
 * A change of files as Iceberg's updates. Their validation is opt-in, and each kind opts in here.
 */
record IcebergUpdates(IcebergTable base, IcebergTable now, Transaction transaction, Change change) {
  /** {@code planned} is the base with the columns that the change gives it. */
  void apply(IcebergTable planned) {
    FileChange files = change.files();
    if (files instanceof FileChange.Append || files instanceof FileChange.Adopt) {
      append();
    } else if (files instanceof FileChange.ReplacePartitions) {
      replacePartitions();
    } else if (files instanceof FileChange.Overwrite overwrite) {
      List<TableFile> old =
          live().stream().filter(base.partitionTest(overwrite.partitions())).toList();
      overwrite(IcebergFilters.of(overwrite.partitions(), base.iceberg()), old, List.of());
    } else if (files instanceof FileChange.Truncate) {
      commit(transaction.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()));
    } else if (files instanceof FileChange.DropPartitions drop) {
      DeleteFiles delete = transaction.newDelete().validateFilesExist();
      live().stream()
          .filter(file -> drop.partitions().contains(file.partition()))
          .map(IcebergFiles::data)
          .forEach(delete::deleteFile);
      commit(delete);
    } else if (files instanceof FileChange.Rewrite rewrite) {
      rewrite(rewrite);
    } else if (files instanceof FileChange.ChangeRows rows) {
      // Other writers' files are tested under the columns that the table had.
      Filter read =
          rows.read()
              .map(term -> base.schema().findField(term.column()) == null ? Filter.all() : term);
      changeRows(rows, IcebergFilters.of(read, planned.iceberg()));
    } else if (files instanceof FileChange.DropUnusedMasks) {
      dropUnusedMasks();
    } else if (files instanceof FileChange.Rollback rollback) {
      transaction.manageSnapshots().setCurrentSnapshot(rollback.version().id()).commit();
    }
  }

  private void append() {
    if (!added().isEmpty()) {
      AppendFiles append = transaction.newAppend();
      added().forEach(append::appendFile);
      commit(append);
    }
  }

  private void replacePartitions() {
    if (!added().isEmpty()) {
      ReplacePartitions replace =
          transaction
              .newReplacePartitions()
              .validateNoConflictingData()
              .validateNoConflictingDeletes();
      start().ifPresent(replace::validateFromSnapshot);
      added().forEach(replace::addFile);
      commit(replace);
    }
  }

  private void overwrite(Expression read, List<TableFile> removed, List<DeleteFile> obsolete) {
    OverwriteFiles overwrite =
        transaction
            .newOverwrite()
            .conflictDetectionFilter(read)
            .validateNoConflictingData()
            .validateNoConflictingDeletes();
    start().ifPresent(overwrite::validateFromSnapshot);
    overwrite.deleteFiles(
        DataFileSet.of(removed.stream().map(IcebergFiles::data).toList()),
        DeleteFileSet.of(obsolete));
    added().forEach(overwrite::addFile);
    commit(overwrite);
  }

  private void rewrite(FileChange.Rewrite files) {
    Snapshot start = base.snapshot().orElseThrow();
    RewriteFiles rewrite = transaction.newRewrite().validateFromSnapshot(start.snapshotId());
    if (!files.repartitions()) {
      // Equality deletes that land meanwhile then still apply, though not across partitionings.
      rewrite.dataSequenceNumber(start.sequenceNumber());
    }
    files.removed().forEach(file -> rewrite.deleteFile(IcebergFiles.data(file)));
    obsoleteDeletes(files.removed()).forEach(rewrite::deleteFile);
    added().forEach(rewrite::addFile);
    commit(rewrite);
  }

  private void changeRows(FileChange.ChangeRows rows, Expression read) {
    List<TableFile> removed =
        Stream.concat(rows.dropped().stream(), rows.rewritten().stream()).toList();
    requireNoNewDeletes(rows.rewritten());
    if (rows.masks().isEmpty()) {
      overwrite(read, removed, ownDeletes(removed));
      return;
    }
    RowDelta delta =
        transaction
            .newRowDelta()
            .conflictDetectionFilter(read)
            .validateNoConflictingDataFiles()
            .validateNoConflictingDeleteFiles();
    start().ifPresent(delta::validateFromSnapshot);
    delta
        .validateDeletedFiles()
        .validateDataFilesExist(rows.masked().stream().map(TableFile::location).toList());
    removed.forEach(file -> delta.removeRows(IcebergFiles.data(file)));
    ownDeletes(removed).forEach(delta::removeDeletes);
    ownDeletes(rows.masked()).forEach(delta::removeDeletes);
    added().forEach(delta::addRows);
    IcebergFiles.deletes(rows.masks()).forEach(delta::addDeletes);
    commit(delta);
  }

  /**
   * Fails if a delete has come to apply to any of these files since they were read. Their rows are
   * about to be written anew, out of its reach. Iceberg looks only for deletes of the changed rows.
   */
  private void requireNoNewDeletes(List<TableFile> rewritten) {
    Snapshot current = now.snapshot().orElse(null);
    if (rewritten.isEmpty()
        || current == null
        || now.snapshot().equals(base.snapshot())
        || current.deleteManifests(now.iceberg().io()).isEmpty()) {
      return;
    }
    Map<String, Set<DeleteFile>> known = new HashMap<>();
    rewritten.forEach(file -> known.put(file.location(), DeleteFileSet.of(deletes(file))));
    for (TableFile file : now.files(Filter.all(), List.of())) {
      Set<DeleteFile> applied = known.get(file.location());
      if (applied != null && !applied.containsAll(deletes(file))) {
        throw new ValidationException("rows were deleted from a file that was being rewritten");
      }
    }
  }

  private void dropUnusedMasks() {
    List<DeleteFile> dangling = new Reachable(base).danglingDeletes();
    if (!dangling.isEmpty()) {
      RewriteFiles rewrite = transaction.newRewrite().validateFromSnapshot(start().orElseThrow());
      dangling.forEach(rewrite::deleteFile);
      commit(rewrite);
    }
  }

  /** The delete files that apply to these files and to no other live one. */
  private Set<DeleteFile> obsoleteDeletes(List<TableFile> removed) {
    Set<DeleteFile> obsolete =
        DeleteFileSet.of(removed.stream().flatMap(file -> deletes(file).stream()).toList());
    if (!obsolete.stream().allMatch(ContentFileUtil::isFileScoped)) {
      Set<String> gone = removed.stream().map(TableFile::location).collect(toSet());
      live().stream()
          .filter(file -> !gone.contains(file.location()))
          .forEach(file -> deletes(file).forEach(obsolete::remove));
    }
    return obsolete;
  }

  /** The delete files that concern one of these files and no other. */
  private static List<DeleteFile> ownDeletes(List<TableFile> files) {
    return files.stream()
        .flatMap(file -> deletes(file).stream())
        .filter(ContentFileUtil::isFileScoped)
        .toList();
  }

  private static List<DeleteFile> deletes(TableFile file) {
    return IcebergFiles.deletes(file.deletes());
  }

  private List<TableFile> live() {
    return base.files(Filter.all(), List.of());
  }

  private List<DataFile> added() {
    return change.files().added().stream().map(IcebergFiles::data).toList();
  }

  private Optional<Long> start() {
    return base.snapshot().map(Snapshot::snapshotId);
  }

  private void commit(SnapshotUpdate<?> update) {
    IcebergCommit.sign(update, base, change);
  }
}
