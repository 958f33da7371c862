package dev.cadastre.internal.cdc;

import dev.cadastre.internal.cdc.debezium.LogPosition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Dates one key's events in microseconds. A source's clock may give several the same time, and a
 * history has one version for each, so an event comes at least a microsecond after the last.
 */
final class VersionClock {
  private final Map<Long, List<LogPosition>> byMillisecond = new HashMap<>();
  private @Nullable LogPosition last;
  private long time = Long.MIN_VALUE;

  /** {@code merged} is the key's earlier events, in order. */
  VersionClock(List<LogPosition> merged) {
    merged.forEach(this::next);
  }

  /** The time of an event that follows all the others, or repeats the last. */
  long next(LogPosition position) {
    if (last == null || !position.isAt(last) || position.committed() != last.committed()) {
      time = Math.max(time + 1, position.committed() * 1000);
      peers(position).add(position);
    }
    last = position;
    return time;
  }

  /** The time of a late event; none if an event that it does not follow has taken that time. */
  OptionalLong late(LogPosition position) {
    List<LogPosition> peers = peers(position);
    LogPosition before = peers.isEmpty() ? null : peers.get(peers.size() - 1);
    if (before == null
        || (position.sharesLog(before) && position.offset().compareTo(before.offset()) > 0)) {
      peers.add(position);
    } else if (!position.isAt(before)) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(position.committed() * 1000 + peers.size() - 1);
  }

  private List<LogPosition> peers(LogPosition position) {
    return byMillisecond.computeIfAbsent(position.committed(), first -> new ArrayList<>());
  }
}
