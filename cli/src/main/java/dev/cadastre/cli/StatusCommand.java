package dev.cadastre.cli;

import dev.cadastre.Report;
import dev.cadastre.StatusOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Show the health of one table or all, and what to do next.",
    footer = {
      "  cadastre status",
      "  cadastre status events --check",
      "  cadastre status 'sales.*' --queries exports/"
    })
final class StatusCommand implements Action {
  @Parameters(
      paramLabel = "TABLE",
      description = "Names, or patterns such as 'sales.*'. Default: all.")
  List<String> tables = new ArrayList<>();

  @Option(
      names = "--queries",
      paramLabel = "LOG",
      description = "A query log, or a folder of them, to replay against the files.")
  @Nullable Path queries;

  @Mixin ReaderOption reader;
  @Mixin PeriodOption period;

  @Option(
      names = "--price-per-tb",
      paramLabel = "PRICE",
      description = "What reading a terabyte costs, such as 5. Shows the saving in money.")
  @Nullable Double price;

  @Option(names = "--check", description = "Exit with 1 if something is worth paging a person.")
  boolean check;

  @Override
  public int run(Main main) {
    StatusOptions options = new StatusOptions();
    Optional.ofNullable(queries).ifPresent(options::queries);
    Optional.ofNullable(reader.engine).ifPresent(options::reader);
    Optional.ofNullable(period.covered).ifPresent(options::period);
    Optional.ofNullable(price).ifPresent(options::pricePerTb);
    Report status = main.cadastre().status(tables, options);
    main.printer().print(status);
    return check ? Paging.check(status, main.console()) : 0;
  }
}
