package dev.cadastre;

import java.util.List;

/** The receipt of an erasure. */
public interface EraseResult {
  String table();

  boolean dryRun();

  /** Counting old versions and masked rows. */
  long rowsFound();

  /** The live rows among them. */
  long rowsDeleted();

  /** The ids of the versions that were expired, or would be. */
  List<Long> versionsLost();

  /** The tags and branches that hold such rows. */
  List<String> refsInTheWay();

  /** The files that still hold such rows. */
  List<String> filesWithRows();

  List<String> filesNotSearched();

  /** Whether a search of every file found no such row. It is false in a dry run. */
  boolean complete();
}
