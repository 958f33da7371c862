package dev.cadastre.internal.optimize;

import dev.cadastre.Report;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.state.UndoNote;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How to undo a run, and until when.
 *
 * @param until null if it replaced no file, and so can be undone at any time
 */
public record WayBack(String command, @Nullable Instant until, Instant now) {
  private static final DateTimeFormatter MINUTE =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm 'UTC'", Locale.ROOT).withZone(ZoneOffset.UTC);

  static Optional<WayBack> of(LakeTable table, boolean replacedFiles) {
    return UndoNote.readable(table)
        .map(
            note ->
                new WayBack(
                    command(table),
                    replacedFiles ? table.history().reversal().keptUntil(note) : null,
                    table.host().clock().instant()));
  }

  /** The command, as a shell takes it. */
  public static String command(LakeTable table) {
    String name = table.name().isPath() ? table.name().name() : table.name().sql();
    return "cadastre undo "
        + (name.matches("[\\w./:=-]+") ? name : "'" + name.replace("'", "'\\''") + "'");
  }

  /** Sets the report's keys, which are null for a run that changed nothing. */
  public static void put(@Nullable WayBack way, Report.Builder report) {
    report
        .put("undo_command", way == null ? null : way.command)
        .put(
            "undo_until",
            way == null || way.until == null
                ? null
                : way.until.truncatedTo(ChronoUnit.SECONDS).toString());
  }

  public static String minute(Instant time) {
    return MINUTE.format(time);
  }

  String sentence() {
    if (until == null) {
      return "To take this back: " + command;
    }
    return "To take this back, %s, and before other writes change the new files: %s"
        .formatted(
            until.isAfter(now) ? "until " + minute(until) : "until the next clean-up", command);
  }
}
