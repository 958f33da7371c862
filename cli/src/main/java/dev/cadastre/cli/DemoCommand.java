package dev.cadastre.cli;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.stream.Collectors.joining;

import dev.cadastre.AdviseOptions;
import dev.cadastre.Cadastre;
import dev.cadastre.OptimizeResult;
import dev.cadastre.Report;
import dev.cadastre.ScanResult;
import dev.cadastre.StatusOptions;
import dev.cadastre.TableStatus;
import dev.cadastre.cli.output.Console;
import dev.cadastre.internal.engine.Scratch;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.TextTable;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.time.Clock;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description =
        "Generate a small lake and its queries, fix what pays, prove the saving, and undo a part.",
    footer = {"  cadastre demo", "  cadastre demo -w ./demo    (keeps the tables)"})
final class DemoCommand implements Action {
  private static final int FILES = 48;
  private static final int TIMED_QUERIES = 30;
  private static final int RUNS_OF_EACH = 1000;
  private static final double PRICE = 5;

  private static final String OTHERS =
      """
    CREATE OR REPLACE TABLE demo_visits TBLPROPERTIES ('cadastre.target-file-rows' = '%s') AS
    SELECT i AS visit_id, CAST(hash(i, 6) %% 200000 AS BIGINT) AS client_id, 'page ' || hash(i, 7) %% 900 AS page
    FROM range(%s) AS rows(i);
    CREATE OR REPLACE TABLE demo_countries AS SELECT DISTINCT country FROM demo_orders""";
  private static final String ORDERS =
      """
      CREATE OR REPLACE TABLE demo_orders TBLPROPERTIES ('cadastre.target-file-rows' = '%s') AS
      SELECT i AS order_id,
        DATE '2025-01-01' + CAST(hash(i, 1) %% 730 AS INTEGER) AS ordered_on,
        CAST(hash(i, 2) %% 200000 AS BIGINT) AS client_id,
        ['DE', 'ES', 'FR', 'GB', 'IT', 'NL', 'PL', 'US'][1 + CAST(hash(i, 3) %% 8 AS INTEGER)] AS country,
        CAST(2000 * pow(hash(i, 4) %% 10000 / 10000, 4) AS DECIMAL(9, 2)) AS amount,
        'item ' || hash(i, 5) %% 50000 AS item
      FROM range(%s) AS rows(i)""";

  @Option(
      names = "--rows",
      paramLabel = "N",
      description = "The rows to generate. Default: 3000000.")
  long rows = 3_000_000;

  /** What some queries cost on average. */
  private record Cost(double files, double milliseconds, List<Object> answers) {}

  @Override
  public int run(Main main) {
    if (rows < FILES) {
      throw badInput("--rows must be at least " + FILES + ".");
    }
    boolean kept = main.options.warehouse != null || main.options.catalog != null;
    try (Scratch scratch = new Scratch(main.options.settings().scratch(), Clock.systemUTC())) {
      Cadastre cadastre =
          main.cadastre(
              settings ->
                  kept ? settings : settings.warehouse(scratch.folder().resolve("warehouse")));
      try (cadastre) {
        return main.printer()
            .print(story(cadastre, main.console(), scratch.folder().resolve("history.csv")));
      }
    }
  }

  private Report story(Cadastre cadastre, Console console, Path log) {
    for (String statement :
        Cadastre.split(
            ORDERS.formatted(rows / FILES, rows)
                + ";"
                + OTHERS.formatted(rows / FILES, rows / 4))) {
      cadastre.sql(statement).close();
    }
    Folders.replace(log, history());
    List<String> unseen = queries(2, TIMED_QUERIES);
    console.progress("Running queries on the table as it was loaded", 0.3);
    Cost before = measure(cadastre, unseen);
    Report ranking =
        cadastre.advise(new AdviseOptions().queries(log).pricePerTb(PRICE).apply(true));
    console.progress("Running the same queries again", 0.9);
    Cost after = measure(cadastre, unseen);
    if (!after.answers().equals(before.answers())) {
      throw failure("The answers changed with the layout. Please report this.");
    }
    Report.Builder story =
        Report.builder()
            .line(
                "1. Generated %s, their visits and countries, and a week's history of queries such as:"
                    .formatted(Units.count(rows, "order")))
            .line(unseen.subList(0, 3).stream().collect(joining("\n     ", "     ", "\n")))
            .line("2. cadastre advise --queries history.csv --price-per-tb 5 --apply\n")
            .line(ranking.text().indent(3))
            .line("3. cadastre status --queries history.csv\n")
            .line(proof(cadastre, log))
            .line(
                "\n4. Ran "
                    + TIMED_QUERIES
                    + " new queries on the orders before and after. The answers are the same.\n")
            .line(
                new TextTable()
                    .row("   ", "files read", "query time")
                    .row(
                        "   before",
                        Units.decimal(before.files(), 1),
                        Units.decimal(before.milliseconds(), 0) + " ms")
                    .row(
                        "   after",
                        Units.decimal(after.files(), 1),
                        Units.decimal(after.milliseconds(), 0) + " ms")
                    .render());
    if (ranking.all(OptimizeResult.class).stream()
        .anyMatch(done -> done.table().endsWith("demo_visits"))) {
      story
          .line("\n5. cadastre undo demo_visits\n")
          .line(cadastre.undo("demo_visits", false).text().indent(3).stripTrailing());
    }
    return story
        .put("files_read_before", before.files())
        .put("files_read_after", after.files())
        .put("milliseconds_before", before.milliseconds())
        .put("milliseconds_after", after.milliseconds())
        .build();
  }

  private static String proof(Cadastre cadastre, Path log) {
    TextTable table = new TextTable().row("   ", "read a month", "saved", "predicted");
    Report status =
        cadastre.status(List.of("demo_orders", "demo_visits"), new StatusOptions().queries(log));
    for (TableStatus.Replay each : status.all(TableStatus.Replay.class)) {
      table.row(
          "   " + each.table(),
          Units.bytes(each.bytesRead()),
          Units.bytes(each.bytesSaved().orElse(0)),
          Units.bytes(each.bytesSavedPredicted().orElse(0)));
    }
    return table.render();
  }

  /** As a warehouse would export it, with one table that the catalog lacks. */
  private static String history() {
    List<String> statements = new ArrayList<>(queries(1, 200));
    new SplittableRandom(3)
        .ints(100, 0, 200_000)
        .forEach(
            client -> statements.add("SELECT page FROM demo_visits WHERE client_id = " + client));
    statements.addAll(List.of("SELECT * FROM demo_countries", "SELECT count(*) FROM demo_returns"));
    return IntStream.range(0, statements.size())
        .mapToObj(
            i ->
                "%s,%s,\"%s\""
                    .formatted(LocalDate.of(2026, 6, 1 + i % 7), RUNS_OF_EACH, statements.get(i)))
        .collect(joining("\n", "start_time,executions,query_text\n", "\n"));
  }

  private static Cost measure(Cadastre cadastre, List<String> queries) {
    // Explaining first also warms the process up, so that neither side pays for that.
    double files =
        queries.stream()
            .mapToLong(query -> cadastre.explain(query).as(ScanResult.class).filesRead())
            .average()
            .orElseThrow();
    long start = System.nanoTime();
    List<Object> answers =
        queries.stream().<Object>map(query -> cadastre.sql(query).toList()).toList();
    return new Cost(files, (System.nanoTime() - start) / 1e6 / queries.size(), answers);
  }

  private static List<String> queries(long seed, int count) {
    SplittableRandom random = new SplittableRandom(seed);
    List<String> queries = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      LocalDate day = LocalDate.of(2025, 1, 1).plusDays(random.nextInt(700));
      String filter =
          switch (i % 3) {
            case 0 -> "client_id = " + random.nextInt(200_000);
            case 1 ->
                "country = '%s' AND ordered_on BETWEEN '%s' AND '%s'"
                    .formatted(
                        List.of("DE", "FR", "GB", "US").get(random.nextInt(4)),
                        day,
                        day.plusDays(6));
            default ->
                "amount > 1500 AND ordered_on BETWEEN '%s' AND '%s'"
                    .formatted(day, day.plusDays(29));
          };
      queries.add("SELECT count(*), sum(amount) FROM demo_orders WHERE " + filter);
    }
    return queries;
  }
}
