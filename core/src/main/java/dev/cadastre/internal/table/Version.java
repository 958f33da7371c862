package dev.cadastre.internal.table;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One commit of a table. Counts that its writer did not record are 0.
 *
 * @param sequence grows with each commit
 * @param time in milliseconds since 1970
 * @param operation the format's own word for the kind
 * @param command the {@linkplain Change#command command}, if Cadastre made it
 * @param writer tells one job from another, or is empty
 * @param rowsChanged the rows that it updated or deleted, as near as can be told
 */
public record Version(
    long id,
    @Nullable Long parent,
    long sequence,
    long time,
    Kind kind,
    @Nullable String operation,
    @Nullable String command,
    String writer,
    Counts added,
    Counts removed,
    Counts total,
    long rowsChanged) {
  /** What a commit did to the rows. */
  public enum Kind {
    APPEND,
    /** Nothing: it moved them to other files. */
    REWRITE,
    /** It replaced the partitions that it wrote to. */
    REPLACE_PARTITIONS,
    OVERWRITE,
    DELETE,
    UNKNOWN;

    public boolean overwrites() {
      return this == OVERWRITE || this == REPLACE_PARTITIONS;
    }
  }

  /** Data files with their rows and bytes, and masks. */
  public record Counts(long files, long rows, long bytes, long masks) {
    public static final Counts NONE = new Counts(0, 0, 0, 0);
  }

  public boolean isOf(String... commands) {
    return command != null && List.of(commands).contains(command);
  }

  /** A version is known by its id. Two readings of it may differ in how much they could count. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Version version && version.id == id;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(id);
  }
}
