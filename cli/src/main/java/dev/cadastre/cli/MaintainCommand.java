package dev.cadastre.cli;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.Cadastre;
import dev.cadastre.CadastreException;
import dev.cadastre.MaintainOptions;
import dev.cadastre.Report;
import dev.cadastre.StatusOptions;
import dev.cadastre.TableFailure;
import dev.cadastre.cli.output.Console;
import dev.cadastre.cli.output.Printer;
import dev.cadastre.cli.output.Prometheus;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Keep layouts, files and snapshots in order, doing only what pays.",
    footer = {
      "  cadastre maintain --dry-run",
      "  cadastre maintain events --budget 20GB",
      "  cadastre maintain 'sales.*' --queries exports/",
      "  cadastre maintain --every 10m --format json --metrics-file cadastre.prom"
    })
final class MaintainCommand implements Action {
  @Parameters(
      paramLabel = "TABLE",
      description = "Names, or patterns such as 'sales.*'. Default: all.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--queries",
      paramLabel = "LOG",
      description =
          "A query log, or a folder of them, to relearn from. Default: the queries run here.")
  @Nullable Path queries;

  @Mixin ReaderOption reader;

  @Option(
      names = "--every",
      paramLabel = "TIME",
      converter = GlobalOptions.Time.class,
      description = "Run again at this interval, until stopped.")
  @Nullable Duration every;

  @Option(
      names = "--budget",
      paramLabel = "LIMIT",
      description = "The most that a run rewrites, such as 20GB, or takes, such as 10m.")
  @Nullable String budget;

  @Option(names = "--dry-run", description = "List what would be done, with every deletion.")
  boolean dryRun;

  @Option(
      names = "--metrics-file",
      paramLabel = "FILE",
      description = "Write Prometheus metrics here after each run.")
  @Nullable Path metricsFile;

  @Mixin EngineOptions engine;

  @Override
  public int run(Main main) {
    MaintainOptions options = new MaintainOptions().dryRun(dryRun);
    Optional.ofNullable(queries).ifPresent(options::queries);
    Optional.ofNullable(reader.engine).ifPresent(options::reader);
    if (budget != null) {
      options =
          budget.strip().matches("(?i).*[\\dbkgt]")
              ? options.byteBudget(Units.parseBytes(budget))
              : options.timeBudget(Units.parseDuration(budget));
    }

    Cadastre cadastre = main.cadastre(engine::apply);
    int exit = once(main, cadastre, options);
    while (every != null && main.console().pause(every)) {
      try {
        once(main, cadastre, options);
      } catch (CadastreException e) {
        // A catalog that is away for a while must not end the service.
        main.console().fail(e);
      }
    }
    return every == null ? exit : 0;
  }

  private int once(Main main, Cadastre cadastre, MaintainOptions options) {
    Report run = cadastre.maintain(tables, options);
    main.printer().print(run);
    if (main.printer().format() == Printer.Format.JSON) {
      // A scheduler alerts on standard error.
      run.all(TableFailure.class)
          .forEach(table -> main.console().fail(failure(table.table() + ": " + table.message())));
    }
    if (metricsFile != null) {
      Folders.replace(
          metricsFile, Prometheus.of(run, cadastre.status(tables, new StatusOptions())));
    }
    return run.all(TableFailure.class).isEmpty() ? 0 : Console.FAILURE;
  }
}
