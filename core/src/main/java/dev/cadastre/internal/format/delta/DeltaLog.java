package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.storage.Storage;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/**
 * One listing of a table's {@code _delta_log}. It is listed whole, since {@code _last_checkpoint}
 * may be stale.
 */
final class DeltaLog {
  static final String FOLDER = "_delta_log";
  private static final Pattern NAME =
      Pattern.compile(
          "(\\d{20})\\.(json|crc|checkpoint\\.(?:parquet|[-\\p{XDigit}]{36}\\.(?:json|parquet)|\\d{10}\\.(\\d{10})\\.parquet))");

  private final String root;
  private final Storage storage;
  private final Host host;
  private final NavigableMap<Long, FileInfo> commits = new TreeMap<>();
  private final NavigableMap<Long, FileInfo> checksums = new TreeMap<>();
  private final NavigableMap<Long, List<FileInfo>> checkpoints = new TreeMap<>();
  private final List<String> files = new ArrayList<>();
  private @Nullable FileInfo hint;

  DeltaLog(Host host, Storage storage, String root) {
    this.host = host;
    this.storage = storage;
    this.root = root;
    Map<List<Long>, List<FileInfo>> parts = new HashMap<>();
    for (FileInfo file : list(storage, folder())) {
      files.add(file.location());
      if (Locations.canonical(file.location()).equals(folder() + "/_last_checkpoint")) {
        hint = file;
      }
      Matcher name =
          NAME.matcher(
              Locations.canonical(file.location())
                  .substring(folder().length())
                  .replaceFirst("^/", ""));
      if (!name.matches()) {
        continue;
      }
      long version = Long.parseLong(name.group(1));
      if (name.group(2).equals("json")) {
        commits.put(version, file);
      } else if (name.group(2).equals("crc")) {
        checksums.put(version, file);
      } else if (name.group(3) != null) {
        parts
            .computeIfAbsent(
                List.of(version, Long.valueOf(name.group(3))), key -> new ArrayList<>())
            .add(file);
      } else if (file.size() > 0) {
        checkpoints.put(version, List.of(file));
      }
    }
    parts.forEach(
        (key, found) -> {
          if (found.size() == key.get(1)) {
            checkpoints.putIfAbsent(key.get(0), found);
          }
        });
  }

  static Iterable<FileInfo> list(Storage storage, String folder) {
    if (storage.io() instanceof SupportsPrefixOperations listing) {
      return listing.listPrefix(folder + "/");
    }
    throw badInput("A Delta table needs storage that can be listed. Leave io-impl unset.");
  }

  String root() {
    return root;
  }

  String folder() {
    return root + "/" + FOLDER;
  }

  static String location(String table, long version, String suffix) {
    return String.format(Locale.ROOT, "%s/%s/%020d.%s", table, FOLDER, version, suffix);
  }

  List<String> files() {
    return files;
  }

  /** The newest version that any file shows to have existed; -1 if there is none. */
  long latest() {
    return Stream.of(commits, checksums, checkpoints)
        .filter(known -> !known.isEmpty())
        .mapToLong(NavigableMap::lastKey)
        .max()
        .orElse(-1);
  }

  /**
   * A log that lost its newest files would read as an older table, whose VACUUM would delete the
   * rest.
   */
  void checkTail() {
    long named =
        Optional.ofNullable(hint)
            .flatMap(this::firstLine)
            .map(last -> last.path("version").asLong(-1))
            .orElse(-1L);
    // The listing may be older than the hint.
    if (named > latest() && !storage.exists(location(root, named, "json"))) {
      throw damaged(
          "it ends at version %s, but _last_checkpoint names version %s"
              .formatted(latest(), named));
    }
  }

  /** The oldest version from which every later one can be rebuilt. */
  long earliest(long last) {
    long first = last;
    while (commits.containsKey(first)) {
      first--;
    }
    return first < 0 ? 0 : requireNonNullElse(checkpoints.ceilingKey(first), last);
  }

  /** The newest checkpoint that is not after a version; -1 if there is none. */
  long checkpointFor(long version) {
    return requireNonNullElse(checkpoints.floorKey(version), -1L);
  }

  boolean has(long version) {
    return commits.containsKey(version);
  }

  /** Tells a commit from one of the same number in a log that was made anew. */
  String stamp(long version) {
    FileInfo file = commits.get(version);
    return file == null ? "" : file.size() + " " + file.createdAtMillis();
  }

  long modified(long version) {
    FileInfo file = commits.get(version);
    if (file == null && checkpoints.containsKey(version)) {
      file = requireNonNull(checkpoints.get(version)).get(0);
    }
    return file == null ? 0 : file.createdAtMillis();
  }

  List<JsonNode> commit(long version) {
    FileInfo file = commits.get(version);
    if (file == null) {
      throw damaged("it lacks the commit " + version);
    }
    List<JsonNode> actions = lines(file);
    if (actions.isEmpty()) {
      throw damaged("the commit " + version + " is empty");
    }
    return actions;
  }

  Optional<JsonNode> checksum(long version) {
    return Optional.ofNullable(checksums.get(version)).flatMap(this::firstLine);
  }

  private Optional<JsonNode> firstLine(FileInfo file) {
    try {
      return lines(file).stream().findFirst();
    } catch (CadastreException | NotFoundException e) {
      // It is optional, and its writer may not have finished it.
      return Optional.empty();
    }
  }

  /** Gives each action of a checkpoint and of its sidecars. */
  void checkpoint(long version, Consumer<JsonNode> visitor) {
    List<JsonNode> sidecars = new ArrayList<>();
    Consumer<JsonNode> sorting =
        action -> {
          if (action.has("sidecar")) {
            sidecars.add(action.path("sidecar"));
          } else {
            visitor.accept(action);
          }
        };
    for (FileInfo file : requireNonNull(checkpoints.get(version))) {
      if (file.location().endsWith(".json")) {
        lines(file).forEach(sorting);
      } else {
        rows(file.location(), file.size(), sorting);
      }
    }
    for (JsonNode sidecar : sidecars) {
      rows(
          folder()
              + "/_sidecars/"
              + Locations.fileName(LoggedFile.decode(sidecar.path("path").asText())),
          sidecar.path("sizeInBytes").asLong(),
          visitor);
    }
  }

  CadastreException damaged(String why) {
    return failure(
        "The Delta log of %s is damaged: %s. Restore %s from a copy."
            .formatted(root, why, folder()));
  }

  private List<JsonNode> lines(FileInfo file) {
    try (InputStream in = storage.io().newInputFile(file.location(), file.size()).newStream();
        MappingIterator<JsonNode> values = Actions.JSON.readerFor(JsonNode.class).readValues(in)) {
      return values.readAll();
    } catch (JsonProcessingException e) {
      throw damaged(Locations.fileName(file.location()) + " is cut short, or is not JSON");
    } catch (IOException e) {
      throw failure("Cannot read " + file.location(), e);
    }
  }

  private void rows(String location, long bytes, Consumer<JsonNode> visitor) {
    Duck duck = host.duck();
    Duck.Scope scope = duck.scope();
    try (scope) {
      Path local = storage.whole(location, bytes, duck.newFolder("checkpoint"));
      duck.forEach(
          "SELECT to_json(cadastre_action) FROM read_parquet(%s, hive_partitioning = false) cadastre_action"
              .formatted(Sql.path(local)),
          row -> visitor.accept(asInCommit(Actions.parse(row.getString(1)))));
    } catch (CadastreException e) {
      if (e.kind() != CadastreException.Kind.BAD_INPUT) {
        throw e;
      }
      throw damaged(Locations.fileName(location) + " is missing or cannot be read");
    }
  }

  /** A row has a null for each kind of action that it is not, and for each field that it lacks. */
  private static JsonNode asInCommit(ObjectNode row) {
    withoutNulls(row);
    for (JsonNode body : row) {
      if (body instanceof ObjectNode fields) {
        withoutNulls(fields).remove("partitionValues_parsed");
        if (fields.has("stats")) {
          fields.remove("stats_parsed");
        }
        if (fields.get("deletionVector") instanceof ObjectNode vector) {
          withoutNulls(vector);
        }
      }
    }
    return row;
  }

  private static ObjectNode withoutNulls(ObjectNode object) {
    object.properties().removeIf(field -> field.getValue().isNull());
    return object;
  }
}
