package dev.cadastre.internal.cdc;

import static java.util.stream.Collectors.groupingBy;

import dev.cadastre.internal.cdc.debezium.LogPosition;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBAppender;

/**
 * Puts each key's events in the order in which they happened, and holds them against those that
 * were merged before. No single sort key can do that, since offsets compare only within one log.
 */
final class LogOrder {
  private record Event(long pos, String text, LogPosition position, boolean deleted) {}

  private final DuckDBAppender out;
  private final List<Event> merged = new ArrayList<>();
  private final List<Event> arrived = new ArrayList<>();
  private long key = -1;
  private long rank;

  private LogOrder(DuckDBAppender out) {
    this.out = out;
  }

  /**
   * Renumbers the changes' {@code pos} in that order, and makes the text of each key's last
   * position sort last.
   *
   * @param remembered the key, the position, {@code deleted} and {@code noted} of earlier changes
   * @return a table with each {@code pos}; whether the change is {@code behind} an earlier one, and
   *     whether it is {@code known}; and {@code since}, its time in microseconds, raised above that
   *     of the changes that it follows, or null if it is behind and no time shows its place
   */
  static String arrange(ChangeBatch changes, NestedField position, String remembered) {
    Duck duck = changes.duck();
    String events =
        """
        SELECT dense_rank() OVER (ORDER BY %1$s) AS key, arrived, pos, %2$s, deleted FROM (
          SELECT %1$s, false AS arrived, noted AS pos, %2$s, deleted
          FROM (%4$s) r SEMI JOIN %3$s c ON %5$s WHERE %2$s IS NOT NULL
          UNION ALL SELECT %1$s, true, pos, %2$s, deleted FROM %3$s)
        ORDER BY key, arrived, pos, %2$s"""
            .formatted(
                Rows.columns(changes.key()),
                Rows.column(position),
                changes.table(),
                remembered,
                changes.sameKey("r", "c"));
    String order =
        duck.fill(
            "order",
            "arrival BIGINT, pos BIGINT, behind BOOLEAN, known BOOLEAN, since BIGINT, text VARCHAR",
            rows -> {
              LogOrder keys = new LogOrder(rows);
              duck.forEach(events, keys::take);
              keys.endKey();
            });
    duck.execute(
        "UPDATE %s c SET pos = o.pos, %s = o.text FROM %s o WHERE c.pos = o.arrival"
            .formatted(changes.table(), Rows.column(position), order));
    return order;
  }

  private void take(ResultSet row) throws SQLException {
    if (row.getLong(1) != key) {
      endKey();
      key = row.getLong(1);
    }
    String text = row.getString(4);
    Event event =
        new Event(row.getLong(3), text, LogPosition.parse(text, row.getLong(3)), row.getBoolean(5));
    if (row.getBoolean(2)) {
      arrived.add(placeOf(event), event);
    } else {
      merged.add(event);
    }
  }

  /** After every event that is not later. Most arrive in order, so the last is tried first. */
  private int placeOf(Event event) {
    int low = 0;
    int high = arrived.size();
    for (int probe = high - 1; low < high; probe = (low + high) / 2) {
      if (event.position().against(arrived.get(probe).position()) >= 0) {
        low = probe + 1;
      } else {
        high = probe;
      }
    }
    return low;
  }

  private void endKey() throws SQLException {
    String last = "";
    long latest = 0;
    for (Event event : merged) {
      last = event.text().compareTo(last) > 0 ? event.text() : last;
      latest = Math.max(latest, event.position().committed());
    }
    merged.sort(Comparator.comparing(Event::text));
    VersionClock clock = new VersionClock(merged.stream().map(Event::position).toList());
    Map<String, List<Event>> byOffset =
        merged.stream().collect(groupingBy(event -> event.position().offset()));
    List<Event> heads = heads();
    for (Event event : arrived) {
      LogPosition position = event.position();
      boolean known =
          byOffset.getOrDefault(position.offset(), List.of()).stream()
              .anyMatch(old -> position.isAt(old.position()) && old.deleted() == event.deleted());
      boolean behind = heads.stream().anyMatch(head -> isBehind(event, head));
      String text = position.text("p");
      if (!behind) {
        last = textAbove(last, position);
        text = last;
      } else if (text.compareTo(last) >= 0) {
        text = position.text("o");
      }
      out.beginRow().append(event.pos()).append(rank++).append(behind).append(known);
      OptionalLong since = OptionalLong.empty();
      if (!behind) {
        since = OptionalLong.of(clock.next(position));
      } else if (position.committed() < latest) {
        since = clock.late(position);
      }
      if (since.isPresent()) {
        out.append(since.getAsLong());
      } else {
        out.appendNull();
      }
      out.append(text).endRow();
    }
    merged.clear();
    arrived.clear();
  }

  /** The last merged event of each log: the one whose text was made to sort last. */
  private List<Event> heads() {
    List<Event> heads = new ArrayList<>();
    merged.sort((first, second) -> second.text().compareTo(first.text()));
    for (Event event : merged) {
      LogPosition position = event.position();
      boolean outdated = position.log().isEmpty() && !heads.isEmpty();
      if (!outdated && heads.stream().noneMatch(head -> head.position().sharesLog(position))) {
        heads.add(event);
      }
    }
    return heads;
  }

  /** A delete wins a tie. */
  private static boolean isBehind(Event event, Event head) {
    int order = event.position().against(head.position());
    return order < 0 || (order == 0 && head.deleted());
  }

  /** The first word is p, and counts up from q000001 each time that the offsets fall back. */
  private static String textAbove(String last, LogPosition position) {
    boolean counting = last.startsWith("q") && last.matches("(?s)q\\d{6} .*");
    String text = position.text(counting ? last.substring(0, 7) : "p");
    if (text.compareTo(last) >= 0) {
      return text;
    }
    int count = counting ? Integer.parseInt(last.substring(1, 7)) : 0;
    return position.text(String.format(Locale.ROOT, "q%06d", count + 1));
  }
}
