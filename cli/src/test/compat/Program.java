import dev.cadastre.AdviseOptions;
import dev.cadastre.Cadastre;
import dev.cadastre.CadastreException;
import dev.cadastre.EraseOptions;
import dev.cadastre.Listener;
import dev.cadastre.LoadOptions;
import dev.cadastre.MaintainOptions;
import dev.cadastre.MergeOptions;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Report;
import dev.cadastre.Result;
import dev.cadastre.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A user's program, written against 0.1.0. It calls every operation, and reads what comes back. */
public class Program {
  private static boolean progressed;

  public static void main(String[] arguments) throws IOException {
    Listener listener =
        new Listener() {
          @Override
          public void progress(String step, double done) {
            progressed = true;
          }
        };
    Settings settings = new Settings().warehouse(Path.of("warehouse")).listener(listener);
    try (Cadastre cadastre = Cadastre.open(settings)) {
      layOut(cadastre);
      change(cadastre);
      query(cadastre);
    }
    expect(progressed, true);
    System.out.println("Done");
  }

  private static void layOut(Cadastre cadastre) throws IOException {
    Path rows = Files.createDirectory(Path.of("rows"));
    cadastre.sql("COPY (SELECT i AS id, i % 2 AS k, md5(i::VARCHAR) AS note FROM range(4000) r(i)) TO 'rows/a.parquet'").close();
    expect(cadastre.load("t", rows).values().get("rows"), 4000L);
    expect(cadastre.adopt("adopted", rows).count("files"), 1L);

    Path log = Files.writeString(Path.of("log.sql"), "SELECT max(note) FROM t WHERE k = 1;");
    AdviseOptions advice = new AdviseOptions().queries(log).targetFileRows(2000);
    Report advised = cadastre.advise("t", advice.dialect(AdviseOptions.Dialect.TRINO));
    expect(advised.list("candidates").get(0).number("share_read"), 1.0);
    expect(((Report) advised.values().get("dialect")).string("name"), "trino");
    expect(cadastre.report("t", advice, Path.of("t.html")).count("files"), 1L);

    Report optimized = cadastre.optimize("t", new OptimizeOptions().queries(log).targetFileRows(2000));
    expect(optimized.values().get("keys"), List.of("k"));
    expect(optimized.text().isEmpty(), false);
    expect(cadastre.files("t").size(), 2);
    expect(cadastre.explain("FROM t WHERE k = 1").list("tables").get(0).count("files_read"), 1L);
  }

  private static void change(Cadastre cadastre) throws IOException {
    LoadOptions reading = new LoadOptions().separator(';').nullTexts(List.of("-"));
    Path more = Files.writeString(Path.of("more.csv"), "id;k;note\n4000;0;-\n");
    expect(cadastre.load("t", List.of(more), reading).values().get("created"), false);

    MergeOptions merge = new MergeOptions("id").mode(MergeOptions.Mode.MERGE_ON_READ).reading(reading);
    Path changes = Files.writeString(Path.of("changes.csv"), "id;k;note\n1;1;changed\n");
    expect(cadastre.merge("t", List.of(changes), merge).values().get("rows_updated"), 1L);
    Files.writeString(Files.createDirectory(Path.of("inbox")).resolve("1.csv"), "id;k;note\n4001;1;new\n");
    expect(cadastre.watch("t", "inbox", merge).count("rows_inserted"), 1L);

    expect(cadastre.erase("t", EraseOptions.where("id = 2")).values().get("complete"), true);
    expect(cadastre.maintain(new MaintainOptions().dryRun(true)).count("failures"), 0L);
    expect(cadastre.maintain("t", new MaintainOptions()).list("tables").get(0).string("name"), "t");
    expect(cadastre.status().list("tables").size(), 2);
    expect(cadastre.status("t").values().get("healthy"), true);
  }

  private static void query(Cadastre cadastre) {
    List<String> statements = Cadastre.split("DELETE FROM t WHERE id = 3; SELECT count(*) AS n FROM t");
    try (Result deleted = cadastre.sql(statements.get(0))) {
      expect(deleted.report().orElseThrow().count("rows_deleted"), 1L);
    }
    try (Result rows = cadastre.sql(statements.get(1))) {
      expect(rows.columns(), List.of("n"));
      expect(rows.types(), List.of("BIGINT"));
      expect(rows.toList(), List.of(List.of(4000L)));
    }
    try {
      cadastre.sql("FROM missing").close();
      throw new AssertionError("A missing table was read");
    } catch (CadastreException e) {
      expect(e.kind(), CadastreException.Kind.BAD_INPUT);
    }
    expect(Report.builder().put("a", 1L).build().values(), Map.of("a", 1L));
  }

  private static void expect(Object actual, Object expected) {
    if (!expected.equals(actual)) {
      throw new AssertionError("Expected " + expected + ", but got " + actual);
    }
  }
}
