package dev.cadastre.cli;

import dev.cadastre.AdviseOptions;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Say which layout would suit a table's queries, why, and what it would gain.",
    footer = {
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
    return main.printer().print(main.cadastre().advise(advice.subject, options));
  }
}
