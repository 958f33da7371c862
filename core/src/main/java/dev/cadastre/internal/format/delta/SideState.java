package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.storage.Storage;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.table.state.TombstonePage;
import dev.cadastre.internal.table.state.UndoNote;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The properties that change with most commits: a merge's progress and tombstones, the note for
 * undo, and a layout's new cuts. In Delta's metadata each change would fail every concurrent
 * writer. So they lie in a file of {@code _cadastre}, whose number a transaction identifier
 * commits.
 */
record SideState(Map<String, String> values) implements Serializable {
  static final String FOLDER = "_cadastre";
  static final String APPLICATION = "cadastre.state";
  static final String EXPIRY = "delta.setTransactionRetentionDuration";

  /** Names the declared layout that the cuts extend. */
  private static final String CUTS_OF = "cuts-of";

  private static final int VERSION = 1;

  static SideState empty() {
    return new SideState(new TreeMap<>());
  }

  static boolean holds(String property) {
    return property.startsWith(TombstonePage.PREFIX)
        || property.equals(UndoNote.PROPERTY)
        || property.startsWith("cadastre.merge.progress.");
  }

  static Optional<String> location(String root, DeltaState state) {
    return Optional.ofNullable(state.transactions().get(APPLICATION))
        .map(action -> location(root, action.path("version").asLong()));
  }

  static String location(String root, long number) {
    return root + "/" + FOLDER + "/state-" + number + ".json";
  }

  static SideState read(Storage storage, String location) {
    try (InputStream in = storage.io().newInputFile(location).newStream()) {
      JsonNode stored = Actions.JSON.readTree(in);
      if (stored.path("version").asInt() != VERSION) {
        throw failure(
            location + " is damaged, or was written by a newer Cadastre. Upgrade, or restore it.");
      }
      return new SideState(new TreeMap<>(Actions.strings(stored.path("properties"))));
    } catch (IOException e) {
      throw failure("Cannot read " + location, e);
    }
  }

  void write(Storage storage, String location) {
    ObjectNode stored = Actions.object().put("version", VERSION);
    values.forEach(stored.putObject("properties")::put);
    try (OutputStream out = storage.io().newOutputFile(location).createOrOverwrite()) {
      out.write(Actions.text(stored).getBytes(UTF_8));
    } catch (IOException e) {
      throw failure("Cannot write " + location, e);
    }
  }

  /**
   * The table's properties. Files are kept by relative names, so that a copy of the table has its
   * own.
   */
  Map<String, String> over(Map<String, String> configuration, String root) {
    Map<String, String> all = new TreeMap<>(configuration);
    boolean sameLayout = declared(configuration).equals(values.get(CUTS_OF));
    values.forEach(
        (key, value) -> {
          if (holds(key)) {
            all.put(key, value.replace(" " + FOLDER + "/", " " + root + "/" + FOLDER + "/"));
          } else if (sameLayout && !key.equals(CUTS_OF)) {
            all.put(key, value);
          }
        });
    return all;
  }

  SideState with(String key, @Nullable String value, String root) {
    Map<String, String> next = new TreeMap<>(values);
    next.compute(
        key,
        (name, old) ->
            value == null
                ? null
                : value.replace(" " + root + "/" + FOLDER + "/", " " + FOLDER + "/"));
    return new SideState(next);
  }

  SideState withCuts(Map<String, String> layout, Map<String, String> configuration) {
    SideState next = withoutCuts();
    next.values.put(CUTS_OF, declared(configuration));
    layout.forEach(
        (key, value) -> {
          if (key.startsWith(StoredLayout.LAYOUT)) {
            next.values.put(key, value);
          }
        });
    return next;
  }

  SideState withoutCuts() {
    Map<String, String> next = new TreeMap<>(values);
    next.keySet().removeIf(key -> !holds(key));
    return new SideState(next);
  }

  private static String declared(Map<String, String> configuration) {
    return UUID.nameUUIDFromBytes(
            configuration.getOrDefault(StoredLayout.LAYOUT, "").getBytes(UTF_8))
        .toString();
  }
}
