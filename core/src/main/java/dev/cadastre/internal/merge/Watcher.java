package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.load.Input;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Locks;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Units;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Merges what arrives in a folder or a staging table, in waves. What has been merged is noted in a
 * table property, in the merge's own transaction, so each change is applied exactly once.
 */
public final class Watcher {
  static final String PROGRESS = "cadastre.merge.progress.";
  private static final String FILES = PROGRESS + "files";
  private static final String INBOXES = "cadastre.merge.inboxes";
  private static final int MOST_FILES_A_WAVE = 1000;

  /**
   * Files that have left the folder are remembered too, up to this many, in case they come again.
   */
  private static final int MOST_DEPARTED = 2000;

  private final MergeOptions options;
  private final Workspace workspace;
  private final Map<Path, Inbox> inboxes = new HashMap<>();
  private final Map<String, Long> totals = new LinkedHashMap<>();
  private final Tally tally = new Tally(0, 0);
  private IcebergTable table;
  private List<Inbox.Gap> gaps = List.of();
  private long waiting;
  private boolean interrupted;

  private Watcher(IcebergTable table, MergeOptions options) {
    this.table = table;
    this.options = options;
    this.workspace = table.workspace();
    List.of(
            "waves",
            "files_merged",
            "files_rejected",
            "rows_inserted",
            "rows_updated",
            "rows_deleted")
        .forEach(key -> totals.put(key, 0L));
  }

  /** The folders that watchers have read for a table. Merged and rejected files stay in them. */
  public static List<String> inboxes(LakeTable table) {
    return Notes.read(table, INBOXES);
  }

  /** {@code source} is a folder or, if there is no such folder, a table. */
  public static Report run(
      Workspace workspace, TableName name, String source, MergeOptions options) {
    boolean folder = Files.isDirectory(Path.of(source));
    if (options.dryRun()) {
      throw badInput("A watch has no dry run. Name the files instead.");
    } else if (folder && workspace.warehouse().find(name).isEmpty()) {
      List<Path> files = List.copyOf(new Inbox(Path.of(source)).ready(true).keySet());
      IcebergTable created = ChangeFiles.begin(workspace, name, files, options);
      ChangeFiles.check(created, options);
      new Commit(created).run(transaction -> {});
    }
    IcebergTable table = workspace.warehouse().iceberg(name, "merge");
    ChangeFiles.check(table, options);
    table.checkWritable();
    if (!folder
        && (source.contains("/")
            || workspace.warehouse().find(workspace.warehouse().name(source)).isEmpty())) {
      throw badInput("There is no folder or table '" + source + "' to watch.");
    }
    Watcher watcher = new Watcher(table, options);
    Duck.Scope lock = watcher.lock();
    try (lock) {
      if (folder) {
        watcher.loop(() -> watcher.drain(watcher.inbox(source)));
      } else {
        watcher.loop(() -> watcher.drain(workspace.warehouse().name(source)));
      }
    }
    return watcher.report();
  }

  private Duck.Scope lock() {
    Path file = workspace.state().resolve("locks/watch-" + URLEncoder.encode(table.id(), UTF_8));
    return Locks.take(file, false)
        .orElseThrow(
            () ->
                badInput(
                    "Another watcher is already merging into '%s'. Stop it first."
                        .formatted(table.name())));
  }

  private Inbox inbox(String folder) {
    return inboxes.computeIfAbsent(Path.of(folder), Inbox::new);
  }

  private Report report() {
    Report.Builder report = Report.builder().put("table", table.name().toString());
    totals.forEach(report::put);
    report
        .put("files_waiting", waiting)
        .put("complete", gaps.isEmpty() && total("files_rejected") == 0 && !interrupted)
        .line(
            "Merged %s in %s; %s set aside."
                .formatted(
                    Units.count(total("files_merged"), "file"),
                    Units.count(total("waves"), "wave"),
                    Units.number(total("files_rejected"))));
    for (Inbox.Gap gap : gaps) {
      report.line(
          "Stopped at %s, with %s behind it. Put a corrected %s in its place, or pass --skip-rejected to go on without its changes."
              .formatted(gap.rejected(), Units.count(waiting, "file"), gap.place()));
    }
    return tally.after(report.build());
  }

  private void loop(Runnable drain) {
    try {
      do {
        long start = System.nanoTime();
        try {
          drain.run();
        } catch (CadastreException e) {
          boolean passing =
              e.kind() == CadastreException.Kind.CONFLICT
                  || e.kind() == CadastreException.Kind.COMMIT_UNKNOWN;
          if (!passing || options.every().isEmpty()) {
            throw e;
          }
          workspace.listener().notice(e.getMessage() + " The next wave takes it up.");
        }
        while (gaps.isEmpty()
            && System.nanoTime() - start < options.every().orElse(Duration.ZERO).toNanos()) {
          workspace.duck().checkCancelled();
          LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
      } while (gaps.isEmpty() && options.every().isPresent());
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.CANCELLED) {
        throw e;
      }
      interrupted = options.every().isEmpty();
    }
  }

  private void drain(Inbox inbox) {
    table = table.refreshed();
    // A single pass waits for the newest files, since it has no later wave to leave them to.
    Map<Path, String> ready = inbox.ready(options.every().isEmpty() || !inbox.gaps().isEmpty());
    List<Path> corrected = new ArrayList<>();
    for (Inbox.Gap gap : inbox.gaps()) {
      if (ready.containsKey(gap.place())) {
        corrected.add(gap.place());
      } else if (options.skipRejected()) {
        inbox.close(gap);
      }
    }
    List<Path> due = due(ready);
    due.sort(Comparator.comparing(file -> !corrected.contains(file)));
    boolean open = inbox.gaps().stream().allMatch(gap -> corrected.contains(gap.place()));
    while (open && !due.isEmpty()) {
      List<Path> wave = due.subList(0, waveLength(due));
      open = merge(inbox, List.copyOf(wave), ready);
      wave.clear();
    }
    Set<String> done = new HashSet<>(Notes.read(table, FILES));
    inbox.gaps().stream()
        .filter(gap -> done.contains(ready.get(gap.place())))
        .forEach(inbox::close);
    gaps = options.skipRejected() ? List.of() : inbox.gaps();
    waiting = due(ready).stream().filter(Files::exists).count();
  }

  private List<Path> due(Map<Path, String> ready) {
    Set<String> done = new HashSet<>(Notes.read(table, FILES));
    List<Path> due = new ArrayList<>(ready.keySet());
    due.removeIf(file -> done.contains(ready.get(file)));
    return due;
  }

  private int waveLength(List<Path> due) {
    long bytes = due.get(0).toFile().length();
    int length = 1;
    while (length < Math.min(due.size(), MOST_FILES_A_WAVE)) {
      bytes += due.get(length).toFile().length();
      if (bytes > options.maxSize()) {
        break;
      }
      length++;
    }
    return length;
  }

  /**
   * A wave that fails is halved until the file that it fails at stands alone.
   *
   * @return whether later files may follow
   */
  private boolean merge(Inbox inbox, List<Path> wave, Map<Path, String> ready) {
    List<String> marks = keptMarks(inbox, ready);
    wave.forEach(file -> marks.add(requireNonNull(ready.get(file))));
    try {
      Merger.Rider rider = noting(FILES, marks).and(naming(inbox));
      count(ChangeFiles.merge(table, wave, options, rider, true), wave.size());
      return true;
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      } else if (wave.size() > 1) {
        return merge(inbox, wave.subList(0, wave.size() / 2), ready)
            && merge(inbox, wave.subList(wave.size() / 2, wave.size()), ready);
      }
      return reject(inbox, wave.get(0), ready, e);
    }
  }

  private boolean reject(Inbox inbox, Path file, Map<Path, String> ready, CadastreException error) {
    if (!FileFault.caused(error)) {
      throw new CadastreException(
          error.kind(),
          error.getMessage() + "\n" + file + " stays where it is, not merged.",
          error);
    } else if (!inbox.fingerprint(file).equals(ready.get(file))) {
      workspace.listener().notice(file + " is still being written, and is left for later.");
      return false;
    }
    Inbox.Gap gap = inbox.reject(file, error.getMessage());
    totals.merge("files_rejected", 1L, Long::sum);
    workspace.listener().notice("Set aside as " + gap.rejected() + ": " + error.getMessage());
    if (options.skipRejected()) {
      inbox.close(gap);
    }
    return options.skipRejected();
  }

  /** The marks of the merged files that are still in a folder, and of the last that left. */
  private List<String> keptMarks(Inbox inbox, Map<Path, String> ready) {
    List<String> marks = Notes.read(table, FILES);
    Set<String> here = new HashSet<>(ready.values());
    if (marks.stream().filter(mark -> !here.contains(mark)).count() > MOST_DEPARTED) {
      Stream.concat(Stream.of(inbox), inboxes(table).stream().map(this::inbox))
          .filter(known -> Files.isDirectory(known.folder()))
          .forEach(known -> known.files().forEach(file -> here.add(known.fingerprint(file))));
    }
    List<String> departed = marks.stream().filter(mark -> !here.contains(mark)).toList();
    List<String> kept =
        new ArrayList<>(
            departed.subList(Math.max(0, departed.size() - MOST_DEPARTED), departed.size()));
    marks.stream().filter(here::contains).forEach(kept::add);
    return kept;
  }

  private Merger.Rider naming(Inbox inbox) {
    String folder = inbox.folder().toAbsolutePath().normalize().toString();
    if (inboxes(table).contains(folder)) {
      return Merger.Rider.NONE;
    }
    List<String> all = Stream.concat(inboxes(table).stream(), Stream.of(folder)).toList();
    return Merger.Rider.of(transaction -> Notes.write(transaction, INBOXES, all));
  }

  private void drain(TableName name) {
    table = table.refreshed();
    IcebergTable source = workspace.warehouse().iceberg(name, "Watching a table");
    if (source.id().equals(table.id())) {
      throw badInput("'" + name + "' cannot be merged into itself. Watch a staging table.");
    }
    Staging staging = new Staging(source);
    staging.announce(table);
    Snapshot current = source.snapshot().orElse(null);
    if (current == null || staging.mergedInto(table).equals(Optional.of(current.snapshotId()))) {
      return;
    }
    List<TableFile> files = staging.newFiles(table, current);
    Merger.Rider rider = noting(staging.progress(), List.of(Long.toString(current.snapshotId())));
    List<NestedField> columns = source.schema().columns();
    ChangeSource rows =
        ChangeSource.plain(
            known -> Input.of(name.toString(), source.rows(files, columns), columns, known));
    count(
        Merger.retrying(table, fresh -> ChangeFiles.apply(fresh, rows, options, rider, false)),
        files.size());
  }

  /** The check is part of the transaction, so that every attempt to commit makes it again. */
  private Merger.Rider noting(String property, List<String> marks) {
    String before = table.properties().get(property);
    return Merger.Rider.of(
        transaction -> {
          if (!Objects.equals(before, transaction.table().properties().get(property))) {
            throw failure(
                "A watcher on another machine is merging into '%s'. Stop one of the two."
                    .formatted(table.name()));
          }
          Notes.write(transaction, property, marks);
        });
  }

  private void count(Report wave, long files) {
    table = table.refreshed();
    totals.merge("waves", 1L, Long::sum);
    totals.merge("files_merged", files, Long::sum);
    Stream.of("rows_inserted", "rows_updated", "rows_deleted")
        .filter(wave.values()::containsKey)
        .forEach(key -> totals.merge(key, wave.count(key), Long::sum));
    tally.add(wave);
    workspace
        .listener()
        .notice("Wave of " + Units.count(files, "file") + ". " + wave.text().replace('\n', ' '));
  }

  private long total(String key) {
    return totals.getOrDefault(key, 0L);
  }
}
