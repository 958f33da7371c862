package dev.cadastre.internal.workload.log;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Listener;
import dev.cadastre.internal.text.SqlLexer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Logged statements, with the name that messages give them and the way to read their times. */
public record LogSource(String name, List<LogFile.Entry> entries, LogTimes times) {
  /** Reads the file, the folder or the statements that an option gave, if any. */
  public static Optional<LogSource> of(
      Optional<Path> path, Optional<List<String>> statements, Listener listener) {
    return path.map(given -> read(given, listener))
        .or(() -> statements.map(all -> of("the list of queries", entries(all))))
        .map(LogSource::nonEmpty);
  }

  public static LogSource read(Path path, Listener listener) {
    listener.progress("Reading " + path, 0.01);
    // A folder is empty until the first export comes.
    return Files.isDirectory(path)
        ? of(path.toString(), LogFolder.read(path, listener))
        : of(path.toString(), LogFile.read(path)).nonEmpty();
  }

  private LogSource nonEmpty() {
    if (entries.isEmpty()) {
      throw badInput(name + " holds no statement.");
    }
    return this;
  }

  private static LogSource of(String name, List<LogFile.Entry> written) {
    Prepared prepared = new Prepared();
    List<LogFile.Entry> entries =
        written.stream()
            .map(
                entry -> prepared.resolve(entry.withText(LogText.withStandardQuotes(entry.text()))))
            .toList();
    return new LogSource(
        name, entries, LogTimes.of(entries.stream().map(LogFile.Entry::time).toList()));
  }

  public LogSource with(List<LogFile.Entry> some) {
    return new LogSource(name, some, times);
  }

  /** The statements that may have run since a moment, in milliseconds since 1970. */
  public LogSource since(long time) {
    return with(
        entries.stream()
            .filter(
                entry ->
                    times.moment(entry.time()).map(moment -> moment.latest() >= time).orElse(true))
            .toList());
  }

  /** A statement's line is its place in the list. */
  private static List<LogFile.Entry> entries(List<String> statements) {
    List<LogFile.Entry> entries = new ArrayList<>();
    for (int i = 0; i < statements.size(); i++) {
      for (SqlLexer.Statement statement : SqlLexer.split(statements.get(i))) {
        entries.add(LogFile.Entry.of(statement.text(), i + 1));
      }
    }
    return entries;
  }
}
