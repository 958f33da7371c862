package dev.cadastre.internal.format;

import dev.cadastre.Settings;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.session.CatalogConfig;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.net.SocketException;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Nested;

class IcebergContractTest {
  @Nested
  class Version1 extends Contract {
    Version1() {
      super(1);
    }
  }

  @Nested
  class Version2 extends Contract {
    Version2() {
      super(2);
    }
  }

  @Nested
  class Version3 extends Contract {
    Version3() {
      super(3);
    }
  }

  abstract static class Contract extends FormatContract {
    private final int version;
    private boolean down;

    Contract(int version) {
      this.version = version;
    }

    @Override
    String clauses() {
      return "TBLPROPERTIES ('format-version' = '" + version + "')";
    }

    @Override
    Map<Feature, String> lacks() {
      if (version == 1) {
        return Map.of(
            Feature.EMPTY_PARTITIONS,
            "appear with their rows",
            Feature.MASKS,
            "'format-version'='2'");
      }
      return Map.of(Feature.EMPTY_PARTITIONS, "appear with their rows");
    }

    /** The catalog goes down between taking the commit and answering. */
    @Override
    void loseTheAnswer(Consumer<LakeTable> commit) {
      JdbcCatalog failing =
          new JdbcCatalog() {
            @Override
            protected TableOperations newTableOps(TableIdentifier name) {
              return failing(super.newTableOps(name));
            }
          };
      failing.initialize(CatalogConfig.LOCAL, CatalogConfig.local(lake.warehouse).properties());
      Settings settings =
          new Settings()
              .icebergCatalog(
                  failing, Map.of("cadastre.state", lake.folder.resolve("state").toString()));
      try (failing;
          Workspace own = new Workspace(settings)) {
        commit.accept(own.warehouse().load(own.warehouse().name("t")));
      }
    }

    private TableOperations failing(TableOperations real) {
      return (TableOperations)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {TableOperations.class},
              (proxy, method, arguments) -> {
                if (down && method.getName().matches("current|refresh")) {
                  throw new UncheckedIOException(new SocketException("Connection refused"));
                }
                Object result = method.invoke(real, arguments);
                if (method.getName().equals("commit")) {
                  down = true;
                  throw new CommitStateUnknownException(new SocketException("Connection reset"));
                }
                return result;
              });
    }
  }
}
