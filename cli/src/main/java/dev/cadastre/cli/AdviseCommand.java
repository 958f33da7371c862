package dev.cadastre.cli;

import dev.cadastre.AdviseOptions;
import dev.cadastre.Report;
import dev.cadastre.TableFailure;
import dev.cadastre.cli.output.Console;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description =
        "Say which tables to fix first, or which layout would suit one, and what it would gain.",
    footer = {
      "  cadastre advise --queries history.csv --price-per-tb 5",
      "  cadastre advise --queries history.csv --apply --top 5",
      "  cadastre advise flights.parquet --queries queries.sql",
      "  cadastre advise events --queries log.csv --what-if \"PARTITIONED BY (days(ts)) CLUSTER BY (id)\"",
      "  cadastre advise events --queries log.csv --apply"
    })
final class AdviseCommand implements Action {
  @Mixin AdviceOptions advice;

  @Option(
      names = "--dialect",
      paramLabel = "SYSTEM",
      description = "Also print statements for spark, trino, delta, hive or hudi.")
  AdviseOptions.@Nullable Dialect dialect;

  @Option(names = "--apply", description = "Carry the advice out.")
  boolean apply;

  @Override
  public int run(Main main) {
    AdviseOptions options = advice.toOptions().apply(apply);
    Optional.ofNullable(dialect).ifPresent(options::dialect);
    if (advice.subject != null) {
      return main.printer().print(main.cadastre().advise(advice.subject, options));
    }
    Report ranking = main.cadastre().advise(options);
    main.printer().print(ranking);
    return apply && !ranking.all(TableFailure.class).isEmpty() ? Console.FAILURE : 0;
  }
}
