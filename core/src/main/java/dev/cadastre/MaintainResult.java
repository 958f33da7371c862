package dev.cadastre;

import java.util.List;

/** What maintenance did to one table, or would do. */
public interface MaintainResult {
  String table();

  /** The steps, in words. */
  List<String> done();

  /** What it did not do, with the reasons. */
  List<String> left();

  /** The locations of the files that it deleted or dropped. */
  List<String> deletions();

  long commits();

  long bytesWritten();
}
