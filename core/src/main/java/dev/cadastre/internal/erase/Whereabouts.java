package dev.cadastre.internal.erase;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.gate.Neighbours;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.History;
import dev.cadastre.internal.table.Inventory;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;

/**
 * Where the subjects of an erasure lie now: in all that the table refers to, and in every other
 * file of its folders.
 */
final class Whereabouts {
  /** Files that hold no rows: Iceberg's metadata, the ledger, and the marks of Hadoop's writers. */
  private static final Pattern WITHOUT_ROWS =
      Pattern.compile(".*(\\.crc|/_SUCCESS|/\\.DS_Store|/_cadastre/[^/]*)");

  private final LakeTable table;
  private final Inventory inventory;
  private final Set<String> referenced;
  private final Map<String, Long> holders = new TreeMap<>();
  private final Map<String, String> unsearched = new TreeMap<>();

  /** {@code formerHolders} are searched too, wherever they lie, in case they were not deleted. */
  Whereabouts(
      LakeTable table,
      Neighbours neighbours,
      RowSearch search,
      Set<String> formerHolders,
      Set<String> earlierVersions) {
    this.table = table;
    this.inventory = table.history().inventory();
    Map<String, Inventory.Stored> content = inventory.content(table.history().versions());
    this.referenced = content.keySet();
    Set<String> live = inventory.content(table.version().stream().toList()).keySet();
    Map<String, RowSearch.Target> targets = new LinkedHashMap<>();
    content
        .values()
        .forEach(file -> targets.put(Locations.real(file.location()), RowSearch.Target.of(file)));
    strays(neighbours, formerHolders)
        .forEach(file -> targets.putIfAbsent(Locations.real(file.location()), file));
    search
        .search(targets.values())
        .forEach(
            (location, finding) -> {
              if (finding.rows() > 0) {
                holders.put(location, finding.rows());
              } else if (finding.obstacle() != null) {
                unsearched.put(location, finding.obstacle());
              } else if (finding.otherColumns() && !live.contains(location)) {
                // In a live file the column is null. An earlier one may have it under another name.
                unsearched.put(
                    location,
                    "it lacks a column that the erasure names, and has others that the table has no more");
              } else if (finding.lacksColumn() && earlierVersions.contains(location)) {
                unsearched.put(
                    location,
                    "it may hold the rows as they were before they got a column that the erasure names");
              }
            });
  }

  /** For each file that holds such rows, masked or not, how many. */
  Map<String, Long> holders() {
    return holders;
  }

  /** For each file that may hold some, why that cannot be told. */
  Map<String, String> unsearched() {
    return unsearched;
  }

  boolean isReferenced(String location) {
    return referenced.contains(location);
  }

  /** The snapshots that hold such rows, and that no tag or other branch than main stands on. */
  List<Version> expirable() {
    Set<Long> pinned =
        obstacles().values().stream().map(ref -> ref.version().id()).collect(toSet());
    return inventory.holding(holders.keySet()).stream()
        .filter(snapshot -> !pinned.contains(snapshot.id()))
        .toList();
  }

  /**
   * The files in which a subject may have had other values. An update made more rows meet the
   * condition, and these are the files that it replaced or masked.
   */
  Set<String> earlierVersions() {
    Set<String> files = new TreeSet<>();
    for (Version snapshot : inventory.holding(holders.keySet())) {
      Version parent =
          Optional.ofNullable(snapshot.parent()).flatMap(table.history()::find).orElse(null);
      if (parent == null || !snapshot.kind().overwrites()) {
        continue;
      }
      Map<String, Inventory.Stored> before = inventory.content(List.of(parent));
      Map<String, Inventory.Stored> after = inventory.content(List.of(snapshot));
      if (rowsIn(after.keySet()) > rowsIn(before.keySet())) {
        before.values().stream()
            .filter(file -> file.data() && !after.containsKey(file.location()))
            .forEach(file -> files.add(file.location()));
        after.values().stream()
            .filter(file -> !file.data() && !before.containsKey(file.location()))
            .map(Inventory.Stored::masked)
            .filter(Objects::nonNull)
            .forEach(files::add);
      }
    }
    files.removeAll(holders.keySet());
    return files;
  }

  private long rowsIn(Set<String> files) {
    return files.stream().mapToLong(file -> holders.getOrDefault(file, 0L)).sum();
  }

  /** The tags and branches, other than main, that hold such rows. */
  Map<String, History.Ref> obstacles() {
    Set<Long> holding =
        inventory.holding(holders.keySet()).stream().map(Version::id).collect(toSet());
    Map<String, History.Ref> refs = new TreeMap<>(table.history().refs());
    refs.remove(History.MAIN);
    refs.values().removeIf(ref -> !holding.contains(ref.version().id()));
    return refs;
  }

  /** The statement that drops a tag or a branch. */
  String dropping(String name) {
    return "ALTER TABLE %s DROP %s %s"
        .formatted(
            table.name().sql(),
            requireNonNull(table.history().refs().get(name)).branch() ? "BRANCH" : "TAG",
            Sql.nameIfNeeded(name));
  }

  /** For each file that tags or branches hold, their names. */
  Map<String, List<String>> refsByFile() {
    Map<String, List<String>> names = new HashMap<>();
    obstacles()
        .forEach(
            (name, ref) -> {
              for (String file : inventory.content(List.of(ref.version())).keySet()) {
                names.computeIfAbsent(file, key -> new ArrayList<>()).add(name);
              }
            });
    return names;
  }

  private List<RowSearch.Target> strays(Neighbours neighbours, Set<String> formerHolders) {
    FileIO io = table.storage().io();
    List<RowSearch.Target> strays = new ArrayList<>();
    for (String location : formerHolders) {
      if (!referenced.contains(location) && table.storage().exists(location)) {
        strays.add(new RowSearch.Target(location, io.newInputFile(location).getLength(), null));
      }
    }
    Neighbours.Claims claims = neighbours.of(table);
    Set<String> metadata = inventory.all().stream().map(Locations::real).collect(toSet());
    for (String folder : table.folders()) {
      if (!(io instanceof SupportsPrefixOperations listing)) {
        unsearched.put(
            folder, "its FileIO cannot list, so files that no snapshot names may lie there");
        continue;
      }
      for (FileInfo file : listing.listPrefix(folder + "/")) {
        String location = Locations.canonical(file.location());
        if (!WITHOUT_ROWS.matcher(location).matches()
            && !inventory.looksLikeMetadata(location)
            && !metadata.contains(location)
            && claims.nested(location).isEmpty()) {
          strays.add(new RowSearch.Target(file.location(), file.size(), null));
        }
      }
    }
    return strays;
  }
}
