package dev.cadastre.compat;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Opens the warehouse that the release made from store.txt, and goes on working in it. */
@EnabledOnOs(OS.LINUX)
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class StoredWarehouseTest {
  @Nested
  class InPlace extends Checks {
    @Override
    Lake open() throws IOException {
      return new Lake(folder, "warehouse");
    }
  }

  @Nested
  class Moved extends Checks {
    @Override
    Lake open() throws IOException {
      Files.move(folder.resolve("warehouse"), folder.resolve("moved"));
      lake = new Lake(folder, "moved");
      assertThat(lake.run("sql \"INSERT INTO stock VALUES (9, 9)\"").err()).contains("relocate");
      lake.run("relocate").successful();
      return lake;
    }
  }

  /**
   * The first two see every table as it was stored, and the last maintains them all. Each of the
   * others changes its own tables.
   */
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
  abstract static class Checks {
    private static final String REMEMBER = " --horizon 36500d";

    Path folder;
    Lake lake;

    abstract Lake open() throws IOException;

    @BeforeAll
    void unpack(@TempDir Path temporary) throws IOException, InterruptedException {
      folder = temporary;
      String archive = Release.RECORDING.resolve("warehouse.tar.gz").toString();
      Process tar = new ProcessBuilder("tar", "-xzf", archive, "-C", folder.toString()).start();
      assertThat(tar.waitFor()).isZero();
      lake = open();
    }

    @AfterAll
    void close() throws IOException {
      lake.close();
    }

    @Test
    @Order(1)
    void theQueryLogStillTeaches() throws IOException {
      assertThat(lake.json("optimize logged --queries --dry-run").get("keys"))
          .hasToString("[\"client\"]");
    }

    @Test
    @Order(2)
    void everyTableAndViewHasItsRows() throws IOException {
      List<Map.Entry<String, String>> noted = Release.noted("rows.txt");
      assertThat(noted).isNotEmpty();
      for (Map.Entry<String, String> read : noted) {
        assertThat(lake.json(read.getKey())).as(read.getKey()).hasToString(read.getValue());
      }
      String first = sql("DESCRIBE HISTORY masked3").get(1).get("snapshot_id").asText();
      assertThat(rows("SELECT count(*) FROM masked3 VERSION AS OF " + first)).isEqualTo("400");
    }

    @Test
    void filesAreInPlaceAndNewRowsFollowTheLayout() throws IOException {
      for (String layout : List.of("tree", "sort", "zorder", "hilbert")) {
        String table = "by_" + layout;
        JsonNode idle = lake.json("optimize " + table);
        assertThat(idle.get("layout").asText()).isEqualTo(layout);
        assertThat(idle.get("files_rewritten").asInt()).as(table).isZero();

        sql("INSERT INTO " + table + " FROM 'rows.parquet'");
        assertThat(lake.json("optimize " + table + " --full").get("files_after").asInt())
            .isBetween(6, 12);
        JsonNode scan = lake.json("explain \"FROM " + table + " WHERE client = 4\"");
        assertThat(scan.at("/tables/0/files_read").asInt()).as(table).isBetween(1, 4);
        assertThat(rows("SELECT count(*), sum(id) FROM " + table)).isEqualTo("800 159600");
      }
    }

    @Test
    void maintainObeysThePolicyAndFoldsMasksIn() throws IOException {
      assertThat(masked("masked2")).isEqualTo(20);
      sql("DELETE FROM masked2 WHERE id = 1");
      assertThat(lake.json("maintain masked2").at("/tables/0/done").toString()).contains("expire");
      assertThat(masked("masked2")).isZero();
      assertThat(rows("SELECT count(*), sum(id) FROM masked2")).isEqualTo("379 75999");
    }

    @Test
    void aDeletionVectorGrowsAndIsFoldedIn() throws IOException {
      sql("DELETE FROM masked3 WHERE id = 1");
      assertThat(lake.json("maintain masked3").get("commits").asInt()).isZero();
      assertThat(masked("masked3")).isEqualTo(21);
      lake.json("optimize masked3 --full");
      assertThat(masked("masked3")).isZero();
      assertThat(rows("SELECT count(*), sum(id) FROM masked3")).isEqualTo("379 75999");
    }

    @Test
    void theWatcherSkipsItsFilesAndTheLedgerStopsLateChanges() throws IOException {
      lake.json("maintain clients");
      Files.writeString(
          folder.resolve("inbox/2.csv"), "id,name,seq,op\n1,Late,5,u\n2,Late,5,u\n4,Di,11,u\n");
      JsonNode wave =
          lake.json(
              "merge clients --watch inbox --key id --order-by seq --delete-when \"op = 'd'\""
                  + REMEMBER);
      assertThat(wave.get("files_merged").asInt()).isEqualTo(1);
      assertThat(rows("FROM clients ORDER BY id")).isEqualTo("1 Anna, 3 Cy, 4 Di");
    }

    @Test
    void aStagingTableIsMergedFromWhereItStopped() throws IOException {
      lake.json("merge stock --watch staging --key sku");
      assertThat(rows("FROM stock ORDER BY sku")).isEqualTo("1 4, 2 7");
    }

    @Test
    void debeziumsPositionsKeepTheirOrder() throws IOException {
      String event =
          """
          {"op":"u","after":{"id":%d,"state":"%s"},"source":{"connector":"postgresql","lsn":%d,"ts_ms":1700000000%3$d}}
          """;
      Files.writeString(
          folder.resolve("late.json"),
          event.formatted(1, "late", 250) + event.formatted(2, "late", 350));
      Files.writeString(folder.resolve("next.json"), event.formatted(1, "sent", 500));
      for (Map.Entry<String, String> step :
          List.of(
              Map.entry("late.json", "1 paid"),
              Map.entry("events.json", "1 paid"),
              Map.entry("next.json", "1 sent"))) {
        lake.json("merge orders " + step.getKey() + " --key id" + REMEMBER);
        lake.json("merge journal " + step.getKey() + " --key id --append-only");
        for (String table : List.of("orders", "journal_latest")) {
          assertThat(rows("SELECT id, state FROM " + table))
              .as(table + " after " + step.getKey())
              .isEqualTo(step.getValue());
        }
      }
    }

    @Test
    void aLateVersionLandsWithinAHistory() throws IOException {
      Files.writeString(folder.resolve("price.csv"), "sku,price,since\n1,20,2024-02-01\n");
      lake.json("merge prices price.csv --key sku --order-by since --scd2" + REMEMBER);
      assertThat(rows("SELECT price, valid_to FROM prices ORDER BY valid_from"))
          .isEqualTo("10 2024-02-01, 20 2024-03-01, 30 null");
    }

    @Test
    void aHiveTableTakesRowsIntoItsBuckets() throws IOException {
      sql("INSERT INTO visits VALUES (4, 'cart', '2024-01-02')");
      assertThat(rows("SELECT id FROM visits TABLESAMPLE(BUCKET 1 OUT OF 2 ON id) ORDER BY id"))
          .isEqualTo("2, 4");
    }

    @Test
    void anExternalHiveTableTakesANewPartition() throws IOException {
      sql("INSERT INTO attached VALUES (20, 2)");
      assertThat(folder.resolve("lake/shards/shard=2")).isNotEmptyDirectory();
      assertThat(rows("SELECT count(*), sum(id) FROM attached")).isEqualTo("21 210");
    }

    @Test
    void aViewCanBeReplaced() throws IOException {
      sql("CREATE OR REPLACE VIEW totals AS SELECT max(id) AS top FROM masked2");
      assertThat(rows("FROM totals")).isEqualTo("399");
    }

    @Test
    void adoptedFilesOutlastARewrite() throws IOException {
      lake.json("optimize adopted --sort id");
      lake.json("maintain adopted");
      assertThat(rows("SELECT count(*) FROM adopted JOIN attached USING (id, shard)"))
          .isEqualTo("20");
    }

    @Test
    void maintainSparesAUsersOlderFilesInTheTablesFolder() throws IOException {
      Path location = folder.resolve("lake/lodger");
      List<Path> users;
      try (Stream<Path> files = Files.walk(location)) {
        users = files.filter(file -> file.getFileName().toString().startsWith("users")).toList();
      }
      // The same bytes as one of the user's, but younger than the table: clean-up does run.
      Path orphan = location.resolve("data/" + UUID.randomUUID() + ".parquet");
      Files.copy(
          location.resolve("data/users-6a1f0e7c-2d98-4b35-8e64-c3b5d9f01a27.parquet"), orphan);
      Files.setLastModifiedTime(orphan, FileTime.from(Instant.now().minus(Duration.ofDays(10))));

      lake.json("maintain lodger");
      lake.json("maintain lodger");
      assertThat(orphan).doesNotExist();
      assertThat(users).hasSize(4).allSatisfy(file -> assertThat(file).exists());
      assertThat(rows("FROM lodger")).isEqualTo("5");
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void maintainingTheWholeWarehouseChangesNoRow() throws IOException {
      Map<String, JsonNode> before = new LinkedHashMap<>();
      for (Map.Entry<String, String> read : Release.noted("rows.txt")) {
        before.put(read.getKey(), lake.json(read.getKey()));
      }
      assertThat(lake.json("maintain").get("failures").asInt()).isZero();
      for (Map.Entry<String, JsonNode> read : before.entrySet()) {
        assertThat(lake.json(read.getKey())).as(read.getKey()).isEqualTo(read.getValue());
      }
    }

    private int masked(String table) throws IOException {
      return lake.json("status " + table).at("/tables/0/masked_rows").asInt(-1);
    }

    private JsonNode sql(String statement) throws IOException {
      return lake.json("sql \"" + statement + "\"");
    }

    /** Spaces part the values, and commas the rows. */
    private String rows(String query) throws IOException {
      return sql(query)
          .valueStream()
          .map(row -> row.valueStream().map(JsonNode::asText).collect(joining(" ")))
          .collect(joining(", "));
    }
  }
}
