package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.gate.Deletions;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.table.state.TombstonePage;
import dev.cadastre.internal.text.Units;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileInfo;

/**
 * Writes a checkpoint that is due, and deletes the files that no version within the retention
 * needs.
 */
record Vacuum(DeltaTable table, Cleanup policy) {
  private static final String RETENTION = "delta.deletedFileRetentionDuration";
  private static final Pattern AMOUNT =
      Pattern.compile("\\s*(\\d{1,9})\\s+(week|day|hour|minute|second|millisecond)s?");

  /** What Delta's writers and ours call their files. */
  private static final String FILE_NAME =
      "[^._/][^/]*\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}[^/]*\\.(parquet|bin)";

  private static final Pattern WRITERS_NAME =
      Pattern.compile("(part|cdc|cad1|ledger|state)-.*|deletion_vector_.*");
  private static final Pattern OTHER_TABLE =
      Pattern.compile("(.*/)(_delta_log/.*|\\.hoodie/.*|metadata/[^/]*\\.metadata\\.json(\\.gz)?)");

  static Duration retention(DeltaTable table) {
    return interval(RETENTION, table.properties().getOrDefault(RETENTION, "1 week"));
  }

  static Duration interval(String property, String text) {
    String amounts = text.toLowerCase(Locale.ROOT).strip().replaceFirst("^interval", "");
    if (amounts.isEmpty() || !AMOUNT.matcher(amounts).replaceAll("").isEmpty()) {
      throw badInput(
          "The property %s must be an interval such as 'interval 7 days', not '%s'."
              .formatted(property, text));
    }
    return AMOUNT
        .matcher(amounts)
        .results()
        .map(
            found ->
                ChronoUnit.valueOf(
                        found.group(2).replace("millisecond", "milli").toUpperCase(Locale.ROOT)
                            + "S")
                    .getDuration()
                    .multipliedBy(Long.parseLong(found.group(1))))
        .reduce(Duration.ZERO, Duration::plus);
  }

  /** Deletes what only these versions hold, whatever the retention. The log keeps their numbers. */
  static Map<String, String> expire(DeltaTable stale, Collection<Version> versions) {
    Deletions gate = stale.gate();
    DeltaHistory history = new DeltaHistory((DeltaTable) gate.table());
    List<Version> kept = new ArrayList<>(history.versions());
    kept.removeAll(Set.copyOf(versions));
    gate.table().version().ifPresent(kept::add);
    Set<String> freed = new TreeSet<>(history.content(versions).keySet());
    Set<String> needed =
        history.content(kept).keySet().stream().map(Locations::real).collect(toSet());
    Map<String, String> reasons = new TreeMap<>();
    freed.removeIf(file -> needed.contains(Locations.real(file)));
    freed.stream()
        .filter(file -> !Locations.isInside(file, stale.location()))
        .forEach(
            file ->
                reasons.put(
                    file, "lies outside the table's folder, as the files of a shallow clone do"));
    freed.removeAll(reasons.keySet());
    Deletions.Verdict verdict = gate.released(freed);
    verdict.delete();
    reasons.putAll(verdict.kept());
    return reasons;
  }

  List<Cleanup.Step> steps() {
    return List.of(new Cleanup.Step(false, this::checkpoint), new Cleanup.Step(true, this::vacuum));
  }

  Cleanup.Backlog backlog() {
    List<String> problems = new ArrayList<>();
    if (Checkpoint.isDue(table)) {
      problems.add("its log needs a checkpoint");
    }
    Set<String> needed = needed(table);
    Map<String, Long> due = new HashMap<>();
    for (LoggedFile file : table.state().tombstones()) {
      String location = table.logged().location(file);
      if (Locations.isInside(location, table.location())
          && !needed.contains(Locations.fileName(location))) {
        due.put(location, file.bytes());
      }
    }
    List<Long> present =
        Parallel.map(
            List.copyOf(due.entrySet()),
            file -> table.storage().exists(file.getKey()) ? file.getValue() : 0);
    long bytes = present.stream().mapToLong(Long::longValue).sum();
    if (bytes > 0) {
      problems.add("removed files are past their retention");
    }
    return new Cleanup.Backlog(0, bytes, problems);
  }

  private Cleanup.Outcome checkpoint() {
    DeltaTable now = table.refreshed();
    if (!Checkpoint.isDue(now)) {
      return Cleanup.Outcome.NOTHING;
    } else if (!policy.dryRun()) {
      Checkpoint.write(now);
    }
    return new Cleanup.Outcome(
        List.of("write a checkpoint of version " + now.state().number()), List.of(), List.of(), 0);
  }

  private Cleanup.Outcome vacuum() {
    Map<String, FileInfo> listed = listing();
    // The log is read after the listing, so that whatever was committed in between is known.
    Deletions gate = table.gate();
    DeltaTable now = (DeltaTable) gate.table();
    Set<String> needed = needed(now);
    listed.keySet().removeIf(file -> needed.contains(Locations.fileName(file)));
    Set<String> removed =
        now.state().tombstones().stream()
            .flatMap(now.logged()::locations)
            .filter(listed::containsKey)
            .collect(toSet());
    long cutoff =
        Math.min(cutoff(now), table.host().clock().millis() - policy.orphanAge().toMillis());
    Pattern ownPlace = ownPlace(now);
    List<FileInfo> orphans =
        listed.entrySet().stream()
            .filter(
                file ->
                    !removed.contains(file.getKey())
                        && file.getValue().createdAtMillis() < cutoff
                        && ownPlace
                            .matcher(file.getKey().substring(table.location().length() + 1))
                            .matches())
            .map(Map.Entry::getValue)
            .toList();
    List<String> deleted = new ArrayList<>();
    List<String> left = new ArrayList<>();
    for (Deletions.Verdict verdict :
        List.of(
            gate.released(new TreeSet<>(removed)),
            gate.unreferenced(
                orphans,
                born(now),
                file -> WRITERS_NAME.matcher(Locations.fileName(file.location())).matches()))) {
      if (!policy.dryRun()) {
        verdict.delete();
      }
      deleted.addAll(verdict.cleared());
      left.addAll(verdict.keptByReason());
    }
    long bytes =
        deleted.stream()
            .mapToLong(file -> requireNonNull(listed.get(Locations.canonical(file))).size())
            .sum();
    return new Cleanup.Outcome(
        deleted.isEmpty()
            ? List.of()
            : List.of(
                "vacuum %s (%s)"
                    .formatted(Units.count(deleted.size(), "file"), Units.bytes(bytes))),
        left,
        deleted,
        0);
  }

  /** The files under the table's folder, but for those of the log and of any table inside it. */
  private Map<String, FileInfo> listing() {
    Map<String, FileInfo> listed = new TreeMap<>();
    DeltaLog.list(table.storage(), table.location())
        .forEach(file -> listed.put(Locations.canonical(file.location()), file));
    listed
        .keySet()
        .removeIf(
            file ->
                !file.startsWith(table.location() + "/")
                    || file.startsWith(table.location() + "/" + DeltaLog.FOLDER + "/"));
    Set<String> others =
        listed.keySet().stream()
            .map(OTHER_TABLE::matcher)
            .filter(Matcher::matches)
            .map(found -> found.group(1))
            .collect(toSet());
    listed.keySet().removeIf(file -> others.stream().anyMatch(file::startsWith));
    return listed;
  }

  /**
   * The names, without folders, of the files to keep. A link or a mount can give one file two
   * locations.
   */
  private Set<String> needed(DeltaTable now) {
    long cutoff = cutoff(now);
    Stream<LoggedFile> recent =
        now.state().tombstones().stream()
            .filter(
                file ->
                    file.action().path("deletionTimestamp").asLong(Long.MAX_VALUE) >= cutoff
                        || policy.awaited().stream()
                            .anyMatch(version -> file.version() > version.id()));
    return Stream.of(
            Stream.concat(now.state().live().values().stream(), recent)
                .flatMap(now.logged()::locations),
            TombstonePage.locations(now).stream(),
            SideState.location(now.location(), now.state()).stream())
        .flatMap(some -> some)
        .map(Locations::fileName)
        .collect(toSet());
  }

  private long cutoff(DeltaTable now) {
    return policy.awaited().stream()
        .mapToLong(Version::time)
        .reduce(table.host().clock().millis() - retention(now).toMillis(), Math::min);
  }

  /** The earliest time at which the table is known to have existed. */
  private static long born(DeltaTable now) {
    DeltaLog log = now.place().list();
    long created = now.state().metadata().path("createdTime").asLong(Long.MAX_VALUE);
    return log.has(0) ? Math.min(created, log.modified(0)) : created;
  }

  /**
   * Where writers put files: the root, its partitions or its random prefixes. Other folders are the
   * user's.
   */
  private static Pattern ownPlace(DeltaTable now) {
    String folders = "([^/]+=[^/]*/){" + now.spec().fields().size() + "}|";
    if (!now.protocol().mapping().equals("none")
        || now.protocol().isOn("delta.randomizeFilePrefixes")) {
      folders +=
          "|\\p{Alnum}{"
              + Math.max(1, Math.min(255, now.props().number("delta.randomPrefixLength", 2)))
              + "}/";
    }
    return Pattern.compile(
        "(_change_data/)?(" + folders + ")" + FILE_NAME + "|_cadastre/(ledger|state)-[^/]*");
  }
}
