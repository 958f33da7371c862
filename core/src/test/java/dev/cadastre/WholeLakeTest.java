package dev.cadastre;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cadastre.internal.table.state.Expectation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** One log for all tables: the ranking, the proof afterwards, and relearning. */
class WholeLakeTest extends OnLake {
  private static final String SMALL_FILES = " TBLPROPERTIES ('cadastre.target-file-rows' = '%s')";

  /** In an order that suits neither k nor j. */
  private void create(String name, String using, int rows) {
    lake.run(
        "CREATE TABLE %s %s"
            + SMALL_FILES
            + " AS SELECT i AS id, i * 7919 %% 1000 AS k, i * 389 %% 997 AS j, md5(i::VARCHAR) AS v FROM range(%s) r(i)",
        name,
        using,
        rows / 10,
        rows);
  }

  private static List<String> lookUps(String table, String column, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "SELECT v FROM %s WHERE %s = %s".formatted(table, column, i * 37 % 990))
        .toList();
  }

  @SafeVarargs
  private Path log(String name, List<String>... statements) {
    return lake.write(name, Stream.of(statements).flatMap(List::stream).collect(joining(";\n")));
  }

  private Path export(String name, List<String> statements, Object time, long bytes) {
    return lake.write(
        name,
        statements.stream()
            .map(sql -> sql + "," + time + "," + bytes)
            .collect(joining("\n", "query,start_time,read_bytes\n", "\n")));
  }

  private static List<String> column(Report report, String list, String key) {
    return report.list(list).stream().map(each -> String.valueOf(each.values().get(key))).toList();
  }

  @Test
  void theBestAreAppliedAndSaveWhatWasPredicted() {
    create("big", "", 80_000);
    create("middle", "USING DELTA", 40_000);
    create("third", "", 40_000);
    create("rare", "", 40_000);
    create("whole", "", 40_000);
    create("idle", "", 100);
    lake.run("CREATE TABLE tiny AS SELECT 1 AS k, 'a' AS v; CREATE VIEW recent AS FROM big");
    String folder = "delta.`" + lake.warehouse.resolve("default/middle") + "`";
    Path log =
        log(
            "q.sql",
            lookUps("hive.prod.big", "k", 100),
            lookUps("recent", "k", 100),
            lookUps(folder, "j", 100),
            lookUps("third", "k", 40),
            lookUps("rare", "k", 1),
            lookUps("tiny", "k", 300),
            lookUps("gone", "k", 3),
            Collections.nCopies(30, "SELECT sum(length(v)) FROM whole"),
            List.of("SELECT 1"));
    Map<Path, Long> before = Lake.contents(lake.warehouse.resolve("default"));

    Report all = cadastre.advise(new AdviseOptions().queries(log).pricePerTb(1 << 20));
    assertThat(
            all.list("tables").stream()
                .map(each -> each.string("table") + " " + each.string("verdict")))
        .startsWith("big change", "middle change", "third change")
        .contains("rare little_read", "whole no_filter", "tiny too_small", "idle unread");
    assertThat(column(all, "missing", "table")).containsExactly("gone");
    assertThat(all.number("money_saved")).isEqualTo(all.count("bytes_saved") / 1048576.0);
    assertThat(all.text())
        .startsWith("Changing 3 of 7 tables")
        .contains("gone (3 statements)", "4 that read no table");
    assertThat(Lake.contents(lake.warehouse.resolve("default"))).isEqualTo(before);

    List<String> third = lake.files("third");
    Report applied = cadastre.advise(new AdviseOptions().queries(log).top(2).apply(true));
    assertThat(applied.all(OptimizeResult.class))
        .extracting(OptimizeResult::table)
        .containsExactly("big", "middle");
    assertThat(lake.files("third")).isEqualTo(third);
    Report status = cadastre.status(List.of(), new StatusOptions().queries(log));
    assertThat(status.count("bytes_saved"))
        .isCloseTo(applied.count("bytes_saved"), withinPercentage(10));
    assertThat(status.count("bytes_saved_predicted"))
        .isCloseTo(applied.count("bytes_saved"), withinPercentage(1));
    assertThat(status.text()).contains("on the files before the rewrite");

    // The proof outlives the old files, and notices wear.
    lake.run("ALTER TABLE big SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '0')");
    cadastre.maintain("big", new MaintainOptions());
    Report later = cadastre.status(List.of("big"), new StatusOptions().queries(log));
    assertThat(later.text()).doesNotContain("on the files before the rewrite");
    assertThat(later.count("bytes_saved"))
        .isCloseTo(applied.all(Advice.Rank.class).get(0).bytesSaved(), withinPercentage(10));
    cadastre.optimize("big", new OptimizeOptions().sort("id"));
    assertThat(
            cadastre
                .status(List.of("big"), new StatusOptions().queries(log))
                .as(TableStatus.Replay.class)
                .bytesSaved()
                .orElseThrow())
        .isNegative();
  }

  @Test
  void aBrokenTableAndAHiveTableStopNoOther() {
    create("good", "", 40_000);
    create("broken", "", 80_000);
    lake.run("CREATE TABLE old STORED AS PARQUET AS FROM good");
    lake.files("broken").forEach(file -> lake.write(file, "not Parquet"));
    Path log =
        log("q.sql", lookUps("good", "k", 20), lookUps("broken", "k", 20), lookUps("old", "k", 20));
    Report report =
        cadastre.advise(new AdviseOptions().queries(log).targetFileRows(4000).apply(true));
    assertThat(report.as(TableFailure.class).table()).isEqualTo("broken");
    assertThat(report.as(OptimizeResult.class).table()).isEqualTo("good");
    assertThat(report.text()).contains("'old' cannot be rewritten in place");
  }

  @Test
  void aStatementCountsOnceAmongNamesakesAndAnOverwriteReachesItsTable() {
    create("a.t", "", 40_000);
    create("b.t", "", 40_000);
    long each =
        cadastre.advise(new AdviseOptions().queries(lookUps("a.t", "k", 20))).count("bytes_read");
    Report shared = cadastre.advise(new AdviseOptions().queries(lookUps("t", "k", 20)));
    assertThat(shared.count("bytes_read")).isCloseTo(each, withinPercentage(1));
    assertThat(column(shared, "ambiguous", "table")).containsExactly("t");

    create("parts", "PARTITIONED BY (truncate(200, j))", 40_000);
    Path log =
        log(
            "q.sql",
            lookUps("parts", "k", 20),
            List.of("INSERT OVERWRITE parts SELECT * FROM a.t"));
    cadastre.advise(new AdviseOptions().queries(log).top(1).apply(true));
    assertThat(lake.iceberg("parts").properties()).containsKey(Expectation.PROPERTY);
    assertThat(lake.iceberg("parts").specs()).hasSize(1);
  }

  @Test
  void aFolderOfOverlappingExportsIsOneLogOfItsOwnLength() {
    create("t", "", 1000);
    List<String> queries = lookUps("t", "k", 10);
    export("logs/1.csv", queries, "2026-03-01 09:00", 0);
    export("logs/more/again.csv", queries, "2026-03-01 09:00", 0);
    export("logs/2.csv", queries, "2026-03-03 8:00 AM +01:00", 0);
    lake.write("logs/quiet.json", "{\"QueryExecutions\": []}");
    lake.write("logs/.unfinished.json", "{\"query\": \"SEL");
    StatusOptions folder = new StatusOptions().queries(lake.folder.resolve("logs"));
    Report status = cadastre.status(List.of("t"), folder);
    assertThat(status.values()).containsEntry("statements", 20L).containsEntry("log_days", 2.0);
    assertThat(lake.notices)
        .anyMatch(notice -> notice.contains("10 statements with the same text and time"));
    assertThat(
            cadastre.status(List.of("t"), folder.period(Duration.ofDays(30))).count("bytes_read")
                * 15)
        .isCloseTo(status.count("bytes_read"), withinPercentage(1));
  }

  @Test
  void theEnginesOwnFiguresAreComparedKindByKind() {
    create("t", "", 1000);
    cadastre.optimize("t", new OptimizeOptions().sort("k"));
    // The times of these two lie on the other side of the rewrite in UTC.
    export(
        "logs/before.csv",
        lookUps("t", "k", 4),
        OffsetDateTime.now(ZoneOffset.ofHours(9)).minusHours(1),
        1000);
    export(
        "logs/after.csv",
        lookUps("t", "k", 6),
        OffsetDateTime.now(ZoneOffset.ofHours(-9)).plusHours(1),
        100);
    export("logs/new-kind.csv", lookUps("t", "j", 6), Instant.now().plusSeconds(3600), 900_000);
    Report status =
        cadastre.status(List.of("t"), new StatusOptions().queries(lake.folder.resolve("logs")));
    assertThat(status.text())
        .contains("90.0% fewer bytes by its own count", "(4 runs)", "(6 runs)");
  }

  @Test
  void maintainRelearnsFromWhatRanSinceTheLastLayout() {
    create("t", "", 40_000);
    create("plain", "", 100);
    cadastre.optimize("t", new OptimizeOptions().queries(lookUps("t", "k", 30)));
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.relearn-after' = '0s')");
    MaintainOptions options = new MaintainOptions().queries(lake.folder.resolve("logs"));
    export("logs/old.csv", lookUps("t", "j", 200), "2020-01-01", 0);
    assertThat(cadastre.maintain(List.of(), options).text()).doesNotContain("relearn");

    export(
        "logs/new.csv",
        Stream.concat(lookUps("t", "j", 200).stream(), Stream.of("FROM plain")).toList(),
        Instant.now().plusSeconds(60),
        0);
    assertThat(cadastre.maintain(List.of(), options).text())
        .contains("relearn", "not learned from queries");
    assertThat(lake.filesRead("FROM t WHERE j = 500")).isLessThan(5);
    assertThat(lake.value("SELECT count(DISTINCT v) FROM t")).isEqualTo("40000");
  }

  @Test
  void namesAndPatternsAreCheckedBeforeAnyWork() {
    Stream.of("sales.a", "sales.b", "salesman", "other")
        .forEach(name -> lake.run("CREATE TABLE %s AS SELECT 1 AS n", name));
    Function<String, List<String>> named =
        typed ->
            column(
                cadastre.status(List.of(typed.split(" ")), new StatusOptions()), "tables", "name");
    assertThat(named.apply("SALES.* other sales.a")).containsExactly("sales.a", "sales.b", "other");
    assertThat(named.apply("sal?s*")).containsExactly("salesman");
    assertThat(named.apply("*")).hasSize(4);
    Lake.refuses(
        () -> cadastre.maintain(List.of("other", "sale.*"), new MaintainOptions()),
        "matches 'sale.*'");
    Lake.refuses(
        () -> cadastre.maintain(List.of("other", "othr"), new MaintainOptions()),
        "no table 'othr'");
    Lake.refuses(() -> cadastre.advise(new AdviseOptions()), "--queries");
    Lake.refuses(
        () -> cadastre.advise(new AdviseOptions().queries(List.of("FROM other")).pricePerTb(-1)),
        "--price-per-tb");
    Lake.refuses(() -> cadastre.advise("other", new AdviseOptions().top(1)), "--top");
  }

  @Test
  void aCopyInAnotherNamespaceIsNotTheTable() {
    create("sales.orders", "", 100);
    create("eu.items", "", 100);
    Function<String, List<String>> missing =
        names ->
            column(
                cadastre.advise(
                    new AdviseOptions()
                        .queries(Stream.of(names.split(" ")).map(name -> "FROM " + name).toList())),
                "missing",
                "table");
    assertThat(missing.apply("hive.sales.orders staging.orders")).containsExactly("staging.orders");
    assertThat(missing.apply("eu.orders")).containsExactly("eu.orders");
    assertThat(missing.apply("prod.orders dev.orders prod.orders")).containsExactly("dev.orders");
    Path log = log("q.sql", lookUps("staging.orders", "k", 20), lookUps("sales.orders", "k", 1));
    assertThat(cadastre.status(List.of("sales.orders"), new StatusOptions().queries(log)).text())
        .contains("1 statement reading");
    Lake.refuses(() -> cadastre.report(new AdviseOptions().queries(log), log), "is the query log");
  }

  @Test
  void strayFilesAndTimesSpoilNoScheduledRun() throws IOException {
    create("t", "", 1000);
    Path folder = Files.createDirectory(lake.folder.resolve("logs"));
    assertThat(
            cadastre.maintain(List.of(), new MaintainOptions().queries(folder)).count("failures"))
        .isZero();
    export("logs/good.csv", lookUps("t", "k", 20), "2026-03-01 09:00", 0);
    export("logs/epoch.csv", List.of("SELECT 1"), "1970-01-01", 0);
    lake.write("logs/cut.json", "{\"query\": \"SEL");
    lake.write("logs/empty.csv", "");
    assertThat(cadastre.status(List.of(), new StatusOptions().queries(folder)).text())
        .contains("21 statements, over 1 day", "1 stray time");
    assertThat(lake.notices).singleElement().asString().contains("left out", "cut.json");
    Lake.refuses(
        () ->
            cadastre.status(
                List.of(), new StatusOptions().queries(folder).period(Duration.ofMinutes(1))),
        "a month is 30d");
  }
}
