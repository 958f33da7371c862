package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.folder.NameFiles;
import dev.cadastre.internal.gate.Directory;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.storage.LakeFileIO;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.storage.Storage;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableFormat;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.WritableTable;
import dev.cadastre.internal.text.Folders;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.jspecify.annotations.Nullable;

/**
 * Delta tables: those that a path stands for, and those that the host's state folder gives a name.
 */
public final class DeltaFormat implements TableFormat {
  static final Set<Feature> FEATURES =
      Set.of(
          Feature.STATISTICS,
          Feature.HISTORY,
          Feature.REWRITES,
          Feature.ROW_CHANGES,
          Feature.MASKS,
          Feature.EVOLUTION);

  private static final int VERSION = 1;

  private final Host host;
  private final Directory directory;

  /** The last state of each table, so that its next load reads only the newer commits. */
  private final Map<String, SoftReference<DeltaState>> known = new HashMap<>();

  private final Set<String> probed = new HashSet<>();
  private @Nullable Storage storage;

  public DeltaFormat(Host host, Directory directory) {
    this.host = host;
    this.directory = directory;
  }

  Directory directory() {
    return directory;
  }

  /** The tables whose store was shown to refuse a second commit of one version. */
  Set<String> probed() {
    return probed;
  }

  @Override
  public String name() {
    return TableDefinition.DELTA_FORMAT;
  }

  @Override
  public boolean supports(Feature feature) {
    return FEATURES.contains(feature);
  }

  /** Whether a folder holds a Delta table. */
  public boolean isAt(String location) {
    if (Locations.isLocal(location)) {
      return Files.isDirectory(Locations.path(location).resolve(DeltaLog.FOLDER));
    }
    return DeltaLog.list(storage(), location + "/" + DeltaLog.FOLDER).iterator().hasNext();
  }

  @Override
  public List<TableName> list(String namespace) {
    return NameFiles.in(host.state(), name(), namespace);
  }

  @Override
  public DeltaTable load(TableName name) {
    DeltaTable.Place place = place(name, name.isPath() ? name.name() : stored(name));
    DeltaLog log = place.list();
    if (log.latest() < 0) {
      throw badInput(
          "%s has no Delta log with a commit. Restore it, or drop the table '%s'."
              .formatted(place.root(), name));
    }
    log.checkTail();
    DeltaState earlier =
        Optional.ofNullable(known.get(place.root())).map(SoftReference::get).orElse(null);
    DeltaState state = earlier == null ? DeltaState.at(log, log.latest()) : earlier.advanced(log);
    known.put(place.root(), new SoftReference<>(state));
    return new DeltaTable(place, state);
  }

  @Override
  public WritableTable create(TableName name, TableDefinition definition, boolean replace) {
    if (replace) {
      throw badInput(
          "A Delta table cannot be replaced here. Use INSERT OVERWRITE, or drop it first.");
    }
    String root = root(name, definition.location());
    if (isAt(root)) {
      throw badInput(
          "%s holds a Delta table already. To give it a name, leave out the columns, the other clauses and AS SELECT."
              .formatted(root));
    }
    for (FileInfo file : DeltaLog.list(storage(), root)) {
      if (!file.location().endsWith("/")) {
        throw badInput(
            "%s already holds files, such as %s, and VACUUM would take them for the table's leftovers. Name an empty folder."
                .formatted(root, Locations.fileName(file.location())));
      }
    }
    directory.refuseListedFolder(Locations.real(root));
    return new DeltaTable(place(name, root), DeltaEdits.newTable(definition, host.clock().millis()))
        .forWriting();
  }

  @Override
  public LakeTable attach(TableName name, String location) {
    String root = root(name, location);
    if (!isAt(root)) {
      throw badInput(
          "%s holds no Delta table. Give the columns, or AS SELECT, to create one."
              .formatted(root));
    }
    LakeTable table = load(new TableName("", root));
    remember(name, root);
    return table;
  }

  @Override
  public void rename(TableName from, TableName to) {
    if (from.isPath()) {
      throw badInput(
          "A folder has no name to change. Give it one with CREATE TABLE name USING DELTA LOCATION '...'.");
    }
    remember(to, stored(from));
    forget(from);
  }

  @Override
  public void forget(TableName name) {
    if (!name.isPath()) {
      Folders.delete(file(name));
    }
  }

  /**
   * A folder in the warehouse is kept relative to it, so that a copy of the warehouse names its
   * own.
   */
  void remember(TableName name, String root) {
    if (!name.isPath()) {
      String location = root;
      if (host.settings().catalog().isEmpty() && Locations.isInside(root, home().toString())) {
        location = home().relativize(Path.of(root)).toString();
      }
      Folders.replace(
          file(name),
          Actions.text(Actions.object().put("version", VERSION).put("location", location)));
    }
  }

  private String stored(TableName name) {
    try {
      JsonNode stored = Actions.JSON.readTree(file(name).toFile());
      if (stored.path("version").asInt() != VERSION) {
        throw failure("A newer Cadastre named the table '" + name + "'. Upgrade to use it.");
      }
      return LoggedFile.locate(home().toString(), stored.path("location").asText());
    } catch (FileNotFoundException e) {
      throw new NoSuchTableException("There is no table '%s'.", name);
    } catch (IOException e) {
      throw failure("Cannot read " + file(name), e);
    }
  }

  private String root(TableName name, @Nullable String location) {
    if (name.isPath()) {
      return name.name();
    } else if (location != null) {
      return Locations.canonical(location);
    }
    return directory
        .newFolder(name)
        .orElseThrow(() -> badInput("In a named catalog, a Delta table needs a LOCATION."))
        .toString();
  }

  private Path home() {
    return host.settings().warehouse().toAbsolutePath().normalize();
  }

  private Path file(TableName name) {
    return NameFiles.of(host.state(), name(), name);
  }

  private DeltaTable.Place place(TableName name, String root) {
    return new DeltaTable.Place(host, this, name, root, storage());
  }

  private Storage storage() {
    if (storage == null) {
      FileIO io = host.config().newIo();
      if (io instanceof LakeFileIO counted) {
        counted.setConf(host.traffic());
      }
      storage = host.storage(io);
    }
    return storage;
  }

  public void close() {
    if (storage != null) {
      storage.io().close();
    }
  }
}
