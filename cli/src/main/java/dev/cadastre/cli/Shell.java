package dev.cadastre.cli;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.Cadastre;
import dev.cadastre.CadastreException;
import dev.cadastre.cli.output.Console;
import dev.cadastre.cli.output.Printer;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.SqlLexer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jline.reader.Candidate;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The interactive shell: history, statements over several lines, completion, and Ctrl-C to cancel.
 */
final class Shell {
  private static final List<String> KEYWORDS =
      List.of(
          ("SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN CREATE TABLE VIEW INSERT INTO OVERWRITE VALUES ALTER DROP"
                  + " PARTITIONED PARTITION PARTITIONS CLUSTER SHOW TABLES DESCRIBE HISTORY EXPLAIN OPTIMIZE MERGE USING"
                  + " MATCHED UPDATE DELETE TBLPROPERTIES DISTINCT BETWEEN")
              .split(" ", -1));
  private static final Pattern EXIT = Pattern.compile("(?i)\\s*[.\\\\]?(exit|quit|q)\\s*;?\\s*");

  private final Cadastre cadastre;
  private final Console console;
  private final Printer printer;

  Shell(Cadastre cadastre, Console console, Printer printer) {
    this.cadastre = cadastre;
    this.console = console;
    this.printer = printer;
  }

  int run() {
    try (Terminal terminal = TerminalBuilder.builder().system(true).dumb(true).build()) {
      return run(
          terminal,
          CatalogConfig.userFolder(System.getenv(), "XDG_STATE_HOME", ".local/state")
              .resolve("history"));
    } catch (IOException e) {
      throw failure("Cannot use the terminal", e);
    }
  }

  int run(Terminal terminal, Path history) {
    LineReader reader =
        LineReaderBuilder.builder()
            .terminal(terminal)
            .parser(new StatementEnds())
            .completer(
                (ignored, line, candidates) ->
                    words(line.line()).forEach(word -> candidates.add(new Candidate(word))))
            .variable(LineReader.HISTORY_FILE, history)
            .variable(LineReader.SECONDARY_PROMPT_PATTERN, "      ..> ")
            .option(LineReader.Option.CASE_INSENSITIVE, true)
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            .build();
    terminal.handle(Terminal.Signal.INT, signal -> cadastre.cancel());
    console
        .err()
        .println("End a statement with a semicolon. Tab completes, Ctrl-C cancels, Ctrl-D leaves.");
    while (true) {
      try {
        String text = reader.readLine("cadastre> ");
        if (EXIT.matcher(text).matches()) {
          return 0;
        }
        Cadastre.split(text).forEach(statement -> printer.print(cadastre.sql(statement)));
      } catch (CadastreException e) {
        console.fail(e);
      } catch (UserInterruptException e) {
        // Ctrl-C at the prompt only drops the line.
      } catch (EndOfFileException e) {
        return 0;
      }
    }
  }

  /** Keywords, tables, and the columns of the tables that the text names. */
  List<String> words(String text) {
    List<String> words = new ArrayList<>(KEYWORDS);
    try {
      for (List<@Nullable Object> row : cadastre.sql("SHOW TABLES").toList()) {
        String table = String.valueOf(row.get(0));
        words.add(table);
        if (text.toLowerCase(Locale.ROOT).contains(table.toLowerCase(Locale.ROOT))) {
          cadastre
              .sql("DESCRIBE " + Sql.name(table))
              .toList()
              .forEach(column -> words.add(String.valueOf(column.get(0))));
        }
      }
    } catch (CadastreException e) {
      // Keywords still complete while the catalog is away.
    }
    return words;
  }

  /** Asks for another line until the statement has its semicolon. */
  private static final class StatementEnds extends DefaultParser {
    StatementEnds() {
      setEscapeChars(new char[0]);
    }

    @Override
    public boolean isDelimiterChar(CharSequence buffer, int position) {
      return !Character.isLetterOrDigit(buffer.charAt(position)) && buffer.charAt(position) != '_';
    }

    @Override
    public ParsedLine parse(String line, int cursor, ParseContext context) {
      if (context == ParseContext.ACCEPT_LINE
          && !line.isBlank()
          && !EXIT.matcher(line).matches()
          && !SqlLexer.isComplete(line)) {
        throw new EOFError(-1, cursor, "The statement has no semicolon yet");
      }
      return super.parse(line, cursor, context);
    }
  }
}
