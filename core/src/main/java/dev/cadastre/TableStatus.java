package dev.cadastre;

import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/** The health of one table. */
public interface TableStatus {
  String table();

  /** Counting masked ones. */
  long rows();

  long bytes();

  long files();

  long smallFiles();

  long maskedRows();

  /** The share of the rows that its queries read, by file, if the table has a layout. */
  OptionalDouble shareRead();

  /** Where it is outside its maintenance policy. A healthy table has none. */
  List<String> problems();

  /**
   * What is worth paging someone for, such as maintenance that has stopped. Work that merely awaits
   * the next run is not among these.
   */
  default List<String> alerts() {
    return List.of();
  }

  /** What a log reads of one table's files, in a month. */
  interface Replay {
    String table();

    long bytesRead();

    /**
     * What it would read more without the last rewrite, if that can be told. It may be negative.
     */
    OptionalLong bytesSaved();

    /** The same as it was predicted, if the layout was learned. */
    OptionalLong bytesSavedPredicted();
  }
}
