package dev.cadastre;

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
}
