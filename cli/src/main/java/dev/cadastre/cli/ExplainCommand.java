package dev.cadastre.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = "Show what a query skips, and by what; or what a MERGE would change.",
    footer = "  cadastre explain \"SELECT count(*) FROM flights WHERE origin = 'SEA'\"")
final class ExplainCommand implements Action {
  @Parameters(paramLabel = "QUERY", description = "One statement.")
  String query;

  @Override
  public int run(Main main) {
    return main.printer().print(main.cadastre().explain(query));
  }
}
