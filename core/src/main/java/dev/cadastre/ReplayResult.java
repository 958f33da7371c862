package dev.cadastre;

import java.util.OptionalLong;

/** What a log reads of one table's files, in a month. */
public interface ReplayResult {
  String table();

  long bytesRead();

  /** What it would read more without the last rewrite, if that can be told. It may be negative. */
  OptionalLong bytesSaved();

  /** The same as it was predicted, if the layout was learned. */
  OptionalLong bytesSavedPredicted();
}
