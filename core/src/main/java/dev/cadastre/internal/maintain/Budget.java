package dev.cadastre.internal.maintain;

import dev.cadastre.MaintainOptions;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/** What is left of a run's bytes and time. */
final class Budget {
  private final long start = System.nanoTime();
  private final Duration time;
  private long bytes;

  Budget(MaintainOptions options) {
    this.bytes = options.byteBudget();
    this.time = options.timeBudget().orElse(ChronoUnit.FOREVER.getDuration());
  }

  long bytes() {
    return bytes;
  }

  boolean allows(long cost) {
    return cost <= bytes && Duration.ofNanos(System.nanoTime() - start).compareTo(time) < 0;
  }

  /** Whether no table could use up what is left. */
  boolean isAmple() {
    return allows(Long.MAX_VALUE / 2);
  }

  void spend(long cost) {
    bytes -= cost;
  }
}
