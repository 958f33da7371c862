package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeFilesTest extends OnChanges {
  private static MergeOptions cdc() {
    return new MergeOptions("id").orderBy("ts").deleteWhen("op = 'd'");
  }

  @Test
  void twoChangesOfAKeyNeedAnOrder() {
    lake.run("CREATE TABLE t AS SELECT 5 AS id, 'a' AS v");
    Lake.refuses(() -> merge(new MergeOptions("id"), "id,v\n5,b\n5,c\n"), "id = 5", "--order-by");
    merge(new MergeOptions("id").orderBy("ts"), "id,v,ts\n5,c,2\n5,b,1\n");
    merge(new MergeOptions("id").orderBy("ts"), "id,v,ts\n5,late,1\n");
    assertThat(lake.rows("FROM t")).containsExactly("5 c");
  }

  @Test
  void nullKeysMatch() {
    lake.run("CREATE TABLE t (a INT, b INT, v STRING)");
    merge(new MergeOptions("a", "b"), "a,b,v\n4,,x\n");
    merge(new MergeOptions("a", "b"), "a,b,v\n4,,y\n");
    assertThat(lake.rows("FROM t")).containsExactly("4 null y");
  }

  @Test
  void aLateChangeNeitherOverwritesNorResurrects() {
    lake.run("CREATE TABLE t (id INT NOT NULL, v STRING NOT NULL, ts INT)");
    merge(cdc(), "id,v,ts,op\n1,new,5,u\n2,x,1,u\n2,,6,d\n3,,4,d\n");
    merge(cdc(), "id,v,ts,op\n1,,4,d\n2,ghost,5,u\n3,back,7,u\n");
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 new 5", "3 back 7");
    merge(cdc().horizon(Duration.ofMillis(1)), "id,v,ts,op\n2,past the horizon,5,u\n");
    assertThat(lake.rows("FROM t")).hasSize(3);
  }

  @Test
  void newColumnsAreOptInAndMissingOnesKeepTheirValues() {
    lake.run("CREATE TABLE t AS FROM (VALUES (1, 'a', 'FR'), (1, 'b', 'DE')) v(id, v, country)");
    Lake.refuses(
        () -> merge(new MergeOptions("id"), "id,extra\n1,9\n"), "'extra'", "--add-columns");
    merge(
        new MergeOptions("id").where("country = 'FR'").reading(new LoadOptions().addColumns(true)),
        "id,extra\n1,9\n");
    assertThat(lake.rows("FROM t ORDER BY v")).containsExactly("1 a FR 9", "1 b DE null");
  }

  @Test
  void debeziumEventsAreDecoded() {
    lake.run("CREATE TABLE t (id INT, price DECIMAL(9,2), day DATE, seen TIMESTAMP, body STRING)");
    String event =
        "{\"op\":\"%s\",\"source\":{\"lsn\":%s,\"ts_ms\":1},\"before\":%s,\"after\":%s}\n";
    String row =
        "{\"id\":%s,\"price\":\"%s\",\"day\":19000,\"seen\":1700000000000000,\"body\":\"%s\"}";
    String withheld = "__debezium_unavailable_value";
    merge(
        byId().decode("price", "base64"),
        event.formatted("u", 100, null, row.formatted(1, "/w==", withheld))
            + event.formatted("r", 99, null, row.formatted(1, "AA==", "long"))
            + event.formatted("c", 101, null, row.formatted(2, "AIA=", "two"))
            + "null\n");
    assertThat(lake.rows("FROM t ORDER BY id"))
        .containsExactly(
            "1 -0.01 2022-01-08 2023-11-14T22:13:20 long",
            "2 1.28 2022-01-08 2023-11-14T22:13:20 two");
    merge(
        byId().decode("price", "base64"),
        event.formatted("u", 9, null, row.formatted(1, "AA==", "stale"))
            + event.formatted("d", 200, "{\"id\":2}", null)
            + event.formatted("c", 200, null, row.formatted(3, "AIA=", withheld)));
    assertThat(lake.rows("SELECT id, body FROM t ORDER BY id")).containsExactly("1 long", "3 two");
    String schema =
        "{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":\"price\",\"name\":\"org.apache.kafka.connect.data.Decimal\",\"parameters\":{\"scale\":\"1\"}},"
            + "{\"field\":\"seen\",\"name\":\"io.debezium.time.MicroTimestamp\"}]}]},\"payload\":%s}";
    merge(
        new MergeOptions("id"),
        schema.formatted(
            event
                .formatted(
                    "u",
                    300,
                    "{\"id\":1}",
                    "{\"id\":4,\"price\":\"AIA=\",\"seen\":5,\"body\":\"" + withheld + "\"}")
                .strip()));
    assertThat(lake.rows("SELECT id, price, seen, body FROM t WHERE id <> 3"))
        .containsExactly("4 12.80 1970-01-01T00:00:00.000005 long");
    Lake.refuses(
        () ->
            merge(
                byId().decode("price", "base64"),
                event.formatted("u", 400, null, row.formatted(9, "AA==", withheld))),
        "'body'",
        "no earlier row");
  }

  @Test
  void historyIsTheSameWhateverTheOrderOfArrival() {
    List<String> changes =
        new ArrayList<>(
            List.of(
                "1,a,1,u", "1,b,3,u", "1,a,5,u", "1,a,6,u", "1,,8,d", "1,c,9,u", "2,,2,d",
                "2,z,1,u"));
    MergeOptions options = cdc().contract(MergeOptions.Contract.SCD2);
    for (int seed = 0; seed < 3; seed++) {
      lake.run("DROP TABLE IF EXISTS t; CREATE TABLE t (id INT, v STRING)");
      Collections.shuffle(changes, new Random(seed));
      changes.forEach(change -> merge(options, "id,v,ts,op\n" + change + "\n"));
      assertThat(
              lake
                  .rows(
                      "SELECT * FROM t QUALIFY v IS DISTINCT FROM lag(v) OVER (ORDER BY id, valid_from) ORDER BY id, valid_from")
                  .stream()
                  .map(row -> row.substring(0, 5)))
          .containsExactly("1 a 1", "1 b 3", "1 a 5", "1 c 9", "2 z 1");
      assertThat(
              lake.rows(
                  "SELECT v, valid_from, valid_to FROM t WHERE is_current OR id = 2 ORDER BY id"))
          .containsExactly("c 9 null", "z 1 2");
      assertThat(lake.rows("FROM t WHERE valid_from <= 8 AND valid_to > 8")).isEmpty();
      long snapshots = lake.snapshots("t");
      merge(options, "id,v,ts,op\n" + String.join("\n", changes));
      assertThat(lake.snapshots("t")).isEqualTo(snapshots);
    }
  }

  @Test
  void appendOnlyKeepsEveryChangeAndAViewOfTheLatest() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    merge(cdc().contract(MergeOptions.Contract.APPEND_ONLY), "id,v,ts,op\n1,a,1,u\n2,x,1,u\n");
    merge(cdc().contract(MergeOptions.Contract.APPEND_ONLY), "id,v,ts,op\n1,b,2,u\n2,,2,d\n");
    assertThat(lake.rows("FROM t")).hasSize(4);
    assertThat(lake.rows("SELECT id, v FROM t_latest")).containsExactly("1 b");
  }

  @Test
  void appendOnlyAddsNoChangeTwiceAndRefusesATie() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    MergeOptions options = cdc().contract(MergeOptions.Contract.APPEND_ONLY);
    merge(options, "id,v,ts,op", "1,a,5,u");
    Report report = merge(options, "id,v,ts,op", "1,a,5,u", "1,old,4,u", "2,x,1,u", "2,y,1,u");
    assertThat(fates(report)).containsExactly(1, 1, 1, 1, 0);
    assertThat(lake.rows("SELECT v FROM t ORDER BY v")).containsExactly("a", "old", "y");
    Lake.refuses(() -> merge(options, "id,v,ts,op", "1,b,5,u"), "id = 1", "ties");
  }

  @Test
  void appendOnlyLeavesAUsersOwnViewAlone() {
    lake.run("CREATE TABLE t (id INT, v STRING); CREATE VIEW t_latest AS SELECT 'mine'");
    Lake.refuses(
        () -> merge(cdc().contract(MergeOptions.Contract.APPEND_ONLY), "id,v,ts,op", "1,a,1,u"),
        "a view of your own");
    assertThat(lake.rows("FROM t_latest")).containsExactly("mine");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", ts INT"})
  void everyChangeIsAccountedFor(String orderColumn) {
    lake.run("CREATE TABLE t (id INT, v STRING" + orderColumn + ")");
    merge(cdc(), "id,v,ts,op", "1,a,5,u", "2,,5,d", "3,c,5,u");
    String[] changes = {
      "id,v,ts,op", "1,a,5,u", "2,,5,d", "2,x,4,u", "3,x,4,u", "4,x,1,u", "4,d,2,u"
    };
    assertThat(fates(merge(cdc().dryRun(true), changes))).containsExactly(1, 1, 2, 2, 0);
    assertThat(merge(cdc(), changes).text())
        .contains("Read 6 changes: 1 applied, 1 superseded, 2 late, 2 replayed.");
  }

  @Test
  void everyChangeToAHistoryIsAccountedFor() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    MergeOptions options = cdc().contract(MergeOptions.Contract.SCD2).historyColumns("a", "b", "c");
    merge(options, "id,v,ts,op", "1,a,5,u", "2,b,5,u", "3,c,5,u");
    Report report =
        merge(options, "id,v,ts,op", "1,a,5,u", "2,old,4,u", "3,x,6,u", "3,y,6,u", "3,c,7,u");
    assertThat(fates(report)).containsExactly(2, 1, 1, 1, 0);
    assertThat(lake.rows("FROM t WHERE id = 2 ORDER BY a"))
        .containsExactly("2 old 4 5 false", "2 b 5 null true");
  }

  @Test
  void aRecordKeepsWhatItLeavesOutAndClearsWhatItSetsToNull() {
    lake.run(
        "CREATE TABLE t AS SELECT range::INT AS id, 'a' AS v, 'b' AS w, 5 AS ts FROM range(4)");
    merge(
        cdc(),
        "{`id`:0,`W`:`new`,`ts`:6,`op`:`u`}",
        "{`id`:1,`v`:null,`ts`:6}",
        "{`id`:2,`v`:`late`,`ts`:4}",
        "{`id`:2,`w`:`new`,`ts`:6}",
        "{`id`:3,`ts`:6,`op`:`d`}",
        "{`id`:3,`w`:`reborn`,`ts`:7}");
    assertThat(lake.rows("SELECT v, w FROM t ORDER BY id"))
        .containsExactly("a new", "null b", "a new", "null reborn");
    Lake.refuses(() -> merge(byId(), "{`id`:1,`v`:`x`}", "{`v`:`y`}"), "lacks the key");
  }

  @Test
  void ordersOfDifferentTypesAreNeverComparedOrRounded() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    merge(cdc(), "id,v,ts,op", "1,,9.6,d");
    Lake.refuses(
        () -> merge(cdc(), "id,v,ts,op", "1,a,2024-01-01,u"), "'ts'", "cannot be compared");
    for (int wave = 0; wave < 17; wave++) {
      merge(cdc(), "id,v,ts,op", "2,," + wave + ",d");
    }
    merge(cdc(), "id,v,ts,op", "1,back,10,u", "2,late,0,u");
    assertThat(lake.rows("FROM t")).containsExactly("1 back");
  }

  @Test
  void aDeleteOfAnAbsentKeyMeetsAChangeThatRacesIt() {
    lake.run("CREATE TABLE t (id INT, v STRING, ts INT)");
    Path delete = file("delete.csv", "id,v,ts,op", "1,,5,d");
    lake.interfere("Finding", other -> other.cadastre.merge("t", List.of(delete), cdc()));
    assertThat(merge(cdc(), "id,v,ts,op", "1,a,4,u").count("changes_late")).isOne();
    Path insert = file("insert.csv", "id,v,ts,op", "2,b,4,u");
    lake.interfere("Finding", other -> other.cadastre.merge("t", List.of(insert), cdc()));
    assertThat(merge(cdc(), "id,v,ts,op", "2,,5,d").count("rows_deleted")).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"t.country = 'FR'", "country IN (SELECT code FROM chosen)"})
  void aRowOutsideTheConditionMakesNoChangeLate(String condition) {
    lake.run("CREATE TABLE t AS SELECT 1 AS id, 'DE' AS country, 9 AS ts");
    lake.run("CREATE TABLE chosen AS SELECT 'FR' AS code");
    merge(cdc().where(condition), "id,country,ts,op", "1,FR,5,u");
    assertThat(merge(cdc().where(condition), "id,country,ts,op", "1,,4,d").count("changes_late"))
        .isOne();
    assertThat(lake.rows("FROM t ORDER BY ts")).containsExactly("1 FR 5", "1 DE 9");
  }

  @Test
  void rollingBackLeavesTheLedgerAsItIs() {
    lake.run("CREATE TABLE t AS SELECT 1 AS id, 'a' AS v");
    long before = lake.iceberg("t").currentSnapshot().snapshotId();
    merge(cdc(), "id,v,ts,op", "1,b,5,u");
    lake.run("RESTORE TABLE t TO VERSION AS OF " + before);
    assertThat(merge(cdc(), "id,v,ts,op", "1,c,4,u").count("changes_late")).isOne();
  }

  @ParameterizedTest
  @CsvSource({"LATEST, ''", "LATEST, ', ts INT'", "SCD2, ''"})
  void theLaterArrivalWinsATieAndIsReported(MergeOptions.Contract contract, String orderColumn) {
    lake.run("CREATE TABLE t (id INT, v STRING" + orderColumn + ")");
    MergeOptions options = cdc().contract(contract);
    String[] first = {"id,v,ts,op", "1,a,5,u", "2,x,5,u"};
    merge(options, first);
    assertThat(merge(options, first).count("ties_overwritten")).isZero();
    Report second = merge(options, "id,v,ts,op", "1,b,5,u", "2,y,6,u");
    assertThat(second.count("ties_overwritten")).isOne();
    assertThat(merge(options, first).text()).contains("1 change tied", "id = 1", "--order-by");
    assertThat(current(contract)).containsExactly("1 a", "2 y");
  }
}
