package dev.cadastre;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How much one run of {@link Cadastre#maintain} may do. Each table's policy is in its properties.
 */
public final class MaintainOptions {
  private long byteBudget = Long.MAX_VALUE;
  private @Nullable Duration timeBudget;
  private boolean dryRun;
  private @Nullable Path log;
  private @Nullable Reader reader;

  /** The most bytes to rewrite, over all tables. */
  public MaintainOptions byteBudget(long bytes) {
    byteBudget = bytes;
    return this;
  }

  public long byteBudget() {
    return byteBudget;
  }

  /** The time after which no more work is begun. */
  public MaintainOptions timeBudget(Duration time) {
    timeBudget = time;
    return this;
  }

  public Optional<Duration> timeBudget() {
    return Optional.ofNullable(timeBudget);
  }

  /** Only reports what would be done, with every deletion. */
  public MaintainOptions dryRun(boolean planOnly) {
    dryRun = planOnly;
    return this;
  }

  public boolean dryRun() {
    return dryRun;
  }

  /** A query log, or a folder of them, to relearn layouts from in place of the queries run here. */
  public MaintainOptions queries(Path fileOrFolder) {
    log = fileOrFolder;
    return this;
  }

  public Optional<Path> log() {
    return Optional.ofNullable(log);
  }

  /** The engine that ran them. By default, the one that each layout was learned for. */
  public MaintainOptions reader(Reader engine) {
    reader = engine;
    return this;
  }

  public Optional<Reader> reader() {
    return Optional.ofNullable(reader);
  }
}
