package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.Settings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where rewrites run. */
final class EngineOptions {
  @Option(
      names = "--engine",
      paramLabel = "ENGINE",
      description = "duckdb or spark. Default: duckdb.")
  Engine engine = Engine.DUCKDB;

  @Option(
      names = "--master",
      paramLabel = "URL",
      description = "Spark's master, such as spark://host:7077.")
  @Nullable String master;

  /** The engines that can run a plan. */
  enum Engine {
    DUCKDB,
    SPARK
  }

  Settings apply(Settings settings) {
    if (master != null && engine != Engine.SPARK) {
      throw badInput("--master goes with --engine spark.");
    }
    return engine == Engine.SPARK ? settings.spark(requireNonNullElse(master, "")) : settings;
  }
}
