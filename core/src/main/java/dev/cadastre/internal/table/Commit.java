package dev.cadastre.internal.table;

import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.layout.Filter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.CheckCompatibility;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Commits changes to an Iceberg table. A commit landed, failed or is unknown; only a failure
 * deletes its files.
 */
public final class Commit {
  /** The key, in a snapshot's summary, of the Cadastre operation that made it. */
  public static final String OPERATION = "cadastre.operation";

  /** The keys of how many rows a merge changed, and of the process that ran it. */
  public static final String ROWS_CHANGED = "cadastre.rows-changed";

  public static final String WRITER = "cadastre.writer";

  /** The key of the catalog that it was committed to, which tells a failed commit from a fork. */
  public static final String CATALOG = "cadastre.catalog";

  private static final int ATTEMPTS = 16;

  private final IcebergTable table;
  private final List<String> newFiles = new ArrayList<>();

  public Commit(IcebergTable table) {
    table.checkWritable();
    this.table = table;
  }

  /** Names files that only this commit will refer to. */
  public Commit owning(Collection<? extends ContentFile<?>> files) {
    files.forEach(file -> newFiles.add(file.location()));
    return this;
  }

  public Commit owningLocations(Collection<String> locations) {
    newFiles.addAll(locations);
    return this;
  }

  /**
   * Applies the changes in one transaction, and returns the table as it then is. After a lost race
   * they are applied anew to the winner's table, so every check in them is made again.
   */
  public IcebergTable run(Consumer<Transaction> changes) {
    for (int attempt = 1; ; attempt++) {
      // A table of its own, so that the caller's stays at the snapshot it planned on.
      Transaction creation = table.creation();
      IcebergTable fresh;
      Transaction transaction;
      try {
        fresh = creation == null ? table.refreshed() : table;
        transaction = creation == null ? SingleAttempt.on(fresh.iceberg()) : creation;
        requireSameColumns(fresh);
        changes.accept(signing(transaction));
        requireReadable(transaction, fresh);
      } catch (NotFoundException e) {
        // The version that was read has been superseded and cleaned up since.
        if (creation != null || attempt > 3) {
          throw failed(e);
        }
        continue;
      } catch (IllegalArgumentException e) {
        // Iceberg says so of a starting snapshot that is no longer an ancestor.
        throw failed(
            creation != null || isAncestorOf(table.refreshed())
                ? e
                : new ValidationException(
                    "the snapshot that this began on was expired or rolled back"));
      } catch (RuntimeException e) {
        throw failed(e);
      }
      Snapshot made = transaction.table().currentSnapshot();
      boolean isNew = made != null && !made.equals(fresh.snapshot().orElse(null));
      try {
        transaction.commitTransaction();
        return creation == null
            ? new IcebergTable(table.workspace(), table.name(), fresh.iceberg(), null)
            : table.refreshed();
      } catch (RuntimeException e) {
        Optional<IcebergTable> landed = isNew ? landed(requireNonNull(made), e) : Optional.empty();
        if (landed.isPresent()) {
          return landed.get();
        } else if (!(e instanceof CleanableFailure) && !(e instanceof AlreadyExistsException)) {
          throw unknown(e);
        } else if (!(e instanceof SingleAttempt.Lost) || creation != null || attempt == ATTEMPTS) {
          throw failed(e);
        }
        pause(attempt);
      }
    }
  }

  /**
   * New files hold the columns that the table had when they were planned. A replace gives those ids
   * other meanings, and a column that became required may be null in them.
   */
  private void requireSameColumns(IcebergTable fresh) {
    if (newFiles.isEmpty() || fresh.schema().sameSchema(table.iceberg().schema())) {
      return;
    }
    Schema planned = table.iceberg().schema();
    if (!isAncestorOf(fresh)
        || !CheckCompatibility.writeCompatibilityErrors(fresh.schema(), planned, false).isEmpty()) {
      throw new ValidationException("its columns were changed");
    }
  }

  /**
   * Iceberg keeps every partitioning that a table has had, and does not check them against new
   * columns. It would commit metadata that no engine can open again.
   */
  private void requireReadable(Transaction transaction, IcebergTable before) {
    TableMetadata next = ((HasTableOperations) transaction.table()).operations().current();
    if (next.schemas().size() > 1
        && (before.creation() != null || !next.schema().sameSchema(before.schema()))) {
      try {
        TableMetadataParser.fromJson(TableMetadataParser.toJson(next));
      } catch (IllegalArgumentException | ValidationException e) {
        throw NewTable.clash(table.name(), e);
      }
    }
  }

  /** Whether a later version descends from the one that the commit was planned on. */
  private boolean isAncestorOf(IcebergTable later) {
    return table
        .snapshot()
        .map(base -> SnapshotUtil.currentAncestorIds(later.iceberg()).contains(base.snapshotId()))
        .orElse(true);
  }

  /** The same transaction, with the catalog noted in each snapshot that it makes. */
  private Transaction signing(Transaction transaction) {
    String catalog = table.workspace().warehouse().id();
    InvocationHandler signer =
        (proxy, method, arguments) -> {
          try {
            Object result = method.invoke(transaction, arguments);
            if (result instanceof SnapshotUpdate<?> update) {
              update.set(CATALOG, catalog);
            }
            return result;
          } catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
          }
        };
    return (Transaction)
        Proxy.newProxyInstance(
            Transaction.class.getClassLoader(), new Class<?>[] {Transaction.class}, signer);
  }

  /** Waits longer after each attempt, and by a random time, so that rivals fall out of step. */
  public static void pause(int attempt) {
    long most = Math.min(4_000, 50L << attempt);
    LockSupport.parkNanos(
        Duration.ofMillis(ThreadLocalRandom.current().nextLong(most / 2, most)).toNanos());
  }

  /**
   * An answer can be lost, or be to a repeat of the request, so the catalog is asked what happened.
   */
  private Optional<IcebergTable> landed(Snapshot made, RuntimeException cause) {
    try {
      return Optional.of(table.refreshed())
          .filter(now -> now.iceberg().snapshot(made.snapshotId()) != null);
    } catch (NoSuchTableException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      throw unknown(cause);
    }
  }

  private CadastreException unknown(RuntimeException cause) {
    return new CadastreException(
        CadastreException.Kind.COMMIT_UNKNOWN,
        "The commit to '%s' was not confirmed (%s). It either landed whole or not at all; see DESCRIBE HISTORY %s before running it again."
            .formatted(
                table.name(), table.workspace().explain(cause).getMessage(), table.name().sql()),
        cause);
  }

  private RuntimeException failed(RuntimeException cause) {
    table.storage().discard(newFiles);
    if (cause instanceof ValidationException
        || cause instanceof CommitFailedException
        || cause instanceof AlreadyExistsException) {
      String reason =
          Objects.toString(cause.getMessage(), "")
              .replaceFirst("(?s)( matching|: \\[|: /|: s3).*", "");
      return new CadastreException(
          CadastreException.Kind.CONFLICT,
          "Another writer changed '%s' meanwhile (%s). Nothing was committed; run it again."
              .formatted(table.name(), reason),
          cause);
    }
    return cause;
  }

  /**
   * Fails if a delete has come to apply to any of these files since they were read. Their rows are
   * about to be written anew, out of its reach. Iceberg looks only for deletes of the changed rows.
   */
  public static void requireNoNewDeletes(
      Transaction transaction, IcebergTable base, List<TableFile> rewritten) {
    Table now = transaction.table();
    if (rewritten.isEmpty()
        || now.currentSnapshot() == null
        || now.currentSnapshot().equals(base.snapshot().orElse(null))
        || now.currentSnapshot().deleteManifests(now.io()).isEmpty()) {
      return;
    }
    Map<String, Set<DeleteFile>> known = new HashMap<>();
    rewritten.forEach(file -> known.put(file.location(), DeleteFileSet.of(file.deletes())));
    for (TableFile file : base.refreshed().files(Filter.all(), List.of())) {
      Set<DeleteFile> applied = known.get(file.location());
      if (applied != null && !applied.containsAll(file.deletes())) {
        throw new ValidationException("rows were deleted from a file that was being rewritten");
      }
    }
  }

  /** Adds files to a table. With none, it makes no snapshot. */
  public static void append(Transaction transaction, List<DataFile> files, String operation) {
    if (!files.isEmpty()) {
      AppendFiles append = transaction.newAppend().set(OPERATION, operation);
      files.forEach(append::appendFile);
      append.commit();
    }
  }

  /** Takes whole files out of a table, and fails if another writer has replaced any of them. */
  public static void remove(Transaction transaction, List<TableFile> files, String operation) {
    DeleteFiles delete = transaction.newDelete().validateFilesExist().set(OPERATION, operation);
    files.forEach(file -> delete.deleteFile(file.data()));
    delete.commit();
  }

  /** Takes out delete files that apply to no live file. */
  public static void removeDangling(
      Transaction transaction, Snapshot base, List<DeleteFile> dangling, String operation) {
    RewriteFiles rewrite =
        transaction.newRewrite().validateFromSnapshot(base.snapshotId()).set(OPERATION, operation);
    dangling.forEach(rewrite::deleteFile);
    rewrite.commit();
  }
}
