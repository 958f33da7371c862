package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.Folders;
import java.util.List;
import org.junit.jupiter.api.Test;

class AlertsTest extends OnLake {
  private List<String> alerts() {
    return cadastre.status("t").list("tables").get(0).list("alerts").stream()
        .map(alert -> alert.string("kind"))
        .toList();
  }

  private void assertRoutineBacklog() {
    TableStatus status = cadastre.status("t").as(TableStatus.class);
    assertThat(status.problems()).isNotEmpty();
    assertThat(status.alerts()).isEmpty();
  }

  private void assertPagesUntilMaintained(String kind) {
    assertThat(alerts()).containsExactly(kind);
    assertThat(cadastre.status().values()).containsEntry("needs_attention", true);
    cadastre.maintain("t", new MaintainOptions());
    assertThat(cadastre.status().values()).containsEntry("needs_attention", false);
  }

  private void set(String policy, String value) {
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.%s' = '%s')", policy, value);
  }

  @Test
  void smallFilesPageOnlyOnceTheyHaveWaited() {
    for (String format : List.of("", "USING DELTA")) {
      lake.run("CREATE TABLE t (a INT) " + format + "; INSERT INTO t VALUES (1)".repeat(4));
      assertRoutineBacklog();
      set("alert-after", "0s");
      set("enabled", "false");
      assertRoutineBacklog();
      set("enabled", "true");
      assertPagesUntilMaintained("maintenance_stopped");
      lake.run("DROP TABLE t PURGE");
    }
  }

  @Test
  void newWorkOnAnOldTableDoesNotPage() throws InterruptedException {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'history.expire.max-snapshot-age-ms' = '1') AS FROM range(100) r(i)");
    set("alert-after", "3s");
    Thread.sleep(3100);
    lake.run("DELETE FROM t WHERE i < 15");
    assertRoutineBacklog();
  }

  @Test
  void snapshotsThatNobodyExpiresPage() throws InterruptedException {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1') AS SELECT 1 AS a; INSERT INTO t VALUES (2)");
    Thread.sleep(5);
    assertRoutineBacklog();
    set("alert-after", "0s");
    assertPagesUntilMaintained("maintenance_stopped");
  }

  @Test
  void masksPageFarBeyondThePolicy() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS FROM range(100) r(i); DELETE FROM t WHERE i < 15");
    assertRoutineBacklog();
    lake.run("DELETE FROM t WHERE i < 35");
    assertPagesUntilMaintained("masks_piled_up");
  }

  @Test
  void retentionPagesOnlyWhenLongOverdue() {
    lake.run(
        "CREATE TABLE t (day DATE) PARTITIONED BY (day); INSERT INTO t VALUES (current_date - 31)");
    set("retention", "30d");
    assertRoutineBacklog();
    lake.run("INSERT INTO t VALUES (current_date - 40)");
    assertPagesUntilMaintained("retention_overdue");
  }

  @Test
  void readsPageWhenTheyHaveClearlyDegraded() {
    lake.run("CREATE TABLE t AS SELECT hash(i) % 1000 AS a FROM range(20000) r(i)");
    cadastre.optimize("t", new OptimizeOptions().sort("a").targetFileRows(1000));
    String insert = "INSERT INTO t SELECT hash(i) %% 1000 FROM range(%s) r(i);";
    lake.run(insert.formatted(50).repeat(4));
    assertRoutineBacklog();
    lake.run(insert.formatted(400).repeat(12));
    assertPagesUntilMaintained("reads_degraded");
  }

  @Test
  void anUnreadableTablePages() {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    Folders.delete(lake.warehouse.resolve("default/t/metadata"));
    Report status = cadastre.status();
    assertThat(status.values()).containsEntry("needs_attention", true);
    assertThat(status.list("tables").get(0).list("alerts").get(0).string("kind"))
        .isEqualTo("unreadable");
  }

  @Test
  void aWrongLimitIsRefused() {
    lake.run("CREATE TABLE t (a INT)");
    Lake.refuses(() -> set("alert-after", "soon"), "soon");
  }
}
