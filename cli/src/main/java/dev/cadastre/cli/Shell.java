package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.Cadastre;
import dev.cadastre.CadastreException;
import dev.cadastre.cli.output.Console;
import dev.cadastre.cli.output.Printer;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.SqlLexer;
import dev.cadastre.internal.text.Visible;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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

  /** The shell's own words, which need no semicolon, with their argument. */
  private static final Pattern COMMAND =
      Pattern.compile("(?i)\\s*[.\\\\]?(help|h|\\?|vertical|x|format)(?: +(\\w+))?\\s*;?\\s*");

  /** Ends a statement in place of a semicolon, and asks for its rows vertically. */
  private static final Pattern VERTICAL_END = Pattern.compile("\\\\G\\s*;?\\s*\\z");

  private static final String HELP =
      """
      A statement ends with a semicolon, and may span lines.
        SHOW TABLES;   DESCRIBE t;   DESCRIBE HISTORY t;   SHOW CREATE TABLE t;
        SELECT ...;   EXPLAIN SELECT ...;   OPTIMIZE t ZORDER BY (a, b);   SET;
        CREATE, ALTER, DROP, INSERT, UPDATE, DELETE and MERGE: see docs/sql.md.

      The shell's own words need no semicolon.
        help                  Show this.
        vertical on|off|auto  Show a line for each value. With auto, the default,
                              only when the rows are too wide. \\x turns it on or off.
        SELECT ... \\G         Show this one result vertically.
        format NAME           Use table, vertical, csv, spreadsheet or json.
        exit                  Leave, as Ctrl-D does.

      Tab completes, Up and Ctrl-R search the history, and Ctrl-C cancels.""";

  private final Cadastre cadastre;
  private final Console console;
  private Printer.Format format;
  private boolean fitsRows = true;

  Shell(Cadastre cadastre, Console console, Printer printer) {
    this.cadastre = cadastre;
    this.console = console;
    this.format = printer.format();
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
    console.say("End a statement with a semicolon. Type help for more. Ctrl-D leaves.");
    while (true) {
      try {
        String text = reader.readLine("cadastre> ");
        if (EXIT.matcher(text).matches()) {
          return 0;
        }
        Matcher command = COMMAND.matcher(text);
        if (command.matches()) {
          obey(
              command.group(1).toLowerCase(Locale.ROOT),
              requireNonNullElse(command.group(2), "").toLowerCase(Locale.ROOT));
        } else {
          execute(text, terminal.getSize().getColumns());
        }
      } catch (CadastreException e) {
        console.fail(e);
      } catch (UserInterruptException e) {
        // Ctrl-C at the prompt only drops the line.
      } catch (EndOfFileException e) {
        return 0;
      }
    }
  }

  private void execute(String text, int columns) {
    String ended = withSemicolon(text);
    List<String> statements = Cadastre.split(ended);
    int widest = fitsRows && columns > 0 ? columns : Integer.MAX_VALUE;
    for (int i = 0; i < statements.size(); i++) {
      boolean vertical = i == statements.size() - 1 && !ended.equals(text);
      new Printer(console, vertical ? Printer.Format.VERTICAL : format, widest)
          .print(cadastre.sql(statements.get(i)));
    }
  }

  /** Within a string or a comment, the mark for a vertical result ends nothing. */
  private static String withSemicolon(String text) {
    Matcher mark = VERTICAL_END.matcher(text);
    if (mark.find() && SqlLexer.isComplete(text.substring(0, mark.start()) + ";")) {
      return text.substring(0, mark.start()) + ";";
    }
    return text;
  }

  private void obey(String command, String argument) {
    switch (command) {
      case "vertical", "x" -> vertical(argument);
      case "format" -> {
        if (!argument.isEmpty()) {
          format =
              Stream.of(Printer.Format.values())
                  .filter(known -> known.name().equalsIgnoreCase(argument))
                  .findFirst()
                  .orElseThrow(
                      () ->
                          badInput("The formats are table, vertical, csv, spreadsheet and json."));
        }
        console.say("The format is " + format.name().toLowerCase(Locale.ROOT) + ".");
      }
      default -> console.say(HELP);
    }
  }

  private void vertical(String argument) {
    String mode = argument;
    if (mode.isEmpty()) {
      mode = format == Printer.Format.VERTICAL ? "off" : "on";
    } else if (!List.of("on", "off", "auto").contains(mode)) {
      throw badInput("Say vertical on, off or auto.");
    }
    format = mode.equals("on") ? Printer.Format.VERTICAL : Printer.Format.TABLE;
    fitsRows = mode.equals("auto");
    console.say("The vertical view is " + mode + ".");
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
    words.removeIf(word -> !Visible.line(word).equals(word));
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
          && !COMMAND.matcher(line).matches()
          && !SqlLexer.isComplete(withSemicolon(line))) {
        throw new EOFError(-1, cursor, "The statement has no semicolon yet");
      }
      return super.parse(line, cursor, context);
    }
  }
}
