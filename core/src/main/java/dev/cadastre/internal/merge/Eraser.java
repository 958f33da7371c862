package dev.cadastre.internal.merge;

import dev.cadastre.EraseOptions;
import dev.cadastre.MergeOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.optimize.Group;
import dev.cadastre.internal.optimize.Rewrites;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Locations;
import dev.cadastre.internal.table.Reachable;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.workload.QueryLog;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;

/** Removes rows from storage, history included, then looks for them again and gives a receipt. */
public final class Eraser {
  private static final int MOST_LISTED = 20;

  private final Subjects subjects;
  private final RowSearch search;
  private final Report.Builder report = Report.builder();
  private final Set<String> formerHolders = new HashSet<>();
  private final Map<String, String> undeletable = new HashMap<>();
  private final Set<String> earlierVersions = new TreeSet<>();
  private IcebergTable table;

  private Eraser(IcebergTable table, Subjects subjects) {
    this.table = table;
    this.subjects = subjects;
    this.search = new RowSearch(table, subjects);
  }

  public static Report run(IcebergTable table, EraseOptions options) {
    table.checkWritable();
    Eraser eraser = new Eraser(table, Subjects.of(table, options));
    eraser.earlierVersions.addAll(eraser.locate().earlierVersions());
    eraser.describe(eraser.locate(), options.dryRun());
    if (!options.dryRun()) {
      eraser.eraseLiveRows();
      eraser.eraseHistory();
      eraser.table = eraser.table.refreshed();
      eraser.certify(eraser.locate());
    }
    return eraser.report.build();
  }

  private Whereabouts locate() {
    Whereabouts now = new Whereabouts(table, search, formerHolders, earlierVersions);
    formerHolders.addAll(now.holders().keySet());
    return now;
  }

  private void describe(Whereabouts found, boolean dryRun) {
    long rows = found.holders().values().stream().mapToLong(Long::longValue).sum();
    boolean owned = table.props().flag(TableProperties.GC_ENABLED, true);
    List<Snapshot> lost = owned ? found.expirable() : List.of();
    report
        .put("table", table.name().toString())
        .put("dry_run", dryRun)
        .put("rows_found", rows)
        .put("files_holding", (long) found.holders().size())
        .put("snapshots_lost", lost.stream().map(Snapshot::snapshotId).toList())
        .put("refs_in_the_way", List.copyOf(found.obstacles().keySet()));
    report.line(
        "Found %s in %s of %s, counting old versions and masked rows."
            .formatted(
                Units.count(rows, "row"),
                Units.count(found.holders().size(), "file"),
                table.name()));
    if (!lost.isEmpty()) {
      report.line(
          "History %s: %s of %s, from %s to %s."
              .formatted(
                  dryRun ? "that would be lost" : "lost",
                  Units.number(lost.size()),
                  Units.count(table.metadata().snapshots().size(), "snapshot"),
                  Instant.ofEpochMilli(lost.get(0).timestampMillis()),
                  Instant.ofEpochMilli(lost.get(lost.size() - 1).timestampMillis())));
    }
    if (dryRun) {
      List<String> obstacles = new ArrayList<>();
      found
          .obstacles()
          .forEach(
              (name, ref) ->
                  obstacles.add(
                      "the %s %s holds such rows; drop it first, with the engine that made it"
                          .formatted(ref.isTag() ? "tag" : "branch", name)));
      if (!owned && rows > 0) {
        obstacles.add("the table may delete no file, since its gc.enabled is false");
      }
      found.holders().keySet().stream()
          .filter(file -> !found.isReferenced(file))
          .map(Eraser::stray)
          .forEach(obstacles::add);
      list("The erasure would be incomplete:", obstacles);
      describeUnsearched(found);
      describeEarlierVersions(found);
    }
  }

  /**
   * The delete skips files by statistics, which may be wrong, and leaves masked rows and dropped
   * columns where they are. So each live file that still holds a subject is rewritten, which also
   * gives it true statistics for a second delete.
   */
  private void eraseLiveRows() {
    long deleted = delete();
    if (rewriteHolders() && !liveHolders().isEmpty()) {
      deleted += delete();
    }
    report.put("rows_deleted", deleted);
    List<DeleteFile> dangling = new Reachable(table, false).danglingDeletes(table.files());
    if (!dangling.isEmpty()) {
      Snapshot base = table.snapshot().orElseThrow();
      table =
          new Commit(table)
              .run(transaction -> Commit.removeDangling(transaction, base, dangling, "erase"));
    }
  }

  private long delete() {
    Report deleted =
        Merger.retrying(
            table,
            fresh ->
                Merger.once(
                    fresh,
                    subjects.merge(),
                    MergeOptions.Mode.COPY_ON_WRITE,
                    false,
                    () -> Merger.Rider.NONE));
    table = table.refreshed();
    return deleted.count("rows_deleted");
  }

  private boolean rewriteHolders() {
    List<TableFile> files = liveHolders();
    if (files.isEmpty()) {
      return false;
    }
    Rewrites rewrites = new Rewrites(table, TableWriter.readableLayout(table), null, "erase");
    rewrites.run(table, new Group(Group.Kind.PURGE, files, "", 0, null), Optional.empty());
    table = rewrites.table();
    return true;
  }

  /** The live data files that hold a subject, or are masked by a delete file that does. */
  private List<TableFile> liveHolders() {
    Set<String> holders = locate().holders().keySet();
    return table.files().stream()
        .filter(
            file ->
                holders.contains(file.location())
                    || file.deletes().stream()
                        .anyMatch(delete -> holders.contains(delete.location())))
        .toList();
  }

  private void eraseHistory() {
    List<Snapshot> lost = new ArrayList<>(locate().expirable());
    table.snapshot().ifPresent(lost::remove);
    if (!lost.isEmpty() && table.props().flag(TableProperties.GC_ENABLED, true)) {
      ExpireSnapshots expiry = table.iceberg().expireSnapshots().expireOlderThan(0);
      lost.forEach(snapshot -> expiry.expireSnapshotId(snapshot.snapshotId()));
      undeletable.putAll(new Reachable(table, false).expire(expiry).kept());
    }
    String folder = table.iceberg().location();
    if (Locations.isLocal(folder)) {
      removeEmptyPartitions(Locations.path(folder).resolve("data"));
    }
    table.workspace().cache().clear();
  }

  private void certify(Whereabouts left) {
    Map<String, List<String>> refs = left.refsByFile();
    List<String> rows = new ArrayList<>();
    for (String location : left.holders().keySet()) {
      if (refs.containsKey(location)) {
        rows.add(
            location
                + ", held by the tag or branch "
                + String.join(", ", refs.get(location))
                + "; drop it with the engine that made it");
      } else if (left.isReferenced(location)) {
        rows.add(
            location
                + ", which the table does not own (gc.enabled is false) or a writer has just added");
      } else if (undeletable.containsKey(location)) {
        rows.add(location + ", which " + undeletable.get(location));
      } else {
        rows.add(stray(location));
      }
    }
    List<String> values = traces();
    boolean complete = rows.isEmpty() && left.unsearched().isEmpty();
    report
        .put("complete", complete)
        .put("rows_remain_in", rows)
        .put("values_may_remain_in", values);
    if (complete) {
      report.line("Checked: no file of the table holds a row that meets the condition any more.");
    } else if (rows.isEmpty()) {
      report.line("NOT CONFIRMED. The rows are gone from every file that could be searched.");
    }
    list("NOT ERASED. Whole rows remain in:", rows);
    describeUnsearched(left);
    describeEarlierVersions(left);
    List<String> inboxes = Watcher.inboxes(table);
    report.put("inboxes", inboxes);
    list(
        "Whole rows may remain in the change files of these watched folders, which are yours to clear:",
        inboxes);
    list("Single values may remain in:", values);
  }

  private void describeUnsearched(Whereabouts found) {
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
    report.put("not_searched", places);
    list(
        "These files cannot be searched. Erase by a column that they have, let maintain expire their snapshots, or remove those that no snapshot names:",
        places);
  }

  private void describeEarlierVersions(Whereabouts found) {
    List<String> files = earlierVersions.stream().filter(found::isReferenced).toList();
    report.put("earlier_versions_may_remain_in", files);
    list(
        "Rows came to meet the condition in an update or a merge. If they had other values before, those versions remain in these files; erase by a key that does not change:",
        files);
  }

  /** A partition's folder bears its value, and outlives its files. */
  private static void removeEmptyPartitions(Path folder) {
    for (Path child : Folders.children(folder)) {
      if (Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS)) {
        removeEmptyPartitions(child);
        if (child.getFileName().toString().contains("=")) {
          // It fails, as it should, unless the folder is empty.
          child.toFile().delete();
        }
      }
    }
  }

  private static String stray(String location) {
    return location + ", which no snapshot names; delete it once no write is running";
  }

  private void list(String heading, List<String> places) {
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

  private List<String> traces() {
    Workspace workspace = table.workspace();
    List<String> places = new ArrayList<>();
    places.add(
        "the min/max bounds and partition values in manifests, until their snapshots expire");
    if (table.iceberg().specs().values().stream().anyMatch(PartitionSpec::isPartitioned)) {
      places.add("the names of partitions' folders that still hold files, or were adopted");
    }
    if (table.properties().containsKey(StoredLayout.LAYOUT)) {
      places.add(
          "the cuts and queries of the stored layout ("
              + StoredLayout.LAYOUT
              + "), also in older metadata files");
    }
    QueryLog log = new QueryLog(workspace, table);
    if (log.exists()) {
      places.add("the query log " + log.file(".log") + ", which may be deleted");
    }
    for (Ledger.Page page : Ledger.pages(table)) {
      places.add(
          (page.isOfErasures() ? "the hashes of erased keys in " : "the keys of recent changes in ")
              + page.location());
    }
    if (!Ledger.pages(table).isEmpty()) {
      places.add(
          "retired pages of the ledger beside those, until maintain removes them as orphans");
    }
    table
        .iceberg()
        .statisticsFiles()
        .forEach(file -> places.add("the statistics in " + file.path()));
    places.add("caches on other machines, copies and backups (this machine's cache was cleared)");
    if (!Locations.isLocal(table.iceberg().location())) {
      places.add(
          "old versions of the deleted objects, whole rows included, if the bucket keeps versions");
    }
    return places;
  }
}
