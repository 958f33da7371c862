package dev.cadastre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.MergeOptions.Contract;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EventOrderTest extends OnChanges {
  @BeforeEach
  void createTable() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
  }

  @ParameterizedTest
  @EnumSource
  void aNewServersChangesFollowTheOldOnes(Contract contract) {
    String old = event("c", row(1, "old"), mysql(7, 900, 500, 0));
    merge(byId().contract(contract), old, event("c", row(2, "old"), mysql(7, 900, 600, 0)));
    merge(
        byId().contract(contract),
        event("u", row(1, "new"), mysql(8, 1, 10, 300)),
        event("d", "`id`:2", mysql(8, 1, 20, 300)));
    assertThat(fates(merge(byId().contract(contract), old))).containsExactly(0, 0, 0, 1, 0);
    assertThat(
            fates(merge(byId().contract(contract), event("u", row(1, "x"), mysql(7, 901, 4, 9)))))
        .containsExactly(0, 0, 1, 0, 0);
    assertThat(current(contract)).containsExactly("1 new");
  }

  @ParameterizedTest
  @EnumSource
  void aChangeThatIsSentAfterASnapshotsRowFollowsIt(Contract contract) {
    merge(
        byId().contract(contract),
        sent(500, event("r", row(1, "incremental"), postgres(null, 500))),
        sent(500, event("r", row(2, "initial"), postgres(80, 500))),
        sent(11, event("c", row(3, "stale"), postgres(10))));
    // The connector lags, and the second transaction was open as the snapshot began.
    merge(
        byId().contract(contract),
        sent(501, event("u", row(1, "new"), postgres(90, 100))),
        sent(501, event("u", row(2, "new"), postgres(70, 100))),
        sent(502, event("r", row(3, "repaired"), postgres(null, 502))));
    assertThat(current(contract)).containsExactly("1 new", "2 new", "3 repaired");
  }

  @ParameterizedTest
  @EnumSource
  void anyOrderOfArrivalWithRepeatsEndsAsTheSourceDid(Contract contract) {
    Random random = new Random(contract.ordinal());
    Map<Integer, String> source = new TreeMap<>();
    List<String> events = new ArrayList<>();
    for (int step = 0; step < 60; step++) {
      int id = random.nextInt(8);
      String log = mysql(step / 20 + 1, 9 - step / 20, step, step / 3 + step / 20);
      if (random.nextInt(4) == 0) {
        source.remove(id);
        events.add(event("d", "`id`:" + id, log));
      } else {
        source.put(id, id + " v" + step);
        events.add(event("u", row(id, "v" + step), log));
      }
    }
    events.addAll(List.copyOf(events.subList(25, 55)));
    Collections.shuffle(events, random);
    for (int from = 0; from < 90; from += 18) {
      Report report =
          merge(byId().contract(contract), events.subList(from, from + 18).toArray(String[]::new));
      assertThat(fates(report)).allMatch(count -> count >= 0);
      assertThat(report.count("changes_read")).isEqualTo(18);
    }
    assertThat(current(contract)).containsExactlyElementsOf(source.values());
  }

  @Test
  void aSnapshotOfMySqlNamesNoServer() {
    merge(byId(), event("r", row(1, "read"), mysql(0, 50, 100, 3600)));
    merge(byId(), event("u", row(1, "changed meanwhile"), mysql(7, 50, 200, 10)));
    assertThat(lake.rows("FROM t")).containsExactly("1 changed meanwhile");
    merge(byId(), event("r", row(1, "read from a new server"), mysql(0, 1, 4, 9000)));
    assertThat(lake.rows("FROM t")).containsExactly("1 read from a new server");
  }

  @Test
  void anOrderThatCannotBeToldIsRefused() {
    merge(byId(), event("c", row(1, "a"), mysql(7, 900, 500, 0)));
    String restarted = event("u", row(1, "b"), mysql(7, 1, 4, 3600));
    Lake.refuses(() -> merge(byId(), restarted), "started anew", "--order-by _cdc_time");
    Lake.refuses(
        () -> merge(byId(), event("u", row(1, "b"), mysql(8, 901, 4, 0))), "different logs");
    merge(byId().orderBy("_cdc_time"), restarted);
    assertThat(lake.rows("FROM t")).containsExactly("1 b");
  }

  @Test
  void theOffsetsOfSqlServerAndOracleOrderTheirEvents() {
    String server = "`commit_lsn`:`00000027:%s:0005`,`change_lsn`:%s,`event_serial_no`:%s";
    merge(
        byId(),
        event("u", row(1, "third"), server.formatted("00000a10", "`00000027:00000a10:0002`", 10)),
        event("u", row(1, "second"), server.formatted("00000a10", "`00000027:00000a10:0002`", 2)),
        event("r", row(1, "first"), server.formatted("00000998", null, null)));
    String oracle = "`scn`:`1000`,`commit_scn`:`1002`";
    String first = sent(1, event("c", row(2, "first"), oracle));
    merge(byId(), event("r", row(2, "read"), "`scn`:`999`,`commit_scn`:null"), first);
    merge(byId(), sent(2, event("u", row(2, "second"), oracle)));
    merge(byId(), first);
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 third", "2 second");
  }

  @Test
  void historyIsDatedByTheEvents() {
    merge(
        byId().contract(Contract.SCD2),
        event("c", row(1, "a"), postgres(10)),
        event("d", "`id`:1", postgres(30)));
    merge(byId().contract(Contract.SCD2), event("u", row(1, "b"), postgres(20)));
    assertThat(lake.rows("SELECT v, second(valid_from), second(valid_to) FROM t ORDER BY v"))
        .containsExactly("a 30 40", "b 40 50");
  }

  @Test
  void aDeleteIsDatedByItsEventWhenAColumnGivesTheOrder() {
    lake.run("ALTER TABLE t ADD COLUMN updated TIMESTAMP");
    MergeOptions options = byId().orderBy("updated").contract(Contract.SCD2);
    merge(options, event("c", row(1, "a") + ",`updated`:" + START, postgres(1)));
    merge(options, event("d", "`id`:1,`updated`:0", postgres(10)));
    assertThat(lake.rows("SELECT valid_from, valid_to, is_current FROM t"))
        .containsExactly("2023-11-14T22:13:20 2023-11-14T22:13:30 false");
    Lake.refuses(
        () -> merge(byId().orderBy("v"), event("d", row(1, "a"), postgres(11))),
        "Leave out --order-by");
    String inLocalTime =
        event("c", row(2, "b") + ",`updated`:" + (START + 7_200_000), postgres(12));
    Lake.refuses(
        () -> merge(options, inLocalTime, event("d", "`id`:3", postgres(13))), "'updated'");
  }

  @Test
  void aConditionForDeletesAddsToTheEventsOwn() {
    merge(byId(), event("c", row(1, "a"), postgres(1)), event("c", row(2, "b"), postgres(2)));
    merge(
        byId().deleteWhen("v = 'gone'"),
        event("d", "`id`:1", postgres(3)),
        event("u", row(2, "gone"), postgres(4)));
    assertThat(lake.rows("FROM t")).isEmpty();
  }

  @Test
  void aLedgerOfVersionOneStillHolds() {
    Path page = lake.write("warehouse/default/t/_cadastre/ledger-1.parquet", "");
    long now = System.currentTimeMillis();
    lake.run(
        """
        COPY (FROM (VALUES (1, 'p 00000000000000000500', true, %1$s), (2, 'p 0000000%2$s', false, %1$s))
          v(id, o, deleted, noted))
        TO '%3$s' (FIELD_IDS {id: 1, o: 2000000003, deleted: 2000000000, noted: 2000000001})""",
        now, START + 100_000, page);
    String signature =
        UUID.nameUUIDFromBytes("c1 _cdc_position".getBytes(UTF_8)).toString().substring(0, 8);
    lake.iceberg("t")
        .updateProperties()
        .set(
            "cadastre.merge.ledger.1",
            "v1 %s %s %s %s".formatted(signature, now, page.toFile().length(), page))
        .commit();
    merge(
        byId(),
        event("u", row(1, "late"), postgres(499)),
        event("u", row(2, "after a snapshot"), postgres(200)));
    assertThat(lake.rows("FROM t")).containsExactly("2 after a snapshot");
    merge(byId(), event("c", row(1, "back"), postgres(501)));
    assertThat(lake.rows("FROM t")).hasSize(2);
  }

  @Test
  void changesOfOneSecondKeepTheirVersionsInTheOrderOfTheLog() {
    MergeOptions options = byId().contract(Contract.SCD2);
    String[] events = {
      event("u", row(1, "b"), mysql(7, 1, 20, 0)), event("c", row(1, "a"), mysql(7, 1, 10, 0))
    };
    merge(options, events);
    assertThat(fates(merge(options, events))).containsExactly(0, 0, 0, 2, 0);
    merge(options, event("u", row(1, "c"), mysql(7, 1, 30, 0)));
    merge(options, event("u", row(1, "e"), mysql(7, 1, 50, 5)));
    merge(options, event("u", row(1, "d"), mysql(7, 1, 40, 0)));
    Report wedged = merge(options, event("u", row(1, "no room"), mysql(7, 1, 15, 0)));
    assertThat(fates(wedged)).containsExactly(0, 0, 1, 0, 0);
    assertThat(lake.rows("SELECT v, epoch_us(valid_from) - 1000 * %s FROM t ORDER BY 2", START))
        .containsExactly("a 0", "b 1", "c 2", "d 3", "e 5000000");
  }
}
