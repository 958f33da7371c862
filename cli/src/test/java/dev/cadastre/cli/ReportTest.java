package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.AdviseOptions;
import dev.cadastre.OnLake;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.servers.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/** The report, as a browser shows it. */
class ReportTest extends OnLake {
  private static final String HOSTILE = "</script><img src=x onerror=document.title='broken'><!--";

  private String shown(Path page) throws Exception {
    Path dom = lake.folder.resolve("dom.html");
    Process browser =
        new ProcessBuilder(
                Programs.find("chromium", "chromium-browser", "google-chrome").toString(),
                "--headless",
                // Chromium's sandbox does not start as root.
                System.getProperty("user.name").equals("root") ? "--no-sandbox" : "--no-first-run",
                "--disable-gpu",
                "--disable-background-networking",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + lake.folder.resolve("profile"),
                "--dump-dom",
                page.toUri().toString())
            .redirectOutput(dom.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    assertThat(browser.waitFor()).isZero();
    return Files.readString(dom).replaceAll("(?s)<script.*?</script>", "");
  }

  @Test
  void aQueryLightsItsFilesAndValuesStayText() throws Exception {
    String column = Sql.name("<b>" + HOSTILE);
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('cadastre.target-file-rows' = '100') AS SELECT "
            + Sql.string(HOSTILE)
            + " || i % 8 AS "
            + column
            + ", i AS n FROM range(800) r(i)");
    Path log =
        lake.write(
            "q.sql", "SELECT 1 FROM t WHERE " + column + " = " + Sql.string(HOSTILE + 3) + ";");
    Path page = lake.folder.resolve("report.html");
    assertThat(Run.of("-w", lake.warehouse, "report", "t", "--queries", log, "-o", page).exit())
        .isZero();
    assertThat(page).content().doesNotContainPattern("https?://");
    assertThat(shown(page))
        .contains(
            "<title>t · Cadastre</title>",
            "opens 8 of 8 files",
            "opens 1 of",
            "&lt;/script&gt;&lt;img",
            "change nothing",
            "Data files at each commit")
        .doesNotContain("<img");
  }

  @Test
  void twentyThousandFilesStayUsable() throws Exception {
    lake.run("CREATE TABLE t CLUSTER BY (a, b) AS SELECT range AS a, -range AS b FROM range(10)");
    Table table = lake.iceberg("t");
    DataFile real = table.currentSnapshot().addedDataFiles(table.io()).iterator().next();
    AppendFiles append = table.newFastAppend();
    for (int i = 1; i < 20_000; i++) {
      Path copy = Files.createLink(lake.folder.resolve("copy" + i), Path.of(real.location()));
      append.appendFile(
          DataFiles.builder(table.spec()).copy(real).withPath(copy.toString()).build());
    }
    append.commit();
    Path page = lake.folder.resolve("report.html");
    cadastre.report("t", new AdviseOptions(), page);
    assertThat(Files.size(page)).isLessThan(2_000_000);
    assertThat(shown(page)).contains("opens 20,000 of 20,000 files");
  }

  @Test
  void theLakesPageOpensWithTheSavingAndEachMapOnItsQuerysColumn() throws Exception {
    String name = Sql.name("<img src=x>");
    StringBuilder log = new StringBuilder();
    for (String table : List.of("orders", name)) {
      lake.run(
          "CREATE TABLE %s AS SELECT i AS id, (hash(i) %% 1000)::INT AS k, (hash(-i) %% 1000)::INT AS j, md5(i::VARCHAR) AS v FROM range(300000) r(i)",
          table);
      for (int i = 0; i < (table.equals(name) ? 20 : 60); i++) {
        log.append(
            "SELECT v FROM %s WHERE %s = %s;".formatted(table, i % 2 == 0 ? "k" : "j", i * 13));
      }
    }
    Path page = lake.folder.resolve("lake.html");
    Run run =
        Run.of(
            "-w",
            lake.warehouse,
            "report",
            "--queries",
            lake.write("q.sql", log + "FROM gone"),
            "--price-per-tb",
            5,
            "-o",
            page);
    assertThat(run.exit()).as(run.err()).isZero();
    String shown = shown(page);
    assertThat(shown)
        .containsSubsequence(
            "Changing 2 of 2 tables would save",
            "a price of 5 a TB",
            "What to change first",
            "gone (1 statement)",
            "1. orders",
            "row groups",
            "Each kind of query",
            "2. &lt;img src=x&gt;")
        .doesNotContain("<img");
    assertThat(shown).contains("<p id=\"learned\">A learned layout");
    Matcher chosen =
        Pattern.compile("selected=\"\">(\\w) = \\d+<.*?selected=\"\">(\\w+)<", Pattern.DOTALL)
            .matcher(shown);
    assertThat(chosen.results().toList())
        .hasSize(2)
        .allMatch(map -> map.group(1).equals(map.group(2)));
  }
}
