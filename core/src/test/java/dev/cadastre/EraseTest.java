package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EraseTest extends OnLake {
  @BeforeEach
  void createWithHistory() {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.update.mode' = 'merge-on-read') AS SELECT i AS id, 'person' || i AS name FROM range(50) r(i); UPDATE t SET name = name || '!' WHERE id = 7; INSERT INTO t VALUES (99, 'other')");
  }

  private long copiesOnDisk() {
    return Long.parseLong(
        lake.value(
            "SELECT count(*) FROM read_parquet('%s/default/t/data/*.parquet', union_by_name = true) WHERE id = 7",
            lake.warehouse));
  }

  @Test
  void rowsLeaveOldSnapshotsAndMaskedFilesToo() {
    assertThat(cadastre.erase("t", EraseOptions.where("id = 7").dryRun(true)).text())
        .contains("2 rows", "would be lost: 3 of 3");
    assertThat(copiesOnDisk()).isEqualTo(2);
    Report receipt = cadastre.erase("t", EraseOptions.keys(lake.write("keys.csv", "id\n7\n")));
    assertThat(receipt.values()).containsEntry("complete", true);
    assertThat(receipt.text()).contains("bounds", "query log", "caches");
    assertThat(copiesOnDisk()).isZero();
    assertThat(lake.rows("FROM t")).hasSize(50);
  }

  @Test
  void aTagOrAStrayCopyFailsTheErasure() throws IOException {
    Table table = lake.iceberg("t");
    table.manageSnapshots().createTag("audit", table.currentSnapshot().snapshotId()).commit();
    Path original = Path.of(lake.files("t").get(0));
    Files.copy(original, original.resolveSibling("copy.parquet"));
    Report receipt = cadastre.erase("t", EraseOptions.where("id = 7"));
    assertThat(receipt.values()).containsEntry("complete", false);
    assertThat(receipt.text()).contains("tag or branch audit", "copy.parquet");
    assertThat(lake.rows("FROM t WHERE id = 7")).isEmpty();
  }
}
