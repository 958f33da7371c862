package dev.cadastre.internal.folder;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.NotEmpty;
import org.junit.jupiter.api.Test;

class HivePathsTest {
  @Test
  void escapesAsHiveDoes() {
    assertThat(HivePaths.folder("team", "R/D")).isEqualTo("team=R%2FD");
    assertThat(HivePaths.folder("at", "2026-09-13 10:00")).isEqualTo("at=2026-09-13 10%3A00");
    assertThat(HivePaths.folder("city", "Orléans+")).isEqualTo("city=Orléans+");
    assertThat(HivePaths.folder("p", null)).isEqualTo("p=__HIVE_DEFAULT_PARTITION__");
  }

  @Test
  void onlyTheDefaultPartitionIsNull() {
    assertThat(HivePaths.value("p=__HIVE_DEFAULT_PARTITION__")).isNull();
    assertThat(HivePaths.value("p=null")).isEqualTo("null");
    assertThat(HivePaths.value("p=100%")).isEqualTo("100%");
  }

  @Property(tries = 300, seed = "1")
  void aFolderNameGivesBackItsColumnAndValue(
      @ForAll @NotEmpty @CharRange(to = '\u00ff') String column,
      @ForAll @CharRange(to = '\u00ff') String value) {
    String folder = HivePaths.folder(column, value);

    assertThat(folder).doesNotContain("/");
    assertThat(HivePaths.column(folder)).contains(column);
    assertThat(HivePaths.value(folder)).isEqualTo(value);
  }

  @Test
  void readsTheBucketFromAFileName() {
    assertThat(HivePaths.bucket(HivePaths.bucketFile(2, 3))).isEqualTo(2);
    assertThat(HivePaths.bucket("000012_0.gz")).isEqualTo(12);
    assertThat(HivePaths.bucket("part-00000-abc_00001.c000.parquet")).isEqualTo(-1);
  }
}
