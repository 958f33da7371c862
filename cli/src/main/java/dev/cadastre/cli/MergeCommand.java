package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.MergeOptions;
import dev.cadastre.Report;
import dev.cadastre.WatchResult;
import dev.cadastre.cli.output.Console;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Apply change files to a table by key, once or as they arrive. Debezium's JSON is recognised.",
    footer = {
      "  cadastre merge clients changes.csv --key id --order-by updated_at --delete-when \"op = 'd'\"",
      "  cadastre merge clients --watch inbox --key id --every 5m --max-size 256MB",
      "  cadastre merge prices changes.csv --key sku --order-by since --scd2"
    })
final class MergeCommand implements Action {
  @Parameters(index = "0", paramLabel = "TABLE", description = "The table to change.")
  String table;

  @Parameters(index = "1..*", paramLabel = "FILE", description = "The change files.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "--key",
      required = true,
      paramLabel = "COLS",
      split = ",",
      description = "The columns that identify a row.")
  String[] key;

  @Option(
      names = "--order-by",
      paramLabel = "COLS",
      split = ",",
      description = "The columns by which the latest change wins.")
  String[] orderBy = {};

  @Option(
      names = "--delete-when",
      paramLabel = "FILTER",
      description = "What makes a change a delete.")
  @Nullable String deleteWhen;

  @Option(
      names = "--where",
      paramLabel = "FILTER",
      description = "Look for matches only among such rows of the table.")
  @Nullable String where;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      description = "auto, cow (rewrite files) or mor (mask rows). Default: auto.")
  Mode mode = Mode.AUTO;

  @Option(
      names = "--horizon",
      paramLabel = "TIME",
      description = "How long deletes are remembered: at least 1h. Default: 7d.")
  @Nullable String horizon;

  @Option(
      names = "--scd2",
      description = "Keep each key's history, with the time for which each row was valid.")
  boolean scd2;

  @Option(
      names = "--history-columns",
      paramLabel = "FROM,TO,CURRENT",
      split = ",",
      hideParamSyntax = true,
      description = "Default: valid_from,valid_to,is_current.")
  List<String> historyColumns = new ArrayList<>();

  @Option(
      names = "--append-only",
      description = "Append the changes, and keep a view TABLE_latest.")
  boolean appendOnly;

  @Option(
      names = "--source-table",
      paramLabel = "NAMES",
      split = ",",
      description = "Take the Debezium events of these tables, and skip the others.")
  String[] sourceTables = {};

  @Option(
      names = "--decode",
      paramLabel = "COL=ENCODING",
      split = ",",
      hideParamSyntax = true,
      description =
          "For events without schemas: text, base64, base64:SCALE, hex, days, millis, micros or nanos.")
  Map<String, String> decodings = new LinkedHashMap<>();

  @Option(names = "--allow-erased", description = "Let the changes bring erased rows back.")
  boolean allowErased;

  @Option(
      names = "--watch",
      paramLabel = "SOURCE",
      description = "Merge what arrives in a folder or a staging table, each file once.")
  @Nullable String watch;

  @Option(
      names = "--every",
      paramLabel = "TIME",
      converter = GlobalOptions.Time.class,
      description = "The time between waves. Without it, a watch makes one pass.")
  @Nullable Duration every;

  @Option(
      names = "--max-size",
      paramLabel = "SIZE",
      converter = GlobalOptions.Size.class,
      description = "The most bytes in one wave. Default: 256MB.")
  long maxSize = new MergeOptions().maxSize();

  @Option(names = "--skip-rejected", description = "Go on watching past a rejected file.")
  boolean skipRejected;

  @Option(
      names = "--metrics-file",
      paramLabel = "FILE",
      description = "Keep a watch's Prometheus metrics here.")
  @Nullable Path metricsFile;

  @Option(names = "--dry-run", description = "Report what would change, and change nothing.")
  boolean dryRun;

  @Mixin ReadingOptions reading;

  /** The modes, as users type them. */
  enum Mode {
    AUTO(MergeOptions.Mode.AUTO),
    COW(MergeOptions.Mode.COPY_ON_WRITE),
    MOR(MergeOptions.Mode.MERGE_ON_READ);

    private final MergeOptions.Mode meaning;

    Mode(MergeOptions.Mode meaning) {
      this.meaning = meaning;
    }
  }

  @Override
  public int run(Main main) {
    if (files.isEmpty() == (watch == null)
        || ((every != null || skipRejected || metricsFile != null) && watch == null)) {
      throw badInput(
          "Give change files, or --watch with a folder or a table. --every, --skip-rejected and --metrics-file go with --watch.");
    } else if (scd2 && appendOnly) {
      throw badInput("Choose only one of --scd2 and --append-only.");
    } else if (!historyColumns.isEmpty() && historyColumns.size() != 3) {
      throw badInput(
          "--history-columns takes three names: valid from, valid to, and the current flag.");
    }
    MergeOptions options =
        new MergeOptions(key)
            .orderBy(orderBy)
            .mode(mode.meaning)
            .maxSize(maxSize)
            .reading(reading.toOptions())
            .sourceTables(sourceTables)
            .allowErased(allowErased)
            .skipRejected(skipRejected)
            .dryRun(dryRun);
    decodings.forEach(options::decode);
    options.contract(
        scd2
            ? MergeOptions.Contract.SCD2
            : appendOnly ? MergeOptions.Contract.APPEND_ONLY : MergeOptions.Contract.LATEST);
    if (!historyColumns.isEmpty()) {
      options.historyColumns(historyColumns.get(0), historyColumns.get(1), historyColumns.get(2));
    }
    Optional.ofNullable(deleteWhen).ifPresent(options::deleteWhen);
    Optional.ofNullable(where).ifPresent(options::where);
    Optional.ofNullable(horizon)
        .map(text -> Units.parseRetention("--horizon", text))
        .ifPresent(options::horizon);
    Optional.ofNullable(every).ifPresent(options::every);
    Optional.ofNullable(metricsFile).ifPresent(options::metricsFile);
    if (watch == null) {
      return main.printer().print(main.cadastre().merge(table, files, options));
    }
    Report report = main.cadastre().watch(table, watch, options);
    main.printer().print(report);
    return report.as(WatchResult.class).complete() ? 0 : Console.FAILURE;
  }
}
