package dev.cadastre;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.MergeOptions.Contract;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DebeziumTest extends OnChanges {
  private static final String WITHHELD = "__debezium_unavailable_value";
  private static final String ID = "{`field`:`id`,`type`:`int32`}";

  private static String declaring(String event, String... fields) {
    String row = "`type`:`struct`,`fields`:[" + String.join(",", fields) + "]";
    return "{`schema`:{`fields`:[{`field`:`before`,%1$s},{`field`:`after`,%1$s}]},`payload`:%2$s}"
        .formatted(row, event);
  }

  private static String field(String name, String type, String meaning) {
    return "{`field`:`%s`,`type`:`%s`,`name`:`io.debezium.%s`}".formatted(name, type, meaning);
  }

  private static String decimal(String name, int digits, int scale) {
    return "{`field`:`%s`,`type`:`bytes`,`name`:`org.apache.kafka.connect.data.Decimal`,`parameters`:{`scale`:`%s`,`connect.decimal.precision`:`%s`}}"
        .formatted(name, scale, digits);
  }

  private static String setting(String value) {
    return event("c", "`id`:1,`x`:" + value, postgres(1));
  }

  private List<String> types() {
    return lake.iceberg("t").schema().columns().stream()
        .map(column -> column.type().toString())
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DECIMAL(12,2) | `2500`           | text     | 2500.00
          DECIMAL(12,2) | `2500`           | base64   | -23845.88
          DECIMAL(12,4) | `BBo=`           | base64:2 | 10.5000
          TIMESTAMP     | 86400000000      | micros   | 1970-01-02 00:00:00
          TIMESTAMP     | 157766400000000  | micros   | 1975-01-01 00:00:00
          TIMESTAMP     | 253402214400000  | millis   | 9999-12-31 00:00:00
          TIMESTAMP     | 19000            | days     | 2022-01-08 00:00:00
          DATE          | 1641600000000    | millis   | 2022-01-08
          TIME          | 36000000         | millis   | 10:00:00
          BINARY        | `41424344`       | hex      | ABCD
          """)
  void aValueWithTwoReadingsIsRefusedUntilOneIsNamed(
      String type, String value, String encoding, String stored) {
    lake.run("CREATE TABLE t (id INT, x %s)", type);
    Lake.refuses(() -> merge(byId(), setting(value)), "line 1", "--decode x=");
    merge(byId().decode("X", encoding), setting(value));
    assertThat(lake.rows("SELECT x::VARCHAR FROM t")).containsExactly(stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DECIMAL(12,2)     | `-250`                     | -250.00
          DECIMAL(12,2)     | {`scale`:1,`value`:`BBo=`} | 105.00
          TIMESTAMP         | 1641600000000              | 2022-01-08 00:00:00
          TIMESTAMP         | 1641600000000000000        | 2022-01-08 00:00:00
          TIMESTAMP         | `2022-01-08T01:02:03Z`     | 2022-01-08 01:02:03
          DATE              | `2022-01-08Z`              | 2022-01-08
          TIME              | `10:15:30.5Z`              | 10:15:30.5
          TIME              | `10:15:30+02:00`           | 08:15:30
          TIME              | 36000000000                | 10:00:00
          BINARY            | `414243`                   | ABC
          BINARY            | `Pz8_`                     | ???
          STRUCT<born:DATE> | {`born`:1}                 | {'born': 1970-01-02}
          """)
  void aValueWithOneReadingNeedsNoSchema(String type, String value, String stored) {
    lake.run("CREATE TABLE t (id INT, x %s)", type);
    merge(byId(), setting(value));
    assertThat(lake.rows("SELECT x::VARCHAR FROM t")).containsExactly(stored);
  }

  @Test
  void aColumnHasOneUnit() {
    lake.run("CREATE TABLE t (id INT, x TIMESTAMP)");
    Lake.refuses(
        () -> merge(byId(), setting("1641600000000000"), setting("1641600000000")), "line 2");
    Lake.refuses(() -> merge(byId().decode("x", "weeks"), setting("1")), "names no encoding");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          STRING             | `old`     | `{\\`@\\`:\\`@\\`}`
          BINARY             | `b2xkZXI=`| `5f5f646562657a69756d5f756e617661696c61626c655f76616c7565`
          ARRAY<STRING>      | [`old`]   | [`@`]
          ARRAY<STRING>      | [`old`]   | [`b68a35a7-17ad-35b3-af2a-ae46edb4545a`]
          ARRAY<BINARY>      | [`b2w=`]  | [`X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==`]
          MAP<STRING,STRING> | {`k`:`v`} | {`@`:`@`}
          """)
  void aPlaceholderKeepsTheStoredValue(String type, String stored, String placeholder) {
    lake.run("CREATE TABLE t (id INT, x %s)", type);
    merge(byId(), setting(stored));
    List<String> before = lake.rows("SELECT x::VARCHAR FROM t");
    merge(byId(), event("u", "`id`:1,`x`:" + placeholder.replace("@", WITHHELD), postgres(2)));
    assertThat(lake.rows("SELECT x::VARCHAR FROM t")).isEqualTo(before);
  }

  @Test
  void flattenedEventsKeepWithheldTextToo() {
    lake.run("CREATE TABLE t AS SELECT 1 AS id, 'long' AS v");
    merge(byId(), "id,v", "1," + WITHHELD);
    Lake.refuses(() -> merge(byId(), "id,v", "2," + WITHHELD), "no earlier row");
    assertThat(lake.rows("FROM t")).containsExactly("1 long");
  }

  @Test
  void aWithheldValueFollowsItsRowThroughTwoNewKeys() {
    lake.run("CREATE TABLE t AS FROM (VALUES (1, 'long'), (2, 'other')) v(id, v)");
    merge(
        byId(),
        event("d", "`id`:2", postgres(1)),
        event("d", "`id`:1", postgres(2)),
        event("c", row(2, WITHHELD), postgres(2)),
        event("d", "`id`:2", postgres(3)),
        event("c", row(3, WITHHELD), postgres(3)));
    assertThat(lake.rows("FROM t")).containsExactly("3 long");
  }

  @ParameterizedTest
  @EnumSource(names = {"LATEST", "SCD2"})
  void onlyAWithheldValueNeedsAnEarlierRow(Contract contract) {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    Lake.refuses(
        () -> merge(byId().contract(contract), event("u", row(1, WITHHELD), postgres(1))),
        "no earlier row");
    merge(
        byId().contract(contract),
        event("c", "`id`:1", postgres(1)),
        event("c", row(2, "added since"), postgres(2)));
    assertThat(current(contract)).containsExactly("1 null", "2 added since");
  }

  @ParameterizedTest
  @EnumSource
  void eventsWithSchemasCreateTheTable(Contract contract) {
    String event =
        declaring(
            event(
                "c",
                row(1, "007")
                    + ",`price`:`BBo=`,`day`:`2022-01-08Z`,`at`:5,`noon`:`12:00:00Z`,`n`:null",
                postgres(1)),
            ID,
            "{`field`:`v`,`type`:`string`}",
            decimal("price", 6, 2),
            field("day", "string", "time.IsoDate"),
            field("at", "int64", "time.MicroTimestamp"),
            field("noon", "string", "time.ZonedTime"),
            "{`field`:`n`,`type`:`array`,`items`:{`type`:`int16`}}");
    merge(byId().contract(contract).dryRun(true), event);
    Lake.refuses(() -> merge(byId().contract(contract), event, "{`op`:`?`}"), "line 2");
    Lake.refuses(() -> merge(byId(), setting("1")), "There is no table");
    merge(byId().contract(contract), event);
    assertThat(types())
        .startsWith("int", "string", "decimal(6, 2)", "date", "timestamp", "time", "list<int>");
    assertThat(lake.rows("SELECT v, price, day, \"at\", noon FROM t"))
        .containsExactly("007 10.50 2022-01-08 1970-01-01T00:00:00.000005 12:00");
  }

  @Test
  void aWatchCreatesTheTableToo() {
    file("in/1.json", declaring(event("c", "`id`:1", postgres(1)), ID));
    assertThat(watch(byId()).count("rows_inserted")).isOne();
  }

  @Test
  void schemasWidenTheTableInTheMergesOwnCommit() {
    lake.run("CREATE TABLE t (id INT, price DECIMAL(4,2)) CLUSTER BY (id)");
    merge(
        byId(),
        event("c", "`id`:1,`price`:1.5", postgres(1)),
        event("c", "`id`:2,`price`:2.5", postgres(1)));
    String[] fields = {
      "{`field`:`id`,`type`:`int64`}", decimal("price", 9, 2), decimal("tax", 5, 3)
    };
    String[] events = {
      declaring(event("c", "`id`:5000000000,`price`:`D0JA`,`tax`:null", postgres(2)), fields),
      declaring(event("u", "`id`:1,`price`:`BBo=`,`tax`:`BBo=`", postgres(3)), fields)
    };
    Lake.refuses(() -> merge(byId(), events), "does not fit");
    merge(adding(), events);
    assertThat(types()).containsExactly("long", "decimal(9, 2)", "decimal(5, 3)");
    assertThat(lake.rows("FROM t ORDER BY id"))
        .containsExactly("1 10.50 1.050", "2 2.50 null", "5000000000 10000.00 null");
  }

  @Test
  void theEventsOfAnotherTableAreRefusedOrSkippedByChoice() {
    lake.run("CREATE TABLE t (id INT, v STRING); CREATE TABLE orders (id INT)");
    String foreign = event("d", "`id`:1", postgres(9).replace("clients", "orders"));
    Lake.refuses(() -> merge(byId(), foreign), "seems meant for", "--source-table");
    merge(byId(), event("c", row(1, "a"), postgres(1)));
    Lake.refuses(() -> merge(byId(), foreign), "shop.public.orders", "shop.public.clients");
    Lake.refuses(
        () -> merge(byId(), event("d", "`id`:1", postgres(9).replace("public", "test"))),
        "shop.test.clients");
    Lake.refuses(() -> merge(byId().sourceTables("cilents"), foreign), "No event is of cilents");
    Report report =
        merge(byId().sourceTables("clients"), event("u", row(1, "b"), postgres(2)), foreign);
    assertThat(report.count("records_skipped")).isOne();
    assertThat(lake.rows("FROM t")).containsExactly("1 b");
  }

  @Test
  void whatComesBetweenChangesIsCountedAndSkipped() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    String[] between = {
      "null",
      "{`schema`:null,`payload`:null}",
      "{`ts_ms`:5}",
      "{`status`:`BEGIN`,`id`:`571:53`,`event_count`:null}",
      "{`source`:{`db`:`shop`},`ddl`:`ALTER TABLE clients ADD x INT`}",
      "{`op`:`m`,`source`:{`connector`:`postgresql`},`message`:{}}"
    };
    file("in/1.json", between);
    file("in/2.json", String.join("\n", between), event("c", row(1, "a"), postgres(1)));
    Report report = watch(byId().maxSize(1));
    assertThat(report.values()).containsEntry("records_skipped", 12L).containsEntry("waves", 2L);
    assertThat(watch(byId()).count("waves")).isZero();
    cadastre.merge("t", List.of(lake.folder.resolve("in")), byId());
    assertThat(lake.rows("FROM t")).containsExactly("1 a");
  }

  @Test
  void eventsThatCannotBeAppliedAreRefusedWithTheRemedy() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    Lake.refuses(
        () -> merge(byId(), "{`op`:`t`,`source`:{" + postgres(1) + "}}"), "TRUNCATE TABLE");
    Lake.refuses(() -> merge(byId(), event("d", "`id`:null", postgres(1))), "replica identity");
    Lake.refuses(
        () -> merge(byId(), "{`op`:`c`,`after`:`{}`,`source`:{`connector`:`mongodb`}}"),
        "ExtractNewDocumentState");
  }

  @Test
  void aDeclaredNumberIsNotRoundedIntoANarrowerColumn() {
    lake.run("CREATE TABLE t (id INT, x FLOAT)");
    String wide = "{`field`:`x`,`type`:`double`}";
    merge(byId(), declaring(setting("0.1"), ID, wide));
    String exact = declaring(setting("`B1vNFQ==`"), ID, decimal("x", 9, 4));
    Lake.refuses(() -> merge(byId(), exact), "12345.6789", "lose digits");
    String fine = declaring(setting("1.23456789012"), ID, wide);
    Lake.refuses(() -> merge(byId(), fine), "line 1", "'x'", "--add-columns");
    merge(adding(), fine);
    assertThat(lake.rows("SELECT x FROM t")).containsExactly("1.23456789012");
  }

  @Test
  void nanosecondsAreRoundedOnlyWhenAsked() {
    file(
        "in/1.json",
        declaring(
            event("c", "`id`:1,`x`:1700000000123456700,`y`:1999", postgres(1)),
            ID,
            field("x", "int64", "time.NanoTimestamp"),
            field("y", "int64", "time.NanoTime")));
    Lake.refuses(() -> watch(byId()), "--round-nanos", "stays where it is");
    watch(byId().reading(new LoadOptions().roundNanos(true)));
    assertThat(lake.rows("SELECT x::VARCHAR, y::VARCHAR FROM t"))
        .containsExactly("2023-11-14 22:13:20.123456 00:00:00.000001");
  }

  @Test
  void aFileOfOtherTablesIsSkippedOnceTheChosenOneIsKnown() {
    lake.run("CREATE TABLE t (id INT, v STRING)");
    merge(byId(), event("c", row(1, "a"), postgres(1)));
    file("in/1.json", event("d", "`id`:1", postgres(9).replace("clients", "orders")));
    assertThat(watch(byId().sourceTables("public.clients")).values())
        .containsEntry("records_skipped", 1L)
        .containsEntry("files_merged", 1L);
    assertThat(lake.rows("FROM t")).containsExactly("1 a");
  }
}
