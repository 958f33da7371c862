package dev.cadastre.internal.workload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.Fuzz;
import dev.cadastre.Listener;
import dev.cadastre.OnLake;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Settings;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.format.iceberg.IcebergLayouts;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.text.TextFiles;
import dev.cadastre.internal.workload.log.LogSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogReaderTest extends OnLake {
  private static final String QUERY = "SELECT a, b FROM t WHERE city = 'Nîmes'";

  @BeforeEach
  void createTable() {
    lake.run(
        "CREATE TABLE t AS SELECT i::INT AS a, i::INT AS b, 'c' || i AS city, current_date - i::INT AS day FROM range(100) r(i)");
  }

  private Workload read(byte[] log) {
    try (Workspace workspace = new Workspace(new Settings().warehouse(lake.warehouse))) {
      LakeTable table = workspace.warehouse().load(workspace.warehouse().name("t"));
      return LogReader.read(
          workspace,
          table,
          table.files(),
          LogSource.read(lake.write("log", log), Listener.SILENT),
          false,
          null);
    }
  }

  private List<String> filters(Workload workload) {
    Schema schema = lake.iceberg("t").schema();
    return workload.queries().stream().map(query -> FilterText.of(query.filter(), schema)).toList();
  }

  @Test
  void ordinarySqlIsUsedAndTheRestIsCounted() {
    Workload workload =
        read(
            """
            -- a comment; with a semicolon
            WITH recent AS (SELECT * FROM t WHERE a BETWEEN 1 AND 2) SELECT count(*) FROM recent;
            SELECT * FROM prod.sales.`t` x JOIN unknown u ON u.id = x.b WHERE u.kind = 1 AND x.a IN (3, 9) AND (city = "Lyon" OR city LIKE 'P%');
            INSERT INTO other SELECT * FROM t WHERE b = 5 AND mystery(a) > 1;
            DELETE FROM t WHERE a = 6;
            SELECT * FROM other WHERE t = 1;
            SELECT * FROM t WHERE lower(city) = 'x';
            SELECT * FROM t WHERE city = 'never closed;
            """
                .getBytes(UTF_8));
    assertThat(filters(workload).stream().filter(filter -> !filter.equals("none")))
        .satisfiesExactly(
            filter -> assertThat(filter).isEqualTo("a >= 1 AND a <= 2"),
            filter -> assertThat(filter).contains("a IN (3, 9)", "city = 'Lyon'", "city < 'Q'"),
            filter -> assertThat(filter).isEqualTo("b = 5"),
            filter -> assertThat(filter).isEqualTo("a = 6"));
    assertThat(workload.coverage().used()).isEqualTo(4);
    assertThat(workload.usage().joins()).containsOnlyKeys(2);
    assertThat(workload.coverage().toString())
        .contains("does not read 't', count=1, line=6", "lower()", "unknown here", "never closed");
  }

  @Test
  void exportsAsPeopleSaveThemGiveTheSameQueries() throws IOException {
    String csv =
        "Query ID,Query Text,count\r\n1,\""
            + QUERY.replace(" FROM", "\nFROM")
            + "\",\"1,200\"\r\n\r\n";
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(csv.getBytes(UTF_8));
    }
    List<byte[]> logs =
        List.of(
            csv.getBytes(UTF_8),
            csv.getBytes(StandardCharsets.UTF_16),
            csv.getBytes(TextFiles.WINDOWS_1252),
            zipped.toByteArray(),
            ("\uFEFFQuery history\nEXECUTIONS;STATEMENT_TEXT\n1.200;" + QUERY).getBytes(UTF_8),
            ("sql\tcalls\n" + QUERY + "\t1200").getBytes(UTF_8),
            ("sql\tcalls\n" + QUERY + "\t1.200E+03").getBytes(UTF_8),
            ("{\"QueryExecutions\": [{\"Query\": \""
                    + QUERY
                    + "\", \"Statistics\": {\"count\": 1200}}]}")
                .getBytes(UTF_8));
    for (byte[] log : logs) {
      Workload workload = read(log);
      assertThat(filters(workload)).containsExactly("city = 'Nîmes'");
      assertThat(workload.runs()).isEqualTo(1200);
    }
    assertThat(filters(read(("Slow queries\n" + QUERY + "\n" + QUERY + "\n").getBytes(UTF_8))))
        .hasSize(2);
  }

  @Test
  void markersTakeValuesOfTheTable() {
    Workload workload =
        read(
            "query,count\nSELECT 1 FROM t WHERE city = ? AND a BETWEEN :low AND $2 LIMIT ?,50\n"
                .getBytes(UTF_8));
    assertThat(filters(workload))
        .hasSize(16)
        .allMatch(filter -> filter.matches("city = 'c\\d+' AND a >= \\d+ AND a <= \\d+"));
    assertThat(Set.copyOf(filters(workload)).size()).isGreaterThan(8);
  }

  @Test
  void relativeDatesStayRelative() {
    String lastWeek = "day >= '" + LocalDate.now(ZoneOffset.UTC).minusDays(7) + "'";
    String log =
        Stream.of(
                "date_sub(current_date(), 7)",
                "date_add('day', -7, current_date)",
                "dateadd(day, -7, current_date)",
                "current_date - INTERVAL '7' DAY")
            .map(since -> "2020-03-01 10:00:00,\"SELECT 1 FROM t WHERE day >= " + since + "\"\n")
            .collect(joining("", "start_time,query\n", ""));
    assertThat(filters(read(log.getBytes(UTF_8)))).containsOnly(lastWeek);
    String literals =
        IntStream.range(10, 20)
            .mapToObj(
                day ->
                    "2020-03-%s,SELECT 1 FROM t WHERE day >= '2020-03-%02d'\n"
                        .formatted(day, day - 7))
            .collect(joining("", "created,query\n", ""));
    assertThat(filters(read(literals.getBytes(UTF_8)))).containsOnly(lastWeek);
    cadastre.optimize("t", new OptimizeOptions().queries(lake.folder.resolve("log")));
    Table table = lake.iceberg("t");
    String learnedEarlier =
        table
            .properties()
            .get(RelativeDates.PROPERTY)
            .replace(
                " " + Host.today(Host.SYSTEM_CLOCK), " " + (Host.today(Host.SYSTEM_CLOCK) - 30));
    table.updateProperties().set(RelativeDates.PROPERTY, learnedEarlier).commit();
    assertThat(
            filters(
                Workload.of(
                    IcebergLayouts.read(table, Host.today(Host.SYSTEM_CLOCK)).layout().queries(),
                    Usage.NONE)))
        .containsOnly("day >= '" + LocalDate.now(ZoneOffset.UTC).plusDays(23) + "'");
  }

  @Test
  void noMangledStatementIsFatal() {
    Random random = new Random(5);
    List<String> seeds =
        List.of(
            "WITH c AS (SELECT * FROM x.t a JOIN u USING (b) WHERE a.a BETWEEN ? AND 5 OR day > date_add('day', -1, now())) SELECT CASE WHEN b IN (1, :x) THEN 1 END FROM c",
            "MERGE INTO t USING s ON t.a = s.a AND city LIKE '%x' WHEN MATCHED THEN DELETE");
    String log =
        IntStream.range(0, 600)
            .mapToObj(i -> Fuzz.mangle(seeds.get(i % 2), random) + ";\n")
            .collect(joining());
    assertThat(read((QUERY + ";\n" + log).getBytes(UTF_8)).coverage().used()).isGreaterThan(10);
  }

  @Test
  void aLongLogKeepsEachStatementWithItsOwnFilter() {
    List<String> conditions = IntStream.range(0, 2300).mapToObj(i -> "a = " + i % 450).toList();
    String log =
        conditions.stream()
            .map(where -> "FROM t WHERE " + where + ";\n")
            .collect(Collectors.joining());

    assertThat(filters(read(log.getBytes(UTF_8)))).isEqualTo(conditions);
  }

  private Workload weekly(int firstDay, String spelling) {
    DateTimeFormatter format = DateTimeFormatter.ofPattern(spelling, Locale.US);
    return read(
        IntStream.range(firstDay, firstDay + 7)
            .mapToObj(day -> LocalDate.of(2020, 3, day))
            .map(
                day ->
                    "%s;SELECT 1 FROM t WHERE day >= '%s'\n"
                        .formatted(format.format(day.atTime(9, 30)), day.minusDays(7)))
            .collect(joining("", "time;query\n", ""))
            .getBytes(UTF_8));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dd/MM/yyyy HH:mm",
        "M/d/yyyy h:mm a",
        "d.M.yyyy",
        "d MMM yyyy",
        "MMMM d, yyyy, HH:mm",
        "yyyy/MM/dd",
        "yyyy-MM-dd'T'HH:mm:ss'Z'"
      })
  void timesMayBeSpelledInAnyWay(String spelling) {
    Workload workload = weekly(8, spelling);

    assertThat(filters(workload))
        .containsOnly("day >= '" + LocalDate.now(ZoneOffset.UTC).minusDays(7) + "'");
    assertThat(workload.coverage().notes()).isEmpty();
  }

  @Test
  void timesThatCannotBeReadAreNamed() {
    assertThat(weekly(4, "dd/MM/yyyy").coverage().notes().toString())
        .contains("the day or the month may come first", "count=7, line=2");
    assertThat(weekly(4, "EEEE").coverage().notes().toString()).contains("is not a date");
  }
}
