package dev.cadastre.cli;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The time that a query log covers. */
final class PeriodOption {
  @Option(
      names = "--period",
      paramLabel = "TIME",
      converter = GlobalOptions.Time.class,
      description =
          "The time that the log covers, such as 7d. Default: by its times, or else a month.")
  @Nullable Duration covered;
}
