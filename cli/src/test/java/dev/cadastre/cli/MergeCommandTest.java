package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MergeCommandTest extends OnLake {
  private Run merge(Object... arguments) {
    return Run.of(
        Stream.concat(
                Stream.of("-w", lake.warehouse, "merge", "t", "--key", "id"), Stream.of(arguments))
            .toArray());
  }

  @Test
  void aWatchFailsForAsLongAsARejectedFileHoldsOthersBack() {
    lake.run("CREATE TABLE t (id INT)");
    lake.write("in/1.csv", "id\none\n").toFile().setLastModified(1000);
    lake.write("in/2.csv", "id\n2\n").toFile().setLastModified(1000);
    Path inbox = lake.folder.resolve("in");
    assertThat(merge("--watch", inbox).exit()).isOne();
    assertThat(merge("--watch", inbox).exit()).isOne();
    assertThat(lake.rows("FROM t")).isEmpty();
    assertThat(merge("--watch", inbox, "--skip-rejected").exit()).isZero();
    assertThat(lake.rows("FROM t")).containsExactly("2");
  }

  @Test
  void optionsSettleEncodingsAndSources() throws IOException {
    lake.run("CREATE TABLE t (id INT, price DECIMAL(6,2), paid TIMESTAMP)");
    Path events =
        lake.write(
            "events.json",
            """
            {"op":"c","after":{"id":1,"price":"BBo=","paid":1000},"source":{"table":"sales"}}
            {"op":"d","before":{"id":1},"source":{"table":"refunds"}}
            """);
    Run run =
        merge(
            events, "--decode=price=base64:2,paid=millis", "--source-table=sales", "--format=json");
    assertThat(run.json().path("changes_applied").asInt()).isOne();
    assertThat(run.json().path("records_skipped").asInt()).isOne();
    assertThat(lake.rows("FROM t")).containsExactly("1 10.50 1970-01-01T00:00:01");
  }
}
