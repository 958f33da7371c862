package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class RewriteProgressTest extends OnLake {
  private record Heard(String table, String step, double done) {}

  private final List<Heard> heard = new CopyOnWriteArrayList<>();

  private Cadastre listening() {
    Listener listener =
        new Listener() {
          @Override
          public void rewriting(String table, String step, double done, Optional<Duration> left) {
            heard.add(new Heard(table, step, done));
          }
        };
    return Cadastre.open(new Settings().warehouse(lake.warehouse).listener(listener));
  }

  private List<Double> shares(Predicate<Heard> which) {
    return heard.stream().filter(which).map(Heard::done).toList();
  }

  @Test
  void oneGroupAdvancesWhileItIsWritten() {
    lake.run("CREATE TABLE t AS SELECT i, md5(i::VARCHAR) AS s FROM range(1000000) r(i)");
    try (Cadastre listening = listening()) {
      listening.optimize("t", new OptimizeOptions().sort("s").targetFileRows(20_000));
    }
    assertThat(shares(any -> true)).isSorted().startsWith(0.0).endsWith(1.0);
    assertThat(Set.copyOf(shares(report -> report.step().startsWith("Writing"))))
        .hasSizeGreaterThan(1);
  }

  @Test
  void laterRoundsAreForeseen() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '2000') AS SELECT i, hash(i) AS k FROM range(24000) r(i)");
    try (Cadastre listening = listening()) {
      listening.optimize("t", new OptimizeOptions().sort("k").groupSize(100_000));
    }
    assertThat(shares(any -> true)).isSorted().endsWith(1.0);
    assertThat(shares(report -> report.step().startsWith("Group 1 ")).get(1)).isBetween(0.3, 0.7);
  }

  @Test
  void maintenanceCountsEachTableByItself() {
    for (String table : List.of("a", "b")) {
      lake.run(
          "CREATE TABLE "
              + table
              + " (p INT) PARTITIONED BY (p)"
              + ("; INSERT INTO " + table + " VALUES (1), (2)").repeat(4));
    }
    try (Cadastre listening = listening()) {
      listening.maintain(new MaintainOptions());
    }
    for (String table : List.of("a", "b")) {
      assertThat(shares(report -> report.table().equals(table)))
          .isSorted()
          .startsWith(0.0)
          .endsWith(1.0);
    }
  }
}
