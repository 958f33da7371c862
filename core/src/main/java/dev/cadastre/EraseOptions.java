package dev.cadastre;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Which rows {@link Cadastre#erase} removes from storage. */
public final class EraseOptions {
  private final @Nullable String where;
  private final @Nullable Path keys;
  private boolean dryRun;

  private EraseOptions(@Nullable String where, @Nullable Path keys) {
    this.where = where;
    this.keys = keys;
  }

  /** The rows that meet a SQL condition. */
  public static EraseOptions where(String condition) {
    return new EraseOptions(condition, null);
  }

  public Optional<String> where() {
    return Optional.ofNullable(where);
  }

  /** The rows that equal one of a file's on all its columns. */
  public static EraseOptions keys(Path file) {
    return new EraseOptions(null, file);
  }

  public Optional<Path> keys() {
    return Optional.ofNullable(keys);
  }

  /** Only reports what would be erased, and what history would be lost. */
  public EraseOptions dryRun(boolean planOnly) {
    dryRun = planOnly;
    return this;
  }

  public boolean dryRun() {
    return dryRun;
  }
}
