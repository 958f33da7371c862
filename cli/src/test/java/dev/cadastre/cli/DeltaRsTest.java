package dev.cadastre.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import dev.cadastre.servers.Programs;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A Delta table that delta-rs and Cadastre take turns to write. */
class DeltaRsTest extends OnLake {
  private String path;

  private String deltaRs(String action, int number) throws Exception {
    Process python =
        new ProcessBuilder(
                interpreter(),
                "src/test/python/delta_rs.py",
                action,
                path,
                Integer.toString(number))
            .redirectErrorStream(true)
            .start();
    String out = new String(python.getInputStream().readAllBytes(), UTF_8).strip();
    Programs.require(!out.contains("ModuleNotFoundError"), "python3 has no deltalake");
    return out;
  }

  @Test
  void theyTakeTurns() throws Exception {
    path = lake.folder.resolve("events").toString();
    String table = "delta.`" + path + "`";
    deltaRs("append", 0);
    assertThat(deltaRs("append", 1000)).startsWith("rows=2000 sum=1999000");
    for (String condition :
        List.of(
            "real > 1e9",
            "wide = 10000000000000001999",
            "instant >= TIMESTAMPTZ '2026-01-01 00:00:00.001999Z'",
            "id = 4 AND p = 'a b/c%+='",
            "id = 5 AND nested.n IS NULL")) {
      assertThat(lake.rows("SELECT id FROM " + table + " WHERE " + condition))
          .as(condition)
          .hasSize(1);
    }
    Run sorted =
        Run.of(
            "optimize",
            path,
            "--sort",
            "k",
            "--target-file-rows",
            200,
            "--warehouse",
            lake.warehouse);
    assertThat(sorted.exit()).as(sorted.err()).isZero();
    assertThat(deltaRs("read", 500)).matches("rows=2000 sum=1999000 files=[12]");
    assertThat(deltaRs("filter", 0)).isEqualTo("1999 2000 2000");
    lake.run(
        "ALTER TABLE %1$s SET TBLPROPERTIES ('delta.checkpointInterval' = '1'); DELETE FROM %1$s WHERE id = 1000; UPDATE %1$s SET p = 'q', id = -id WHERE id = 500",
        table);
    assertThat(deltaRs("tidy", 0)).startsWith("rows=1999 sum=1997000");
    assertThat(lake.value("SELECT count(id), sum(id), count(*) FILTER (p = 'q') FROM " + table))
        .isEqualTo("1999 1997000 1");
  }

  private static String interpreter() {
    String named = System.getenv("CADASTRE_DELTA_PYTHON");
    return named != null ? named : Programs.find("python3").toString();
  }
}
