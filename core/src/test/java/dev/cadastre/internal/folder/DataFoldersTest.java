package dev.cadastre.internal.folder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DataFoldersTest {
  @TempDir Path folder;

  @Test
  void listsDataFilesAtAnyDepthWithoutHiddenOnes() throws IOException {
    touch("b.parquet", "p=1/a", "_p=2/a", "_SUCCESS", ".a.crc", "_temporary/0/a", "metadata/notes");

    assertThat(DataFolders.files(folder))
        .extracting(file -> folder.relativize(file.path()).toString())
        .containsExactly("_p=2/a", "b.parquet", "metadata/notes", "p=1/a");
  }

  @ParameterizedTest
  @CsvSource({
    "t/_delta_log/00000000000000000000.json, Delta Lake",
    "t/.hoodie/hoodie.properties, Hudi",
    "t/metadata/00001-abc.metadata.json, Iceberg",
    "t/data/p=1/delta_0000001_0000001_0000/bucket_00000, Hive ACID",
    "t/data/p=1/base_0000007/bucket_00000, Hive ACID"
  })
  void refusesATableFormatFromAboveAndFromWithin(String marker, String format) throws IOException {
    touch(marker, "t/data/p=1/a.parquet");

    for (String start : List.of("", "t", "t/data/p=1")) {
      assertThatThrownBy(() -> DataFolders.files(folder.resolve(start)))
          .hasMessageContaining(format + " table");
    }
  }

  private void touch(String... files) throws IOException {
    for (String file : files) {
      Files.createDirectories(folder.resolve(file).getParent());
      Files.createFile(folder.resolve(file));
    }
  }
}
