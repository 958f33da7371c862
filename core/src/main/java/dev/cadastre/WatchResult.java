package dev.cadastre;

/** What a watcher merged before it stopped. */
public interface WatchResult {
  String table();

  long waves();

  long filesMerged();

  long filesRejected();

  long filesWaiting();

  long rowsInserted();

  long rowsUpdated();

  long rowsDeleted();

  /** False if a file was rejected or waits behind one, or a single pass was cut short. */
  boolean complete();
}
