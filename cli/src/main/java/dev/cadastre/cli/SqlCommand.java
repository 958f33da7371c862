package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.Cadastre;
import dev.cadastre.CadastreException;
import dev.cadastre.cli.output.Console;
import dev.cadastre.internal.text.SqlLexer;
import dev.cadastre.internal.text.TextFiles;
import dev.cadastre.internal.text.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Run SQL statements, or open a shell.",
    footer = {
      "  cadastre sql \"SELECT origin, count(*) FROM flights GROUP BY 1\"",
      "  cadastre sql -f script.sql --format csv",
      "  cadastre sql"
    })
final class SqlCommand implements Action {
  private static final long LONGEST_SCRIPT = 256L << 20;

  @Parameters(
      arity = "0..1",
      paramLabel = "STATEMENTS",
      description = "Statements, with semicolons between them.")
  @Nullable String statements;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "A file of statements.")
  @Nullable Path file;

  @Override
  public int run(Main main) {
    if (statements != null && file != null) {
      throw badInput("Give statements or -f FILE, not both.");
    }
    Cadastre cadastre = main.cadastre();
    if (statements == null && file == null && main.console().isInteractive()) {
      return new Shell(cadastre, main.console(), main.printer()).run();
    }
    String script =
        statements != null
            ? statements
            : file != null ? TextFiles.read(file, LONGEST_SCRIPT) : standardInput(main.console());
    List<SqlLexer.Statement> all = SqlLexer.split(script);
    for (SqlLexer.Statement statement : all) {
      try {
        main.printer().print(cadastre.sql(statement.text()));
      } catch (CadastreException e) {
        throw all.size() == 1 && statement.line() == 1
            ? e
            : new CadastreException(e.kind(), located(e.getMessage(), statement.line()), e);
      }
    }
    return 0;
  }

  /** The message with its line counted from the start of the script. */
  private static String located(String message, int firstLine) {
    Matcher syntax = Pattern.compile("^Syntax error at line (\\d+)").matcher(message);
    return syntax.find()
        ? syntax.replaceFirst(
            "Syntax error at line " + (firstLine + Integer.parseInt(syntax.group(1)) - 1))
        : "In the statement on line " + firstLine + ": " + message;
  }

  private static String standardInput(Console console) {
    try {
      byte[] script = console.read((int) LONGEST_SCRIPT + 1);
      if (script.length > LONGEST_SCRIPT) {
        throw badInput("The script is longer than " + Units.bytes(LONGEST_SCRIPT) + ". Split it.");
      }
      return new String(script, UTF_8);
    } catch (IOException e) {
      throw failure("Cannot read the standard input", e);
    }
  }
}
