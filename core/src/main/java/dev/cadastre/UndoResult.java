package dev.cadastre;

import java.util.List;

/** What taking back an optimize did, or would do. */
public interface UndoResult {
  String table();

  boolean dryRun();

  /** What was put back beside the files: any of partitioning, order, layout and properties. */
  List<String> restored();

  /** The old files that came back. */
  long filesRestored();

  /** The optimize's files, which they replace. */
  long filesRemoved();
}
