package dev.cadastre.internal.erase;

import dev.cadastre.EraseResult;
import dev.cadastre.Report;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Units;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an erasure found before it began, and what a second search found afterwards.
 *
 * @param after null in a dry run
 */
record Receipt(String table, Before before, @Nullable After after) implements EraseResult {
  private static final int MOST_LISTED = 20;

  /** What a search found, and the files that may hold the same rows with other values. */
  record Search(Whereabouts found, List<String> earlierVersions) {}

  /**
   * The first search.
   *
   * @param owned whether the table may delete its files
   * @param versions how many the table had
   */
  record Before(
      Search search,
      boolean owned,
      List<Version> lost,
      long versions,
      Map<String, History.Ref> obstacles) {}

  /**
   * The second search.
   *
   * @param holders for each file that still holds rows, why
   * @param traces where single values may remain
   */
  record After(
      Search search,
      long deleted,
      Map<String, String> holders,
      List<String> inboxes,
      List<String> traces) {}

  @Override
  public boolean dryRun() {
    return after == null;
  }

  @Override
  public long rowsFound() {
    return before.search().found().holders().values().stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public long rowsDeleted() {
    return after == null ? 0 : after.deleted();
  }

  @Override
  public List<Long> versionsLost() {
    return before.lost().stream().map(Version::id).toList();
  }

  @Override
  public List<String> refsInTheWay() {
    return List.copyOf(before.obstacles().keySet());
  }

  @Override
  public List<String> filesWithRows() {
    return List.copyOf(last().found().holders().keySet());
  }

  @Override
  public List<String> filesNotSearched() {
    return List.copyOf(last().found().unsearched().keySet());
  }

  @Override
  public boolean complete() {
    return after != null && filesWithRows().isEmpty() && filesNotSearched().isEmpty();
  }

  private Search last() {
    return after == null ? before.search() : after.search();
  }

  Report report() {
    long holding = before.search().found().holders().size();
    Report.Builder report =
        Report.builder()
            .result(this)
            .put("table", table)
            .put("dry_run", dryRun())
            .put("rows_found", rowsFound())
            .put("files_holding", holding)
            .put("snapshots_lost", versionsLost())
            .put("refs_in_the_way", refsInTheWay())
            .line(
                "Found %s in %s of %s, counting old versions and masked rows."
                    .formatted(
                        Units.count(rowsFound(), "row"), Units.count(holding, "file"), table));
    List<Version> lost = before.lost();
    if (!lost.isEmpty()) {
      report.line(
          "History %s: %s of %s, from %s to %s."
              .formatted(
                  dryRun() ? "that would be lost" : "lost",
                  Units.number(lost.size()),
                  Units.count(before.versions(), "snapshot"),
                  Instant.ofEpochMilli(lost.get(0).time()),
                  Instant.ofEpochMilli(lost.get(lost.size() - 1).time())));
    }
    if (after == null) {
      list(report, "The erasure would be incomplete:", obstacles());
      describeDoubts(report);
    } else {
      certify(report, after);
    }
    return report.build();
  }

  private List<String> obstacles() {
    List<String> obstacles = new ArrayList<>();
    before
        .obstacles()
        .forEach(
            (name, ref) ->
                obstacles.add(
                    "the %s %s holds such rows; drop it first, with %s"
                        .formatted(
                            ref.branch() ? "branch" : "tag", name, last().found().dropping(name))));
    if (!before.owned() && rowsFound() > 0) {
      obstacles.add("the table may delete no file, since its gc.enabled is false");
    }
    filesWithRows().stream()
        .filter(file -> !last().found().isReferenced(file))
        .forEach(file -> obstacles.add(file + ", " + Eraser.STRAY));
    return obstacles;
  }

  private void certify(Report.Builder report, After left) {
    List<String> rows = new ArrayList<>();
    left.holders().forEach((file, why) -> rows.add(file + ", " + why));
    report
        .put("rows_deleted", left.deleted())
        .put("complete", complete())
        .put("rows_remain_in", rows)
        .put("values_may_remain_in", left.traces());
    if (complete()) {
      report.line("Checked: no file of the table holds a row that meets the condition any more.");
    } else if (rows.isEmpty()) {
      report.line("NOT CONFIRMED. The rows are gone from every file that could be searched.");
    }
    list(report, "NOT ERASED. Whole rows remain in:", rows);
    describeDoubts(report);
    report.put("inboxes", left.inboxes());
    list(
        report,
        "Whole rows may remain in the change files of these watched folders, which are yours to clear:",
        left.inboxes());
    list(report, "Single values may remain in:", left.traces());
  }

  private void describeDoubts(Report.Builder report) {
    Whereabouts found = last().found();
    List<String> places = new ArrayList<>();
    found
        .unsearched()
        .forEach(
            (file, why) ->
                places.add(
                    file
                        + ": "
                        + why
                        + (found.isReferenced(file) ? "" : " (no snapshot names it)")));
    report
        .put("not_searched", places)
        .put("earlier_versions_may_remain_in", last().earlierVersions());
    list(
        report,
        "These files cannot be searched. Erase by a column that they have, let maintain expire their snapshots, or remove those that no snapshot names:",
        places);
    list(
        report,
        "Rows came to meet the condition in an update, a merge or a restore. If they had other values before, those versions remain in these files; erase by a key that does not change:",
        last().earlierVersions());
  }

  private static void list(Report.Builder report, String heading, List<String> places) {
    if (!places.isEmpty()) {
      report.line(heading);
      places.stream().limit(MOST_LISTED).forEach(place -> report.line("  " + place));
    }
    if (places.size() > MOST_LISTED) {
      report.line(
          "  and %s more, which --format json lists"
              .formatted(Units.number(places.size() - MOST_LISTED)));
    }
  }
}
