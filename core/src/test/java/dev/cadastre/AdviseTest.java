package dev.cadastre;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdviseTest extends OnLake {
  private static final String ROWS =
      "SELECT (hash(i) % 500)::INT AS a, (hash(i, 1) % 500)::INT AS b, TIMESTAMP '2026-01-01' + to_minutes(i) AS ts FROM range(40000) r(i)";

  private AdviseOptions options() {
    String log =
        IntStream.range(0, 80)
            .mapToObj(
                i ->
                    "SELECT 1 FROM events WHERE "
                        + (i % 2 == 0 ? "a" : "b")
                        + " = "
                        + i * 97 % 500
                        + ";")
            .collect(joining());
    return new AdviseOptions().queries(lake.write("log.sql", log)).targetFileRows(2500);
  }

  @Test
  void plainFilesAreAdvisedOnWithoutAWarehouse() {
    Report advice =
        cadastre.advise(
            lake.parquet("export.parquet", ROWS).toString(),
            options().whatIf("PARTITIONED BY (days(ts)) CLUSTER BY (a)"));
    assertThat(advice.number("share_read_predicted")).isLessThan(0.35);
    assertThat(advice.text())
        .contains(
            "your idea: partitions by days(ts), a sort on a",
            "Your idea is partitioned on ts, which no query filters");
    assertThat(lake.warehouse).doesNotExist();
  }

  @Test
  void appliedAdviceDeliversAndIsThenLeftAlone() {
    lake.run("CREATE TABLE events PARTITIONED BY (days(ts)) AS " + ROWS);
    cadastre.advise("events", options());
    assertThat(lake.snapshots("events")).isEqualTo(1);
    Report applied = cadastre.advise("events", options().apply(true));
    assertThat(applied.number("share_read_achieved"))
        .isCloseTo(applied.number("share_read_predicted"), withinPercentage(15));
    assertThat(lake.iceberg("events").spec().isUnpartitioned()).isTrue();
    assertThat(cadastre.advise("events", options()).string("advice")).isEqualTo("change nothing");
  }

  @ParameterizedTest
  @CsvSource({
    "SPARK, zorder(",
    "TRINO, sorted_by",
    "DELTA, CLUSTER BY (",
    "HIVE, ORDER BY",
    "HUDI, run_clustering"
  })
  void otherSystemsGetTheirOwnStatementsAndGain(AdviseOptions.Dialect dialect, String words) {
    Report advice =
        cadastre.advise(
            lake.parquet("events.parquet", ROWS).toString(), options().dialect(dialect));
    Report theirs = (Report) advice.values().get("dialect");
    assertThat(theirs.string("statements")).contains(words);
    // The order of Trino and Hive does not part the files.
    boolean parts = !words.matches("sorted_by|ORDER BY");
    assertThat(theirs.number("share_read_predicted"))
        .isBetween(parts ? 0.2 : 0.95, parts ? 0.6 : 1);
  }
}
