package dev.cadastre;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/** Where Cadastre finds its tables, and what it may use of this machine. */
public final class Settings {
  private Path warehouse = Path.of("warehouse");
  private @Nullable String catalog;
  private @Nullable Catalog opened;
  private Map<String, String> catalogProperties = Map.of();
  private @Nullable String sparkMaster;
  private long memory;
  private long cacheSize = 4L << 30;
  private Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
  private Listener listener = Listener.SILENT;

  /**
   * The folder that holds {@code catalog.db} and the tables. The default is {@code ./warehouse}.
   */
  public Settings warehouse(Path folder) {
    warehouse = folder;
    return this;
  }

  public Path warehouse() {
    return warehouse;
  }

  /** A catalog of the configuration file or the environment, in place of a warehouse. */
  public Settings catalog(String name) {
    return catalog(name, Map.of());
  }

  /** The same, with Iceberg catalog properties that take precedence over the configured ones. */
  public Settings catalog(String name, Map<String, String> properties) {
    catalog = name;
    opened = null;
    catalogProperties = Map.copyOf(properties);
    return this;
  }

  /**
   * An Iceberg catalog that the caller has opened, and will close. Its name tells its query logs
   * and its cache from those of other catalogs. The property {@code cadastre.state} names their
   * folder.
   */
  public Settings icebergCatalog(Catalog own, Map<String, String> properties) {
    catalog(own.name(), properties);
    opened = own;
    return this;
  }

  public Optional<Catalog> icebergCatalog() {
    return Optional.ofNullable(opened);
  }

  public Optional<String> catalog() {
    return Optional.ofNullable(catalog);
  }

  public Map<String, String> catalogProperties() {
    return catalogProperties;
  }

  /** The bytes of memory for rows, past which they spill. The default, 0, is half the machine's. */
  public Settings memory(long bytes) {
    memory = bytes;
    return this;
  }

  public long memory() {
    return memory;
  }

  /** The most bytes kept on this machine of files in object storage. The default is 4 GB. */
  public Settings cacheSize(long bytes) {
    cacheSize = bytes;
    return this;
  }

  public long cacheSize() {
    return cacheSize;
  }

  /** The folder for spilled rows and unfinished files. The default is the system's. */
  public Settings scratch(Path folder) {
    scratch = folder;
    return this;
  }

  public Path scratch() {
    return scratch;
  }

  /**
   * Runs rewrites on Spark, at a master such as {@code spark://host:7077}; an empty one is Spark's
   * own.
   */
  public Settings spark(String master) {
    sparkMaster = master;
    return this;
  }

  public Optional<String> spark() {
    return Optional.ofNullable(sparkMaster);
  }

  public Settings listener(Listener receiver) {
    listener = receiver;
    return this;
  }

  public Listener listener() {
    return listener;
  }
}
