package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Cleanup;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.Inventory;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The versions that a table's log can still rebuild, and the files that they name. VACUUM may have
 * deleted those.
 */
final class DeltaHistory implements History, Inventory {
  private final DeltaTable table;
  private final Map<String, Boolean> present = new HashMap<>();
  private @Nullable Replay replay;

  /** A logical file, which was live from one version until just before another. */
  private record Life(LoggedFile file, long from, long until) {}

  private record Replay(
      DeltaLog log,
      NavigableMap<Long, Version> versions,
      List<Life> lives,
      NavigableMap<Long, List<LoggedFile>> appended) {}

  DeltaHistory(DeltaTable table) {
    this.table = table;
  }

  private Replay replay() {
    if (replay != null) {
      return replay;
    }
    DeltaLog log = table.place().list();
    long last = table.state().number();
    Replay made = new Replay(log, new TreeMap<>(), new ArrayList<>(), new TreeMap<>());
    if (last >= 0) {
      DeltaState state = DeltaState.at(log, log.earliest(last));
      Map<String, Life> open = new LinkedHashMap<>();
      made.versions().put(state.number(), state.version().orElseThrow());
      state
          .live()
          .forEach((key, file) -> open.put(key, new Life(file, state.number(), Long.MAX_VALUE)));
      state.replay(
          log,
          last,
          commit -> {
            Version version = state.version().orElseThrow();
            made.versions().put(version.id(), version);
            for (LoggedFile file : commit.removed()) {
              Life life = open.remove(file.key());
              if (life != null) {
                made.lives().add(new Life(life.file(), life.from(), version.id()));
              }
            }
            commit
                .added()
                .forEach(
                    file ->
                        open.putIfAbsent(file.key(), new Life(file, version.id(), Long.MAX_VALUE)));
            if (version.kind() == Version.Kind.APPEND) {
              made.appended().put(version.id(), commit.fresh());
            }
          });
      made.lives().addAll(open.values());
    }
    replay = made;
    return made;
  }

  @Override
  public List<Version> versions() {
    return List.copyOf(replay().versions().values());
  }

  @Override
  public List<Version> ancestors() {
    return List.copyOf(replay().versions().descendingMap().values());
  }

  @Override
  public Optional<Version> find(long id) {
    return Optional.ofNullable(replay().versions().get(id));
  }

  @Override
  public Optional<Version> asOf(long time) {
    return ancestors().stream().filter(version -> version.time() <= time).findFirst();
  }

  @Override
  public Map<String, Ref> refs() {
    return Map.of();
  }

  @Override
  public LakeTable at(Version version) {
    return table.with(DeltaState.at(replay().log(), version.id()));
  }

  @Override
  public LakeTable at(Ref ref) {
    return at(ref.version());
  }

  @Override
  public List<TableFile> appendedSince(long id) {
    if (find(id).isEmpty()) {
      throw failure(
          "What '%s' gained since version %s can no longer be told; its log was cleaned up."
              .formatted(table.name(), id));
    }
    return table
        .logged()
        .of(
            replay().appended().tailMap(id, false).values().stream().flatMap(List::stream).toList(),
            Filter.all(),
            null);
  }

  @Override
  public boolean emptiesPartitions(Version version) {
    Function<Life, JsonNode> partition = life -> life.file().action().path("partitionValues");
    Set<JsonNode> emptied =
        replay().lives().stream()
            .filter(life -> life.until() == version.id())
            .map(partition)
            .collect(toSet());
    return replay().lives().stream()
        .filter(
            life ->
                life.file().version() < version.id()
                    && life.from() <= version.id()
                    && life.until() > version.id())
        .map(partition)
        .noneMatch(emptied::contains);
  }

  @Override
  public Reversal reversal() {
    return new DeltaReversal(table);
  }

  @Override
  public Inventory inventory() {
    return this;
  }

  @Override
  public Cleanup.Backlog backlog(List<Version> awaited) {
    return new Vacuum(table, new Cleanup(Duration.ZERO, awaited, true)).backlog();
  }

  @Override
  public Map<String, Stored> content(Collection<Version> versions) {
    NavigableSet<Long> ids = new TreeSet<>(versions.stream().map(Version::id).toList());
    Map<String, Stored> stored = new LinkedHashMap<>();
    for (Life life : replay().lives()) {
      if (requireNonNullElse(ids.ceiling(life.from()), Long.MAX_VALUE) < life.until()
          && isStored(life)) {
        String location = table.logged().location(life.file());
        Partition partition = table.logged().partition(life.file().action(), location);
        stored.put(
            location, new Stored(location, life.file().bytes(), true, "PARQUET", partition, null));
        table
            .logged()
            .masks(life.file())
            .forEach(
                mask ->
                    stored.putIfAbsent(
                        mask.location(),
                        new Stored(
                            mask.location(), mask.bytes(), false, null, partition, location)));
      }
    }
    return stored;
  }

  @Override
  public List<TableFile> dataFiles() {
    Map<String, LoggedFile> files = new LinkedHashMap<>();
    for (Life life : replay().lives()) {
      if (isStored(life)) {
        ObjectNode whole = life.file().action();
        whole.remove("deletionVector");
        files.putIfAbsent(life.file().path(), LoggedFile.of(whole, life.from()));
      }
    }
    return table.logged().of(files.values(), Filter.all(), null);
  }

  @Override
  public List<Version> holding(Set<String> locations) {
    NavigableMap<Long, Version> holding = new TreeMap<>();
    for (Life life : replay().lives()) {
      if (table.logged().locations(life.file()).anyMatch(locations::contains)) {
        holding.putAll(replay().versions().subMap(life.from(), life.until()));
      }
    }
    return List.copyOf(holding.values());
  }

  /** A shallow clone's log also names its source's files, which are not its own. */
  @Override
  public Set<String> all() {
    Set<String> all = new TreeSet<>(replay().log().files());
    replay().lives().stream()
        .flatMap(life -> table.logged().locations(life.file()))
        .filter(file -> Locations.isInside(file, table.location()))
        .forEach(all::add);
    SideState.location(table.location(), table.state()).ifPresent(all::add);
    return all;
  }

  @Override
  public List<String> statistics() {
    return List.of(table.location() + "/" + DeltaLog.FOLDER);
  }

  @Override
  public boolean looksLikeMetadata(String location) {
    return location.contains("/" + DeltaLog.FOLDER + "/")
        || Locations.fileName(location).startsWith("deletion_vector_");
  }

  private boolean isStored(Life life) {
    return life.until() == Long.MAX_VALUE
        || present.computeIfAbsent(table.logged().location(life.file()), table.storage()::exists);
  }
}
