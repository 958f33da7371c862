package dev.cadastre.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    description = "Print the completion script for bash and zsh.",
    footer = "  source <(cadastre completion)")
final class CompletionCommand implements Action {
  @Override
  public int run(Main main) {
    main.console().out().println(AutoComplete.bash("cadastre", Main.describeAll()));
    return 0;
  }
}
