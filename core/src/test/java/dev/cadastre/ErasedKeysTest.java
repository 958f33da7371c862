package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.MergeOptions.Contract;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ErasedKeysTest extends OnChanges {
  @BeforeEach
  void createTable() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
  }

  /** An event's time, in seconds, that lies after any erasure so far. */
  private static long soon() {
    return (System.currentTimeMillis() - START) / 1000 + 60;
  }

  private void erase(String condition) {
    cadastre.erase("t", EraseOptions.where(condition));
  }

  @ParameterizedTest
  @EnumSource
  void replayedEventsStayOutAndNewerOnesComeIn(Contract contract) {
    String[] events = {
      event("c", row(1, "kept"), postgres(1)),
      event("c", row(2, "secret"), postgres(2)),
      event("u", row(2, "secret"), postgres(3))
    };
    merge(byId().contract(contract), events);
    erase("v = 'secret'");
    file("in/again.json", events[0], sent(9000, events[1]), sent(9000, events[2]));
    Report report = watch(byId().contract(contract).horizon(Duration.ofMillis(1)));
    assertThat(report.count("changes_erased")).isEqualTo(2);
    assertThat(lake.rows("SELECT v FROM t")).containsExactly("kept");
    merge(byId().contract(contract), event("c", row(2, "another"), postgres(40, soon())));
    merge(byId().contract(contract), events);
    assertThat(lake.rows("SELECT v FROM t ORDER BY id")).containsExactly("kept", "another");
  }

  @ParameterizedTest
  @EnumSource
  void orderedRowsStayOutAndNewerOnesComeIn(Contract contract) {
    MergeOptions options = byId().orderBy("n").contract(contract);
    merge(options, "id,v,n", "1,kept,1", "2,secret,8", "2,secret,9");
    cadastre.erase("t", EraseOptions.keys(file("keys.csv", "id", "2")));
    cadastre.erase("t", EraseOptions.keys(file("again.csv", "id", "2")));
    Report report = merge(options, "id,v,n", "2,secret,8", "2,secret,9");
    assertThat(fates(report)).containsExactly(0, 0, 0, 0, 2);
    merge(options, "id,v,n", "2,another,10");
    assertThat(current(contract)).containsExactly("1 kept", "2 another");
  }

  @Test
  void withoutAnOrderOnlyTheUserCanLetAKeyBackIn() {
    merge(byId(), "id,v", "1,secret", "2,old secret");
    merge(byId(), "id,v", "2,kept");
    erase("v LIKE '%secret'");
    assertThat(merge(byId(), "id,v", "1,secret", "2,changed").text())
        .contains("1 erased", "--allow-erased");
    assertThat(lake.rows("FROM t")).containsExactly("2 changed");
    merge(byId().allowErased(true), "id,v", "1,another");
    merge(byId(), "id,v", "1,changed too");
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 changed too", "2 changed");
  }

  @Test
  void aRowThatOnlyTheHistoryHeldStaysOutAfterASecondErasureAndAWiderKey() {
    merge(byId(), "id,v", "1,secret", "2,other");
    lake.run("DELETE FROM t WHERE id = 1");
    erase("v = 'secret'");
    erase("v = 'other'");
    lake.run("ALTER TABLE t ALTER COLUMN id TYPE BIGINT");
    cadastre.maintain(new MaintainOptions());
    assertThat(merge(byId(), "id,v", "1,secret", "2,other").count("changes_erased")).isEqualTo(2);
  }

  @Test
  void aReplayThatRacesAnErasureIsPlannedAgain() {
    merge(byId(), "id,v", "1,kept");
    Path keys = file("keys.csv", "id", "2");
    lake.interfere("Finding", other -> other.cadastre.erase("t", EraseOptions.keys(keys)));
    assertThat(merge(byId(), "id,v", "2,secret").count("changes_erased")).isOne();
  }

  @Test
  void anErasureStopsAMergeThatWasPlannedBeforeIt() {
    merge(byId().orderBy("n").contract(Contract.APPEND_ONLY), "id,v,n", "1,secret,5");
    lake.interfere("Reading", other -> other.cadastre.erase("t", EraseOptions.where("id = 1")));
    merge(byId().orderBy("n").contract(Contract.APPEND_ONLY), "id,v,n", "1,secret,4");
    assertThat(lake.rows("FROM t")).isEmpty();
  }

  @Test
  void noPageOfTheLedgerKeepsAnErasedKeyInClear() {
    MergeOptions byName = new MergeOptions("v").orderBy("n");
    merge(byName, "id,v,n", "1,kept,5", "2,secret,5");
    erase("id = 2");
    List<String> pages =
        lake.rows(
            "SELECT p::VARCHAR FROM read_parquet('%s/default/t/_cadastre/*', union_by_name = true) p",
            lake.warehouse);
    assertThat(pages)
        .anyMatch(row -> row.contains("kept"))
        .noneMatch(row -> row.contains("secret"));
    assertThat(fates(merge(byName, "id,v,n", "9,kept,4", "2,secret,5")))
        .containsExactly(0, 0, 1, 0, 1);
  }

  @ParameterizedTest
  @EnumSource
  void aBacklogOfEventsFromBeforeTheErasureStaysOut(Contract contract) {
    MergeOptions options = byId().contract(contract);
    merge(options, event("c", row(1, "secret"), postgres(1)));
    erase("id = 1");
    String pending = event("u", row(1, "secret too"), postgres(2));
    assertThat(fates(merge(options, pending))).containsExactly(0, 0, 0, 0, 1);
    merge(options, event("c", row(1, "another"), postgres(3, soon())));
    merge(options, pending);
    assertThat(lake.rows("SELECT v FROM t")).containsExactly("another");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " 10:00:00", " 10:00:00+02:00"})
  void aBacklogOfDatedRowsStaysOutUnlessItsKeyOutlivedTheErasure(String time) {
    MergeOptions options = byId().orderBy("at");
    merge(options, "id,v,at", "1,secret,2024-01-01" + time, "2,secret,2024-01-01" + time);
    merge(options, "id,v,at", "2,kept,2024-01-02" + time);
    erase("v = 'secret'");
    Report report = merge(options, "id,v,at", "1,x,2024-01-03" + time, "2,new,2024-01-03" + time);
    assertThat(fates(report)).containsExactly(1, 0, 0, 0, 1);
    merge(options, "id,v,at", "1,another,2999-01-01" + time);
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 another", "2 new");
  }
}
