package dev.cadastre.cli;

import picocli.CommandLine.Command;

@Command(
    description = "Make a warehouse that was copied or moved name its own files.",
    footer = {"  cp -a warehouse trial", "  cadastre relocate --warehouse trial"})
final class RelocateCommand implements Action {
  @Override
  public int run(Main main) {
    return main.printer().print(main.cadastre().relocate());
  }
}
