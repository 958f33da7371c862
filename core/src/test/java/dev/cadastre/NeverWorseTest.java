package dev.cadastre;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.layout.learn.LayoutChooser;
import dev.cadastre.internal.layout.learn.Sample;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is learned from a log must not cost the table what it has. */
class NeverWorseTest extends OnLake {
  private static final String ROWS =
      "SELECT i AS id, (i // 100)::INT AS day_key, (hash(i) % 400)::INT AS tenant FROM range(40000) r(i)";

  private void createSorted() {
    lake.run(
        "CREATE TABLE t CLUSTER BY (day_key) TBLPROPERTIES ('cadastre.target-file-rows' = '2000') AS "
            + ROWS);
  }

  /** Each {@code #} becomes a number, another in each of so many statements. */
  private static String many(int count, String statement) {
    return IntStream.range(0, count)
        .mapToObj(i -> statement.replace("#", "" + i * 37 % 400) + "\n")
        .collect(joining());
  }

  private Path log(String text) {
    return lake.write("log", text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM t JOIN calendar c ON t.day_key = c.k WHERE c.week = #;",
        "SELECT * FROM t JOIN calendar USING (day_key) WHERE week = #;",
        "SELECT * FROM (SELECT * FROM t) x WHERE day_key IN (SELECT k FROM calendar WHERE week = #);",
        "WITH s AS (SELECT day_key AS k FROM t) SELECT * FROM s JOIN calendar c ON c.k = s.k WHERE week = #;",
        "WITH s AS (SELECT day_key j FROM t), u AS (SELECT j + 0 AS k FROM s) FROM u JOIN calendar USING (k) WHERE week = #;",
        "WITH s(k) AS (SELECT day_key FROM t) SELECT * FROM s JOIN calendar c ON c.k = s.k WHERE week = #;",
        "SELECT * FROM t NATURAL JOIN calendar WHERE week = #;",
        "SELECT * FROM marts.v_t WHERE day_key = #;",
        "SELECT * FROM t WHERE day_key = fiscal_day(#);",
        "SELECT * FROM t WHERE fiscal_week(day_key) = #;"
      })
  void whatCannotBeEvaluatedProtectsThePresentOrder(String unknown) {
    createSorted();
    Report report =
        cadastre.optimize(
            "t",
            new OptimizeOptions()
                .queries(log(many(15, unknown) + many(45, "FROM t WHERE tenant = #;"))));
    assertThat(report.text()).contains("day_key: ", "so its present order is protected");
    assertThat(lake.filesRead("FROM t WHERE day_key = 123")).isEqualTo(1);
  }

  @Test
  void aRewriteThatGainsNothingIsMadeOnlyByForce() {
    createSorted();
    OptimizeOptions options =
        new OptimizeOptions().queries(log(many(30, "FROM t WHERE day_key = #;")));
    List<String> files = lake.files("t");
    Report refused = cadastre.optimize("t", options);
    assertThat(refused.text()).contains("no gain", "--force");
    assertThat(refused.count("commits")).isZero();
    assertThat(lake.files("t")).isEqualTo(files);
    assertThat(cadastre.optimize("t", options.force(true)).count("files_rewritten"))
        .isEqualTo(files.size());
  }

  @Test
  void theKindsThatGetSlowerAreShownAndTheSizeIsPredicted() {
    createSorted();
    Report report =
        cadastre.optimize(
            "t",
            new OptimizeOptions()
                .queries(
                    log(
                        many(10, "FROM t WHERE day_key = #;")
                            + many(60, "FROM t WHERE tenant = #;"))));
    assertThat(
            report.list("kinds").stream()
                .map(kind -> kind.string("filters") + " " + kind.string("slower")))
        .containsExactly("tenant false", "day_key true");
    assertThat(report.number("table_bytes_predicted"))
        .isCloseTo(report.number("table_bytes_after"), withinPercentage(10));
  }

  @Test
  void aQueryThatThePresentOrderMakesCheapKeepsItsSay() {
    createSorted();
    String log =
        "query,bytes_scanned\n"
            + many(60, "FROM t WHERE day_key = #,5000000")
            + many(6, "FROM t WHERE tenant = #,100000000");
    Report report = cadastre.optimize("t", new OptimizeOptions().queries(log(log)).dryRun(true));
    assertThat(report.list("kinds").get(0).string("filters")).isEqualTo("day_key");
  }

  @Test
  void bytesReadAndWideColumnsWeighQueries() {
    lake.run(
        "CREATE TABLE t AS SELECT *, (hash(id, 1) % 400)::INT AS region, md5(id::VARCHAR) AS wide FROM ("
            + ROWS
            + ")");
    String byBytes =
        "query,read_bytes\n"
            + many(40, "FROM t WHERE region = #,1 MB")
            + many(10, "FROM t WHERE tenant = #,10 GB");
    String byColumns =
        many(30, "SELECT count(*) FROM t WHERE region = #;")
            + many(20, "SELECT wide FROM t WHERE tenant = #;");
    for (String log : List.of(byBytes, byColumns)) {
      List<Report> kinds =
          cadastre
              .optimize(
                  "t", new OptimizeOptions().queries(log(log)).targetFileRows(2000).dryRun(true))
              .list("kinds");
      assertThat(kinds.get(0).string("filters")).isEqualTo("tenant");
      assertThat(kinds.get(0).number("share_read_predicted"))
          .isLessThan(kinds.get(1).number("share_read_predicted"));
    }
  }

  private Report adviseDaily(String clauses, String history, String logged) {
    lake.run(
        "CREATE TABLE t PARTITIONED BY (dt) %s AS SELECT *, DATE '2026-01-01' + day_key // 40 AS dt FROM (%s); %s",
        clauses, ROWS, history);
    return cadastre.advise(
        "t",
        new AdviseOptions()
            .queries(log(logged + many(30, "FROM t WHERE tenant = #;")))
            .targetFileRows(1000)
            .apply(true));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ""| INSERT OVERWRITE t FROM t WHERE dt = '2026-01-03' | ""
          ""| ALTER TABLE t DROP PARTITION (dt = '2026-01-03') | ""
          ""| ""| INSERT OVERWRITE TABLE lake.default.t PARTITION (dt) SELECT * FROM staging;
          ""| ""| DELETE FROM t WHERE dt = DATE '2026-01-03';
          TBLPROPERTIES ('cadastre.maintain.retention' = '9000d') | ""| ""
          """)
  void partitionsThatWritersOrARetentionNeedStay(String clauses, String history, String logged) {
    Report advice = adviseDaily(clauses, history, logged);
    assertThat(advice.values())
        .containsEntry("partitioned_by", List.of("dt"))
        .containsEntry("applied", true);
    assertThat(lake.iceberg("t").spec().fields()).hasSize(1);
    assertThat(lake.filesRead("FROM t WHERE tenant = 5")).isLessThanOrEqualTo(10);
  }

  @Test
  void otherPartitionsGoWithAWarning() {
    Report advice = adviseDaily("", "", "");
    assertThat(advice.values()).containsEntry("partitioned_by", List.of());
    assertThat(advice.string("warnings")).contains("replaces the partitions by dt");
  }

  @Test
  void sparkGetsPartitionsOnAJoinKeyWhereOthersNeedNone() {
    lake.run(
        """
        CREATE TABLE t AS SELECT (hash(i) % 400)::INT AS day_key, md5(i::VARCHAR) AS wide FROM range(200000) r(i);
        CREATE TABLE days AS SELECT i::INT AS day_key, i // 30 AS month FROM range(400) r(i)
        """);
    Path log = log(many(30, "SELECT wide FROM t JOIN days USING (day_key) WHERE month = # % 13;"));
    Function<Reader, Report> advice =
        reader ->
            cadastre.advise(
                "t", new AdviseOptions().queries(log).reader(reader).targetFileRows(12_500));
    assertThat(advice.apply(Reader.TRINO).values())
        .containsEntry("partitioned_by", List.of())
        .containsEntry("keys", List.of("day_key"));
    Report spark = advice.apply(Reader.SPARK);
    assertThat(spark.values()).containsEntry("partitioned_by", List.of("truncate(30, day_key)"));
    assertThat(spark.number("share_read_predicted")).isBetween(0.05, 0.16);
    Report optimized =
        cadastre.optimize("t", new OptimizeOptions().queries(log).reader(Reader.SPARK));
    assertThat(optimized.count("commits")).isZero();
  }

  @Test
  void learningStopsWhenItIsCancelled() {
    lake.run("CREATE TABLE t AS " + ROWS);
    Sample sample =
        Sample.of(
            Map.of(1, LongStream.range(0, 5000).<Object>mapToObj(i -> i * 7919 % 5000).toList()),
            5000);
    List<Query> queries =
        LongStream.range(0, 50).mapToObj(i -> new Query(Filter.equalTo(1, i * 99), 1)).toList();
    AtomicInteger checks = new AtomicInteger();
    sample.checking(
        () -> {
          if (checks.incrementAndGet() > 200) {
            throw new CancellationException();
          }
        });
    assertThatThrownBy(() -> LayoutChooser.choose(sample, queries, new Sizes(50, 50)))
        .isInstanceOf(CancellationException.class);
    lake.onStep =
        step -> {
          if (step.startsWith("Learning")) {
            cadastre.cancel();
          }
        };
    assertThatThrownBy(
            () ->
                cadastre.optimize(
                    "t", new OptimizeOptions().queries(log(many(30, "FROM t WHERE tenant = #;")))))
        .hasMessage("Cancelled.")
        .hasStackTraceContaining("LayoutChooser");
  }
}
