package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.load.Input;
import dev.cadastre.internal.table.DataFolders;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Locks;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
  private static final String PROGRESS = "cadastre.merge.progress.";
  private static final String REJECTED = "_rejected";

  /** A file that changed more recently than this may still be being written. */
  private static final Duration SETTLING = Duration.ofSeconds(2);

  /**
   * Files that have left the folder are remembered too, up to this many, in case they come again.
   */
  private static final int MOST_DEPARTED = 2000;

  private final MergeOptions options;
  private final Workspace workspace;
  private final Map<List<Object>, String> fingerprints = new HashMap<>();
  private final Map<String, Long> totals = new LinkedHashMap<>();
  private IcebergTable table;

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

  /** {@code source} is a folder or, if there is no such folder, a table. */
  public static Report run(IcebergTable table, String source, MergeOptions options) {
    ChangeFiles.check(table, options);
    table.checkWritable();
    Workspace workspace = table.workspace();
    boolean folder = Files.isDirectory(Path.of(source));
    if (options.dryRun()
        || (!folder
            && (source.contains("/")
                || workspace.warehouse().find(workspace.warehouse().name(source)).isEmpty()))) {
      throw badInput(
          options.dryRun()
              ? "A watch has no dry run. Name the files instead."
              : "There is no folder or table '" + source + "' to watch.");
    }
    Duck.Scope lock =
        Locks.take(
                workspace
                    .state()
                    .resolve("locks")
                    .resolve("watch-" + URLEncoder.encode(table.id(), UTF_8)),
                false)
            .orElseThrow(
                () ->
                    badInput(
                        "Another watcher is already merging into '"
                            + table.name()
                            + "'. Stop it first."));
    Watcher watcher = new Watcher(table, options);
    try (lock) {
      watcher.loop(
          folder
              ? () -> watcher.drain(Path.of(source))
              : () -> watcher.drain(workspace.warehouse().name(source)));
    }
    Report.Builder report = Report.builder().put("table", table.name().toString());
    watcher.totals.forEach(report::put);
    return report
        .line(
            "Merged %s in %s; %s set aside."
                .formatted(
                    Units.count(watcher.total("files_merged"), "file"),
                    Units.count(watcher.total("waves"), "wave"),
                    Units.number(watcher.total("files_rejected"))))
        .build();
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
        while (System.nanoTime() - start < options.every().orElse(Duration.ZERO).toNanos()) {
          workspace.duck().checkCancelled();
          LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
      } while (options.every().isPresent());
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.CANCELLED) {
        throw e;
      }
    }
  }

  private void drain(Path folder) {
    table = table.refreshed();
    Map<Path, String> present = new LinkedHashMap<>();
    List<Path> files =
        DataFolders.files(folder).stream()
            .map(DataFolders.Entry::path)
            .filter(
                file ->
                    !file.toString()
                        .matches("(?i).*\\.(tmp|temp|part|partial|inprogress|crdownload)"))
            .toList();
    // A single pass waits for the newest files, since it has no later wave to leave them to.
    long newest = files.stream().mapToLong(file -> file.toFile().lastModified()).max().orElse(0);
    long wait =
        options.every().isPresent()
            ? 0
            : Math.min(
                SETTLING.toMillis(), newest + SETTLING.toMillis() - System.currentTimeMillis());
    LockSupport.parkNanos(Duration.ofMillis(wait + 1).toNanos());
    long settled = System.currentTimeMillis() - SETTLING.toMillis();
    files.stream()
        .filter(
            file ->
                file.toFile().lastModified() <= settled
                    || file.toFile().lastModified() > settled + 10 * SETTLING.toMillis())
        .forEach(file -> present.put(file, fingerprint(folder, file)));
    Set<String> done = new HashSet<>(progress("files"));
    List<Path> wave = new ArrayList<>();
    long bytes = 0;
    for (Path file :
        present.keySet().stream()
            .filter(file -> file.toFile().length() > 0 && !done.contains(present.get(file)))
            .toList()) {
      if (!wave.isEmpty()
          && (bytes + file.toFile().length() > options.maxSize() || wave.size() == 1000)) {
        merge(folder, List.copyOf(wave), present);
        wave.clear();
        bytes = 0;
      }
      wave.add(file);
      bytes += file.toFile().length();
    }
    if (!wave.isEmpty()) {
      merge(folder, wave, present);
    }
  }

  /** A wave that fails is halved until the bad file stands alone. */
  private void merge(Path folder, List<Path> wave, Map<Path, String> present) {
    Set<String> here = new HashSet<>(present.values());
    List<String> departed =
        progress("files").stream().filter(mark -> !here.contains(mark)).toList();
    List<String> marks =
        new ArrayList<>(
            departed.subList(Math.max(0, departed.size() - MOST_DEPARTED), departed.size()));
    progress("files").stream().filter(here::contains).forEach(marks::add);
    wave.forEach(file -> marks.add(requireNonNull(present.get(file))));
    try {
      count(ChangeFiles.merge(table, wave, options, noting("files", marks), true), wave.size());
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      } else if (wave.size() == 1) {
        setAside(folder, wave.get(0), e.getMessage());
      } else {
        merge(folder, wave.subList(0, wave.size() / 2), present);
        merge(folder, wave.subList(wave.size() / 2, wave.size()), present);
      }
    }
  }

  private void drain(TableName name) {
    table = table.refreshed();
    IcebergTable staging = workspace.warehouse().iceberg(name, "Watching a table");
    Long last = progress(staging.id()).stream().map(Long::valueOf).findFirst().orElse(null);
    Snapshot current = staging.snapshot().orElse(null);
    if (current == null || Objects.equals(last, current.snapshotId())) {
      return;
    }
    List<TableFile> files = last == null ? staging.files() : staging.appendedSince(last);
    Merger.Rider rider = noting(staging.id(), List.of(Long.toString(current.snapshotId())));
    List<NestedField> columns = staging.schema().columns();
    count(
        Merger.retrying(
            table,
            fresh ->
                ChangeFiles.apply(
                    fresh,
                    target ->
                        Input.of(name.toString(), staging.rows(files, columns), columns, target),
                    options,
                    false,
                    rider,
                    false)),
        files.size());
  }

  private List<String> progress(String source) {
    String stored = table.properties().getOrDefault(PROGRESS + source, "v1");
    List<String> words = List.of(stored.split(" ", -1));
    if (!words.get(0).equals("v1")) {
      throw failure("A newer Cadastre has been watching '" + table.name() + "'. Upgrade to go on.");
    }
    return words.subList(1, words.size());
  }

  private Merger.Rider noting(String source, List<String> marks) {
    String before = table.properties().get(PROGRESS + source);
    return new Merger.Rider(
        transaction -> {
          if (!Objects.equals(before, transaction.table().properties().get(PROGRESS + source))) {
            throw failure(
                "A watcher on another machine is merging into '"
                    + table.name()
                    + "'. Stop one of the two.");
          }
          transaction
              .updateProperties()
              .set(PROGRESS + source, "v1 " + String.join(" ", marks))
              .commit();
        },
        List.of());
  }

  private void count(Report wave, long files) {
    table = table.refreshed();
    totals.merge("waves", 1L, Long::sum);
    totals.merge("files_merged", files, Long::sum);
    Stream.of("rows_inserted", "rows_updated", "rows_deleted")
        .filter(wave.values()::containsKey)
        .forEach(key -> totals.merge(key, wave.count(key), Long::sum));
    workspace
        .listener()
        .notice("Wave of " + Units.count(files, "file") + ". " + wave.text().replace('\n', ' '));
  }

  private long total(String key) {
    return totals.getOrDefault(key, 0L);
  }

  private void setAside(Path folder, Path file, String reason) {
    Path usual =
        Folders.create(folder.resolve(REJECTED)).resolve(requireNonNull(file.getFileName()));
    Path aside =
        Files.exists(usual)
            ? usual.resolveSibling(Layout.newId() + "-" + usual.getFileName())
            : usual;
    Folders.replace(aside.resolveSibling(aside.getFileName() + ".reason.txt"), reason + "\n");
    try {
      Files.move(file, aside);
    } catch (IOException e) {
      throw failure("Cannot set " + file + " aside", e);
    }
    totals.merge("files_rejected", 1L, Long::sum);
    workspace.listener().notice("Set aside as " + aside + ": " + reason);
  }

  /** A file is known by its name and content, so a copy with a new date is not merged again. */
  private String fingerprint(Path folder, Path file) {
    return fingerprints.computeIfAbsent(
        List.of(file, file.toFile().length(), file.toFile().lastModified()),
        key -> {
          try (InputStream in = Files.newInputStream(file)) {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update((folder.relativize(file) + "\0").getBytes(UTF_8));
            in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(digest.digest(), 12));
          } catch (IOException | NoSuchAlgorithmException e) {
            throw failure("Cannot read " + file, e);
          }
        });
  }
}
