package dev.cadastre.internal.format.iceberg;

import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * A table's operations for a transaction that lands on the version that it began on, or not at all.
 * Iceberg's own retry would replay its updates on a newer version, without the caller's checks.
 */
record SingleAttempt(TableOperations operations) implements TableOperations {
  /** Another writer came first. Iceberg cleans up after it, and does not retry it. */
  static final class Lost extends ValidationException {
    private static final long serialVersionUID = 1L;

    Lost(CommitFailedException cause) {
      super("%s", "other commits kept coming first");
      initCause(cause);
    }
  }

  static Transaction on(Table table) {
    return Transactions.newTransaction(
        table.name(), new SingleAttempt(((HasTableOperations) table).operations()));
  }

  @Override
  public TableMetadata current() {
    return operations.current();
  }

  @Override
  public TableMetadata refresh() {
    return operations.current();
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    try {
      operations.commit(base, metadata);
    } catch (CommitFailedException e) {
      throw new Lost(e);
    }
  }

  @Override
  public FileIO io() {
    return operations.io();
  }

  @Override
  public EncryptionManager encryption() {
    return operations.encryption();
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return operations.metadataFileLocation(fileName);
  }

  @Override
  public LocationProvider locationProvider() {
    return operations.locationProvider();
  }

  @Override
  public TableOperations temp(TableMetadata uncommitted) {
    return operations.temp(uncommitted);
  }

  @Override
  public long newSnapshotId() {
    return operations.newSnapshotId();
  }

  @Override
  public boolean requireStrictCleanup() {
    return operations.requireStrictCleanup();
  }
}
