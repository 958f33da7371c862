package dev.cadastre.internal.maintain;

import dev.cadastre.MaintainOptions;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** What is left of a run's bytes and time. */
final class Budget {
  private final Clock clock;
  private final Instant start;
  private final Duration time;
  private long bytes;

  Budget(MaintainOptions options, Clock clock) {
    this.clock = clock;
    this.start = clock.instant();
    this.bytes = options.byteBudget();
    this.time = options.timeBudget().orElse(ChronoUnit.FOREVER.getDuration());
  }

  long bytes() {
    return bytes;
  }

  boolean allows(long cost) {
    return cost <= bytes && Duration.between(start, clock.instant()).compareTo(time) < 0;
  }

  /** Whether no table could use up what is left. */
  boolean isAmple() {
    return allows(Long.MAX_VALUE / 2);
  }

  void spend(long cost) {
    bytes -= cost;
  }
}
