package dev.cadastre.cli;

import dev.cadastre.Report;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Show the health of one table or all, and what to do next.",
    footer = {"  cadastre status", "  cadastre status events --check"})
final class StatusCommand implements Action {
  @Parameters(arity = "0..1", paramLabel = "TABLE", description = "The table. Default: all.")
  @Nullable String table;

  @Option(names = "--check", description = "Exit with 1 if something is worth paging a person.")
  boolean check;

  @Override
  public int run(Main main) {
    Report status = table == null ? main.cadastre().status() : main.cadastre().status(table);
    main.printer().print(status);
    return check ? Paging.check(status, main.console()) : 0;
  }
}
