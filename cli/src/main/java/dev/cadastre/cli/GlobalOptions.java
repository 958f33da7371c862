package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Settings;
import dev.cadastre.cli.output.Printer;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options that every command takes, before or after its name. */
final class GlobalOptions {
  @Option(
      names = {"-w", "--warehouse"},
      paramLabel = "DIR",
      scope = CommandLine.ScopeType.INHERIT,
      description = "The warehouse folder. Default: ./warehouse.")
  @Nullable Path warehouse;

  @Option(
      names = "--catalog",
      paramLabel = "NAME",
      scope = CommandLine.ScopeType.INHERIT,
      description = "A configured catalog, in place of a warehouse.")
  @Nullable String catalog;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      scope = CommandLine.ScopeType.INHERIT,
      description = "table, vertical, csv, spreadsheet or json. Default: table.")
  Printer.Format format = Printer.Format.TABLE;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      converter = Size.class,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Memory for rows, past which they spill. Default: half the machine's.")
  long memory;

  @Option(
      names = "--scratch",
      paramLabel = "DIR",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Where rows spill. Default: the system's temporary folder.")
  @Nullable Path scratch;

  @Option(
      names = "--cache-size",
      paramLabel = "SIZE",
      converter = Size.class,
      scope = CommandLine.ScopeType.INHERIT,
      description = "The local cache of remote files. Default: 4GB.")
  long cacheSize;

  @Option(
      names = "--verbose",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Log commits and deleted files to standard error. On Spark, Log4j decides.")
  boolean verbose;

  /** Whether the arguments ask for JSON. It is needed to say that they cannot be parsed. */
  static boolean asksForJson(String... arguments) {
    String format = "";
    for (int i = 0; i < arguments.length && !arguments[i].equals("--"); i++) {
      if (arguments[i].startsWith("--format=")) {
        format = arguments[i].substring("--format=".length());
      } else if (arguments[i].equals("--format") && i + 1 < arguments.length) {
        format = arguments[i + 1];
      }
    }
    return format.equalsIgnoreCase("json");
  }

  Settings settings() {
    if (warehouse != null && catalog != null) {
      throw badInput("Give --warehouse or --catalog, not both.");
    }
    Settings settings = new Settings().memory(memory);
    Optional.ofNullable(warehouse).ifPresent(settings::warehouse);
    Optional.ofNullable(catalog).ifPresent(settings::catalog);
    Optional.ofNullable(scratch).ifPresent(settings::scratch);
    return cacheSize > 0 ? settings.cacheSize(cacheSize) : settings;
  }

  /** Reads a size such as 256MB. */
  static final class Size implements CommandLine.ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return Units.parseBytes(text);
    }
  }

  /** Reads a duration such as 5m. */
  static final class Time implements CommandLine.ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return Units.parseDuration(text);
    }
  }
}
