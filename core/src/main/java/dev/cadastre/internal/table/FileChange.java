package dev.cadastre.internal.table;

import dev.cadastre.internal.layout.Filter;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What a commit does to a table's files. Each kind says which other writers it conflicts with. */
public sealed interface FileChange {
  default List<TableFile> added() {
    return List.of();
  }

  /** The locations of the files that were written for it. */
  default List<String> written() {
    return added().stream().map(TableFile::location).toList();
  }

  /** Only the metadata changes. */
  record None() implements FileChange {}

  /** Conflicts with nothing. Without files, it makes no version. */
  record Append(@Override List<TableFile> added) implements FileChange {}

  /** An append of somebody else's files, which outlast a failure. */
  record Adopt(@Override List<TableFile> added) implements FileChange {
    @Override
    public List<String> written() {
      return List.of();
    }
  }

  /** Replaces the partitions that a filter selects. Under versions, new rows in them conflict. */
  record Overwrite(@Override List<TableFile> added, Filter partitions) implements FileChange {}

  /** The same, for the partitions of the new files. */
  record ReplacePartitions(@Override List<TableFile> added) implements FileChange {}

  /** Removes whatever the table holds when it lands. */
  record Truncate() implements FileChange {}

  /** Conflicts with a writer that has replaced any of their files. */
  record DropPartitions(Set<Partition> partitions) implements FileChange {}

  /**
   * The same rows in other files. It conflicts with any removal of those files or new mask on them,
   * unless the mask still applies afterwards.
   *
   * @param repartitions whether rows move to the partitions of another spec
   * @param reused the locations of added files that the table had before, and that outlast a
   *     failure
   */
  record Rewrite(
      @Override List<TableFile> added,
      List<TableFile> removed,
      boolean repartitions,
      Set<String> reused)
      implements FileChange {
    public Rewrite(List<TableFile> added, List<TableFile> removed, boolean repartitions) {
      this(added, removed, repartitions, Set.of());
    }

    @Override
    public List<String> written() {
      return added.stream()
          .map(TableFile::location)
          .filter(file -> !reused.contains(file))
          .toList();
    }
  }

  /**
   * Updates, deletes and inserts. It conflicts with new rows or masks that may meet {@code read},
   * and with any change to the files that it names.
   *
   * @param dropped files that lose every row
   * @param rewritten files whose other rows are among those added
   * @param masked files whose own masks give way to {@code masks}
   * @param rows how many it inserts, updates and deletes
   */
  record ChangeRows(
      @Override List<TableFile> added,
      List<TableFile> dropped,
      List<TableFile> rewritten,
      List<TableFile> masked,
      List<Mask> masks,
      Filter read,
      long rows)
      implements FileChange {
    @Override
    public List<String> written() {
      return Stream.concat(
              added.stream().map(TableFile::location), masks.stream().map(Mask::location))
          .distinct()
          .toList();
    }
  }

  /** Takes out the masks that apply to no live file. Without any, it makes no version. */
  record DropUnusedMasks() implements FileChange {}

  /** Makes an earlier version's rows the table's. */
  record Rollback(Version version) implements FileChange {}
}
