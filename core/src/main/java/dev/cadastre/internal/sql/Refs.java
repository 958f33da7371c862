package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.Result;
import dev.cadastre.internal.query.Versions;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Version;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Creates, lists and drops a table's tags and branches. */
record Refs(LakeTable table) {
  String set(Alteration.SetRef set) {
    String kind = kind(set.branch());
    String name = set.name();
    History.Ref present = present(set.mustExist() ? "REPLACE" : "CREATE", name, set.branch());
    if (present != null && set.ifExists() == Statement.IfExists.SKIP) {
      return "%s already has the %s %s.".formatted(table.name(), kind, name);
    } else if (present != null && set.ifExists() == Statement.IfExists.FAIL) {
      throw badInput(
          "The %s '%s' of '%s' already exists. CREATE OR REPLACE moves it."
              .formatted(kind, name, table.name()));
    } else if (present == null && set.mustExist()) {
      throw absent(name, set.branch());
    }
    Version version =
        set.version() != null
            ? Versions.find(table, set.version(), false)
            : table
                .version()
                .orElseThrow(
                    () ->
                        badInput(
                            "'%s' has no snapshot yet, which a %s needs. Write to it first."
                                .formatted(table.name(), kind)));
    commit(name, new Edit.SetRef(name, new History.Ref(version, set.branch(), set.retention())));
    String done =
        "The %s %s of %s is at snapshot %s.".formatted(kind, name, table.name(), version.id());
    Duration age = set.retention().age();
    if (age != null && version.time() + age.toMillis() < table.host().clock().millis()) {
      return done
          + " RETAIN counts from the snapshot's time and has passed, so the next clean-up drops the "
          + kind
          + ".";
    }
    return done;
  }

  String drop(Alteration.DropRef drop) {
    History.Ref present = present("DROP", drop.name(), drop.branch());
    if (present == null && drop.ifExists()) {
      return "%s has no %s %s.".formatted(table.name(), kind(drop.branch()), drop.name());
    } else if (present == null) {
      throw absent(drop.name(), drop.branch());
    }
    commit(drop.name(), new Edit.DropRef(drop.name()));
    return "Dropped the %s %s of %s, which was at snapshot %s."
        .formatted(kind(drop.branch()), drop.name(), table.name(), present.version().id());
  }

  Result show(Statement.Show.Topic topic) {
    Map<String, History.Ref> refs =
        new TreeMap<>(table.require(Feature.REFS, "SHOW " + topic).history().refs());
    if (topic != Statement.Show.Topic.REFS) {
      refs.values().removeIf(ref -> ref.branch() != (topic == Statement.Show.Topic.BRANCHES));
    }
    return ListResult.of(
        List.of(
            "name",
            "kind",
            "snapshot_id",
            "committed_at",
            "max_reference_age_in_ms",
            "min_snapshots_to_keep",
            "max_snapshot_age_in_ms"),
        refs.entrySet().stream().map(entry -> row(entry.getKey(), entry.getValue())));
  }

  private static List<@Nullable Object> row(String name, History.Ref ref) {
    History.Retention kept = ref.retention();
    return ListResult.row(
        name,
        kind(ref.branch()),
        ref.version().id(),
        Instant.ofEpochMilli(ref.version().time()).atOffset(ZoneOffset.UTC),
        kept.age() == null ? null : kept.age().toMillis(),
        kept.versions() == null ? null : kept.versions().longValue(),
        kept.versionAge() == null ? null : kept.versionAge().toMillis());
  }

  /** What has the name now, which must be of the same kind. */
  private History.@Nullable Ref present(String verb, String name, boolean branch) {
    table.require(Feature.REFS, verb + " " + kind(branch).toUpperCase(Locale.ROOT));
    History.Ref present = table.history().refs().get(name);
    if (name.equals(History.MAIN)) {
      throw badInput(
          "The branch main is the table itself, and cannot be made or dropped. RESTORE TABLE moves it.");
    } else if (present != null && present.branch() != branch) {
      throw badInput(
          "'%s' is a %s of '%s', not a %s."
              .formatted(name, kind(present.branch()), table.name(), kind(branch)));
    }
    return present;
  }

  private CadastreException absent(String name, boolean branch) {
    return badInput(
        "Table '%s' has no %s '%s'. SHOW %s %s lists those it has."
            .formatted(
                table.name(),
                kind(branch),
                name,
                branch ? "BRANCHES" : "TAGS",
                table.name().sql()));
  }

  private void commit(String name, Edit edit) {
    History.Ref seen = table.history().refs().get(name);
    table
        .forWriting()
        .commit(
            Change.of(edit)
                .and(
                    Change.requiring(
                        now -> Objects.equals(seen, now.history().refs().get(name)),
                        "it made, moved or dropped '" + name + "'")));
  }

  private static String kind(boolean branch) {
    return branch ? "branch" : "tag";
  }
}
