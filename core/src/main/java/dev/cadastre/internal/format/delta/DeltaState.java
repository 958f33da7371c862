package dev.cadastre.internal.format.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.table.Version;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * What a log's actions add up to at one version. Only a replay changes it, and only its own copy.
 */
final class DeltaState {
  private static final int READ_AHEAD = 64;

  private final Map<String, LoggedFile> live = new LinkedHashMap<>();
  private final Map<String, LoggedFile> tombstones = new LinkedHashMap<>();
  private final Map<String, JsonNode> transactions = new TreeMap<>();
  private final Map<String, JsonNode> domains = new TreeMap<>();
  private JsonNode protocol = MissingNode.getInstance();
  private JsonNode metadata = MissingNode.getInstance();
  private Version.Counts total = Version.Counts.NONE;
  private @Nullable Version last;
  private long number = -1;
  private String stamp = "";

  /** A table without a commit. */
  static DeltaState of(JsonNode protocol, JsonNode metadata) {
    DeltaState state = new DeltaState();
    state.protocol = protocol;
    state.metadata = metadata;
    return state;
  }

  static DeltaState at(DeltaLog log, long version) {
    DeltaState state = new DeltaState();
    long checkpoint = log.checkpointFor(version);
    if (checkpoint >= 0) {
      log.checkpoint(checkpoint, action -> state.apply(action, checkpoint));
      state.number = checkpoint;
    }
    if (checkpoint == version) {
      state.conclude(
          log,
          new CommitSummary(log.has(version) ? log.commit(version) : List.of(), version, Map.of()));
    }
    state.replay(log, version, summary -> {});
    return state.checked(log);
  }

  /**
   * The newest version. Only the commits after this one are read, if the log still leads on from
   * it.
   */
  DeltaState advanced(DeltaLog log) {
    long latest = log.latest();
    if (stamp.isEmpty() || !stamp.equals(log.stamp(number)) || log.earliest(latest) > number) {
      return at(log, latest);
    } else if (latest == number) {
      return this;
    }
    DeltaState next = withMetadata(metadata);
    next.replay(log, latest, summary -> {});
    return next.checked(log);
  }

  /** A copy. */
  DeltaState withMetadata(JsonNode other) {
    DeltaState copy = of(protocol, other);
    copy.live.putAll(live);
    copy.tombstones.putAll(tombstones);
    copy.transactions.putAll(transactions);
    copy.domains.putAll(domains);
    copy.total = total;
    copy.last = last;
    copy.number = number;
    copy.stamp = stamp;
    return copy;
  }

  /** Applies the commits up to a version, and tells of each once it is applied. */
  void replay(DeltaLog log, long version, Consumer<CommitSummary> listener) {
    while (number < version) {
      List<Long> batch =
          LongStream.rangeClosed(number + 1, Math.min(version, number + READ_AHEAD))
              .boxed()
              .toList();
      for (List<JsonNode> actions : Parallel.map(batch, log::commit)) {
        number++;
        CommitSummary summary = new CommitSummary(actions, number, live);
        summary.removed().forEach(this::remove);
        summary.added().forEach(this::add);
        actions.stream()
            .filter(action -> !action.has("add") && !action.has("remove"))
            .forEach(action -> apply(action, number));
        conclude(log, summary);
        listener.accept(summary);
      }
    }
  }

  private void conclude(DeltaLog log, CommitSummary summary) {
    stamp = log.stamp(number);
    // File times may run backwards, and time travel needs them in order.
    last =
        summary.version(Math.max(log.modified(number), last == null ? 0 : last.time() + 1), total);
  }

  private void apply(JsonNode action, long version) {
    if (action.has("add")) {
      add(LoggedFile.of(action.path("add"), version));
    } else if (action.has("remove")) {
      LoggedFile gone = LoggedFile.of(action.path("remove"), version);
      tombstones.put(gone.key(), gone);
    } else if (action.has("metaData")) {
      metadata = action.path("metaData");
    } else if (action.has("protocol")) {
      protocol = action.path("protocol");
    } else if (action.has("txn")) {
      transactions.put(action.path("txn").path("appId").asText(), action.path("txn"));
    } else if (action.has("domainMetadata")) {
      JsonNode domain = action.path("domainMetadata");
      domains.put(domain.path("domain").asText(), domain);
      domains.values().removeIf(known -> known.path("removed").asBoolean());
    }
  }

  private void add(LoggedFile file) {
    tombstones.remove(file.key());
    count(live.put(file.key(), file), -1);
    count(file, 1);
  }

  private void remove(LoggedFile file) {
    count(live.remove(file.key()), -1);
    tombstones.put(file.key(), file);
  }

  private void count(@Nullable LoggedFile file, int sign) {
    if (file != null) {
      total =
          new Version.Counts(
              total.files() + sign,
              total.rows() + sign * Math.max(0, file.rows()),
              total.bytes() + sign * file.bytes(),
              total.masks() + (file.vector().isEmpty() ? 0 : sign));
    }
  }

  private DeltaState checked(DeltaLog log) {
    if (!protocol.isObject() || !metadata.hasNonNull("schemaString")) {
      throw log.damaged("it has no protocol or no schema");
    }
    DeltaProtocol.of(this).checkReadable(log.root());
    if (total.masks() > 0
        && live.values().stream().map(LoggedFile::path).distinct().count() < live.size()) {
      throw log.damaged("a file is live twice, with different deletion vectors");
    }
    JsonNode checksum = log.checksum(number).orElse(MissingNode.getInstance());
    if (checksum.path("numFiles").asLong(total.files()) != total.files()
        || checksum.path("tableSizeBytes").asLong(total.bytes()) != total.bytes()) {
      throw log.damaged("version " + number + " has other files than its checksum records");
    }
    return this;
  }

  long number() {
    return number;
  }

  Optional<Version> version() {
    return Optional.ofNullable(last);
  }

  JsonNode protocol() {
    return protocol;
  }

  JsonNode metadata() {
    return metadata;
  }

  Map<String, String> configuration() {
    return Actions.strings(metadata.path("configuration"));
  }

  /** By {@link LoggedFile#key}. */
  Map<String, LoggedFile> live() {
    return Collections.unmodifiableMap(live);
  }

  Collection<LoggedFile> tombstones() {
    return Collections.unmodifiableCollection(tombstones.values());
  }

  Map<String, JsonNode> transactions() {
    return Collections.unmodifiableMap(transactions);
  }

  Map<String, JsonNode> domains() {
    return Collections.unmodifiableMap(domains);
  }
}
