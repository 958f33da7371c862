package dev.cadastre;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/** What a rewrite did, or would do. Shares are of the rows read, by file, from 0 to 1. */
public interface OptimizeResult {
  String table();

  boolean dryRun();

  /** One of pack, sort, zorder, hilbert and tree. */
  String layout();

  List<String> keys();

  /** Why nothing was rewritten, if the layout would gain nothing. */
  Optional<String> refusal();

  long bytesToRewrite();

  long filesBefore();

  long filesAfter();

  long bytesWritten();

  long commits();

  OptionalDouble shareReadBefore();

  OptionalDouble shareReadPredicted();

  OptionalDouble shareReadAchieved();
}
