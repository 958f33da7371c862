package dev.cadastre.cli.output;

import dev.cadastre.Report;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A run of maintain, and the health that it left, in Prometheus's text format. */
public final class Prometheus {
  private static final List<String> HEALTH =
      List.of(
          "healthy",
          "needs_attention",
          "files",
          "small_files",
          "bytes",
          "delete_files",
          "masked_rows",
          "overlap_depth",
          "share_read",
          "snapshots",
          "reclaimable_bytes");

  private Prometheus() {}

  public static String of(Report run, Report status) {
    StringBuilder text =
        new StringBuilder("# TYPE cadastre_maintain_last_run_timestamp_seconds gauge\n");
    text.append("cadastre_maintain_last_run_timestamp_seconds ")
        .append(Instant.parse(run.string("time")).getEpochSecond())
        .append('\n');
    gauge(text, "maintain_failed", run, table -> table.values().get("error") != null);
    List.of("commits", "bytes_written")
        .forEach(key -> gauge(text, "maintain_" + key, run, table -> table.values().get(key)));
    HEALTH.forEach(key -> gauge(text, "table_" + key, status, table -> table.values().get(key)));
    return text.toString();
  }

  private static void gauge(
      StringBuilder text, String name, Report report, Function<Report, @Nullable Object> measure) {
    text.append("# TYPE cadastre_").append(name).append(" gauge\n");
    for (Report table : report.list("tables")) {
      Object value = measure.apply(table);
      String label =
          table.string("name").replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
      if (value != null) {
        text.append(
            "cadastre_"
                + name
                + "{table=\""
                + label
                + "\"} "
                + (value instanceof Boolean flag ? (flag ? "1" : "0") : value)
                + "\n");
      }
    }
  }
}
