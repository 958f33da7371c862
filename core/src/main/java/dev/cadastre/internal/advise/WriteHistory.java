package dev.cadastre.internal.advise;

import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Version;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads from a table's snapshots how it is written. */
final class WriteHistory {
  private static final int RECENT_COMMITS = 200;

  /** Each costs a listing of the table's files. */
  private static final int MOST_INSPECTED = 3;

  private WriteHistory() {}

  /** Whether writers replace or drop whole partitions or, where it has none, the whole table. */
  static boolean isOverwritten(LakeTable table) {
    if (!table.supports(Feature.HISTORY)) {
      return false;
    }
    List<Version> removals = new ArrayList<>();
    for (Version version : table.history().versions()) {
      if (version.isOf("overwrite") || version.kind() == Version.Kind.REPLACE_PARTITIONS) {
        return true;
      } else if (version.removed().files() > 0
          && version.kind() != Version.Kind.REWRITE
          && !version.isOf("merge", "update", "erase", "truncate")) {
        removals.add(0, version);
      }
    }
    return table.spec().isPartitioned()
        && removals.stream().limit(MOST_INSPECTED).anyMatch(table.history()::emptiesPartitions);
  }

  static Facts.Writes of(LakeTable table) {
    if (!table.supports(Feature.HISTORY)) {
      return Facts.Writes.UNKNOWN;
    }
    List<Version> all =
        table.history().versions().stream()
            .filter(
                version ->
                    version.kind() != Version.Kind.UNKNOWN
                        && version.kind() != Version.Kind.REWRITE)
            .toList();
    List<Version> recent = all.subList(Math.max(0, all.size() - RECENT_COMMITS), all.size());
    List<Version> changes =
        recent.stream()
            .filter(version -> version.removed().files() > 0 || version.added().masks() > 0)
            .toList();
    long tiny =
        changes.stream()
            .filter(version -> 100 * version.rowsChanged() < version.total().rows())
            .count();
    List<String> authors = recent.stream().map(Version::writer).toList();
    Set<String> interleaved = new HashSet<>();
    for (int i = 1; i < authors.size(); i++) {
      if (!authors.get(i).equals(authors.get(i - 1))
          && authors.subList(0, i).contains(authors.get(i))) {
        interleaved.addAll(authors.subList(i - 1, i + 1));
      }
    }
    return new Facts.Writes(
        recent.size() - changes.size(), changes.size(), tiny, Math.max(1, interleaved.size()));
  }
}
