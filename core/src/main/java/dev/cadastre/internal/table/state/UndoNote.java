package dev.cadastre.internal.table.state;

import static dev.cadastre.CadastreException.failure;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Version;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What it takes to undo the last optimize. It lands with that run's commits. The files are not
 * listed, since the history has them.
 *
 * @param time when the run first committed, in milliseconds since 1970
 * @param from the version that was current until then, if the table had one
 * @param design the settings that the run changed, by their keys in {@link History.Reversal#design}
 */
public record UndoNote(long time, @Nullable Long from, SortedMap<String, Setting> design) {
  public static final String PROPERTY = "cadastre.undo";

  private static final int VERSION = 1;
  private static final JsonMapper JSON = new JsonMapper();

  /** These only make sense together. Each begins with a version and the layout's id. */
  private static final List<String> LAYOUT =
      List.of(StoredLayout.LAYOUT, Baseline.PROPERTY, RelativeDates.PROPERTY);

  /** A setting's earlier value, and the fingerprint of the one that the run gave it. */
  public record Setting(@Nullable String before, String after) {}

  /** The table's note. It fails if that is damaged, or a later release's. */
  public static Optional<UndoNote> of(LakeTable table) {
    if (!table.properties().containsKey(PROPERTY)) {
      return Optional.empty();
    }
    return Optional.of(
        readable(table)
            .orElseThrow(
                () ->
                    failure(
                        "The property %s is damaged, or was written by a newer Cadastre. Upgrade, or unset it."
                            .formatted(PROPERTY))));
  }

  /** The same, for work that can do without. */
  public static Optional<UndoNote> readable(LakeTable table) {
    JsonNode stored;
    try {
      stored = JSON.readTree(table.properties().getOrDefault(PROPERTY, "{}"));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
    JsonNode from = stored.path("from");
    if (stored.path("version").asInt() != VERSION
        || !stored.path("time").isIntegralNumber()
        || !(from.isNull() || from.isIntegralNumber())
        || !stored.path("design").isObject()) {
      return Optional.empty();
    }
    SortedMap<String, Setting> design = new TreeMap<>();
    for (Map.Entry<String, JsonNode> entry : stored.path("design").properties()) {
      JsonNode setting = entry.getValue();
      design.put(
          entry.getKey(),
          new Setting(setting.path("before").textValue(), setting.path("after").asText()));
    }
    return Optional.of(
        new UndoNote(stored.path("time").asLong(), from.isNull() ? null : from.asLong(), design));
  }

  /**
   * Carries out a request to note a commit, which gives the table {@code now} the design {@code
   * after}.
   */
  public static Edit writing(Edit.NoteUndo request, LakeTable now, Map<String, String> after) {
    UndoNote earlier =
        readable(now)
            .filter(note -> request.continues())
            .orElseGet(
                () ->
                    new UndoNote(
                        now.host().clock().millis(),
                        now.version().map(Version::id).orElse(null),
                        new TreeMap<>()));
    Map<String, String> before = now.history().reversal().design();
    Set<String> changed = new HashSet<>(before.keySet());
    changed.addAll(after.keySet());
    changed.removeIf(key -> Objects.equals(before.get(key), after.get(key)));
    if (!Collections.disjoint(changed, LAYOUT)) {
      changed.addAll(LAYOUT);
    }
    SortedMap<String, Setting> design = new TreeMap<>(earlier.design);
    for (String key : changed) {
      Setting known = design.get(key);
      design.put(
          key,
          new Setting(
              known == null ? before.get(key) : known.before(), fingerprint(key, after.get(key))));
    }
    return Edit.set(PROPERTY, new UndoNote(earlier.time, earlier.from, design).text());
  }

  /** The settings that are now neither as the run left them nor as it found them. */
  public List<String> changedSince(Map<String, String> now) {
    List<String> keys = new ArrayList<>();
    design.forEach(
        (key, setting) -> {
          String present = fingerprint(key, now.get(key));
          if (!present.equals(setting.after())
              && !present.equals(fingerprint(key, setting.before()))) {
            keys.add(key);
          }
        });
    return keys;
  }

  /** What puts the earlier design back. */
  public Edit.RestoreDesign restoring(Map<String, String> now) {
    Map<String, String> set = new TreeMap<>();
    List<String> unset = new ArrayList<>();
    design.forEach(
        (key, setting) -> {
          if (setting.before() != null) {
            set.put(key, setting.before());
          } else {
            unset.add(key);
          }
        });
    // A layout's settings come back whole, since a format may keep its later cuts apart.
    boolean sameLayout =
        LAYOUT.stream().allMatch(key -> Objects.equals(set.get(key), now.get(key)));
    Predicate<String> inPlace =
        key -> LAYOUT.contains(key) ? sameLayout : Objects.equals(set.get(key), now.get(key));
    unset.removeIf(inPlace);
    set.keySet().removeIf(inPlace);
    return new Edit.RestoreDesign(set, unset);
  }

  /**
   * The versions since the run began, newest first, unless the table no longer descends from there.
   */
  public Optional<List<Version>> since(History history) {
    List<Version> ancestors = history.ancestors();
    List<Version> later =
        ancestors.stream().takeWhile(version -> from == null || version.id() != from).toList();
    boolean whole =
        from == null
            ? later.isEmpty() || later.get(later.size() - 1).parent() == null
            : later.size() < ancestors.size();
    return whole ? Optional.of(later) : Optional.empty();
  }

  /** Whether nothing but the run has changed the table since it began. */
  public boolean isLastChangeOf(LakeTable table) {
    History history = table.history();
    Map<String, String> now = history.reversal().design();
    Predicate<Version> own =
        version ->
            version.isOf("optimize")
                || (version.kind() == Version.Kind.REWRITE && version.removed().files() == 0);
    return design.entrySet().stream()
            .allMatch(
                entry ->
                    entry
                        .getValue()
                        .after()
                        .equals(fingerprint(entry.getKey(), now.get(entry.getKey()))))
        && since(history).filter(later -> later.stream().allMatch(own)).isPresent();
  }

  /** Later writes add cuts to a layout and move its dates, and it is still the same layout. */
  private static String fingerprint(String key, @Nullable String value) {
    if (value == null) {
      return "";
    }
    String lasting =
        LAYOUT.contains(key)
            ? Stream.of(value.split(" ", 3)).limit(2).collect(joining(" "))
            : value;
    return UUID.nameUUIDFromBytes(lasting.getBytes(UTF_8)).toString().substring(0, 13);
  }

  private String text() {
    ObjectNode stored =
        JSON.createObjectNode().put("version", VERSION).put("time", time).put("from", from);
    ObjectNode settings = stored.putObject("design");
    design.forEach(
        (key, setting) ->
            settings.putObject(key).put("before", setting.before()).put("after", setting.after()));
    return stored.toString();
  }
}
