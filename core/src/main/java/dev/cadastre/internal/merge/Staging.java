package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Warehouse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.util.SnapshotUtil;

/** A table whose appended rows a watcher merges into a target. */
public record Staging(IcebergTable table) {
  /** Followed by a target's id: where to look for how far its watcher has come. */
  private static final String WATCHER = "cadastre.merge.watcher.";

  /** The snapshots that watchers have merged up to. They need those, and all that follow. */
  public List<Snapshot> awaited() {
    List<Snapshot> awaited = new ArrayList<>();
    for (String property : table.properties().keySet()) {
      if (property.startsWith(WATCHER)) {
        target(property.substring(WATCHER.length()), Notes.read(table, property))
            .flatMap(this::mergedInto)
            .map(table.iceberg()::snapshot)
            .ifPresent(awaited::add);
      }
    }
    return awaited;
  }

  /** The whole catalog is searched only for a target that has been renamed or dropped. */
  private Optional<IcebergTable> target(String id, List<String> name) {
    Warehouse warehouse = table.workspace().warehouse();
    Stream<Warehouse.Entry> named =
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

  private Optional<IcebergTable> withId(String id, Stream<Warehouse.Entry> entries) {
    return entries
        .filter(entry -> entry.kind() == Warehouse.Kind.ICEBERG)
        .map(entry -> (IcebergTable) table.workspace().warehouse().load(entry))
        .filter(candidate -> candidate.id().equals(id))
        .findFirst();
  }

  /** The property of a target that says how far this table has been merged into it. */
  String progress() {
    return Watcher.PROGRESS + table.id();
  }

  Optional<Long> mergedInto(IcebergTable target) {
    return Notes.read(target, progress()).stream().map(Long::valueOf).findFirst();
  }

  /** Tells this table's maintenance of the target. A table that can only be read cannot be told. */
  void announce(IcebergTable target) {
    List<String> name = List.of(target.name().namespace(), target.name().name());
    if (name.equals(Notes.read(table, WATCHER + target.id()))) {
      return;
    }
    try {
      new Commit(table).run(transaction -> Notes.write(transaction, WATCHER + target.id(), name));
    } catch (RuntimeException e) {
      table
          .workspace()
          .listener()
          .notice(
              "The maintenance of '%s' may expire snapshots that are not merged yet. %s"
                  .formatted(table.name(), table.workspace().explain(e).getMessage()));
    }
  }

  /** The files whose rows the target has not had. */
  List<TableFile> newFiles(IcebergTable target, Snapshot current) {
    Long last = mergedInto(target).orElse(null);
    if (last == null) {
      return table.files();
    }
    for (Snapshot snapshot :
        SnapshotUtil.ancestorsOf(current.snapshotId(), table.iceberg()::snapshot)) {
      if (changesRows(snapshot)) {
        throw lost(
            target,
            "its snapshot "
                + snapshot.snapshotId()
                + " updated or overwrote rows, and did not only append");
      } else if (Objects.equals(snapshot.parentId(), last)) {
        return table.appendedSince(last);
      }
    }
    throw lost(target, "its snapshots since " + last + " were expired, replaced or rolled back");
  }

  /** A delete that rewrites files is an overwrite too, but it brings no new row. */
  private static boolean changesRows(Snapshot snapshot) {
    Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
    return DataOperations.OVERWRITE.equals(snapshot.operation())
        && !summary.getOrDefault(SnapshotSummary.ADDED_FILES_PROP, "0").equals("0")
        && !summary.getOrDefault(Commit.OPERATION, "").matches("delete|erase");
  }

  private CadastreException lost(IcebergTable target, String reason) {
    return badInput(
        "Which rows of '%s' are new cannot be told: %s. Nothing was changed. To merge all its rows again, run ALTER TABLE %s UNSET TBLPROPERTIES ('%s')."
            .formatted(table.name(), reason, target.name().sql(), progress()));
  }
}
