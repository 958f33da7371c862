package dev.cadastre.internal.workload.log;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.toMap;

import dev.cadastre.CadastreException;
import dev.cadastre.Listener;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads a folder of exports as one log. Exports may overlap, as "the last 7 days" does each day.
 */
final class LogFolder {
  private static final int DEEPEST = 8;

  private final List<LogFile.Entry> entries = new ArrayList<>();

  /** For each run, the most times that one file had it. */
  private final Map<List<Object>, Integer> seen = new HashMap<>();

  private long repeated;

  private LogFolder() {}

  static List<LogFile.Entry> read(Path folder, Listener listener) {
    List<Path> files = new ArrayList<>();
    collect(folder, 0, files);
    Map<Path, Long> modified =
        files.stream().collect(toMap(file -> file, file -> file.toFile().lastModified()));
    files.sort(
        Comparator.<Path, Long>comparing(modified::get)
            .thenComparing(Comparator.naturalOrder())
            .reversed());
    // A folder grows for ever, so past the limit it is the oldest files that go unread.
    Deque<List<LogFile.Entry>> newest = new ArrayDeque<>();
    long characters = 0;
    for (int i = 0; i < files.size() && characters < LogFile.MAX_BYTES / 2; i++) {
      String name = folder.relativize(files.get(i)).toString();
      List<LogFile.Entry> read =
          orNothing(files.get(i), listener).stream().map(entry -> entry.in(name)).toList();
      characters += read.stream().mapToLong(entry -> entry.text().length() + 200L).sum();
      newest.addFirst(read);
    }
    if (newest.size() < files.size()) {
      listener.notice(
          "Only the newest %s of the %s in %s are read. Move the older ones away."
              .formatted(Units.number(newest.size()), Units.count(files.size(), "file"), folder));
    }
    LogFolder log = new LogFolder();
    newest.forEach(log::add);
    if (log.repeated > 0) {
      listener.notice(
          "Exports in %s overlap: %s with the same text and time in two files counted once."
              .formatted(folder, Units.count(log.repeated, "statement")));
    }
    return log.entries;
  }

  /**
   * Writers hide unfinished files behind a dot or an underscore, and Athena puts metadata beside
   * its results.
   */
  private static void collect(Path folder, int depth, List<Path> files) {
    if (depth > DEEPEST) {
      throw badInput(
          "%s lies over %s folders deep. Name the folder that holds the exports."
              .formatted(folder, DEEPEST));
    }
    for (Path child : Folders.children(folder)) {
      if (String.valueOf(child.getFileName()).matches("(?s)[._].*|.*\\.metadata")) {
        continue;
      }
      if (Files.isDirectory(child)) {
        collect(child, depth + 1, files);
      } else if (child.toFile().length() > 0) {
        files.add(child);
      }
    }
  }

  private void add(List<LogFile.Entry> file) {
    Map<List<Object>, Integer> own = new HashMap<>();
    for (LogFile.Entry entry : file) {
      List<Object> run =
          List.of(entry.text(), entry.time(), entry.bytes(), entry.namespace(), entry.arguments());
      // A date alone does not tell two runs apart.
      if (LogTimes.hasTimeOfDay(entry.time())
          && own.merge(run, 1, Integer::sum) <= seen.getOrDefault(run, 0)) {
        repeated++;
      } else {
        entries.add(entry);
      }
    }
    own.forEach((run, count) -> seen.merge(run, count, Math::max));
  }

  /** One file that is still being uploaded must not stop a scheduled run. */
  private static List<LogFile.Entry> orNothing(Path file, Listener listener) {
    try {
      return LogFile.read(file);
    } catch (CadastreException e) {
      listener.notice("A file is left out of the log. " + e.getMessage());
      return List.of();
    }
  }
}
