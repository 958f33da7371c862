package dev.cadastre;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.TextFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatchMetricsTest extends OnLake {
  private Path file;

  @BeforeEach
  void createTable() {
    lake.run("CREATE TABLE t (id INT)");
    file = lake.folder.resolve("metrics/t.prom");
  }

  private void arrive(String name, String text) {
    lake.write("in/" + name, text).toFile().setLastModified(1000);
  }

  private MergeOptions options() {
    return new MergeOptions("id").metricsFile(file);
  }

  private Report watch(MergeOptions options) {
    return cadastre.watch("t", lake.folder.resolve("in").toString(), options);
  }

  private Map<String, Long> metrics() {
    return TextFiles.read(file, 1 << 20)
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.replace("cadastre_watch_", "").split("\\{table=\"t\"} "))
        .collect(toMap(parts -> parts[0], parts -> Long.valueOf(parts[1])));
  }

  @Test
  void theyAreWrittenAfterEachWave() {
    arrive("1.csv", "id\n1\n");
    arrive("2.csv", "id\n2\n3\n");
    List<Map<String, Long>> seen = new ArrayList<>();
    lake.onStep =
        step -> {
          if (step.startsWith("Finding")) {
            seen.add(metrics());
          }
        };
    watch(options().maxSize(1));
    assertThat(seen.get(seen.size() - 1))
        .containsEntry("running", 1L)
        .containsEntry("waves_total", 1L)
        .containsEntry("files_waiting", 1L);
    assertThat(metrics())
        .containsEntry("running", 0L)
        .containsEntry("failing", 0L)
        .containsEntry("files_waiting", 0L)
        .containsEntry("rows_inserted_total", 3L);
    assertThat(Folders.children(file.getParent())).containsExactly(file);
  }

  @Test
  void anIdleWatcherSucceedsAndAStoppedOneHasNotFailed() throws InterruptedException {
    Folders.create(lake.folder.resolve("in"));
    CompletableFuture<Report> watching =
        CompletableFuture.supplyAsync(() -> watch(options().every(Duration.ofMillis(100))));
    while (!watching.isDone()
        && (Files.notExists(file) || metrics().get("last_success_timestamp_seconds") == 0)) {
      Thread.sleep(20);
    }
    assertThat(metrics())
        .containsEntry("running", 1L)
        .containsEntry("last_wave_timestamp_seconds", 0L);
    cadastre.cancel();
    watching.join();
    assertThat(metrics()).containsEntry("running", 0L).containsEntry("failing", 0L);
  }

  @Test
  void aFailureKeepsTheTimeOfTheLastSuccess() {
    arrive("1.csv", "id\n1\n");
    watch(options());
    long success = metrics().get("last_success_timestamp_seconds");
    arrive("2.csv", "id,extra\n2,x\n");
    Lake.refuses(() -> watch(options()), "extra");
    assertThat(success).isPositive();
    assertThat(metrics())
        .containsEntry("failing", 1L)
        .containsEntry("failures_total", 1L)
        .containsEntry("files_waiting", 1L)
        .containsEntry("last_success_timestamp_seconds", success);
  }

  @Test
  void aRejectedFileBlocks() {
    arrive("1.csv", "id\none\n");
    arrive("2.csv", "id\n2\n");
    watch(options());
    assertThat(metrics())
        .containsEntry("blocked", 1L)
        .containsEntry("failing", 1L)
        .containsEntry("files_rejected_total", 1L)
        .containsEntry("files_waiting", 1L);
  }

  @Test
  void aSecondWatcherLeavesTheFirstOnesFileAlone() {
    arrive("1.csv", "id\n1\n");
    lake.interfere(
        "Finding",
        other -> {
          Lake.refuses(
              () -> other.cadastre.watch("t", lake.folder.resolve("in").toString(), options()),
              "Another watcher");
          assertThat(metrics()).containsEntry("running", 1L).containsEntry("failing", 0L);
        });
    watch(options());
  }

  @Test
  void aFileInTheWrongPlaceIsRefusedBeforeAnyMerge() {
    arrive("1.csv", "id\n1\n");
    Lake.refuses(() -> watch(options().metricsFile(lake.folder.resolve("in/t.prom"))), "outside");
    Path belowAFile = lake.write("plain", "").resolve("t.prom");
    assertThatThrownBy(() -> watch(options().metricsFile(belowAFile)))
        .hasMessageContaining("Cannot write");
    assertThat(lake.rows("FROM t")).isEmpty();
  }
}
