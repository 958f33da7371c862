package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.NearMatch;
import dev.cadastre.internal.text.TokenCursor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.jdbc.UncheckedSQLException;
import org.apache.iceberg.view.View;
import org.jspecify.annotations.Nullable;

/** The tables and views of one catalog, found by name in any case. */
public final class Warehouse implements AutoCloseable {
  /** What a name stands for. */
  public enum Kind {
    ICEBERG,
    HIVE,
    VIEW
  }

  /** A name as the catalog spells it. */
  public record Entry(TableName name, Kind kind) {}

  private final Workspace workspace;
  private final CatalogConfig config;
  private final @Nullable Path folder;
  private final Optional<Home> home;
  private final Neighbours neighbours = new Neighbours(this);
  private @Nullable Catalog catalog;
  private boolean toldOfCopy;

  Warehouse(Workspace workspace, CatalogConfig config, @Nullable Path folder) {
    this.workspace = workspace;
    this.config = config;
    this.folder = folder;
    this.home = Home.of(this, config, folder);
  }

  /** The catalog. A local one is created here, so reading alone leaves no folder behind. */
  public Catalog catalog() {
    if (catalog == null) {
      catalog = folder == null ? config.open() : openLocal(folder);
    }
    return catalog;
  }

  /** Two processes that create the catalog's own tables at once would trip over each other. */
  private Catalog openLocal(Path root) {
    Path ready = workspace.state().resolve("version");
    if (Files.exists(ready)) {
      return config.open();
    }
    return Locks.holding(
        Folders.create(root).resolve(".cadastre/catalog.lock"),
        () -> {
          Catalog opened = config.open();
          Folders.replace(ready, "1\n");
          return opened;
        });
  }

  /** The name that its parts stand for, whether or not it exists. */
  public TableName name(List<String> parts) {
    List<String> levels = parts.subList(0, parts.size() - 1);
    return new TableName(namespace(levels), parts.get(parts.size() - 1));
  }

  /** A name as typed on the command line, with or without SQL's quotes. */
  public TableName name(String typed) {
    if (isMetadataFile(typed)) {
      return new TableName("", typed);
    } else if (typed.contains("\"") || typed.contains("`")) {
      TokenCursor in = new TokenCursor(typed);
      List<String> parts = in.qualifiedName("a table name");
      in.expectEnd();
      return name(parts);
    }
    List<String> parts = List.of(typed.split("\\.", -1));
    if (parts.contains("")) {
      throw badInput(
          "'" + typed + "' is not a table's name. Write it like events or sales.events.");
    }
    return name(parts);
  }

  public String namespace(List<String> levels) {
    boolean prefixed = levels.size() > 1 && levels.get(0).equalsIgnoreCase(config.name());
    return levels.isEmpty()
        ? workspace.session().namespace()
        : String.join(".", levels.subList(prefixed ? 1 : 0, levels.size()));
  }

  public static boolean isMetadataFile(String name) {
    return name.endsWith(".metadata.json") || name.endsWith(".metadata.json.gz");
  }

  public List<String> namespaces() {
    Set<String> names = new TreeSet<>(Set.of(TableName.DEFAULT_NAMESPACE));
    if (exists() && catalog() instanceof SupportsNamespaces spaces) {
      Deque<Namespace> open = new ArrayDeque<>(spaces.listNamespaces());
      names.remove(TableName.DEFAULT_NAMESPACE);
      for (Namespace next = open.poll(); next != null; next = open.poll()) {
        if (names.add(next.toString())) {
          open.addAll(spaces.listNamespaces(next));
        }
      }
      names.add(TableName.DEFAULT_NAMESPACE);
    }
    return List.copyOf(names);
  }

  /** For work on all tables, where a mistyped folder would pass as one with nothing to do. */
  public void requireExisting() {
    if (folder != null && !exists()) {
      throw badInput(
          "There is no warehouse at "
              + folder
              + ". Name one with --warehouse, or create a table with cadastre load.");
    }
  }

  /** Where it was made, if it is a local warehouse. */
  public Optional<Home> home() {
    return home;
  }

  public Neighbours neighbours() {
    return neighbours;
  }

  /** Refuses a warehouse that was copied or moved. */
  public void checkWritable() {
    home.ifPresent(Home::checkWritable);
  }

  /** The same, and a table in this folder that is another warehouse's. */
  public void checkWritable(String location) {
    home.ifPresent(place -> place.checkWritable(location));
  }

  /** Tells this catalog from another in which the same table may be registered. */
  public String id() {
    String identity =
        config.name() + " " + config.redact(config.properties().getOrDefault("uri", ""));
    if (folder != null) {
      identity = Locations.real(folder.toString());
    }
    return UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString().substring(0, 13);
  }

  /** The tables of all namespaces. */
  public List<Entry> tables() {
    return namespaces().stream()
        .flatMap(namespace -> entries(namespace).stream())
        .filter(entry -> entry.kind() != Kind.VIEW)
        .toList();
  }

  /** The Hive tables, wherever their folders are. */
  public List<HiveTable> hiveTables() {
    return namespaces().stream()
        .flatMap(namespace -> HiveNames.in(workspace.state(), namespace).stream())
        .map(this::hive)
        .toList();
  }

  /** What a namespace holds; nothing if there is no such namespace. */
  public List<Entry> entries(String typed) {
    if (!exists()) {
      return List.of();
    }
    try {
      return list(typed);
    } catch (NoSuchNamespaceException e) {
      return namespaces().stream()
          .filter(name -> name.equalsIgnoreCase(typed) && !name.equals(typed))
          .findFirst()
          .map(this::entries)
          .orElse(List.of());
    }
  }

  private List<Entry> list(String namespace) {
    List<Entry> entries = new ArrayList<>();
    Namespace levels = TableName.levels(namespace);
    catalog()
        .listTables(levels)
        .forEach(id -> entries.add(new Entry(new TableName(namespace, id.name()), Kind.ICEBERG)));
    try {
      if (catalog() instanceof ViewCatalog views) {
        views
            .listViews(levels)
            .forEach(id -> entries.add(new Entry(new TableName(namespace, id.name()), Kind.VIEW)));
      }
    } catch (UnsupportedOperationException e) {
      // A JDBC catalog with the first schema version has no views.
    }
    HiveNames.in(workspace.state(), namespace)
        .forEach(name -> entries.add(new Entry(name, Kind.HIVE)));
    entries.sort(Comparator.comparing(entry -> entry.name().name()));
    return entries;
  }

  public Optional<Entry> find(TableName name) {
    return isMetadataFile(name.name())
        ? Optional.of(new Entry(new TableName("", name.name()), Kind.ICEBERG))
        : find(name.name(), entries(name.namespace()));
  }

  public static Optional<Entry> find(String name, List<Entry> entries) {
    return entries.stream()
        .filter(entry -> entry.name().name().equalsIgnoreCase(name))
        .min(Comparator.comparing(entry -> !entry.name().name().equals(name)));
  }

  public Entry require(TableName name) {
    return find(name).orElseThrow(() -> unknown(name));
  }

  public CadastreException unknown(TableName name) {
    List<String> known =
        entries(name.namespace()).stream().map(entry -> entry.name().name()).toList();
    String where = folder == null ? "catalog '" + config.name() + "'" : "the warehouse " + folder;
    return badInput(
        "There is no table '"
            + name
            + "'."
            + (known.isEmpty()
                ? " Namespace '"
                    + name.namespace()
                    + "' of "
                    + where
                    + " is empty; cadastre load creates a table."
                : NearMatch.hint(name.name(), known)));
  }

  public LakeTable load(TableName name) {
    return load(require(name));
  }

  public LakeTable load(Entry entry) {
    TableName name = entry.name();
    if (entry.kind() == Kind.VIEW) {
      throw badInput("'" + name + "' is a view. Name one of its tables.");
    } else if (entry.kind() == Kind.HIVE) {
      HiveTable table = hive(name);
      checkReadable(table.folder().toString());
      return table;
    } else if (isMetadataFile(name.name())) {
      return new IcebergTable(workspace, name, fromFile(name.name()), null);
    }
    try {
      Table table = catalog().loadTable(name.identifier());
      checkReadable(table.location());
      return new IcebergTable(workspace, name, table, null);
    } catch (NotFoundException e) {
      checkWritable();
      throw e;
    }
  }

  /**
   * A table to look at, but not to write. A catalog tries damaged metadata again for minutes, which
   * one broken table must not cost each clean-up of the others.
   */
  public LakeTable peek(Entry entry) {
    Optional<String> pointer =
        entry.kind() == Kind.ICEBERG
            ? home.flatMap(place -> place.pointer(entry.name()))
            : Optional.empty();
    if (pointer.isEmpty() || !Locations.isLocal(pointer.get())) {
      return load(entry);
    }
    TableMetadata metadata = TableMetadataParser.read(newIo(), pointer.get());
    return new IcebergTable(
        workspace,
        entry.name(),
        new BaseTable(new StaticTableOperations(metadata, newIo()), pointer.get()),
        null);
  }

  public View view(TableName name) {
    try {
      return ((ViewCatalog) catalog()).loadView(name.identifier());
    } catch (NotFoundException e) {
      checkWritable();
      throw e;
    }
  }

  private HiveTable hive(TableName name) {
    return new HiveTable(workspace, name, HiveDefinition.read(workspace.state(), name));
  }

  /** A Hive folder that was moved away would read as an empty table. */
  private void checkReadable(String location) {
    Home place = home.filter(known -> known.leftBehind(location)).orElse(null);
    if (place != null && !place.isCopy()) {
      throw place.displaced();
    } else if (place != null && !toldOfCopy) {
      toldOfCopy = true;
      workspace.listener().notice(place.displaced().getMessage());
    }
  }

  /** An Iceberg table, for an operation that Hive folders cannot have. */
  public IcebergTable iceberg(TableName name, String operation) {
    LakeTable table = load(name);
    if (table instanceof IcebergTable iceberg) {
      return iceberg;
    }
    throw ((HiveTable) table).refusal(operation);
  }

  /**
   * Makes sure that a new table or view can take this name, and returns it as it will be spelled.
   */
  public TableName prepare(TableName name) {
    TableName.checkNew(name.name());
    String namespace =
        namespaces().stream()
            .filter(name.namespace()::equalsIgnoreCase)
            .findFirst()
            .orElse(name.namespace());
    createNamespace(namespace);
    return new TableName(namespace, name.name());
  }

  public void createNamespace(String namespace) {
    Namespace levels = TableName.levels(namespace);
    Stream.of(levels.levels()).forEach(TableName::checkNew);
    // A new warehouse gets its database here, and can only then note where it is.
    catalog();
    checkWritable();
    try {
      if (catalog() instanceof SupportsNamespaces spaces && !spaces.namespaceExists(levels)) {
        spaces.createNamespace(levels);
      }
    } catch (AlreadyExistsException | UncheckedSQLException e) {
      if (!((SupportsNamespaces) catalog()).namespaceExists(levels)) {
        throw e;
      }
    }
  }

  /**
   * A folder for a new table, in a local warehouse. A dropped or renamed one may still have the
   * usual.
   */
  public Optional<Path> newFolder(TableName name) {
    if (folder == null) {
      return Optional.empty();
    }
    Path usual = folder.resolve(name.namespace().replace('.', '/')).resolve(name.name());
    return Optional.of(
        Files.exists(usual) ? usual.resolveSibling(name.name() + "-" + Layout.newId()) : usual);
  }

  private FileIO newIo() {
    return CatalogUtil.loadFileIO(
        requireNonNull(config.properties().get(CatalogProperties.FILE_IO_IMPL)),
        config.properties(),
        null);
  }

  private Table fromFile(String file) {
    FileIO io = newIo();
    if (!io.newInputFile(file).exists()) {
      throw badInput("There is no file " + file + ".");
    }
    return new BaseTable(new StaticTableOperations(file, io), file);
  }

  private boolean exists() {
    return folder == null || catalog != null || Files.exists(folder.resolve("catalog.db"));
  }

  @Override
  public void close() {
    try {
      if (catalog instanceof Closeable closeable) {
        closeable.close();
      }
    } catch (IOException e) {
      throw failure("Cannot close the catalog", e);
    }
  }
}
