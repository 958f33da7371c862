package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LongSummaryStatistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sizes follow bytes, whatever the first rows look like. */
class WideRowsTest extends OnLake {
  private static final long TARGET = 400_000;

  @ParameterizedTest
  @ValueSource(strings = {"i >= 35000", "i < 35000", "i >= 190000"})
  void filesKeepNearTheirTarget(String wide) {
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('write.target-file-size-bytes' = '%s') AS SELECT CASE WHEN %s THEN sha256(i::VARCHAR) || sha256((-i)::VARCHAR) END AS s FROM range(200000) r(i)",
        TARGET, wide);
    LongSummaryStatistics sizes =
        lake.files("t").stream().mapToLong(file -> new File(file).length()).summaryStatistics();
    assertThat(sizes.getMax()).isLessThan(2 * TARGET);
    assertThat(sizes.getAverage()).isGreaterThan(TARGET / 4.0);
    assertThat(lake.value("SELECT count(*) FROM t")).isEqualTo("200000");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 40_000})
  void rowsLargerThanTheMemoryAreLoadedAndSorted(int firstWide) {
    Path file = lake.write("wide.parquet", "");
    lake.run(
        "COPY (SELECT -i AS id, CASE WHEN i >= %1$s THEN repeat(md5(i::VARCHAR), 125) END AS s FROM range(%1$s + 40000) r(i)) TO '%2$s' (ROW_GROUP_SIZE 2048)",
        firstWide, file);
    try (Lake small =
        new Lake(lake.folder, new Settings().warehouse(lake.warehouse).memory(150L << 20))) {
      small.cadastre.load("t", file);
      small.cadastre.optimize("t", new OptimizeOptions().sort("id").force(true));
      assertThat(small.value("SELECT sum(length(s)) FROM t")).isEqualTo("160000000");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFullDiskIsNamedWithTheRemedy() throws IOException {
    Path full = Files.createSymbolicLink(lake.folder.resolve("full"), Path.of("/dev/full"));
    assertThatThrownBy(
            () ->
                lake.run(
                    "COPY (FROM range(100000)) TO '%s' (FORMAT parquet, USE_TMP_FILE false)", full))
        .hasMessageContainingAll("The disk is full", "--scratch")
        .hasMessageNotContaining("{");
  }
}
