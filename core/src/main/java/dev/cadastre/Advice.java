package dev.cadastre;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * The design that would suit a table, which {@link Cadastre#apply} carries out. Shares are of the
 * rows read, by file, from 0 to 1.
 */
public interface Advice {
  String table();

  boolean changesNothing();

  /** As in PARTITIONED BY. */
  List<String> partitionedBy();

  /** One of pack, sort, zorder, hilbert and tree. */
  String layout();

  List<String> keys();

  /** The columns that get bloom filters. */
  List<String> bloomFilters();

  /** One of append-only, copy-on-write and merge-on-read. */
  String writeMode();

  long targetFileBytes();

  List<String> reasons();

  List<String> warnings();

  double shareReadBefore();

  double shareReadPredicted();

  long bytesToRewrite();

  /** One table in the ranking of a catalog. Bytes read and saved are those of a month. */
  interface Rank {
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
}
