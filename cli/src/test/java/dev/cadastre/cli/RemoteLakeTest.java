package dev.cadastre.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cadastre.AdviseOptions;
import dev.cadastre.CadastreException;
import dev.cadastre.EraseOptions;
import dev.cadastre.Lake;
import dev.cadastre.MaintainOptions;
import dev.cadastre.MaintainResult;
import dev.cadastre.MergeOptions;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Report;
import dev.cadastre.Settings;
import dev.cadastre.internal.storage.LakeFileIO;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.servers.Programs;
import dev.cadastre.servers.Proxy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.StorageCredential;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every operation against real catalogs and a real object store. */
class RemoteLakeTest {
  private static Servers servers;

  @TempDir Path folder;

  @BeforeAll
  static void startServers() throws Exception {
    servers = new Servers();
    servers.start();
  }

  @AfterAll
  static void stopServers() throws Exception {
    servers.close();
  }

  private Lake open(String name, Map<String, String> properties) {
    properties.put("cadastre.state", folder.resolve("state").toString());
    return new Lake(folder, new Settings().catalog(name, properties).cacheSize(1 << 20));
  }

  private Lake rest() {
    return open("rest", servers.rest(servers.restPort(), servers.s3Port));
  }

  @ParameterizedTest
  @ValueSource(strings = {"rest", "postgres"})
  void theWholeCycleWorksAndPyIcebergReadsIt(String catalog) throws Exception {
    String t = "on_" + catalog;
    try (Lake lake = catalog.equals("rest") ? rest() : open(catalog, servers.jdbc())) {
      lake.cadastre.load(
          t,
          lake.parquet(
              "in.parquet", "SELECT i * 7919 % 8000 AS id, 'old' AS v FROM range(8000) r(i)"));
      Report sorted =
          lake.cadastre.optimize(t, new OptimizeOptions().sort("id").targetFileRows(1000));
      assertThat(sorted.count("bytes_uploaded")).isPositive();
      assertThat(sorted.values())
          .extractingByKeys("requests", "bytes_downloaded", "bytes_uploaded")
          .hasOnlyElementsOfType(Long.class);
      lake.cadastre.merge(
          t,
          List.of(lake.write("c.csv", "id,v,ts,op\n5,new,1,u\n6,,1,d\n-1,new,1,u\n")),
          new MergeOptions("id").orderBy("ts").deleteWhen("op = 'd'"));
      lake.run(
          "CREATE VIEW v_%1$s AS FROM %1$s; ALTER TABLE %1$s SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1')",
          t);
      assertThat(lake.cadastre.maintain(t, new MaintainOptions()).text())
          .contains("expire")
          .doesNotContain("Failed", "Left");
      assertThat(lake.rows("SELECT id FROM v_%s WHERE v = 'new' OR id = 6 ORDER BY id", t))
          .containsExactly("-1", "5");
      assertThat(lake.cadastre.erase(t, EraseOptions.where("id = 7")).values())
          .containsEntry("complete", true);
      assertThat(lake.cadastre.advise(t, new AdviseOptions()).values()).containsKey("advice");
    }
    Path python = Programs.find("python3");
    Programs.require(
        new ProcessBuilder(python.toString(), "-c", "import pyiceberg").start().waitFor() == 0,
        "python3 has no PyIceberg");
    String uri =
        catalog.equals("rest")
            ? "http://127.0.0.1:" + servers.restPort()
            : "postgresql+psycopg2://test@127.0.0.1:" + servers.postgresPort + "/postgres";
    Process reader =
        new ProcessBuilder(
                python.toString(),
                "src/test/python/read_table.py",
                catalog,
                uri,
                "http://127.0.0.1:" + servers.s3Port,
                Servers.SECRET,
                "default." + t,
                "id >= 3500 and id < 3510")
            .redirectErrorStream(true)
            .start();
    assertThat(new String(reader.getInputStream().readAllBytes(), UTF_8))
        .contains("rows=7999 matching=10 files=1");
  }

  @Test
  void skippingSavesRequestsAndBytes() throws IOException {
    try (Proxy storage = new Proxy(servers.s3Port);
        Lake lake = open("rest", servers.rest(servers.restPort(), storage.port()))) {
      lake.run(
          "CREATE TABLE wide CLUSTER BY (id) AS SELECT i AS id, i % 7 AS small, unhex(sha256(i::VARCHAR) || sha256((-i)::VARCHAR)) AS noise FROM range(900000) r(i)");
      assertThat(storage.requests).anyMatch(request -> request.contains("partNumber=2"));
      storage.requests.clear();
      String query = "SELECT sum(small) FROM wide WHERE id BETWEEN 70000 AND 70006";
      assertThat(lake.value(query)).isEqualTo("21");
      List<String> reads =
          storage.requests.stream().filter(request -> request.contains(".parquet")).toList();
      assertThat(reads).hasSizeLessThan(4);
      assertThat(
              reads.stream()
                  .map(
                      request ->
                          request
                              .replaceFirst("(?is).*range: bytes=(\\d+-\\d+).*", "$1")
                              .split("-"))
                  .mapToLong(range -> Long.parseLong(range[1]) - Long.parseLong(range[0]))
                  .sum())
          .isLessThan(200_000);
      storage.requests.clear();
      assertThat(lake.value(query)).isEqualTo("21");
      assertThat(storage.requests).noneMatch(request -> request.contains(".parquet"));
      assertThat(lake.value("SELECT count(DISTINCT noise) FROM wide WHERE id < 100000"))
          .isEqualTo("100000");
      assertThat(
              Folders.children(folder.resolve("state/cache")).stream()
                  .mapToLong(file -> file.toFile().length())
                  .sum())
          .isLessThanOrEqualTo(1 << 20);
    }
  }

  @Test
  void theNextGroupIsFetchedWhileOneIsRewritten() throws IOException {
    try (Proxy storage = new Proxy(servers.s3Port);
        Lake lake = open("rest", servers.rest(servers.restPort(), storage.port()))) {
      lake.run(
          "CREATE TABLE ahead PARTITIONED BY (p) AS SELECT i % 2 AS p, i AS id, md5(i::VARCHAR) AS noise FROM range(20000) r(i)");
      storage.requests.clear();
      Predicate<String> download =
          Pattern.compile("(?is)^GET \\S*\\.parquet.*range: bytes=0-").asPredicate();
      CompletableFuture<Proxy.Fault> bothFetched = new CompletableFuture<>();
      // The first upload is held, so a run that fetched only afterwards would fail here.
      storage.plan =
          request -> {
            if (storage.requests.stream().filter(download).count() == 2) {
              bothFetched.complete(Proxy.Fault.NONE);
            }
            return request.startsWith("PUT")
                ? bothFetched
                    .copy()
                    .completeOnTimeout(Proxy.Fault.UNAVAILABLE, 20, TimeUnit.SECONDS)
                    .join()
                : Proxy.Fault.NONE;
          };

      Report report =
          lake.cadastre.optimize("ahead", new OptimizeOptions().sort("id").groupSize(1));

      assertThat(report.count("commits")).isEqualTo(2);
      assertThat(storage.faults).hasValue(0);
      assertThat(storage.requests).filteredOn(download).hasSize(2);
      assertThat(lake.value("SELECT count(id), sum(id) FROM ahead")).isEqualTo("20000 199990000");
    }
  }

  @Test
  void aBadNetworkLosesAndDoublesNoRow() throws IOException {
    Random random = new Random(3);
    try (Proxy catalog = new Proxy(servers.restPort());
        Proxy storage = new Proxy(servers.s3Port);
        Lake direct = rest();
        Lake flaky = open("rest", servers.rest(catalog.port(), storage.port()))) {
      direct.run(
          "CREATE TABLE shaky TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1') AS SELECT -1 AS id, 0 AS v");
      flaky.rows("FROM shaky");
      catalog.plan =
          request ->
              random.nextInt(12) > 0
                  ? Proxy.Fault.NONE
                  : Proxy.Fault.values()[1 + random.nextInt(4)];
      storage.plan = catalog.plan;
      int landed = 0;
      for (int id = 0; id < 6; id++) {
        String insert = "INSERT INTO shaky VALUES (" + id + ", 0)";
        Throwable failure = catchThrowable(() -> flaky.run(insert));
        int copies = direct.rows("FROM shaky WHERE id = %s", id).size();
        boolean unknown =
            failure instanceof CadastreException ours
                && ours.kind() == CadastreException.Kind.COMMIT_UNKNOWN;
        assertThat(copies)
            .as("%s", failure)
            .isBetween(failure == null ? 1 : 0, failure == null || unknown ? 1 : 0);
        landed += copies;
        catchThrowable(
            id % 2 == 0
                ? () -> flaky.run("UPDATE shaky SET v = v + 1")
                : () -> flaky.cadastre.maintain("shaky", new MaintainOptions()));
        assertThat(direct.value("SELECT count(v), count(DISTINCT id) FROM shaky"))
            .isEqualTo((landed + 1) + " " + (landed + 1));
      }
      assertThat(landed).isPositive();
      assertThat(catalog.faults.get() + storage.faults.get()).isGreaterThan(5);
    }
  }

  @Test
  void aCommitWhoseReplyIsLostIsFoundOrLeftWhole() throws IOException {
    try (Proxy catalog = new Proxy(servers.restPort());
        Lake lake = open("rest", servers.rest(catalog.port(), servers.s3Port))) {
      lake.run("CREATE TABLE lost AS SELECT 1 AS id");
      catalog.plan =
          request -> request.startsWith("POST") ? Proxy.Fault.LOSE_REPLY : Proxy.Fault.NONE;
      lake.run("INSERT INTO lost VALUES (2); OPTIMIZE lost");
      assertThat(catalog.faults).hasValue(2);
      catalog.plan =
          request ->
              catalog.faults.get() > 2
                  ? Proxy.Fault.DROP
                  : request.startsWith("POST") ? Proxy.Fault.LOSE_REPLY : Proxy.Fault.NONE;
      assertThatThrownBy(() -> lake.run("INSERT INTO lost VALUES (3)"))
          .hasMessageContaining("not confirmed");
      catalog.plan = request -> Proxy.Fault.NONE;
      assertThat(lake.rows("FROM lost ORDER BY id")).containsExactly("1", "2", "3");
    }
  }

  @Test
  void requestsCarryTheConfiguredAuthentication() throws IOException {
    try (Proxy catalog = new Proxy(servers.restPort())) {
      Map<String, String> oauth = servers.rest(catalog.port(), servers.s3Port);
      oauth.remove("token");
      oauth.put("credential", "client:" + Servers.SECRET);
      Map<String, String> signed = servers.rest(catalog.port(), servers.s3Port);
      signed.putAll(
          Map.of(
              "rest.auth.type",
              "sigv4",
              "rest.signing-region",
              "us-east-1",
              "rest.signing-name",
              "glue",
              "rest.access-key-id",
              "test-key",
              "rest.secret-access-key",
              Servers.SECRET));
      Map.of(
              "Bearer token-",
              servers.rest(catalog.port(), servers.s3Port),
              "Bearer client-credentials-token",
              oauth,
              "AWS4-HMAC-SHA256 Credential=test-key",
              signed)
          .forEach(
              (header, properties) -> {
                try (Lake lake = open("rest", properties)) {
                  lake.rows("SHOW TABLES");
                }
                assertThat(catalog.requests.get(catalog.requests.size() - 1)).contains(header);
              });
    }
  }

  @Test
  void vendedCredentialsReachStorage() {
    Map<String, String> vended =
        Map.of("s3.access-key-id", "test-key", "s3.secret-access-key", Servers.SECRET);
    Map<String, String> own = Servers.storage(servers.s3Port);
    own.put("s3.secret-access-key", "wrong");
    try (LakeFileIO io =
        (LakeFileIO)
            CatalogUtil.loadFileIO(
                LakeFileIO.class.getName(),
                own,
                null,
                List.of(StorageCredential.create("s3://lake/", vended)))) {
      assertThat(io.newInputFile("s3://lake/ready").exists()).isTrue();
    }
  }

  @Test
  void failuresNameTheirRemedyAndNoSecret() {
    Map<String, String> wrongKey = servers.rest(servers.restPort(), servers.s3Port);
    wrongKey.put("s3.secret-access-key", "wrong-" + Servers.SECRET);
    Map<String, String> deadDatabase = servers.jdbc();
    deadDatabase.put(
        "uri",
        "jdbc:postgresql://127.0.0.1:" + Servers.freePort() + "/x?password=" + Servers.SECRET);
    Map.of(
            servers.rest(Servers.freePort(), servers.s3Port),
            "did not answer",
            servers.rest(servers.restPort(), Servers.freePort()),
            "did not answer",
            deadDatabase,
            "did not answer",
            wrongKey,
            "refused")
        .forEach(
            (properties, words) -> {
              try (Lake lake = open("broken", new HashMap<>(properties))) {
                assertThatThrownBy(() -> lake.run("CREATE TABLE never AS SELECT 1 AS a"))
                    .isInstanceOf(CadastreException.class)
                    .hasMessageContaining(words)
                    .hasMessageNotContaining(Servers.SECRET);
              }
            });
  }

  @Test
  void aDeltaTableOnS3IsWrittenOnlyByConditionalPuts() throws IOException {
    String path = "s3://lake/delta/events";
    String table = "delta.`" + path + "`";
    try (Proxy storage = new Proxy(servers.s3Port);
        Lake lake = open("rest", servers.rest(servers.restPort(), storage.port()));
        Lake rival = rest()) {
      lake.refuses("CREATE TABLE " + table + " AS SELECT 1 AS id", "cadastre.conditional-writers");
      lake.run(
          "CREATE TABLE %s TBLPROPERTIES ('cadastre.conditional-writers' = 'true', 'delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '2', 'delta.deletedFileRetentionDuration' = 'interval 0 hours') AS SELECT i * 7919 %% 4000 AS id, 'old' AS v FROM range(4000) r(i)",
          table);
      lake.cadastre.optimize(path, new OptimizeOptions().sort("id").targetFileRows(1000));
      lake.cadastre.merge(
          path,
          List.of(lake.write("c.csv", "id,v,ts,op\n5,new,1,u\n6,,1,d\n")),
          new MergeOptions("id").orderBy("ts").deleteWhen("op = 'd'"));
      Predicate<String> commit = request -> request.matches("(?s)PUT \\S*_delta_log/\\d+\\.json.*");
      storage.plan =
          request -> {
            if (commit.test(request)) {
              storage.plan = later -> Proxy.Fault.NONE;
              rival.run("INSERT INTO " + table + " VALUES (-1, 'rival')");
            }
            return Proxy.Fault.NONE;
          };
      lake.run("INSERT INTO " + table + " VALUES (-2, 'raced')");
      storage.plan = request -> commit.test(request) ? Proxy.Fault.LOSE_REPLY : Proxy.Fault.NONE;
      lake.run("INSERT INTO " + table + " VALUES (-3, 'unanswered')");
      assertThat(storage.faults).hasPositiveValue();
      storage.plan = request -> Proxy.Fault.NONE;
      assertThat(
              lake.cadastre
                  .maintain(path, new MaintainOptions())
                  .as(MaintainResult.class)
                  .deletions())
          .isNotEmpty();
      assertThat(storage.requests.stream().filter(commit))
          .allMatch(request -> request.toLowerCase(Locale.ROOT).contains("if-none-match: *"));
      try (Lake reader = rest()) {
        assertThat(
                reader.rows("SELECT v FROM " + table + " WHERE id < 0 OR id IN (5, 6) ORDER BY id"))
            .containsExactly("unanswered", "raced", "rival", "new");
        assertThat(reader.value("SELECT count(v) FROM " + table)).isEqualTo("4002");
      }
    }
  }
}
