package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import com.sun.management.OperatingSystemMXBean;
import dev.cadastre.CadastreException;
import dev.cadastre.Listener;
import dev.cadastre.Settings;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Scratch;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.text.Units;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What every operation works with: the catalog, DuckDB, the session and the listener. */
public final class Workspace implements AutoCloseable {
  private static final long LEAST_MEMORY = 32L << 20;

  private final Settings settings;
  private final Session session = new Session();
  private final String id = Layout.newId();
  private final CatalogConfig config;
  private final Path state;
  private final RangeCache cache;
  private final Transfers downloads = new Transfers();
  private final Warehouse warehouse;
  private final long memory;
  private final CompletableFuture<Engine> engine;

  private record Engine(Scratch scratch, Duck duck) {}

  public Workspace(Settings settings) {
    this.settings = settings;
    Map<String, String> environment = System.getenv();
    Path folder = settings.warehouse().toAbsolutePath().normalize();
    config =
        settings
            .catalog()
            .map(name -> CatalogConfig.named(name, settings.catalogProperties(), environment))
            .orElseGet(() -> CatalogConfig.local(folder));
    if (settings.catalog().isPresent()) {
      TableName.checkNew(config.name());
      Path usual =
          CatalogConfig.userFolder(environment, "XDG_STATE_HOME", ".local/state")
              .resolve(config.name());
      state = Path.of(config.properties().getOrDefault("cadastre.state", usual.toString()));
    } else {
      state = folder.resolve(".cadastre");
    }
    if (settings.memory() != 0 && settings.memory() < LEAST_MEMORY) {
      throw badInput("--memory must be at least " + Units.bytes(LEAST_MEMORY) + ".");
    }
    if (environment.getOrDefault("CADASTRE_QUERY_LOG", "").matches("(?i)off|false|0")) {
      session.set(Session.Setting.QUERY_LOG, "false");
    }
    memory = settings.memory();
    cache = new RangeCache(state.resolve("cache"), settings.cacheSize());
    // DuckDB takes as long to start as a table does to load, so the two overlap.
    engine =
        Parallel.inBackground(
            () -> {
              Scratch scratch = new Scratch(settings.scratch());
              return new Engine(scratch, new Duck(memory(), scratch.folder()));
            });
    warehouse = new Warehouse(this, config, settings.catalog().isPresent() ? null : folder);
  }

  public Duck duck() {
    return Parallel.join(engine).duck();
  }

  /** Lets statements run again after a cancellation. */
  public void resume() {
    if (engine.isDone()) {
      duck().resume();
    }
  }

  /**
   * Runs an operation, and then removes its temporary tables and folders. It does not wait for
   * DuckDB first.
   */
  public <T> T scoped(Supplier<T> operation) {
    try {
      return operation.get();
    } finally {
      warehouse.neighbours().forget();
      if (engine.isDone() && !engine.isCompletedExceptionally()) {
        duck().clear();
      }
    }
  }

  public Warehouse warehouse() {
    return warehouse;
  }

  /** Tells this workspace's commits from those of other writers. */
  public String id() {
    return id;
  }

  public Session session() {
    return session;
  }

  public Listener listener() {
    return settings.listener();
  }

  public Settings settings() {
    return settings;
  }

  public CatalogConfig config() {
    return config;
  }

  /** The local folder for query logs, locks, the cache and the definitions of Hive tables. */
  public Path state() {
    return state;
  }

  public RangeCache cache() {
    return cache;
  }

  Transfers downloads() {
    return downloads;
  }

  public long memory() {
    return memory > 0
        ? memory
        : ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
                .getTotalMemorySize()
            / 2;
  }

  /** Any failure as one of ours, with no secret in its message. */
  public CadastreException explain(RuntimeException error) {
    CadastreException ours = Failures.translate(error, config.name());
    String redacted = config.redact(ours.getMessage());
    return redacted.equals(ours.getMessage())
        ? ours
        : new CadastreException(ours.kind(), redacted, null);
  }

  @Override
  public void close() {
    try {
      warehouse.close();
    } finally {
      Engine started = engine.exceptionally(error -> null).join();
      if (started != null) {
        started.duck().close();
        started.scratch().close();
      }
    }
  }
}
