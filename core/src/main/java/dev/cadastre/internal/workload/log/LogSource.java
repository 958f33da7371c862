package dev.cadastre.internal.workload.log;

import dev.cadastre.internal.text.SqlLexer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Logged statements, with the name that messages give them. */
public record LogSource(String name, Supplier<List<LogFile.Entry>> entries) {
  public static LogSource of(Path file) {
    return new LogSource(file.toString(), () -> LogFile.read(file));
  }

  /**
   * The file or the statements that an option gave, if any. A statement's line is its place in the
   * list.
   */
  public static Optional<LogSource> of(Optional<Path> file, Optional<List<String>> statements) {
    return file.map(LogSource::of)
        .or(() -> statements.map(all -> new LogSource("the list of queries", () -> entries(all))));
  }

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
