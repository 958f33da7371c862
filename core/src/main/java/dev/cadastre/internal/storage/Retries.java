package dev.cadastre.internal.storage;

import dev.cadastre.CadastreException;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.time.Duration;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries work again after a lost race. */
public final class Retries {
  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);

  private Retries() {}

  /** Waits longer after each attempt, and by a random time, so that rivals fall out of step. */
  public static <T> T run(int attempts, Predicate<Throwable> passing, IntFunction<T> attempt) {
    RetryPolicy<T> policy =
        RetryPolicy.<T>builder()
            .handleIf((Throwable error) -> passing.test(error))
            .withMaxAttempts(attempts)
            .withBackoff(Duration.ofMillis(75), Duration.ofSeconds(3))
            .withJitter(1.0 / 3)
            .onRetry(event -> LOG.debug("Attempt {} lost a race", event.getAttemptCount()))
            .build();
    return Failsafe.with(policy).get(context -> attempt.apply(context.getAttemptCount() + 1));
  }

  /** Whether planning again may help. A table that has lost its name will not get it back. */
  public static boolean isConflict(Throwable error) {
    return error instanceof CadastreException ours
        && ours.kind() == CadastreException.Kind.CONFLICT
        && !(ours.getCause() instanceof NoSuchTableException);
  }
}
