package dev.cadastre.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = "List a table's live data files, one path a line.",
    footer = "  cadastre files flights | wc -l")
final class FilesCommand implements Action {
  @Parameters(paramLabel = "TABLE", description = "The table.")
  String table;

  @Override
  public int run(Main main) {
    main.printer().list("path", main.cadastre().files(table));
    return 0;
  }
}
