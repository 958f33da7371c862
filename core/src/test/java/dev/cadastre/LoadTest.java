package dev.cadastre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.TextFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class LoadTest extends OnLake {
  private static final String CLEAN =
      "order id,zip,amount,day,city\n9007199254740993,01234,1234.5,2026-01-31,Nîmes\n2,75001,-0.25,2026-02-01,\"a, \"\"b\"\"\"\n";
  private static final String SEMICOLONS =
      "order id;zip;amount;day;city\n9007199254740993;01234;1.234,5;31/01/2026;Nîmes\n2;75001;-0,25;01/02/2026;\"a, \"\"b\"\"\"\n";
  private static final List<String> ROWS =
      List.of(
          "9007199254740993 01234 1234.5 2026-01-31 Nîmes", "2 75001 -0.25 2026-02-01 a, \"b\"");

  static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  static Stream<Arguments> asPeopleSaveThem() throws IOException {
    Map<String, byte[]> files = new LinkedHashMap<>();
    Map.of(
            "clean",
            CLEAN,
            "semicolons, decimal commas and day-first dates",
            SEMICOLONS,
            "tabs",
            SEMICOLONS.replace(';', '\t'),
            "byte-order mark and CRLF",
            "\uFEFF" + CLEAN.replace("\n", "\r\n"),
            "blank rows",
            CLEAN.replace("\n2", "\n\n,,,,\n2") + "\n\n",
            "a title",
            "Orders of the year\n\n" + CLEAN,
            "thousands separators",
            CLEAN.replace("1234.5", "\"1,234.50\""),
            "month names",
            CLEAN.replace("2026-01-31", "31 Jan 2026").replace("2026-02-01", "1-Feb-2026"),
            "JSON Lines",
            "{\"order id\": 9007199254740993, \"zip\": \"01234\", \"amount\": 1234.5, \"day\": \"2026-01-31\", \"city\": \"Nîmes\"}\n\n"
                + "{\"order id\": 2, \"zip\": \"75001\", \"amount\": -0.25, \"day\": \"2026-02-01\", \"city\": \"a, \\\"b\\\"\"}")
        .forEach((name, text) -> files.put(name, text.getBytes(UTF_8)));
    files.put("UTF-16", CLEAN.getBytes(StandardCharsets.UTF_16));
    files.put("Windows-1252", SEMICOLONS.getBytes(TextFiles.WINDOWS_1252));
    files.put("gzip", gzip(CLEAN));
    return files.entrySet().stream().map(file -> Arguments.of(file.getKey(), file.getValue()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("asPeopleSaveThem")
  void anOrdinaryFileGivesTheCleanResult(String kind, byte[] content) {
    Path file = lake.write("input", content);
    cadastre.load("t", file);
    assertThat(lake.rows("FROM t")).isEqualTo(ROWS);
    cadastre.load("t", file);
    assertThat(lake.rows("FROM t OFFSET 2")).isEqualTo(ROWS);
  }

  @Test
  void headersMatchInAnyCaseSpacingOrOrder() {
    cadastre.load(
        "t",
        lake.write("a.csv", CLEAN),
        lake.write("b.csv", " City ,ORDER_ID,Zip\nLyon,3,69001\n"));
    cadastre.load("t", lake.write("c.csv", "ZIP,Order-Id\n00001,4\n"));
    assertThat(lake.rows("FROM t OFFSET 2"))
        .containsExactly("3 69001 null null Lyon", "4 00001 null null null");
    Lake.refuses(
        () -> cadastre.load("t", lake.write("d.csv", "citty\nx\n")),
        "Did you mean 'city'",
        "--add-columns");
    cadastre.load(
        "t",
        List.of(lake.write("e.csv", "note,junk\nhi,1\n")),
        new LoadOptions().addColumns(true).ignoredColumns(List.of("junk")));
    assertThat(lake.rows("SELECT note FROM t WHERE note > ''")).containsExactly("hi");
  }

  @Test
  void ambiguityNamesTheOptionThatSettlesIt() {
    Path dates = lake.write("dates.csv", "id,day\n1,01/02/2026\n");
    Lake.refuses(() -> cadastre.load("t", dates), "line 2", "'day'", "--date-order");
    cadastre.load("t", List.of(dates), new LoadOptions().dayFirst(true));
    assertThat(lake.rows("FROM t")).containsExactly("1 2026-02-01");
    Lake.refuses(
        () -> cadastre.load("u", lake.write("numbers.csv", "id;n\n1;1.234\n")), "--decimal-mark");
    Lake.refuses(() -> cadastre.load("u", lake.write("bare.csv", "1,2\n3,4\n")), "--header-line");
  }

  @Test
  void aLateMisfitIsNamedOrWidensANewColumn() {
    Path file = lake.write("late.csv", "id,n\n" + "1,2\n".repeat(50_000) + "1,2.5\n");
    lake.run("CREATE TABLE t (id INT, n INT)");
    Lake.refuses(() -> cadastre.load("t", file), "late.csv, line 50002, column 'n'", "2.5");
    assertThat(lake.snapshots("t")).isZero();
    cadastre.load("u", file);
    assertThat(lake.value("SELECT max(n) FROM u")).isEqualTo("2.5");
    Lake.refuses(() -> cadastre.load("t", lake.write("short.csv", "id,n\n1,2\n3\n")), "line 3");
  }

  @Test
  void parquetValuesAreNeverRoundedOrTruncated() {
    lake.run("CREATE TABLE t (n DECIMAL(9,1))");
    Lake.refuses(
        () -> cadastre.load("t", lake.parquet("a.parquet", "SELECT 1.25 AS n")),
        "a.parquet",
        "'n'",
        "1.25");
    Lake.refuses(
        () ->
            cadastre.load(
                "u",
                lake.parquet(
                    "b.parquet", "SELECT '2026-01-01 00:00:00.000000001'::TIMESTAMP_NS AS ts")),
        "'ts'");
    Lake.refuses(
        () -> cadastre.load("u", lake.write("c.parquet", "PAR1 cut short")),
        "c.parquet",
        "damaged");
    assertThat(lake.rows("SHOW TABLES")).hasSize(1);
  }

  @Test
  void everyTypeLoadsFromParquetAndNestedOnesFromJson() {
    String rows = "SELECT " + EVERY_TYPE + " FROM range(30) r(i)";
    cadastre.load("t", lake.parquet("all.parquet", rows));
    assertThat(lake.rows("FROM t")).isEqualTo(lake.rows(rows));
    cadastre.load(
        "j",
        lake.write(
            "a.jsonl",
            "{\"a\": {\"b\": [1, 2]}, \"none\": null}\n{\"a\": {\"c\": true}, \"late\": 12345678901234567890123}"));
    assertThat(lake.rows("FROM j"))
        .containsExactly(
            "{b=[1, 2], c=null} null null", "{b=null, c=true} null 12345678901234567890123");
  }

  @Test
  void rowsWithoutAValueAreCounted() {
    cadastre.load("plain", lake.write("plain.csv", "a,b\n1,2\n,\n\n , \n3,4\n"));
    cadastre.load("titled", lake.write("titled.csv", "Report\na,b,c\n1,2,3\n,,\n\n4,5,6\n"));
    cadastre.load("single", lake.write("single.csv", "a\n1\n\n2\n"));
    assertThat(lake.notices)
        .filteredOn(notice -> notice.contains("every field is empty"))
        .extracting(notice -> notice.replaceAll(".*/| in which.*", ""))
        .containsExactly("plain.csv has 2 rows", "titled.csv has 1 row", "single.csv has 1 row");
  }

  @Test
  void numbersInDisguiseAreNoted() {
    Path file = lake.write("a.csv", "id,price,ratio,note\n7001.0,$3.20,1.0,x\n7002.0,$4,2.0,5%\n");
    cadastre.load("guessed", file);
    assertThat(lake.notices)
        .satisfiesExactly(
            id -> assertThat(id).contains("line 2", "'7001.0'", "BIGINT"),
            price -> assertThat(price).contains("'$3.20'", "kept as text"));
    lake.notices.clear();
    lake.run("CREATE TABLE declared (id STRING, price STRING, ratio STRING, note STRING)");
    cadastre.load("declared", file);
    assertThat(lake.notices).singleElement().asString().contains("'7001.0'", "with its point");
  }

  @Test
  void rowsAboveStraySeparatorsAreNotTakenForATitle() {
    for (String text :
        List.of(
            "name\nann\nSmith, John\nDoe, Jane\n",
            "name\nSmith,John\nDoe,Jane\n",
            "name\nann\n\nSmith, John\nDoe, Jane\n",
            "name,city\nann,Rome\nSmith,John,Oslo\nDoe,Jane,Bern\nRoe,Jim,Riga\n",
            "name,age\nSmith, John,NA\nDoe, Jane,4\nRoe, Jim,5\n")) {
      Path file = lake.write("stray.csv", text);
      Lake.refuses(() -> cadastre.load("t", file), "stray.csv", "line 1", "--header-line");
    }
    Path names = lake.write("names.csv", "name\nann\nSmith, John\nDoe, Jane\n");
    cadastre.load("t", List.of(names), new LoadOptions().separator('|'));
    assertThat(lake.rows("FROM t")).containsExactly("ann", "Smith, John", "Doe, Jane");
    cadastre.load("u", lake.write("titled.csv", "People\n\nname,city\nann,Rome\n"));
    cadastre.load("u", lake.write("known.csv", "People\nname,city\nbob,Oslo\n"));
    assertThat(lake.rows("FROM u")).containsExactly("ann Rome", "bob Oslo");
  }

  @Test
  void timesWithAndWithoutAZoneNeedADeclaredColumn() {
    String zoned = "2026-01-01 10:00:00+02:00\n";
    String local = "2026-01-01 10:00:00\n";
    for (String rows :
        List.of(zoned + local, zoned.repeat(3000) + local, local.repeat(3000) + zoned)) {
      Path file = lake.write("mixed.csv", "ts\n" + rows);
      Lake.refuses(() -> cadastre.load("t", file), "mixed.csv, line", "no zone", "TIMESTAMPTZ");
    }
    Path instants = lake.parquet("a.parquet", "SELECT TIMESTAMPTZ '2026-01-01 10:00:00+02' AS ts");
    Path clocks = lake.parquet("b.parquet", "SELECT TIMESTAMP '2026-01-01 10:00:00' AS ts");
    Lake.refuses(() -> cadastre.load("t", instants, clocks), "b.parquet", "'ts'", "TIMESTAMPTZ");
    Lake.refuses(() -> cadastre.load("t", instants, lake.write("c.csv", "ts\n" + local)), "zone");

    lake.run("CREATE TABLE t (ts TIMESTAMPTZ)");
    cadastre.load("t", instants, clocks);
    cadastre.load("t", lake.write("mixed.csv", "ts\n" + zoned + local));
    assertThat(lake.rows("SELECT hour(ts) FROM t")).containsExactly("8", "10", "8", "10");
    assertThat(lake.notices).filteredOn(notice -> notice.contains("as UTC")).hasSize(2);
  }

  @Test
  void theNamedEncodingWinsOverAByteOrderMark() {
    Path file = lake.write("a.csv", "ÿþ,b\n1,é\n".getBytes(StandardCharsets.ISO_8859_1));
    cadastre.load("t", List.of(file), new LoadOptions().encoding(StandardCharsets.ISO_8859_1));
    assertThat(lake.rows("SELECT \"ÿþ\", b FROM t")).containsExactly("1 é");
    Path wide = lake.write("b.csv", CLEAN.getBytes(StandardCharsets.UTF_16));
    Lake.refuses(
        () -> cadastre.load("u", List.of(wide), new LoadOptions().encoding(UTF_8)),
        "b.csv",
        "encodings");
  }

  @Test
  void brokenQuotesAreNamedByTheirLine() {
    String above = "Report\n\na,b\n1,\"two\nlines\"\n";
    Lake.refuses(
        () -> cadastre.load("t", lake.write("cut.csv", above + "2,\"x\n")),
        "line 6",
        "never closed");
    Lake.refuses(
        () -> cadastre.load("t", lake.write("inner.csv", above + "2,\"x\"y\n")),
        "line 6",
        "follows the closing quote");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Sept. 3, 2026 1:05 pm | 2026-09-03 13:05:00",
        "3-SEP-2026 12:00:00 AM | 2026-09-03 00:00:00",
        "3.9.2026 13:05:09,25 | 2026-09-03 13:05:09.25",
        "2026/9/3 13:05 +0200 | 2026-09-03 11:05:00+00",
        "2026-09-03 13:05:00 UTC | 2026-09-03 13:05:00+00",
        "2026-009-003 | 2026-009-003",
        "2026-02-30 | 2026-02-30",
        "2026/9/3 24:00 | 2026/9/3 24:00"
      })
  void timesAreReadInTheirUsualSpellingsAndTheRestStaysText(String text, String stored) {
    cadastre.load("t", lake.write("a.csv", "id,v\n1,\"" + text + "\"\n"));
    assertThat(lake.value("SELECT v::VARCHAR FROM t")).isEqualTo(stored);
  }

  @Test
  void textThatWindows1252WouldGarbleIsRefusedUntilItsEncodingIsNamed() {
    Charset cyrillic = Charset.forName("windows-1251");
    Path file = lake.write("a.csv", "id,city\n1,Москва\n".getBytes(cyrillic));
    Lake.refuses(() -> cadastre.load("t", file), "line 2", "--encoding");
    cadastre.load("t", List.of(file), new LoadOptions().encoding(cyrillic));
    assertThat(lake.value("SELECT city FROM t")).isEqualTo("Москва");
  }
}
