package dev.cadastre.internal.plan.condition;

import java.math.BigDecimal;
import java.util.TimeZone;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Converts between instants and local times.
 *
 * @param session the zone of casts and of functions on instants
 * @param estimating whether the answer only feeds a prediction. Otherwise a row depends on it, and
 *     Java's rules are not trusted to be DuckDB's.
 */
public record Zones(String session, boolean estimating) {
  /** No zone is two days away from another. */
  private static final BigDecimal SLACK = BigDecimal.valueOf(2 * 86_400_000_000L);

  private static final BigDecimal SECOND = BigDecimal.valueOf(1_000_000);

  /** The local times that these instants have, or with {@code back}, the other way round. */
  Range shifted(Range range, String zone, boolean back) {
    if (zone.equalsIgnoreCase("UTC")) {
      return range;
    } else if (!estimating) {
      return range.widened(SLACK);
    }
    TimeZone rules = TimeZone.getTimeZone(zone);
    Function<BigDecimal, @Nullable BigDecimal> shift =
        end -> {
          long seconds = rules.getOffset(end.longValue() / 1000) / 1000;
          return end.add(SECOND.multiply(BigDecimal.valueOf(back ? -seconds : seconds)));
        };
    return range.map(shift, shift);
  }
}
