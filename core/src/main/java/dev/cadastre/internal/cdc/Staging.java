package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.catalog.Warehouse;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A table whose appended rows a watcher merges into a target. */
public record Staging(Warehouse warehouse, LakeTable table) {
  /** Followed by a target's id: where to look for how far its watcher has come. */
  private static final String WATCHER = "cadastre.merge.watcher.";

  /** The snapshots that watchers have merged up to. They need those, and all that follow. */
  public List<Version> awaited() {
    List<Version> awaited = new ArrayList<>();
    for (String property : table.properties().keySet()) {
      if (property.startsWith(WATCHER)) {
        target(property.substring(WATCHER.length()), Notes.read(table, property))
            .flatMap(this::mergedInto)
            .flatMap(table.history()::find)
            .ifPresent(awaited::add);
      }
    }
    return awaited;
  }

  /** The whole catalog is searched only for a target that has been renamed or dropped. */
  private Optional<LakeTable> target(String id, List<String> name) {

    Stream<CatalogEntry> named =
        name.size() == 2
            ? warehouse.find(new TableName(name.get(0), name.get(1))).stream()
            : Stream.empty();
    return withId(id, named)
        .or(
            () ->
                withId(
                    id,
                    warehouse.namespaces().stream()
                        .flatMap(namespace -> warehouse.entries(namespace).stream())));
  }

  private Optional<LakeTable> withId(String id, Stream<CatalogEntry> entries) {
    return entries
        .filter(entry -> entry.supports(Feature.ROW_CHANGES))
        .map(warehouse::load)
        .filter(candidate -> candidate.id().equals(id))
        .findFirst();
  }

  /** The property of a target that says how far this table has been merged into it. */
  String progress() {
    return Watcher.PROGRESS + table.id();
  }

  Optional<Long> mergedInto(LakeTable target) {
    return Notes.read(target, progress()).stream().map(Long::valueOf).findFirst();
  }

  /** Tells this table's maintenance of the target. A table that can only be read cannot be told. */
  void announce(LakeTable target) {
    List<String> name = List.of(target.name().namespace(), target.name().name());
    if (name.equals(Notes.read(table, WATCHER + target.id()))) {
      return;
    }
    try {
      table.forWriting().commit(Notes.write(WATCHER + target.id(), name));
    } catch (RuntimeException e) {
      table
          .host()
          .listener()
          .notice(
              "The maintenance of '%s' may expire snapshots that are not merged yet. %s"
                  .formatted(table.name(), table.host().explain(e).getMessage()));
    }
  }

  /** The files whose rows the target has not had. */
  List<TableFile> newFiles(LakeTable target) {
    Long last = mergedInto(target).orElse(null);
    if (last == null) {
      return table.files();
    }
    for (Version snapshot : table.history().ancestors()) {
      if (changesRows(snapshot)) {
        throw lost(
            target,
            "its snapshot "
                + snapshot.id()
                + " updated or overwrote rows, and did not only append");
      } else if (Objects.equals(snapshot.parent(), last)) {
        return table.history().appendedSince(last);
      }
    }
    throw lost(target, "its snapshots since " + last + " were expired, replaced or rolled back");
  }

  /** A delete that rewrites files is an overwrite too, but it brings no new row. */
  private static boolean changesRows(Version version) {
    return version.kind().overwrites()
        && version.added().files() > 0
        && !version.isOf("delete", "erase");
  }

  private CadastreException lost(LakeTable target, String reason) {
    return badInput(
        "Which rows of '%s' are new cannot be told: %s. Nothing was changed. To merge all its rows again, run ALTER TABLE %s UNSET TBLPROPERTIES ('%s')."
            .formatted(table.name(), reason, target.name().sql(), progress()));
  }
}
