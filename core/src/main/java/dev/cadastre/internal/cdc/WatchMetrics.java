package dev.cadastre.internal.cdc;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A watcher's state in Prometheus's text format, if a file was asked for. */
final class WatchMetrics {
  private static final String PREFIX = "cadastre_watch_";
  private static final String LAST_SUCCESS = "last_success_timestamp_seconds";
  private static final String LAST_WAVE = "last_wave_timestamp_seconds";
  private static final Duration HEARTBEAT = Duration.ofSeconds(15);

  private final Host host;
  private final WatchOutcome outcome;
  private final String label;
  private @Nullable Path file;
  private long lastSuccess;
  private long lastWave;
  private long written;
  private long failures;
  private boolean running = true;
  private boolean failing;
  private boolean unwritable;

  WatchMetrics(Host host, MergeOptions options, WatchOutcome outcome) {
    this.host = host;
    this.outcome = outcome;
    this.file = options.metricsFile().orElse(null);
    this.label =
        "{table=\"%s\"} "
            .formatted(
                outcome.table().replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n"));
    // A scheduler starts a new process for each pass, and an alert needs the last good one's time.
    List<String> earlier = earlierLines();
    this.lastSuccess = timeIn(earlier, LAST_SUCCESS);
    this.lastWave = timeIn(earlier, LAST_WAVE);
  }

  /** Refuses a file that cannot be written, before anything is merged. */
  void start() {
    if (file != null) {
      Folders.replace(file, text());
    }
  }

  /** The file is another watcher's. */
  void abandon() {
    file = null;
  }

  void wave() {
    lastWave = now();
    write();
  }

  /** The source was looked at, and all that could be merged was. */
  void passed() {
    failing = outcome.isBlocked();
    if (!failing) {
      lastSuccess = now();
    }
    write();
  }

  void failed() {
    failing = true;
    failures++;
    write();
  }

  void idle() {
    if (now() - written >= HEARTBEAT.toSeconds()) {
      write();
    }
  }

  void stop() {
    running = false;
    write();
  }

  /** A full disk for the metrics must not stop the merging. The old heartbeat gives it away. */
  private void write() {
    written = now();
    if (file == null) {
      return;
    }
    try {
      Folders.replace(file, text());
      unwritable = false;
    } catch (CadastreException e) {
      if (!unwritable) {
        host.listener().notice(e.getMessage());
      }
      unwritable = true;
    }
  }

  private String text() {
    return String.join(
        "",
        metric("running", running ? 1 : 0, "Whether the watcher has yet to end."),
        metric("failing", failing ? 1 : 0, "Whether its last pass failed or was blocked."),
        metric("blocked", outcome.isBlocked() ? 1 : 0, "Whether a rejected file holds it up."),
        metric("heartbeat_timestamp_seconds", now(), "When this file was written."),
        metric(LAST_SUCCESS, lastSuccess, "When a pass last ended well, even with nothing to do."),
        metric(LAST_WAVE, lastWave, "When a wave was last merged."),
        metric("files_waiting", outcome.filesWaiting(), "Files seen and not yet merged."),
        metric("waves_total", outcome.waves(), "Waves merged."),
        metric("failures_total", failures, "Passes that failed."),
        metric("files_merged_total", outcome.filesMerged(), "Files merged."),
        metric("files_rejected_total", outcome.filesRejected(), "Files set aside."),
        metric("rows_inserted_total", outcome.rowsInserted(), "Rows inserted."),
        metric("rows_updated_total", outcome.rowsUpdated(), "Rows updated."),
        metric("rows_deleted_total", outcome.rowsDeleted(), "Rows deleted."));
  }

  private String metric(String name, long value, String help) {
    String full = PREFIX + name;
    return String.join(
        "\n",
        "# HELP " + full + " " + help,
        "# TYPE " + full + (name.endsWith("_total") ? " counter" : " gauge"),
        full + label + value,
        "");
  }

  private List<String> earlierLines() {
    try {
      return file != null && Files.isRegularFile(file) ? Files.readAllLines(file) : List.of();
    } catch (IOException e) {
      return List.of();
    }
  }

  private long timeIn(List<String> lines, String name) {
    String start = PREFIX + name + label;
    return lines.stream()
        .filter(line -> line.startsWith(start))
        .map(line -> line.substring(start.length()))
        .filter(value -> value.matches("\\d{1,18}"))
        .mapToLong(Long::parseLong)
        .findFirst()
        .orElse(0);
  }

  private long now() {
    return host.clock().instant().getEpochSecond();
  }
}
