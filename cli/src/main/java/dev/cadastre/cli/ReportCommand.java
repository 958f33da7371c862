package dev.cadastre.cli;

import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Show the saving and the files of all tables, or of one, on an HTML page.",
    footer = {
      "  cadastre report --queries history.csv --price-per-tb 5 -o lake.html",
      "  cadastre report flights --queries queries.sql -o flights.html"
    })
final class ReportCommand implements Action {
  @Mixin AdviceOptions advice;

  @Option(
      names = {"-o", "--output"},
      required = true,
      paramLabel = "FILE",
      description = "The page to write.")
  Path output;

  @Override
  public int run(Main main) {
    if (advice.subject == null) {
      return main.printer().print(main.cadastre().report(advice.toOptions(), output));
    }
    return main.printer().print(main.cadastre().report(advice.subject, advice.toOptions(), output));
  }
}
