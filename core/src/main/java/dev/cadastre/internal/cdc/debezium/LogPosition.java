package dev.cadastre.internal.cdc.debezium;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.CRC32;

/**
 * Where a change event stands among the others. An offset means something only within its own log,
 * so events of two logs are ordered by their times.
 *
 * @param offset text that sorts as the log does
 * @param log the kind of offset and a hash of whose it is; empty if stored by version 1
 * @param server the server's id, where the log has one and the event names it, or else 0
 * @param committed when the source made the change, in milliseconds; 0 if unknown
 * @param emitted when the connector sent the event or, for version 1, when it was merged; or 0
 */
public record LogPosition(
    String offset, String log, long server, long committed, long emitted, boolean snapshot) {
  /** The fields of {@code source} that order a log, for each kind of database. */
  private static final List<List<String>> OFFSETS =
      List.of(
          List.of("lsn"),
          List.of("file", "pos", "row"),
          List.of("commit_lsn", "change_lsn", "event_serial_no"),
          List.of("commit_scn", "scn"),
          List.of("scn"),
          List.of("ts_ms", "ord"));

  private static final Pattern NUMBER =
      Pattern.compile("(?<![\\p{XDigit}:])\\d{1,20}(?![\\p{XDigit}:])");

  private static final Pattern FILE_NUMBER = Pattern.compile("\\d+$");

  /** Parts the offset from the rest, and sorts before anything that could lengthen an offset. */
  private static final String DETAILS = " !";

  /** How far clocks may differ, or a statement wait for a lock, in milliseconds. */
  private static final long SLACK = 60_000;

  static LogPosition of(JsonNode event) {
    JsonNode source = event.path("source");
    long emitted = event.path("ts_ms").asLong();
    long committed = source.path("ts_ms").asLong() == 0 ? emitted : source.path("ts_ms").asLong();
    String kind = "ts_ms";
    String offset = Long.toString(committed);
    for (List<String> names : OFFSETS) {
      String first = source.path(names.get(0)).asText("");
      if (!first.isEmpty() && !first.equals("0")) {
        kind = names.get(0).replace("commit_scn", "scn");
        offset = names.stream().map(name -> source.path(name).asText("")).collect(joining(" "));
        break;
      }
    }
    CRC32 owner = new CRC32();
    for (String part :
        List.of(
            source.path("connector").asText(""),
            source.path("name").asText(""),
            source.path("db").asText(""),
            FILE_NUMBER.matcher(source.path("file").asText("")).replaceFirst(""))) {
      owner.update((part + "\0").getBytes(UTF_8));
    }
    return new LogPosition(
        NUMBER
            .matcher(offset)
            .replaceAll(number -> "0".repeat(20 - number.group().length()) + number.group())
            .strip(),
        kind + ":" + Long.toHexString(owner.getValue()),
        source.path("server_id").asLong(),
        committed,
        emitted,
        event.path("op").asText().equals("r"));
  }

  /** Reads what {@link #text} wrote, or version 1's bare offset, which was {@code merged} then. */
  public static LogPosition parse(String text, long merged) {
    int start = text.indexOf(' ') + 1;
    int end = text.lastIndexOf(DETAILS);
    if (end < start) {
      return new LogPosition(text.substring(start), "", 0, 0, merged, false);
    }
    String[] words = text.substring(end + DETAILS.length()).split(" ", -1);
    if (words.length != 6 || !words[0].equals("2")) {
      throw failure("The position '" + text + "' was written by a newer Cadastre. Upgrade.");
    }
    return new LogPosition(
        text.substring(start, end),
        words[1],
        Long.parseLong(words[2]),
        Long.parseLong(words[3]),
        Long.parseLong(words[4]),
        words[5].equals("r"));
  }

  /** SQL for the offset in a position's text. */
  public static String offsetIn(String text) {
    return "split_part(substr(%1$s, strpos(%1$s, ' ') + 1), '%2$s', 1)".formatted(text, DETAILS);
  }

  /** SQL for the time of the change in a position's text; null in version 1's. */
  public static String committedIn(String text) {
    return "TRY_CAST(split_part(split_part(%s, '%s', 2), ' ', 4) AS BIGINT)"
        .formatted(text, DETAILS);
  }

  /** The position after one word, by which a caller can decide how the text sorts. */
  public String text(String word) {
    String details = log + " " + server + " " + committed + " " + emitted;
    return word + " " + offset + DETAILS + "2 " + details + (snapshot ? " r" : " c");
  }

  /** Whether both are the same place in the same log, whenever they were sent. */
  public boolean isAt(LogPosition other) {
    return offset.equals(other.offset)
        && (other.log.isEmpty() || (sharesLog(other) && snapshot == other.snapshot));
  }

  public boolean sharesLog(LogPosition other) {
    return log.equals(other.log) && server == other.server;
  }

  /**
   * Above zero if this event is later than one that arrived before it, and zero for a tie.
   *
   * @throws CadastreException if that cannot be told
   */
  public int against(LogPosition known) {
    if (known.log.isEmpty() || log.isEmpty()) {
      return log.isEmpty() ? -known.againstBare(this) : againstBare(known);
    } else if (snapshot != known.snapshot) {
      boolean changeWins = snapshot ? known.followsSnapshot(this) : followsSnapshot(known);
      return changeWins == snapshot ? -1 : 1;
    } else if (snapshot && byEmission(known) != 0) {
      return byEmission(known);
    } else if (!sharesLog(known) || (snapshot && isContradicted(known))) {
      return byTime(known);
    }
    int order = offset.compareTo(known.offset);
    if (order < 0 && isContradicted(known)) {
      throw badInput(
          "A change of %s lies earlier in the source's log than one of %s to the same key, so the log seems to have started anew. Pass --order-by %s to order the changes by their times."
              .formatted(
                  Instant.ofEpochMilli(committed),
                  Instant.ofEpochMilli(known.committed),
                  Debezium.TIME));
    } else if (order == 0 && committed != known.committed) {
      return Long.compare(committed, known.committed);
    }
    // Oracle gives several changes one number, and so does a clock.
    return order == 0 && log.matches("(scn|ts_ms):.*") ? byEmission(known) : order;
  }

  /** Whether this is surely a newer change, and not an old one that was sent again. */
  public boolean isNewerThan(LogPosition other) {
    if (other.log.isEmpty()) {
      return againstBare(other) > 0;
    } else if (sharesLog(other) && !isContradicted(other)) {
      int order = offset.compareTo(other.offset);
      return order > 0 || (order == 0 && other.snapshot && !snapshot);
    }
    return other.committed != 0 && committed > other.committed;
  }

  /**
   * A snapshot's row bears the time at which it was read or sent, and at best the offset at which
   * the snapshot began. A change that the connector sends after it may have less of both.
   */
  private boolean followsSnapshot(LogPosition row) {
    if (byEmission(row) > 0) {
      return true;
    }
    // The rows of MySQL's snapshots name no server.
    boolean oneLog = log.equals(row.log) && (server == row.server || row.server == 0);
    boolean sureOfLog = byEmission(row) == 0 && (server == row.server || sharesFile(row));
    if (oneLog && (sureOfLog || !isContradicted(row))) {
      return offset.compareTo(row.offset) >= 0;
    }
    return byEmission(row) == 0 && (committed == row.committed || byTime(row) > 0);
  }

  private boolean sharesFile(LogPosition other) {
    return other.offset.startsWith(offset.substring(0, offset.indexOf(' ') + 1));
  }

  /** Whether the times say plainly the opposite of the offsets. */
  private boolean isContradicted(LogPosition other) {
    long later = committed - other.committed;
    return committed != 0
        && other.committed != 0
        && Math.abs(later) > SLACK
        && Long.signum(later) == -Integer.signum(offset.compareTo(other.offset));
  }

  private int byEmission(LogPosition other) {
    return emitted == 0 || other.emitted == 0 ? 0 : Long.compare(emitted, other.emitted);
  }

  /** Two servers' clocks differ a little, while the connector has only one. */
  private int byTime(LogPosition other) {
    long later = committed - other.committed;
    if (Math.abs(later) <= SLACK && byEmission(other) != 0) {
      return byEmission(other);
    } else if (committed == 0 || other.committed == 0 || later == 0) {
      throw badInput(
          "Two changes to one key come from different logs or servers, and their times do not tell which is later. Pass --order-by with a column that does, or with %s to let the later arrival win a tie."
              .formatted(Debezium.TIME));
    }
    return Long.signum(later);
  }

  /** Version 1 kept an offset without its log, and a time in its place where there was none. */
  private int againstBare(LogPosition bare) {
    int order = offset.compareTo(bare.offset);
    if (order == 0 || log.isEmpty()) {
      return order;
    } else if (bare.emitted != 0 && committed > bare.emitted) {
      return 1;
    }
    boolean bareTime = bare.offset.matches("0{7}[12]\\d{12}");
    boolean ownTime = log.startsWith("ts_ms:") && !offset.contains(" ");
    if (bareTime && committed != 0 && !offset.matches("0{7}[12]\\d{12}")) {
      return committed < Long.parseLong(bare.offset) ? -1 : 1;
    }
    // A row without an offset is of an incremental snapshot, which shows the source as it is.
    return ownTime && !bareTime ? 1 : order;
  }
}
