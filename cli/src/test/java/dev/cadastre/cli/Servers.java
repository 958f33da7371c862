package dev.cadastre.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.servers.ObjectStore;
import dev.cadastre.servers.Programs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * PostgreSQL, SeaweedFS as S3, and Iceberg's REST server over both, on loopback and in a temporary
 * folder.
 */
final class Servers extends ObjectStore {
  final int postgresPort = freePort();
  private Server rest;

  Servers() throws IOException {}

  @Override
  public void start() throws Exception {
    Path initdb = Programs.find("initdb").toRealPath();
    super.start();
    startDatabase(initdb);
    startRestCatalog();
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

  private static List<String> with(List<String> prefix, Object... words) {
    return Stream.concat(prefix.stream(), Stream.of(words).map(String::valueOf)).toList();
  }

  @Override
  public void close() throws Exception {
    if (rest != null) {
      rest.stop();
    }
    super.close();
  }
}
