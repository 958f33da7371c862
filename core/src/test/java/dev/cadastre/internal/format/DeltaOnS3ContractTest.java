package dev.cadastre.internal.format;

import dev.cadastre.Settings;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.servers.ObjectStore;
import dev.cadastre.servers.Proxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The contract on SeaweedFS, for the kind of Delta table that writes the most kinds of file. */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class DeltaOnS3ContractTest extends DeltaContractTest.Contract {
  private static ObjectStore store;

  @BeforeAll
  static void startStore() throws Exception {
    store = new ObjectStore();
    store.start();
  }

  @AfterAll
  static void stopStore() throws Exception {
    store.close();
  }

  @Override
  protected Settings settings(Path folder) {
    return new Settings().catalog("store", ObjectStore.catalog(folder, store.s3Port));
  }

  @Override
  String clauses() {
    return ObjectStore.deltaClauses(
        ObjectStore.newLocation(), DeltaContractTest.MAPPED_WITH_VECTORS);
  }

  @Override
  boolean exists(String location) {
    return store.exists(location);
  }

  /** An object's time cannot be set. */
  @Override
  Duration outlive(Duration orphanAge) {
    return Duration.ZERO;
  }

  /** The commit's put is the last request to reach the store, and is not answered. */
  @Override
  void loseTheAnswer(Consumer<LakeTable> commit) {
    try (Proxy proxy = new Proxy(store.s3Port);
        Workspace own =
            new Workspace(
                new Settings().catalog("store", ObjectStore.catalog(lake.folder, proxy.port())))) {
      proxy.plan =
          request -> {
            if (proxy.faults.get() > 0) {
              return Proxy.Fault.DROP;
            }
            return request.matches("(?s)PUT \\S*_delta_log/\\d+\\.json.*")
                ? Proxy.Fault.LOSE_REPLY
                : Proxy.Fault.NONE;
          };
      commit.accept(own.warehouse().load(own.warehouse().name("t")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
