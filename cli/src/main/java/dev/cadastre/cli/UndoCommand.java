package dev.cadastre.cli;

import dev.cadastre.Cadastre;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Take back the last optimize or --apply. Rows written since are kept.",
    footer = {"  cadastre undo flights --dry-run", "  cadastre undo flights"})
final class UndoCommand implements Action {
  @Parameters(paramLabel = "TABLE", description = "The table.")
  String table = "";

  @Option(
      names = "--design-only",
      description =
          "Keep today's files, and take back only the partitioning, order, layout and properties.")
  boolean designOnly;

  @Option(names = "--dry-run", description = "Print what would come back, and change nothing.")
  boolean dryRun;

  @Override
  public int run(Main main) {
    Cadastre cadastre = main.cadastre();
    return main.printer()
        .print(designOnly ? cadastre.undoDesign(table, dryRun) : cadastre.undo(table, dryRun));
  }
}
