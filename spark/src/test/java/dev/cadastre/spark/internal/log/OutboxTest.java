package dev.cadastre.spark.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.cadastre.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutboxTest {
  @TempDir Path folder;

  private final Outbox outbox = new Outbox();

  private void add(Path to, String query) {
    outbox.add(
        to.toString(),
        Configuration::new,
        JsonNodeFactory.instance.objectNode().put("query", query),
        Duration.ofHours(1));
  }

  private static List<String> lines(Path root) throws IOException {
    List<String> lines = new ArrayList<>();
    for (Path file : Lake.filesUnder(root)) {
      assertThat(file.toString()).doesNotEndWith(".tmp");
      if (!file.getFileName().toString().startsWith(".")) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    return lines;
  }

  @Test
  void whatWaitsIsWrittenAtTheEnd() throws IOException {
    add(folder, "SELECT 1");
    assertThat(folder).isEmptyDirectory();
    outbox.close();
    assertThat(lines(folder)).containsExactly("{\"query\":\"SELECT 1\"}");
  }

  @Test
  void whileStorageFailsMemoryIsBoundedAndLossesAreCounted() throws IOException {
    Path blocked = Files.writeString(folder.resolve("blocked"), "");
    String megabyte = "x".repeat(1 << 20);
    for (int i = 0; i < 20; i++) {
      add(blocked, megabyte);
    }
    Files.delete(blocked);
    add(blocked, "SELECT 1");
    outbox.close();
    assertThat(lines(blocked)).hasSize(16).contains("{\"query\":\"SELECT 1\",\"lost_before\":5}");
  }
}
