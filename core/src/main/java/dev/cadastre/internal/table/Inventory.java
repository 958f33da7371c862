package dev.cadastre.internal.table;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The stored files that a table's versions refer to, whether or not a scan would read them. */
public interface Inventory {
  /**
   * A data file or a mask.
   *
   * @param format such as {@code PARQUET}; null for a file that can hold no column's values
   * @param masked the one data file that a mask is about, if it says
   */
  record Stored(
      String location,
      long bytes,
      boolean data,
      @Nullable String format,
      Partition partition,
      @Nullable String masked) {}

  /** The data files and masks of some versions, by location. */
  Map<String, Stored> content(Collection<Version> versions);

  /** The data files of all versions, with their statistics and without their masks. */
  List<TableFile> dataFiles();

  /** The versions that hold any of these files, oldest first. */
  List<Version> holding(Set<String> locations);

  /** Every file that the table needs, its metadata included. */
  Set<String> all();

  /** The files that hold statistics apart from the metadata. */
  List<String> statistics();

  /** Whether a file is named like the format's metadata, which holds no row. */
  boolean looksLikeMetadata(String location);
}
