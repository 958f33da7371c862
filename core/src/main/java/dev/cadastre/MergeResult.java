package dev.cadastre;

/** What a merge, MERGE, UPDATE or DELETE did to a table, or would do. */
public interface MergeResult {
  String table();

  boolean dryRun();

  long rowsInserted();

  long rowsUpdated();

  long rowsDeleted();

  /** The rows that an update left as they were. */
  long rowsUnchanged();

  /** An estimate, in a dry run. */
  long bytesWritten();
}
