package dev.cadastre.internal.table;

import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;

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

  private static final int ATTEMPTS = 8;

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

  /** Applies the changes in one transaction, and returns the table as it then is. */
  public IcebergTable run(Consumer<Transaction> changes) {
    for (int attempt = 1; ; attempt++) {
      // A table of its own, so that the caller's stays at the snapshot it planned on.
      Transaction creation = table.creation();
      IcebergTable fresh;
      Transaction transaction;
      try {
        fresh = creation == null ? sameTable(table.refreshed()) : table;
        transaction = creation == null ? fresh.iceberg().newTransaction() : creation;
        changes.accept(transaction);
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
        } else if (!(e instanceof CommitFailedException)
            || creation != null
            || attempt == ATTEMPTS) {
          throw failed(e);
        }
        pause(attempt);
      }
    }
  }

  /** Waits longer after each attempt, and by a random time, so that rivals fall out of step. */
  public static void pause(int attempt) {
    long most = Math.min(4_000, 50L << attempt);
    LockSupport.parkNanos(
        Duration.ofMillis(ThreadLocalRandom.current().nextLong(most / 2, most)).toNanos());
  }

  private IcebergTable sameTable(IcebergTable fresh) {
    if (!fresh.id().equals(table.id())) {
      throw new ValidationException("the table was dropped and created again");
    }
    return fresh;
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
