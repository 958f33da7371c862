package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.Mask;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A change of files as adds and removes, for one attempt to commit.
 *
 * <p>Conflicts are found by comparing the planned version with the newest, which needs none of the
 * commits between them.
 */
final class FileActions {
  private final DeltaTable base;
  private final DeltaTable now;
  private final FileChange change;
  private final List<ObjectNode> adds = new ArrayList<>();
  private final List<LoggedFile> removes = new ArrayList<>();

  FileActions(DeltaTable base, DeltaTable now, FileChange change) {
    this.base = base;
    this.now = now;
    this.change = change;
    change.added().forEach(file -> adds.add(DeltaFiles.logged(file).action()));
    if (change instanceof FileChange.Overwrite overwrite) {
      replace(base.partitionTest(overwrite.partitions()));
    } else if (change instanceof FileChange.ReplacePartitions) {
      Set<Partition> written = change.added().stream().map(TableFile::partition).collect(toSet());
      replace(file -> written.contains(file.partition()));
    } else if (change instanceof FileChange.DropPartitions drop) {
      remove(live().filter(file -> drop.partitions().contains(file.partition())).toList());
    } else if (change instanceof FileChange.Truncate) {
      removes.addAll(now.state().live().values());
    } else if (change instanceof FileChange.Rewrite rewrite) {
      rewrite(rewrite);
    } else if (change instanceof FileChange.ChangeRows rows) {
      changeRows(rows);
    } else if (change instanceof FileChange.Rollback rollback) {
      restore(rollback.version());
    } else if (change instanceof FileChange.Adopt) {
      throw badInput("Files cannot be adopted into a Delta table. Use cadastre load.");
    }
  }

  boolean changesData() {
    return !(change instanceof FileChange.Rewrite);
  }

  boolean removesAny() {
    return !removes.isEmpty();
  }

  /** The actions for the version after {@code now}. Row ids are given out anew at each attempt. */
  List<JsonNode> actions(long time) {
    List<JsonNode> actions = new ArrayList<>();
    for (LoggedFile file : removes) {
      ObjectNode remove =
          file.action()
              .retain(
                  "path",
                  "partitionValues",
                  "size",
                  "tags",
                  "deletionVector",
                  "baseRowId",
                  "defaultRowCommitVersion");
      actions.add(
          Actions.of(
              "remove",
              remove
                  .put("deletionTimestamp", time)
                  .put("dataChange", changesData())
                  .put("extendedFileMetadata", true)));
    }
    adds.forEach(add -> actions.add(Actions.of("add", add.put("dataChange", changesData()))));
    if (now.protocol().assignsRowIds()) {
      assignRowIds().ifPresent(actions::add);
    }
    return actions;
  }

  private Optional<JsonNode> assignRowIds() {
    JsonNode domain = now.state().domains().get("delta.rowTracking");
    long before =
        domain == null
            ? -1
            : Actions.parse(domain.path("configuration").asText())
                .path("rowIdHighWaterMark")
                .asLong(-1);
    long highest = before;
    for (ObjectNode add : adds) {
      if (!add.hasNonNull("baseRowId")) {
        long rows = LoggedFile.of(add, 0).rows();
        if (rows < 0) {
          throw badInput(
              "Row tracking needs the row count of "
                  + add.path("path").asText()
                  + ", which the log lacks. Run this with Spark.");
        }
        add.put("baseRowId", highest + 1).put("defaultRowCommitVersion", now.state().number() + 1);
        highest += rows;
      }
    }
    if (highest == before) {
      return Optional.empty();
    }
    return Optional.of(
        Actions.of(
            "domainMetadata",
            Actions.object()
                .put("domain", "delta.rowTracking")
                .put(
                    "configuration",
                    Actions.text(Actions.object().put("rowIdHighWaterMark", highest)))
                .put("removed", false)));
  }

  private void rewrite(FileChange.Rewrite rewrite) {
    remove(rewrite.removed());
    for (int i = 0; i < adds.size(); i++) {
      if (rewrite.reused().contains(rewrite.added().get(i).location())) {
        // Only a checkpoint may have these.
        adds.get(i).remove(List.of("stats_parsed", "partitionValues_parsed"));
      } else if (now.protocol().has("clustering")) {
        adds.get(i).put("clusteringProvider", DeltaTable.PROVIDER);
      }
    }
  }

  private void replace(Predicate<TableFile> replaced) {
    refuseNews(replaced);
    remove(live().filter(replaced).toList());
  }

  private void changeRows(FileChange.ChangeRows rows) {
    Filter read =
        rows.read()
            .map(term -> base.schema().findField(term.column()) == null ? Filter.all() : term);
    refuseNews(
        base.partitionTest(read).and(file -> Bounds.mayMatch(read, file.bounds(base.schema()))));
    remove(rows.dropped());
    remove(rows.rewritten());
    remove(rows.masked());
    Map<String, TableFile> masked =
        rows.masked().stream().collect(toMap(TableFile::location, file -> file));
    for (Mask mask : rows.masks()) {
      DeletionVectors.Vector vector = (DeletionVectors.Vector) mask.handle();
      TableFile file = requireNonNull(masked.get(vector.dataFile()));
      ObjectNode add = DeltaFiles.logged(file).action();
      ObjectNode stats =
          add.hasNonNull("stats") && LoggedFile.statistics(add) instanceof ObjectNode known
              ? known
              : Actions.object();
      // Its bounds still hold, but may no longer be those of a live row.
      add.put("stats", Actions.text(stats.put("numRecords", file.rows()).put("tightBounds", false)))
          .remove("stats_parsed");
      adds.add(add.set("deletionVector", Actions.parse(vector.json())));
    }
  }

  private void restore(Version version) {
    DeltaState then = DeltaState.at(now.place().list(), version.id());
    if (!then.metadata()
            .path("partitionColumns")
            .equals(now.state().metadata().path("partitionColumns"))
        || !now.schema().columns().containsAll(now.with(then).schema().columns())) {
      throw badInput(
          "Version %s has other columns or partitions than '%s' has now, and a restore here changes only rows. Restore it with Spark."
              .formatted(version.id(), now.name()));
    }
    onlyIn(now.state(), then).forEach(removes::add);
    for (LoggedFile file : onlyIn(then, now.state())) {
      now.logged()
          .locations(file)
          .filter(location -> !now.storage().exists(location))
          .findFirst()
          .ifPresent(
              gone -> {
                throw badInput(
                    "Version %s cannot be restored, since its file %s was vacuumed or erased."
                        .formatted(version.id(), gone));
              });
      ObjectNode add = file.action();
      if (add.remove("stats_parsed") != null && file.rows() >= 0) {
        add.put("stats", Actions.text(Actions.object().put("numRecords", file.rows())));
      }
      adds.add(add);
    }
  }

  private Stream<TableFile> live() {
    return base.files(Filter.all(), List.of()).stream();
  }

  private void remove(List<TableFile> files) {
    for (TableFile file : files) {
      LoggedFile live = now.state().live().get(DeltaFiles.logged(file).key());
      if (live == null) {
        throw Change.conflict(
            base.name(), "it removed a file that this changes, or deleted rows from it", null);
      }
      removes.add(live);
    }
  }

  private void refuseNews(Predicate<TableFile> read) {
    if (now.state().number() == base.state().number()) {
      return;
    }
    List<LoggedFile> news = new ArrayList<>(onlyIn(now.state(), base.state()));
    news.addAll(onlyIn(base.state(), now.state()));
    if (base.logged().of(news, Filter.all(), null).stream().anyMatch(read)) {
      throw Change.conflict(base.name(), "it changed files that may hold the same rows", null);
    }
  }

  private static List<LoggedFile> onlyIn(DeltaState state, DeltaState other) {
    return state.live().values().stream()
        .filter(file -> !other.live().containsKey(file.key()))
        .toList();
  }
}
