package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.Cadastre;
import dev.cadastre.CadastreException;
import dev.cadastre.Settings;
import dev.cadastre.cli.output.Console;
import dev.cadastre.cli.output.Printer;
import dev.cadastre.internal.text.NearMatch;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Parses the arguments, runs one command, and turns its outcome into an exit code. */
@Command(
    name = "cadastre",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    footerHeading = "%nExamples:%n",
    description = "Lays out data-lake tables so that their queries open few files.",
    footer = {
      "  cadastre demo",
      "  cadastre load flights flights.parquet",
      "  cadastre optimize flights --queries queries.sql"
    })
public final class Main {

  private static final Map<String, Supplier<Object>> COMMANDS = new LinkedHashMap<>();

  static {
    COMMANDS.put("demo", DemoCommand::new);
    COMMANDS.put("load", LoadCommand::new);
    COMMANDS.put("sql", SqlCommand::new);
    COMMANDS.put("explain", ExplainCommand::new);
    COMMANDS.put("files", FilesCommand::new);
    COMMANDS.put("optimize", OptimizeCommand::new);
    COMMANDS.put("advise", AdviseCommand::new);
    COMMANDS.put("report", ReportCommand::new);
    COMMANDS.put("merge", MergeCommand::new);
    COMMANDS.put("erase", EraseCommand::new);
    COMMANDS.put("adopt", AdoptCommand::new);
    COMMANDS.put("status", StatusCommand::new);
    COMMANDS.put("maintain", MaintainCommand::new);
    COMMANDS.put("undo", UndoCommand::new);
    COMMANDS.put("relocate", RelocateCommand::new);
    COMMANDS.put("completion", CompletionCommand::new);
  }

  @Mixin GlobalOptions options;

  private final Console console;
  private volatile @Nullable Cadastre cadastre;

  private Main(Console console) {
    this.console = console;
  }

  public static void main(String[] arguments) {
    Main main = new Main(Console.standard());
    main.console.logAsJson(GlobalOptions.asksForJson(arguments));
    main.console.captureSystemErr();
    CompletableFuture<Integer> exit = new CompletableFuture<>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> main.stop(exit)));
    try {
      exit.complete(main.execute(arguments));
    } finally {
      exit.complete(Console.FAILURE);
    }
    System.exit(exit.join());
  }

  /** Runs one command line in this process, and returns its exit code. */
  public static int run(InputStream in, OutputStream out, OutputStream err, String... arguments) {
    Console console = new Console(in, out, err, false);
    console.logAsJson(GlobalOptions.asksForJson(arguments));
    return new Main(console).execute(arguments);
  }

  /** The warehouse or catalog that the options name, opened on first use. */
  Cadastre cadastre(UnaryOperator<Settings> more) {
    Cadastre opened =
        cadastre != null
            ? cadastre
            : Cadastre.open(more.apply(options.settings().listener(console)));
    cadastre = opened;
    return opened;
  }

  Cadastre cadastre() {
    return cadastre(settings -> settings);
  }

  Console console() {
    return console;
  }

  Printer printer() {
    return new Printer(console, options.format);
  }

  private int execute(String... arguments) {
    try {
      // Reading every command's options takes longer than a small query does.
      Optional<String> named =
          Stream.of(arguments)
              .filter(COMMANDS::containsKey)
              .findFirst()
              .filter(name -> !name.equals("completion"));
      CommandLine line = commandLine(named.map(Set::of).orElse(COMMANDS.keySet()));
      CommandLine.ParseResult parsed;
      try {
        parsed = line.parseArgs(arguments);
      } catch (CommandLine.ParameterException e) {
        line = commandLine(COMMANDS.keySet());
        parsed = line.parseArgs(arguments);
      }
      boolean json = options.format == Printer.Format.JSON;
      console.logAsJson(json);
      if (CommandLine.printHelpIfRequested(parsed)) {
        return 0;
      } else if (!parsed.hasSubcommand() && json) {
        throw badInput("Name a command. See cadastre --help.");
      } else if (!parsed.hasSubcommand()) {
        line.usage(console.err());
        return Console.BAD_INPUT;
      }
      if (options.verbose) {
        // A logger reads its level when it is made, so this comes before the command runs.
        System.setProperty("org.slf4j.simpleLogger.log.dev.cadastre", "debug");
        console.hideBar();
      }
      return ((Action) parsed.subcommand().commandSpec().userObject()).run(this);
    } catch (CommandLine.ParameterException e) {
      return refuse(e);
    } catch (CadastreException e) {
      return console.fail(e);
    } catch (OutOfMemoryError e) {
      return console.fail(
          failure("Java ran out of memory. Give it more, as in CADASTRE_JAVA_OPTS=-Xmx8g."));
    } catch (RuntimeException | LinkageError e) {
      return console.fail(
          failure("An unexpected failure, which CADASTRE_DEBUG=1 shows in full", e));
    } finally {
      console.flush();
      close();
    }
  }

  static CommandLine describeAll() {
    return new Main(Console.standard()).commandLine(COMMANDS.keySet());
  }

  private CommandLine commandLine(Set<String> commands) {
    CommandLine line = new CommandLine(this);
    COMMANDS.entrySet().stream()
        .filter(command -> commands.contains(command.getKey()))
        .forEach(command -> line.addSubcommand(command.getKey(), command.getValue().get()));
    return line.setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setUnmatchedOptionsArePositionalParams(false)
        .setOut(console.out())
        .setErr(console.err());
  }

  private int refuse(CommandLine.ParameterException e) {
    CommandLine line = e.getCommandLine();
    String message =
        e.getCause() instanceof CadastreException cause ? cause.getMessage() : e.getMessage() + ".";
    if (e instanceof CommandLine.UnmatchedArgumentException unknown
        && !unknown.getUnmatched().isEmpty()) {
      String typed = unknown.getUnmatched().get(0).replaceFirst("=.*", "");
      boolean option = typed.startsWith("-");
      Set<String> known =
          option ? line.getCommandSpec().optionsMap().keySet() : line.getSubcommands().keySet();
      message =
          (option
                  ? "There is no option '"
                  : known.isEmpty() ? "One argument too many: '" : "There is no command '")
              + typed
              + "'."
              + NearMatch.nearest(typed, known)
                  .map(near -> " Did you mean '" + near + "'?")
                  .orElse("");
    }
    return console.fail(
        badInput(message + " See " + line.getCommandSpec().qualifiedName() + " --help."));
  }

  /** On a signal, cancels the work and lets it tidy up. A loop that is stopped so has succeeded. */
  private void stop(CompletableFuture<Integer> exit) {
    if (!exit.isDone()) {
      console.stop();
      for (int tenths = 0; tenths < 600 && !exit.isDone() && !console.isReading(); tenths++) {
        Cadastre running = cadastre;
        if (running != null) {
          running.cancel();
        }
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
      }
      if (!exit.isDone()) {
        console.abort(
            console.isReading() ? "Cancelled." : "Stopped before the work could tidy up.");
      }
      Runtime.getRuntime().halt(exit.getNow(Console.FAILURE));
    }
  }

  private void close() {
    Cadastre opened = cadastre;
    try {
      if (opened != null) {
        opened.close();
      }
    } catch (CadastreException e) {
      console.notice(e.getMessage());
    }
  }

  /** The version in the jar's manifest. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "cadastre "
            + requireNonNullElse(
                Main.class.getPackage().getImplementationVersion(), "(development build)")
      };
    }
  }
}
