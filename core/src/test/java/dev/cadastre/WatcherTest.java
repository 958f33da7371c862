package dev.cadastre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.MergeOptions.Contract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatcherTest extends OnChanges {
  private static final String EXPIRING =
      "TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1')";

  @BeforeEach
  void createTable() {
    lake.run("CREATE TABLE t (id INT, v STRING NOT NULL) " + EXPIRING);
  }

  private Report watchStaging() {
    return cadastre.watch("t", "staging", byId());
  }

  @Test
  void eachFileIsMergedOnceAcrossExpiryAndRemoval() throws IOException {
    Path first = file("in/1.csv", "id,v", "1,a", "2,c");
    file("in/2.csv", "id,v", "1,b");
    List.of("3.csv.tmp", ".4.csv", "_5.csv").forEach(name -> file("in/" + name, "id,v", "9,half"));
    lake.interfere(
        "Finding",
        other ->
            Lake.refuses(
                () -> other.cadastre.watch("t", first.getParent().toString(), byId()),
                "Another watcher"));
    assertThat(watch(byId()).values())
        .containsEntry("files_merged", 2L)
        .containsEntry("changes_superseded", 1L)
        .containsEntry("complete", true);
    Files.delete(first);
    file("in/6.csv", "id,v", "6,d");
    watch(byId());
    lake.run("DELETE FROM t WHERE id = 2");
    cadastre.maintain(new MaintainOptions());
    file("in/1.csv", "id,v", "1,a", "2,c").toFile().setLastModified(5000);
    assertThat(watch(byId()).count("waves")).isZero();
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 b", "6 d");
    assertThat(lake.iceberg("t").properties().get("cadastre.merge.inboxes")).endsWith("%2Fin");
  }

  @Test
  void onlyFilesThatLeftEveryWatchedFolderAreEverForgotten() {
    String other = file("other/1.csv", "id,v", "1,a").getParent().toString();
    cadastre.watch("t", other, byId());
    String property = "cadastre.merge.progress.files";
    String many = lake.iceberg("t").properties().get(property) + " departed".repeat(2500);
    lake.iceberg("t").updateProperties().set(property, many).commit();
    file("in/2.csv", "id,v", "1,b");
    watch(byId());
    assertThat(lake.iceberg("t").properties().get(property).split(" ", -1)).hasSize(2003);
    assertThat(cadastre.watch("t", other, byId()).count("waves")).isZero();
  }

  @Test
  void aWaveThatIsCutShortIsMergedByTheNextPass() {
    file("in/1.csv", "id,v,n", "1,a,1");
    MergeOptions options = byId().orderBy("n").contract(Contract.APPEND_ONLY);
    lake.onStep = step -> cadastre.cancel();
    assertThat(watch(options).values()).containsEntry("complete", false);
    lake.onStep = step -> {};
    watch(options);
    assertThat(lake.rows("FROM t")).containsExactly("1 a 1");
  }

  @Test
  void laterFilesWaitUntilARejectedOneIsCorrected() {
    file("in/1.csv", "id,v", "1,a");
    file("in/2.csv", "id,v", "x,bad");
    file("in/3.csv", "id,v", "2,last");
    assertThat(watch(byId().every(Duration.ofHours(1))).values())
        .containsEntry("files_merged", 1L)
        .containsEntry("files_rejected", 1L)
        .containsEntry("complete", false);
    assertThat(lake.folder.resolve("in/_rejected/2.csv.reason.txt"))
        .content()
        .contains("line 2", "'id'");
    Report blocked = watch(byId());
    assertThat(blocked.values())
        .containsEntry("files_waiting", 1L)
        .containsEntry("complete", false);
    assertThat(blocked.text()).contains("2.csv", "--skip-rejected");
    file("in/2.csv", "id,v", "2,corrected");
    assertThat(watch(byId()).values()).containsEntry("complete", true);
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 a", "2 last");
  }

  @Test
  void aGapIsPassedOnlyWhenAskedOrOnceItsFileIsGone() throws IOException {
    file("in/1.csv", "id,v", "1,a");
    file("in/2.jsonl", "{`id`:2,`v`:");
    file("in/3.csv", "v", "keyless");
    file("in/4.csv", "id,v", "4,d");
    assertThat(watch(byId()).count("files_rejected")).isOne();
    Files.delete(lake.folder.resolve("in/_rejected/2.jsonl"));
    assertThat(watch(byId().skipRejected(true)).values())
        .containsEntry("files_rejected", 1L)
        .containsEntry("complete", false);
    assertThat(watch(byId()).values()).containsEntry("complete", true);
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 a", "4 d");
  }

  @Test
  void aFaultOfTheCommandOrTheTableRejectsNoFile() throws IOException {
    Path good = file("in/1.csv", "id,v", "1,a");
    for (MergeOptions wrong :
        List.of(
            byId().contract(Contract.APPEND_ONLY),
            byId().contract(Contract.SCD2),
            byId().orderBy("missing"),
            byId().deleteWhen("missing = 1"),
            byId().deleteWhen("v::INT = 1"),
            byId().where("missing = 1"),
            byId().reading(new LoadOptions().separator(';')))) {
      Lake.refuses(() -> watch(wrong.skipRejected(true)), "1.csv stays where it is");
    }
    Path wider = file("in/2.csv", "id,v,more", "1,b,c");
    Lake.refuses(() -> watch(byId()), "--add-columns");
    assertThat(lake.rows("FROM t")).containsExactly("1 a");
    Path data = Path.of(lake.files("t").get(0));
    Files.write(data, new byte[(int) Files.size(data)]);
    assertThatThrownBy(() -> watch(adding())).isInstanceOf(CadastreException.class);
    assertThat(List.of(good, wider)).allMatch(Files::exists);
  }

  @Test
  void aFileWithoutChangesIsNoFault() {
    file("in/1.csv", "id,v");
    file("in/2.json", "[]");
    file("in/3.csv", "id,v", "1,a");
    assertThat(watch(byId().maxSize(1)).count("files_merged")).isEqualTo(3);
  }

  @Test
  void aFileWaitsForAnEarlierOneThatIsStillBeingWritten() {
    long now = System.currentTimeMillis();
    Path slow = file("in/1.csv", "id,v", "1,first");
    slow.toFile().setLastModified(now + 10_000);
    file("in/2.csv", "id,v", "1,second").toFile().setLastModified(now - 10_000);
    assertThat(watch(byId()).count("waves")).isZero();
    slow.toFile().setLastModified(now - 5_000);
    watch(byId());
    assertThat(lake.rows("FROM t")).containsExactly("1 second");
  }

  @Test
  void whatVersionOneMergedOrRejectedStaysSo() throws NoSuchAlgorithmException {
    file("in/1.csv", "id,v", "1,merged before");
    file("in/_rejected/2.csv", "id,v", "x,bad");
    file("in/_rejected/2.csv.reason.txt", "It is bad.");
    file("in/3.csv", "id,v", "3,new");
    byte[] hash =
        MessageDigest.getInstance("SHA-256")
            .digest("1.csv\0id,v\n1,merged before\n".getBytes(UTF_8));
    String progress = "v1 " + Base64.getUrlEncoder().encodeToString(Arrays.copyOf(hash, 12));
    lake.iceberg("t").updateProperties().set("cadastre.merge.progress.files", progress).commit();
    assertThat(watch(byId()).values()).containsEntry("complete", true);
    assertThat(lake.rows("FROM t")).containsExactly("3 new");
  }

  @Test
  void aStagingTableIsMergedFromWhereItWasLeft() {
    lake.run("CREATE TABLE staging AS FROM (VALUES (1, 'a'), (2, 'b')) v(id, v)");
    watchStaging();
    lake.run("DELETE FROM t; DELETE FROM staging WHERE id = 1");
    lake.run("INSERT INTO staging VALUES (3, 'c'); OPTIMIZE staging");
    watchStaging();
    assertThat(lake.rows("FROM t")).containsExactly("3 c");
  }

  @Test
  void aStagingTableWhoseRowsChangeIsRefusedWithAWayOn() {
    lake.run("CREATE TABLE staging AS SELECT 1 AS id, 'a' AS v");
    watchStaging();
    lake.run("UPDATE staging SET v = 'b'; INSERT INTO staging VALUES (2, 'c')");
    String remedy =
        "UNSET TBLPROPERTIES ('cadastre.merge.progress." + lake.iceberg("staging").uuid() + "')";
    Lake.refuses(this::watchStaging, "did not only append", remedy);
    lake.run("ALTER TABLE t " + remedy);
    watchStaging();
    assertThat(lake.rows("FROM t ORDER BY id")).containsExactly("1 b", "2 c");
  }

  @Test
  void maintenanceKeepsTheSnapshotsThatAWatcherStillNeeds() {
    lake.run("CREATE TABLE staging " + EXPIRING + " AS SELECT 1 AS id, 'a' AS v");
    watchStaging();
    lake.run("INSERT INTO staging VALUES (2, 'b'); INSERT INTO staging VALUES (3, 'c')");
    lake.run("ALTER TABLE t RENAME TO moved");
    cadastre.maintain(new MaintainOptions());
    lake.run("ALTER TABLE moved RENAME TO t");
    assertThat(watchStaging().count("rows_inserted")).isEqualTo(2);
    cadastre.maintain(new MaintainOptions());
    assertThat(lake.snapshots("staging")).isOne();
  }

  @Test
  void anErasuresReceiptNamesTheWatchedFolder() {
    Path file = file("in/1.csv", "id,v", "1,a");
    watch(byId());
    assertThat(cadastre.erase("t", EraseOptions.where("id = 1")).text())
        .contains("watched folders", file.getParent().toString());
  }

  @Test
  void aWaveThatAWatcherOnAnotherMachineTookLandsOnce() {
    String inbox = file("in/1.csv", "id,v", "1,a").getParent().toString();
    MergeOptions appending = byId().contract(Contract.APPEND_ONLY).orderBy("v");
    // Another state folder has other locks, as another machine has.
    Settings remote =
        new Settings()
            .catalog(
                "cadastre",
                Map.of(
                    "uri",
                    "jdbc:sqlite:" + lake.warehouse.resolve("catalog.db"),
                    "warehouse",
                    lake.warehouse.toString(),
                    "cadastre.state",
                    lake.folder + "/remote"));
    lake.interfere(
        "Checking",
        unused -> {
          try (Lake other = new Lake(lake.folder, remote)) {
            other.cadastre.watch("t", inbox, appending);
          }
        });
    assertThatThrownBy(() -> cadastre.watch("t", inbox, appending))
        .hasMessageContaining("another machine");
    assertThat(lake.rows("FROM t")).containsExactly("1 a");
  }

  @Test
  void aWaveThatWasKilledBeforeItLandedIsMergedOnceByTheNextRun() {
    file("in/1.csv", "id,v", "1,a");
    lake.killBeforeLanding(() -> watch(byId()));
    assertThat(lake.rows("FROM t")).isEmpty();
    assertThat(watch(byId()).count("files_merged")).isEqualTo(1);
    assertThat(watch(byId()).count("files_merged")).isZero();
    assertThat(lake.rows("FROM t")).containsExactly("1 a");
  }

  @Test
  void whatAnOptionOrAnAlteredTableMendsRejectsNoFile() {
    lake.run("ALTER TABLE t ADD COLUMNS (n BIGINT, day DATE)");
    file("in/1.json", event("c", row(1, "a") + ",`n`:`BBo=`", postgres(1)));
    Lake.refuses(() -> watch(byId()), "--decode n=", "stays where it is");
    watch(byId().decode("n", "base64:0"));
    file("in/2.jsonl", "{`id`:2,`v`:null}");
    Lake.refuses(() -> watch(byId()), "DROP NOT NULL", "stays where it is");
    lake.run("ALTER TABLE t ALTER COLUMN v DROP NOT NULL");
    file("in/3.csv", "id,n", "3,NA");
    Lake.refuses(() -> watch(byId()), "--null 'NA'", "stays where it is");
    watch(byId().reading(new LoadOptions().nullTexts(List.of("NA"))));
    assertThat(lake.rows("SELECT id, n FROM t ORDER BY id"))
        .containsExactly("1 1050", "2 null", "3 null");
    file("in/4.csv", "4,d");
    Lake.refuses(() -> watch(byId()), "--header-line 0", "stays where it is");
    file("in/4.csv", "id,day", "4,2026-01-01 10:00:00");
    Lake.refuses(() -> watch(byId()), "widen the column", "stays where it is");
  }
}
