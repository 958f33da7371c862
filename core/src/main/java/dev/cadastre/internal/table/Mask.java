package dev.cadastre.internal.table;

import java.io.Serializable;

/**
 * A delete file or a deletion vector, which hides rows of data files.
 *
 * @param offset where it starts in a file that holds several
 * @param handle the format's own description
 */
public record Mask(
    String location, long offset, long bytes, long rows, Kind kind, Serializable handle)
    implements Serializable {
  /** How it names the rows. */
  public enum Kind {
    POSITIONS_IN_ONE_FILE,
    POSITIONS,
    KEYS
  }
}
