package dev.cadastre.internal.workload;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.Listener;
import dev.cadastre.OnLake;
import dev.cadastre.Settings;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.workload.log.LogSource;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Statements as dashboards write them, and histories as engines export them. */
class RealLogsTest extends OnLake {
  private static final String MARCH =
      "ts >= '2026-03-01 00:00:00' AND ts <= '2026-03-31 23:59:59.999999'";
  private static final String TOYS = "product >= 20 AND product <= 29";

  @BeforeEach
  void createStar() {
    lake.run(
        """
        CREATE TABLE events AS SELECT i AS id, TIMESTAMP '2026-01-01' + to_hours(i * 7919 % 4000) AS ts, ts::DATE AS day,
          (hash(i) % 100)::INT AS product, 'c' || i % 5 AS city, {id: hash(i, 1) % 1000 // 1::INT}::STRUCT(id INT) AS usr, [city] AS tags FROM range(4000) r(i);
        CREATE TABLE products AS SELECT i::INT AS id, ['a', 'b', 'toys'][i // 10 + 1] AS kind FROM range(100) r(i)
        """);
  }

  private Workload read(String log) {
    try (Workspace workspace = new Workspace(new Settings().warehouse(lake.warehouse))) {
      LakeTable table = workspace.warehouse().load(workspace.warehouse().name("events"));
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
    Schema schema = lake.iceberg("events").schema();
    return workload.queries().stream().map(query -> FilterText.of(query.filter(), schema)).toList();
  }

  private void check(Map<String, String> expected) {
    List<String> filters = filters(read(String.join(";\n", expected.keySet())));
    assertThat(filters).hasSize(expected.size());
    Iterator<String> actual = filters.iterator();
    expected.forEach(
        (statement, filter) -> assertThat(actual.next()).as(statement).isEqualTo(filter));
  }

  @Test
  void everySpellingOfAnOverwriteIsSeenAndOtherTablesAreNot() {
    for (String statement :
        List.of(
            "INSERT OVERWRITE TABLE # SELECT * FROM stg WHERE a = 'it\\'s'",
            "INSERT OVERWRITE TABLE IDENTIFIER('default.#') SELECT * FROM stg",
            "INSERT OVERWRITE ${db}.# SELECT * FROM stg",
            "INSERT OVERWRITE # SELECT 'cut off",
            "FROM stg INSERT OVERWRITE TABLE z SELECT * INSERT OVERWRITE TABLE # PARTITION (day) SELECT *",
            "WITH s AS (FROM stg) INSERT OVERWRITE `#` (id) SELECT 1",
            "INSERT INTO # REPLACE WHERE day = '2026-01-01' SELECT * FROM stg",
            "LOAD DATA INPATH 'x' OVERWRITE INTO TABLE # PARTITION (day = '2026-01-01')",
            "TRUNCATE TABLE # PARTITION (day = '2026-01-01')",
            "ALTER TABLE # DROP IF EXISTS PARTITION (day = '2026-01-01')")) {
      assertThat(read(statement.replace("#", "events")).usage().overwritten())
          .as(statement)
          .isTrue();
      assertThat(read(statement.replace("#", "products")).usage().overwritten())
          .as(statement)
          .isFalse();
    }
    assertThat(read("INSERT OVERWRITE products SELECT id, city FROM events").usage().overwritten())
        .isFalse();
  }

  @Test
  void aNullInAnyToolsSpellingIsNoError() {
    String log =
        """
      query,status,error_code,bytes_scanned
      FROM events WHERE id = 1,,\\N,\\N
      FROM events WHERE id = 2,,<null>,NaN
      FROM events WHERE id = 3,SUCCESS,a warning,1
      FROM events WHERE id = 4,,1003,1
      """;
    assertThat(filters(read(log))).containsExactly("id = 1", "id = 2", "id = 3");
  }

  @Test
  void otherEnginesSpellingsGiveTheirFilters() {
    Map<String, String> cases = new LinkedHashMap<>();
    cases.put(
        "SELECT 1 FROM \"hive\".\"default\".\"events\" WHERE \"default\".\"events\".\"usr\".\"id\" = 5",
        "usr.id = 5");
    cases.put(
        "SELECT TOP 10 * FROM `events` WHERE product <=> 5L AND id < 7.5BD",
        "product = 5 AND id <= 7");
    cases.put(
        "SELECT 1 FROM events WHERE day = {d '2026-03-01'} AND city IN (\"c1\", \"c2\")",
        "day = '2026-03-01' AND city IN ('c1', 'c2')");
    cases.put(
        "SELECT 1 FROM events WHERE ts > {fn TIMESTAMPADD(SQL_TSI_DAY, -1, {ts '2026-03-02 00:00:00'})}",
        "ts > '2026-03-01 00:00:00'");
    cases.put("SELECT 1 FROM events WHERE city = 'it\\'s'", "city = 'it''s'");
    cases.put("SELECT 1 FROM events WHERE city = 'c:\\' AND id = 1", "city = 'c:\\' AND id = 1");
    cases.put("CREATE TABLE x AS SELECT 1 FROM events WHERE id = 2 WITH NO DATA", "id = 2");
    cases.put("SELECT id FROM events WHERE id = 3 MINUS SELECT 4", "id = 3");
    cases.put("SELECT 1 FROM events WHERE {fn year(ts)} = 2026 AND month(ts) = 3", MARCH);
    cases.put("SELECT 1 FROM events WHERE year(ts) * 100 + month(ts) = 202603", MARCH);
    cases.put("SELECT 1 FROM events WHERE date_format(ts, 'yyyy-MM') = '2026-03'", MARCH);
    cases.put(
        "SELECT 1 FROM events WHERE ts AT TIME ZONE 'Asia/Tokyo' >= TIMESTAMP '2026-03-01 00:00 UTC'",
        "ts >= '2026-03-01 09:00:00'");
    cases.put(
        "SELECT 1 FROM events WHERE DATEDIFF(day, day, DATE '2026-03-10') <= 9",
        "day >= '2026-03-01'");
    cases.put(
        "SELECT 1 FROM events WHERE CASE WHEN product = 4 THEN 1 ELSE 0 END = 1", "product = 4");
    cases.put(
        "FROM (SELECT product AS p, histogram_numeric(id, 5) AS h FROM events GROUP BY 1) WHERE p = 4",
        "product = 4");
    cases.put(
        "SELECT t FROM events LATERAL VIEW explode(tags) x AS t WHERE usr:id = 4", "usr.id = 4");
    cases.put(
        "EXECUTE IMMEDIATE 'SELECT 1 FROM events WHERE city = ? AND id > ?' USING 'c1', 5",
        "city = 'c1' AND id > 5");
    cases.put(
        "CREATE TABLE x WITH (format = 'PARQUET') AS (SELECT * FROM events WHERE id = 1)",
        "id = 1");
    cases.put("WITH events AS (SELECT * FROM events WHERE id = 2) SELECT * FROM events", "id = 2");
    check(cases);
  }

  @Test
  void joinsGiveTheirKeysThroughAnyView() {
    ViewCatalog catalog = (ViewCatalog) CatalogConfig.local(lake.warehouse).open();
    catalog
        .buildView(TableIdentifier.of("default", "sold"))
        .withSchema(new Schema(NestedField.optional(1, "category", Types.StringType.get())))
        .withDefaultNamespace(Namespace.of("default"))
        .withQuery(
            "spark",
            "SELECT p.`kind` FROM cat.default.events e JOIN products p ON p.id <=> e.product AND e.id > 0L")
        .create();
    Map<String, String> cases = new LinkedHashMap<>();
    cases.put(
        "FROM events e LEFT JOIN \"default\".products p ON e.product = p.id WHERE p.kind = 'toys'",
        TOYS);
    cases.put(
        "FROM events e LEFT SEMI JOIN products p ON e.product = p.id AND kind == \"toys\"", TOYS);
    cases.put(
        "FROM events e JOIN products p ON e.product = p.id LEFT JOIN unknown u ON u.x = e.city WHERE kind = 'toys'",
        TOYS);
    cases.put(
        "DELETE FROM events WHERE product IN (SELECT id FROM products WHERE kind = 'toys')", TOYS);
    cases.put("FROM sold WHERE category = 'toys'", "id > 0 AND " + TOYS);
    cases.put("FROM events e JOIN products p ON e.product = p.id", "none");
    check(cases);
  }

  @Test
  void eachScanCountsByItself() {
    Workload workload =
        read("WITH e AS (FROM events) FROM e a, e b WHERE a.product = 1 AND b.city = 'c1'");
    assertThat(filters(workload)).containsExactly("product = 1", "city = 'c1'");
  }

  @Test
  void everyStatementIsCountedOnce() {
    Coverage coverage =
        read("""
            query,state
            PREPARE q FROM SELECT * FROM events WHERE product = ?,FINISHED
            EXECUTE q USING 7,FINISHED
            EXECUTE other USING 7,FINISHED
            SELECT * FROM events WHERE product = 1,FAILED
            SELECT * FROM events WHERE product = 1,Canceled
            SELECT * FROM events,FINISHED
            SELECT * FROM events WHERE lower(city) = 'a' AND upper(city) = 'A',FINISHED
            CREATE USER u WITH PASSWORD 'hunter2',FINISHED
            """)
            .coverage();
    assertThat(List.of(coverage.statements(), coverage.reading(), coverage.used()))
        .containsExactly(8L, 3L, 1L);
    assertThat(coverage.unused().stream().mapToLong(Coverage.Reason::count).sum()).isEqualTo(7);
    assertThat(coverage.unused().get(0).toString())
        .contains("failed or was cancelled, count=2, line=5, example=SELECT");
    assertThat(coverage.toString()).doesNotContain("hunter2");
  }

  @Test
  void exportsSayWhatFailedAndWhatTheArgumentsWere() {
    Workload workload =
        read(
            """
            {"Query": "SELECT 1 FROM events WHERE city = ?", "ExecutionParameters": ["'c2'"], "Status": {"State": "SUCCEEDED"}}
            {"query": "SELECT 1 FROM events WHERE id = 1", "state": "DONE", "error_result": {"reason": "stopped"}}
            {"metadata": {"query": "EXECUTE s USING 9", "preparedQuery": "FROM events WHERE product = ?", "queryState": "FINISHED"}}
            {"query_text": "SELECT 1 FROM events WHERE id = 2", "error_code": null, "bytes_scanned": 0}
            """);
    assertThat(filters(workload)).containsExactly("city = 'c2'", "product = 9", "id = 2");
  }

  @Test
  void aLongListKeepsEveryValue() {
    String values = IntStream.range(0, 5000).mapToObj(i -> "" + 3 * i).collect(joining(", "));
    Filter filter = read("FROM events WHERE id IN (" + values + ")").queries().get(0).filter();
    assertThat(((Filter.In) filter).values()).hasSize(5000);
  }

  @Test
  void aFewStatementsStandForManyThatDifferOnlyInLiterals() {
    List<LoggedStatement> all =
        IntStream.range(0, 6000)
            .mapToObj(
                i ->
                    new LoggedStatement(
                        (i == 0 ? "FROM c" : "FROM a") + " JOIN b ON x = " + i,
                        true,
                        true,
                        Set.of()))
            .toList();
    Map<LoggedStatement, LoggedStatement> chosen = Representatives.of(all);
    assertThat(Set.copyOf(chosen.values()).size()).isBetween(1400, 1510);
    assertThat(chosen.get(all.get(0))).isEqualTo(all.get(0));
    assertThat(chosen.get(all.get(5999)).sql()).matches("FROM a JOIN b ON x = 599\\d");
  }
}
