package dev.cadastre;

import java.util.List;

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
}
