package dev.cadastre;

import java.util.Optional;
import java.util.OptionalDouble;

/** One table in the ranking of a catalog. Bytes read and saved are those of a month. */
public interface RankedTable {
  String table();

  /** What the log reads of it; only an upper bound, if it was ruled out from its size alone. */
  long bytesRead();

  long bytesSaved();

  long rewriteBytes();

  /** After how long the saving has paid for the rewrite, if there is a saving. */
  OptionalDouble daysToRepay();

  /** The design to give it, in words, unless it should stay as it is. */
  Optional<String> change();
}
