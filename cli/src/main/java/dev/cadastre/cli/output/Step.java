package dev.cadastre.cli.output;

import dev.cadastre.Report;
import dev.cadastre.internal.text.Visible;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One report of progress.
 *
 * @param table the table, if this is its rewrite. Only then does {@code done} measure the work.
 */
record Step(String name, double done, @Nullable String table, Optional<Duration> left) {
  private static final int BAR = 16;

  /** A line that wraps cannot be drawn over. */
  private static final int COLUMNS = 79;

  boolean isRewrite() {
    return table != null;
  }

  /** Rounded down, so that 100 means done. */
  int percent() {
    return (int) (100 * done);
  }

  /** For a terminal. */
  String bar() {
    int filled = (int) (BAR * Math.max(0, Math.min(1, done)));
    String text = isRewrite() ? figures() + "  " + table + ": " + name : name;
    return Cells.cut(
        "[" + "#".repeat(filled) + " ".repeat(BAR - filled) + "] " + Visible.line(text), COLUMNS);
  }

  /** For a log. */
  String line() {
    return Visible.line(isRewrite() ? table + ": " + figures() + ". " + name : name)
        + (done < 1 ? "..." : ".");
  }

  void describe(Report.Builder line) {
    if (isRewrite()) {
      line.put("table", table)
          .put("done", Math.floor(done * 1000) / 1000)
          .put("seconds_left", left.map(Step::seconds).orElse(null));
    }
  }

  private String figures() {
    return percent()
        + "%"
        + left.filter(time -> done < 1)
            .map(time -> ", " + words(seconds(time)) + " left")
            .orElse("");
  }

  private static long seconds(Duration time) {
    return time.plusMillis(999).toSeconds();
  }

  private static String words(long seconds) {
    if (seconds < 90) {
      return seconds + " s";
    }
    long minutes = (seconds + 30) / 60;
    return minutes < 60 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
  }
}
