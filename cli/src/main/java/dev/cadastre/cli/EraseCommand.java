package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNull;

import dev.cadastre.EraseOptions;
import dev.cadastre.EraseResult;
import dev.cadastre.Report;
import dev.cadastre.cli.output.Console;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Remove rows from storage, old snapshots included, and check that they are gone.",
    footer = {
      "  cadastre erase clients --where \"email = 'a@example.org'\"",
      "  cadastre erase clients --keys ids.csv --yes"
    })
final class EraseCommand implements Action {
  @Parameters(paramLabel = "TABLE", description = "The table.")
  String table;

  @Option(names = "--where", paramLabel = "FILTER", description = "The rows to erase.")
  @Nullable String where;

  @Option(
      names = "--keys",
      paramLabel = "FILE",
      description = "A file with the keys of the rows to erase.")
  @Nullable Path keys;

  @Option(names = "--yes", description = "Do not ask first.")
  boolean yes;

  @Option(
      names = "--dry-run",
      description = "Show what would be erased, and what history would be lost.")
  boolean dryRun;

  @Override
  public int run(Main main) {
    if ((where == null) == (keys == null)) {
      throw badInput("Say which rows to erase, with either --where or --keys.");
    }
    EraseOptions options =
        where != null ? EraseOptions.where(where) : EraseOptions.keys(requireNonNull(keys));
    if (dryRun || !yes) {
      Report plan = main.cadastre().erase(table, options.dryRun(true));
      if (dryRun) {
        return main.printer().print(plan);
      }
      main.console().say(plan.text());
      if (!main.console().confirms("This cannot be undone. Type yes to go on: ")) {
        throw badInput("Nothing was erased. Confirm with --yes.");
      }
    }
    Report receipt = main.cadastre().erase(table, options.dryRun(false));
    main.printer().print(receipt);
    return receipt.as(EraseResult.class).complete() ? 0 : Console.FAILURE;
  }
}
