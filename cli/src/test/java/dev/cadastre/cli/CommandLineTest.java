package dev.cadastre.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.OnLake;
import dev.cadastre.cli.output.Console;
import dev.cadastre.cli.output.Printer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.DumbTerminal;
import org.junit.jupiter.api.Test;

class CommandLineTest extends OnLake {
  private Run run(Object... arguments) {
    return Run.of(Stream.concat(Stream.of(arguments), Stream.of("-w", lake.warehouse)).toArray());
  }

  @Test
  void theMainJob() throws IOException {
    Path data =
        lake.parquet("t.parquet", "SELECT (hash(i) % 100)::INT AS a, i AS b FROM range(4000) r(i)");
    Path log =
        lake.write(
            "q.sql",
            IntStream.range(0, 30)
                    .mapToObj(i -> "SELECT 1 FROM t WHERE a = " + 3 * i + ";\n")
                    .collect(joining())
                + "SELECT FROM other;");
    assertThat(run("load", "t", data).out()).isEqualTo("Created t: 4,000 rows in 1 file.\n");
    JsonNode optimized =
        Run.of(
                "--format",
                "json",
                "-w",
                lake.warehouse,
                "optimize",
                "t",
                "--queries",
                log,
                "--target-file-rows",
                500)
            .json();
    assertThat(optimized.path("share_read_before").asDouble()).isEqualTo(1);
    assertThat(optimized.path("share_read_predicted").asDouble()).isLessThan(0.2);
    assertThat(optimized.at("/not_used/0/reason").asText()).contains("does not read 't'");
    assertThat(
            run("explain", "FROM t WHERE a = 50", "--format", "json")
                .json()
                .at("/tables/0")
                .toString())
        .contains("\"name\":\"t\"", "\"files_total\":8", "\"files_read\":1");
    assertThat(run("files", "t").out().lines())
        .hasSize(8)
        .allMatch(file -> Files.exists(Path.of(file)));
    assertThat(run("optimize", "t").out()).contains("Nothing to rewrite");
  }

  @Test
  void rowsComeInThreeFormats() {
    String query =
        "SELECT 1.50 AS n, 'a,\"b\"' AS s, '' AS e, NULL AS z, [TIMESTAMP '2026-01-01'] AS l";
    assertThat(run("sql", query, "--format", "csv").out())
        .isEqualTo("n,s,e,z,l\n1.50,\"a,\"\"b\"\"\",\"\",,\"[\"\"2026-01-01 00:00:00\"\"]\"\n");
    assertThat(run("sql", query, "--format", "json").out())
        .isEqualTo(
            "[{\"n\":1.50,\"s\":\"a,\\\"b\\\"\",\"e\":\"\",\"z\":null,\"l\":[\"2026-01-01 00:00:00\"]}]\n");
    assertThat(Run.reading("SELECT 5 AS number, 'x' AS s;", "sql", "-w", lake.warehouse).out())
        .isEqualTo("number  s\n------  -\n     5  x\n");
    assertThat(lake.warehouse).doesNotExist();
  }

  @Test
  void mistakesExitWithTwoAndNoStackTrace() {
    lake.run("CREATE TABLE t (a INT)");
    Map<List<Object>, String> mistakes =
        Map.of(
            List.of("optimise", "t"), "Did you mean 'optimize'",
            List.of("optimize", "t", "--zordr", "a"), "Did you mean '--zorder'",
            List.of("optimize", "t", "--sort", "a", "--hilbert", "a"), "only one",
            List.of("optimize", "t", "--target-file-size", "big"), "not a size",
            List.of("load", "t", "absent.csv"), "no file absent.csv",
            List.of("sql", "SELECT 1;\n\nSELECT 1 +* FROM"), "line 3",
            List.of("erase", "t", "--where", "a = 1"), "--yes",
            List.of("merge", "t", "--key", "a"), "change files");
    mistakes.forEach(
        (arguments, words) -> {
          Run run = run(arguments.toArray());
          assertThat(run.exit()).as(run.err()).isEqualTo(2);
          assertThat(run.err()).contains(words).doesNotContain("Exception", "\tat ");
        });
  }

  @Test
  void everyCommandHasHelpWithExamples() {
    Main.describeAll()
        .getSubcommands()
        .keySet()
        .forEach(
            name ->
                assertThat(Run.of(name, "--help").out()).contains("Examples:", "cadastre " + name));
    assertThat(Run.of("--version").out()).startsWith("cadastre ");
    assertThat(Run.of("completion").out()).contains("--zorder");
  }

  @Test
  void theDemoShowsAGain() throws IOException {
    JsonNode story = Run.of("demo", "--rows", 50_000, "--format", "json").json();
    assertThat(story.path("files_read_after").asDouble())
        .isLessThan(story.path("files_read_before").asDouble() / 3);
  }

  @Test
  void aSchedulerCanCheckMaintainAndScrape() throws Exception {
    lake.run("CREATE TABLE t (a INT)" + "; INSERT INTO t VALUES (1)".repeat(4));
    assertThat(run("status", "--check").exit()).isZero();
    lake.run("ALTER TABLE t SET TBLPROPERTIES ('cadastre.maintain.alert-after' = '0s')");
    Run check = run("status", "--check");
    assertThat(check.exit()).isOne();
    assertThat(check.err()).startsWith("Error: t: rewrites have been due");
    Path metrics = lake.folder.resolve("cadastre.prom");
    Path log = lake.folder.resolve("log");
    Process service =
        new ProcessBuilder(
                Run.command(
                    "-w",
                    lake.warehouse,
                    "maintain",
                    "--every",
                    "1h",
                    "--format",
                    "json",
                    "--metrics-file",
                    metrics))
            .redirectOutput(log.toFile())
            .start();
    while (Files.notExists(metrics) && service.isAlive()) {
      Thread.sleep(50);
    }
    service.destroy();
    assertThat(service.waitFor()).isZero();
    assertThat(new ObjectMapper().readTree(log.toFile()).path("commits").asInt()).isEqualTo(1);
    assertThat(metrics).content().contains("cadastre_table_files{table=\"t\"} 1\n");
    assertThat(run("status", "--check").exit()).isZero();
  }

  @Test
  void theShellTakesSeveralLinesCompletesAndRemembers() throws IOException {
    lake.run("CREATE TABLE flights AS SELECT 42 AS delay");
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Console console = new Console(InputStream.nullInputStream(), out, out, false);
    Path history = lake.folder.resolve("history");
    InputStream keys =
        new ByteArrayInputStream(
            "nonsense;\nFROM fli\t\nSELECT dela\t + 1;\nexit\n".getBytes(UTF_8));
    try (Terminal terminal =
        new DumbTerminal("test", "xterm", keys, OutputStream.nullOutputStream(), UTF_8)) {
      terminal.setSize(new Size(80, 24));
      assertThat(
              new Shell(cadastre, console, new Printer(console, Printer.Format.CSV))
                  .run(terminal, history))
          .isZero();
    }
    assertThat(out.toString(UTF_8)).contains("Syntax error", "43");
    assertThat(history).content().contains("FROM flights");
  }
}
