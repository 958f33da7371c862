package dev.cadastre.internal.maintain;

import dev.cadastre.Report;
import dev.cadastre.TableStatus;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.text.Units;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * One table's {@link Status}.
 *
 * @param layout its order, in words
 * @param order null without a layout or without files
 * @param pages what is worth paging someone for
 * @param next the command to run next, or "none"
 */
record Health(
    String table,
    long rows,
    long bytes,
    String layout,
    Sizes sizes,
    Partitions partitions,
    Masks masks,
    @Nullable Order order,
    long versions,
    Cleanup.Backlog backlog,
    List<String> problems,
    List<Alert> pages,
    String next)
    implements TableStatus {
  /** The sizes of the data files. */
  record Sizes(LongSummaryStatistics all, long median, long small, Target target) {}

  /** How many there are, their fields if any, and how many times the median the largest is. */
  record Partitions(long count, String fields, double skew) {}

  /** The masks, with the rows that they name by position and by key. */
  record Masks(long count, long positions, long keys) {}

  /**
   * How many files overlap on the layout's keys, and the share that queries read now and at best.
   */
  record Order(double depth, double share, @Nullable Double afterClustering) {}

  @Override
  public long files() {
    return sizes.all().getCount();
  }

  @Override
  public long smallFiles() {
    return sizes.small();
  }

  @Override
  public long maskedRows() {
    return masks.positions();
  }

  @Override
  public OptionalDouble shareRead() {
    return order == null ? OptionalDouble.empty() : OptionalDouble.of(order.share());
  }

  @Override
  public List<String> alerts() {
    return pages.stream().map(Alert::message).toList();
  }

  Report report() {
    Report.Builder report =
        Report.builder()
            .put("name", table)
            .put("rows", rows)
            .put("bytes", bytes)
            .line(
                "%s: %s, %s, %s"
                    .formatted(table, Units.count(rows, "row"), Units.bytes(bytes), layout));
    describeFiles(report);
    if (order != null) {
      Double after = order.afterClustering();
      line(
          report,
          "Overlap",
          "depth " + Units.decimal(order.depth(), 1) + " on the layout's keys, where 1.0 is none");
      line(
          report,
          "Share read",
          Units.percent(order.share())
              + " by file"
              + (after == null
                  ? ""
                  : ", against " + Units.percent(after) + " just after clustering"));
      report
          .put("overlap_depth", order.depth())
          .put("share_read", order.share())
          .put("share_read_after_clustering", after);
    }
    line(
        report,
        "Snapshots",
        "%s, of which %s can expire, freeing %s"
            .formatted(
                Units.number(versions),
                Units.number(backlog.expirable()),
                Units.bytes(backlog.reclaimableBytes())));
    String verdict =
        problems.isEmpty()
            ? "within its policy"
            : "outside its policy: " + String.join("; ", problems);
    line(report, "Verdict", verdict);
    alerts().forEach(alert -> line(report, "Alert", alert));
    line(report, "Next", next);
    report
        .put("snapshots", versions)
        .put("expirable_snapshots", backlog.expirable())
        .put("reclaimable_bytes", backlog.reclaimableBytes())
        .put("healthy", problems.isEmpty())
        .put("verdict", verdict)
        .put("next_action", next);
    return Alert.describe(pages, report).build();
  }

  private void describeFiles(Report.Builder report) {
    String spread = "";
    if (files() > 0) {
      spread =
          ": smallest %s, median %s, largest %s"
              .formatted(
                  Units.bytes(sizes.all().getMin()),
                  Units.bytes(sizes.median()),
                  Units.bytes(sizes.all().getMax()));
    }
    line(
        report,
        "Files",
        "%s%s; %s small for a target of %s"
            .formatted(Units.number(files()), spread, Units.number(sizes.small()), sizes.target()));
    if (!partitions.fields().isEmpty()) {
      line(
          report,
          "Partitions",
          "%s by %s; the largest is %s times the median"
              .formatted(
                  Units.number(partitions.count()),
                  partitions.fields(),
                  Units.decimal(partitions.skew(), 1)));
    }
    line(
        report,
        "Deletes",
        masks.count() == 0
            ? "none"
            : "%s: %s masked, %s"
                .formatted(
                    Units.count(masks.count(), "file"),
                    Units.count(masks.positions(), "row"),
                    Units.count(masks.keys(), "equality delete")));
    report
        .put("files", files())
        .put("small_files", sizes.small())
        .put("median_file_bytes", sizes.median())
        .put("partitions", partitions.count())
        .put("partition_skew", partitions.skew())
        .put("delete_files", masks.count())
        .put("masked_rows", masks.positions())
        .put("equality_deletes", masks.keys());
  }

  private static void line(Report.Builder report, String label, String text) {
    report.line("  %-11s %s".formatted(label, text));
  }
}
