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
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.DumbTerminal;
import org.junit.jupiter.api.Test;

class OutputTest extends OnLake {
  private static final String ESCAPE = Character.toString(0x1b);
  private static final String OVERRIDE = Character.toString(0x202e);

  private Run run(Object... arguments) {
    return Run.of(Stream.concat(Stream.of("-w", lake.warehouse), Stream.of(arguments)).toArray());
  }

  private String printed(String format, String query) {
    Run run = run("sql", query, "--format", format);
    assertThat(run.exit()).as(run.err()).isZero();
    return run.out();
  }

  private static List<JsonNode> messages(String err) throws IOException {
    List<JsonNode> messages = new ArrayList<>();
    for (String line : err.lines().toList()) {
      messages.add(new ObjectMapper().readTree(line));
    }
    assertThat(messages).allMatch(message -> message.has("time") && message.has("level"));
    return messages;
  }

  @Test
  void everyMistakeIsJsonWhereverTheFormatStands() throws IOException {
    lake.run("CREATE TABLE t AS SELECT 1 AS a");
    for (String line :
        List.of(
            "--format json",
            "--format=json optimise t",
            "optimize --zordr a t --format JSON",
            "--format json load",
            "files missing --format=json",
            "sql --memory lots --format json",
            "erase t --where a=1 --format json")) {
      Run run = run((Object[]) line.split(" "));
      List<JsonNode> messages = messages(run.err());
      assertThat(run.exit()).as(line).isEqualTo(2);
      assertThat(run.out()).isEmpty();
      assertThat(messages.get(messages.size() - 1).path("kind").asText()).isEqualTo("bad_input");
    }
    assertThat(run("sql", "--", "--format=json", "more").err()).startsWith("Error: ");
  }

  @Test
  void logsAndASignalAreJsonToo() throws Exception {
    String script =
        "CREATE TABLE t (a INT); SELECT count(*) FROM range(1000000000000) r(i) WHERE hash(i) = 1";
    Path err = lake.folder.resolve("err");
    Process process =
        new ProcessBuilder(
                Run.command("-w", lake.warehouse, "sql", script, "--verbose", "--format=json"))
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(process.inputReader().readLine()).contains("Created");
      process.toHandle().destroy();
      assertThat(process.waitFor()).isOne();
    } finally {
      process.destroyForcibly();
    }
    List<JsonNode> messages = messages(Files.readString(err));
    assertThat(messages).anyMatch(message -> message.path("level").asText().equals("info"));
    assertThat(messages.get(messages.size() - 1).path("kind").asText()).isEqualTo("cancelled");
  }

  @Test
  void progressIsThrottledInALogAndFitsATerminalsLine() throws Exception {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    Console console = new Console(InputStream.nullInputStream(), log, log, false);
    console.logAsJson(true);
    Thread.sleep(1100);
    for (int i = 1; i <= 1000; i++) {
      console.rewriting("t", "Step " + i, i / 1000.0, Optional.of(Duration.ofSeconds(1000 - i)));
    }
    List<JsonNode> lines = messages(log.toString(UTF_8));
    assertThat(lines).hasSizeBetween(2, 4);
    assertThat(lines.get(0).path("seconds_left").asInt()).isEqualTo(999);
    assertThat(lines.get(lines.size() - 1).path("done").asDouble()).isEqualTo(1);

    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    new Console(InputStream.nullInputStream(), screen, screen, true)
        .rewriting("t" + OVERRIDE, "x".repeat(200), 0.429, Optional.of(Duration.ofMinutes(75)));
    assertThat(screen.toString(UTF_8))
        .contains("42%, 1 h 15 min left")
        .doesNotContain(OVERRIDE)
        .hasSize(4 + 79);
  }

  @Test
  void noSpreadsheetCellStartsAFormula() {
    Map<String, String> cells =
        Map.ofEntries(
            Map.entry("'=1+1'", "'=1+1"),
            Map.entry("'+1'", "'+1"),
            Map.entry("'-5'", "'-5"),
            Map.entry("'@SUM(A1)'", "'@SUM(A1)"),
            Map.entry("'＝1'", "'＝1"),
            Map.entry("'  =1'", "'  =1"),
            Map.entry("chr(9) || 'a'", "\"'\ta\""),
            Map.entry("chr(13) || 'a'", "\"'\ra\""),
            Map.entry("'a;=1'", "\"a;'=1\""),
            Map.entry("'-inf'::DOUBLE", "'-Infinity"),
            Map.entry("-5", "-5"),
            Map.entry("-1.50", "-1.50"),
            Map.entry("-7::HUGEINT", "-7"),
            Map.entry("-2.5::DOUBLE", "-2.5"),
            Map.entry("DATE '2026-01-02'", "2026-01-02"),
            Map.entry("'a-b=c'", "a-b=c"),
            Map.entry("''", "\"\""),
            Map.entry("NULL", ""));
    List<String> values = List.copyOf(cells.keySet());
    String query = values.stream().collect(joining(" AS \"=h\", ", "SELECT ", " AS \"=h\""));
    assertThat(printed("spreadsheet", query))
        .isEqualTo(
            String.join(",", Collections.nCopies(values.size(), "'=h"))
                + values.stream().map(cells::get).collect(joining(",", "\n", "\n")));
    lake.run("CREATE TABLE \"=t\" (a INT)");
    assertThat(run("status", "--format", "spreadsheet").out())
        .contains("=t")
        .doesNotContain("\n=t");
  }

  @Test
  void csvAndJsonKeepEveryCharacter() throws IOException {
    String value = "=" + ESCAPE + OVERRIDE + Character.toString(0x9b);
    String query = "SELECT '%s' AS \"%1$s\", ['%s'] AS l".formatted(value, OVERRIDE);
    assertThat(printed("csv", query))
        .isEqualTo(value + ",l\n" + value + ",\"[\"\"" + OVERRIDE + "\"\"]\"\n");
    String json = printed("json", query);
    assertThat(json).matches("[ -~]*\n");
    assertThat(new ObjectMapper().readTree(json).get(0).path(value).asText()).isEqualTo(value);
  }

  @Test
  void nothingForPeopleDrivesTheTerminal() {
    String column = "\"c" + ESCAPE + "[2J\"";
    String table = "\"t" + OVERRIDE + "\"";
    lake.run(
        "CREATE TABLE %s PARTITIONED BY (%s) AS SELECT 'a%s' || chr(13) || chr(155) AS %2$s",
        table, column, OVERRIDE);
    for (Run run :
        List.of(
            run("sql", "FROM " + table),
            run("sql", "FROM " + table, "--format", "vertical"),
            run("sql", "SHOW CREATE TABLE " + table),
            run("sql", "SHOW TABLES"),
            run("status"),
            run("sql", "SELECT " + column),
            run("--" + ESCAPE))) {
      assertThat(run.out() + run.err()).matches("[ -~\n]*").contains("\\u");
    }
  }

  @Test
  void theShellHelpsAndTurnsWideRows() throws IOException {
    String wide = "SELECT repeat('x', 90) AS wide, 1 AS n;\n";
    assertThat(shell("help\n")).contains("vertical on|off|auto");
    assertThat(shell(wide)).contains("-- Row 1 --\nwide  xxx", "\nn     1\n");
    assertThat(shell("vertical off\n" + wide)).doesNotContain("Row 1");
    assertThat(shell("SELECT 1 AS a \\G\nSELECT 2 AS b;\n"))
        .contains("-- Row 1 --\na  1\nb\n-\n2\n");
    assertThat(shell("\\x\nSELECT 1 AS a;\n\\x\nSELECT 2 AS b;\n")).contains("a  1\n", "b\n-\n2\n");
    assertThat(shell("format csv\nSELECT 'a\\G\n' AS s;\nformat nice\n"))
        .contains("s\n\"a\\G\n\"\n", "Error: The formats are");
  }

  private String shell(String typed) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Console console = new Console(InputStream.nullInputStream(), out, out, false);
    InputStream keys = new ByteArrayInputStream((typed + "exit\n").getBytes(UTF_8));
    try (Terminal terminal =
        new DumbTerminal("test", "xterm", keys, OutputStream.nullOutputStream(), UTF_8)) {
      terminal.setSize(new Size(80, 24));
      new Shell(cadastre, console, new Printer(console, Printer.Format.TABLE))
          .run(terminal, lake.folder.resolve("history"));
    }
    return out.toString(UTF_8);
  }
}
