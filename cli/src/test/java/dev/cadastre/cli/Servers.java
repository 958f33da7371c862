package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.storage.LakeFileIO;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.TextFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.junit.jupiter.api.function.Executable;

/**
 * PostgreSQL, SeaweedFS as S3, and Iceberg's REST server over both, on loopback and in a temporary
 * folder.
 */
final class Servers implements AutoCloseable {
  static final String SECRET = "test-secret-not-to-be-printed";

  final int s3Port = freePort();
  final int postgresPort = freePort();
  private final Path folder;
  private final List<Process> processes = new ArrayList<>();
  private Server rest;

  Servers() throws IOException {
    folder =
        Files.createTempDirectory(
            "cadastre-servers",
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
  }

  void start() throws Exception {
    Path weed = Run.program("weed");
    Path initdb = Run.program("initdb").toRealPath();
    startStorage(weed);
    startDatabase(initdb);
    createBucket();
    startRestCatalog();
  }

  private void startStorage(Path weed) throws Exception {
    Path identities =
        Files.writeString(
            folder.resolve("s3.json"),
            "{\"identities\": [{\"name\": \"test\", \"credentials\": [{\"accessKey\": \"test-key\", \"secretKey\": \"%s\"}], \"actions\": [\"Admin\", \"Read\", \"Write\", \"List\"]}]}"
                .formatted(SECRET));
    List<String> command =
        new ArrayList<>(
            List.of(
                weed.toString(),
                "server",
                "-dir=" + Files.createDirectory(folder.resolve("s3")),
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-s3",
                "-s3.config=" + identities));
    command.addAll(
        List.of(
            "-s3.port=" + s3Port,
            "-s3.port.grpc=" + freePort(),
            "-s3.port.iceberg=0",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=200",
            "-volume.max=40",
            "-master.raftHashicorp"));
    Stream.of("master", "volume", "filer")
        .forEach(
            part ->
                command.addAll(
                    List.of(
                        "-" + part + ".port=" + freePort(),
                        "-" + part + ".port.grpc=" + freePort())));
    launch("weed", command);
  }

  private void startDatabase(Path initdb) throws Exception {
    Path data = Files.createDirectory(folder.resolve("postgres"));
    // PostgreSQL refuses to run as root.
    List<String> asUser =
        System.getProperty("user.name").equals("root")
            ? List.of("setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups")
            : List.of();
    if (!asUser.isEmpty()) {
      Files.setOwner(
          data,
          data.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres"));
    }
    assertThat(
            launch(
                    "initdb",
                    with(
                        asUser,
                        initdb,
                        "-D",
                        data,
                        "-U",
                        "test",
                        "-A",
                        "trust",
                        "--no-sync",
                        "-E",
                        "UTF8"))
                .waitFor())
        .isZero();
    launch(
        "postgres",
        with(
            asUser,
            initdb.resolveSibling("postgres"),
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            postgresPort,
            "-k",
            "",
            "-F"));
    await(() -> DriverManager.getConnection(jdbc().get("uri"), "test", SECRET).close());
  }

  private void createBucket() throws Exception {
    try (LakeFileIO io = new LakeFileIO();
        S3FileIO s3 = new S3FileIO()) {
      s3.initialize(storage(s3Port));
      io.initialize(storage(s3Port));
      await(() -> s3.client().createBucket(bucket -> bucket.bucket("lake")));
      await(() -> io.newOutputFile("s3://lake/ready").createOrOverwrite().close());
    }
  }

  private void startRestCatalog() throws Exception {
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(
        new ServletHolder(
            new RESTCatalogServlet(
                new RESTCatalogAdapter(
                    CatalogConfig.named("behind_rest", jdbc(), Map.of()).open()))),
        "/*");
    rest = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    rest.setHandler(context);
    rest.start();
  }

  int restPort() {
    return ((ServerConnector) rest.getConnectors()[0]).getLocalPort();
  }

  Map<String, String> jdbc() {
    Map<String, String> properties = storage(s3Port);
    properties.putAll(
        Map.of(
            "uri",
            "jdbc:postgresql://127.0.0.1:" + postgresPort + "/postgres",
            "jdbc.user",
            "test",
            "jdbc.password",
            SECRET,
            "jdbc.schema-version",
            "V1",
            "warehouse",
            "s3://lake/tables"));
    return properties;
  }

  Map<String, String> rest(int catalogPort, int storagePort) {
    Map<String, String> properties = storage(storagePort);
    properties.putAll(
        Map.of(
            "uri",
            "http://127.0.0.1:" + catalogPort,
            "rest.auth.type",
            "oauth2",
            "token",
            "token-" + SECRET,
            "token-refresh-enabled",
            "false"));
    return properties;
  }

  static Map<String, String> storage(int port) {
    return new HashMap<>(
        Map.of(
            "s3.endpoint",
            "http://127.0.0.1:" + port,
            "s3.path-style-access",
            "true",
            "client.region",
            "us-east-1",
            "s3.access-key-id",
            "test-key",
            "s3.secret-access-key",
            SECRET));
  }

  static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> with(List<String> prefix, Object... words) {
    return Stream.concat(prefix.stream(), Stream.of(words).map(String::valueOf)).toList();
  }

  private Process launch(String name, List<String> command) throws IOException {
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve(name + ".log").toFile())
            .start();
    processes.add(process);
    return process;
  }

  private void await(Executable ready) throws InterruptedException {
    for (int attempt = 0; ; attempt++) {
      try {
        ready.execute();
        return;
      } catch (Throwable e) {
        assertThat(attempt)
            .as(() -> e + TextFiles.read(folder.resolve("weed.log"), 1 << 24))
            .isLessThan(200);
        Thread.sleep(300);
      }
    }
  }

  @Override
  public void close() throws Exception {
    if (rest != null) {
      rest.stop();
    }
    for (Process process : processes) {
      Stream.concat(process.descendants().toList().stream(), Stream.of(process.toHandle()))
          .forEach(ProcessHandle::destroyForcibly);
      process.waitFor();
    }
    Folders.delete(folder);
  }
}
