package dev.cadastre.internal.undo;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.storage.Storage;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Mask;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.table.state.UndoNote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The files that an optimize wrote, and those that it replaced, as the history has them.
 *
 * @param old with the masks that they had then
 */
record Exchange(List<TableFile> written, List<TableFile> old) {
  static final Exchange NONE = new Exchange(List.of(), List.of());

  private static final int CAUSES_SHOWN = 3;

  /**
   * Walks back over the run's commits, from today's files. Each commit kept the rows as they were,
   * so it can be reversed as long as its files are there, with the masks that it left them with.
   */
  static Exchange of(LakeTable table, UndoNote note) {
    History history = table.history();
    List<Version> since =
        note.since(history)
            .orElseThrow(
                () ->
                    Refusal.ofFiles(
                        table,
                        "the version before it has expired, or the table was rolled back or replaced"));
    Map<String, TableFile> live = byLocation(table.files(Filter.all(), List.of()));
    Map<String, TableFile> files = new LinkedHashMap<>(live);
    for (List<Version> commits : stretches(since)) {
      Optional<Version> start =
          Optional.ofNullable(commits.get(commits.size() - 1).parent()).flatMap(history::find);
      Map<String, TableFile> before =
          byLocation(start.map(version -> history.at(version).files()).orElse(List.of()));
      Map<String, TableFile> after =
          byLocation(history.at(commits.get(0)).files(Filter.all(), List.of()));
      Exchange step = new Exchange(onlyIn(after, before), onlyIn(before, after));
      if (holds(files, step.written) && lacks(files, step.old)) {
        step.written.forEach(file -> files.remove(file.location()));
        files.putAll(byLocation(step.old));
      } else if (!(holds(files, step.old) && lacks(files, step.written))) {
        // Otherwise a RESTORE has brought the old files back already.
        throw Refusal.ofFiles(
            table,
            "files that it wrote have since been replaced or had rows deleted" + causes(since));
      }
    }
    Exchange whole = new Exchange(onlyIn(live, files), onlyIn(files, live));
    // Files whose every row was masked were replaced by none, and are not worth bringing back.
    return whole.written.isEmpty() ? NONE : whole;
  }

  /** A file of the old ones, or of their masks, that is gone. */
  Optional<String> missing(Storage storage) {
    List<String> needed =
        old.stream()
            .flatMap(
                file ->
                    Stream.concat(
                        Stream.of(file.location()), file.deletes().stream().map(Mask::location)))
            .distinct()
            .toList();
    int first = Parallel.map(needed, storage::exists).indexOf(false);
    return first < 0 ? Optional.empty() : Optional.of(needed.get(first));
  }

  /** The optimize's commits, newest first, parted where another commit came between them. */
  private static List<List<Version>> stretches(List<Version> since) {
    List<List<Version>> stretches = new ArrayList<>();
    List<Version> open = new ArrayList<>();
    for (Version version : since) {
      if (version.isOf("optimize")) {
        if (open.isEmpty()) {
          stretches.add(open);
        }
        open.add(version);
      } else {
        open = new ArrayList<>();
      }
    }
    return stretches;
  }

  private static String causes(List<Version> since) {
    List<String> causes =
        since.stream()
            .filter(
                version ->
                    !version.isOf("optimize")
                        && (version.removed().files() > 0 || version.added().masks() > 0))
            .map(
                version ->
                    "%s in version %s"
                        .formatted(
                            requireNonNullElse(
                                version.command(),
                                requireNonNullElse(version.operation(), "a write")),
                            version.id()))
            .toList();
    if (causes.isEmpty()) {
      return "";
    }
    return " (see "
        + causes.stream().limit(CAUSES_SHOWN).collect(joining(", "))
        + (causes.size() > CAUSES_SHOWN ? ", and more)" : ")");
  }

  private static boolean holds(Map<String, TableFile> files, List<TableFile> wanted) {
    return wanted.stream()
        .allMatch(
            file -> {
              TableFile found = files.get(file.location());
              return found != null && masks(found).equals(masks(file));
            });
  }

  private static boolean lacks(Map<String, TableFile> files, List<TableFile> unwanted) {
    return unwanted.stream().map(TableFile::location).noneMatch(files::containsKey);
  }

  private static Set<List<Object>> masks(TableFile file) {
    return file.deletes().stream()
        .map(mask -> List.<Object>of(mask.location(), mask.offset(), mask.rows()))
        .collect(toSet());
  }

  private static List<TableFile> onlyIn(
      Map<String, TableFile> files, Map<String, TableFile> others) {
    return files.values().stream().filter(file -> !others.containsKey(file.location())).toList();
  }

  private static Map<String, TableFile> byLocation(List<TableFile> files) {
    Map<String, TableFile> all = new LinkedHashMap<>();
    files.forEach(file -> all.put(file.location(), file));
    return all;
  }
}
