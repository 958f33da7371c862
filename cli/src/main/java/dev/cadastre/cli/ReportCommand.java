package dev.cadastre.cli;

import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Draw a table's files, as they are and as advised, on one HTML page.",
    footer = "  cadastre report flights --queries queries.sql -o flights.html")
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
    return main.printer().print(main.cadastre().report(advice.subject, advice.toOptions(), output));
  }
}
