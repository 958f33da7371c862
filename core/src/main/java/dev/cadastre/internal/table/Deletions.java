package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileInfo;

/**
 * The gate that every deletion of a table's stored files passes. It lets a file through only when
 * the name still stands for the same table, the warehouse is where it was made, the table owns its
 * files, and neither it nor another table of the catalog uses the file. A write's own uncommitted
 * files need no proof: see {@link Storage#discard}.
 */
public final class Deletions {
  private final IcebergTable table;
  private final Neighbours.Claims claims;

  /** The files that may be deleted, and for each of the others why not. Only the gate makes one. */
  public final class Verdict {
    private final List<String> cleared = new ArrayList<>();
    private final Map<String, String> kept = new TreeMap<>();

    private Verdict() {}

    public List<String> cleared() {
      return List.copyOf(cleared);
    }

    public Map<String, String> kept() {
      return Collections.unmodifiableMap(kept);
    }

    public void delete() {
      cleared.forEach(table.iceberg().io()::deleteFile);
    }

    private void add(String location, Optional<String> objection) {
      if (!table.props().flag(TableProperties.GC_ENABLED, true)) {
        kept.put(location, "the table does not own (gc.enabled is false)");
      } else if (objection.isPresent()) {
        kept.put(location, objection.get());
      } else {
        cleared.add(location);
      }
    }
  }

  /** Reads the table afresh: by another table's references, all files would look free. */
  public Deletions(IcebergTable stale) {
    this.table = stale.refreshed();
    table.checkWritable();
    this.claims = table.workspace().warehouse().neighbours().of(table);
  }

  /** The table as the gate read it. */
  public IcebergTable table() {
    return table;
  }

  /** Judges files that the table's own history referred to, and that it no longer needs. */
  public Verdict released(Collection<String> locations) {
    Verdict verdict = new Verdict();
    for (String location : locations) {
      String file = Locations.real(location);
      Optional<String> objection = usedBy(claims.referrer(file).or(() -> claims.lister(file)));
      if (objection.isEmpty() && !claims.isInOwnFolder(file)) {
        objection = unknownNeighbour(claims);
      }
      verdict.add(location, objection);
    }
    return verdict;
  }

  /**
   * Judges files in the table's folder that nothing refers to. Since no history vouches for them,
   * each must be no older than the table, and have been written for it.
   */
  public Verdict unreferenced(Collection<FileInfo> files, long tableBorn) {
    Verdict verdict = new Verdict();
    for (FileInfo info : files) {
      String file = Locations.real(info.location());
      Optional<String> objection = usedBy(claims.host(file).or(() -> claims.referrer(file)));
      if (objection.isEmpty() && info.createdAtMillis() < tableBorn) {
        objection = Optional.of("may be older than the table");
      } else if (objection.isEmpty() && !Leftovers.isOf(table, info)) {
        objection = Optional.of("the table's writers did not write");
      }
      verdict.add(info.location(), objection);
    }
    return verdict;
  }

  /** Drops the table with its files, or refuses if another table uses any. */
  public void purge(Collection<String> sideFiles) {
    Verdict verdict = released(new Reachable(table, false).allWithMetadata());
    if (!verdict.kept.isEmpty()) {
      Map.Entry<String, String> first = verdict.kept.entrySet().iterator().next();
      throw refusal("PURGE", table, first.getKey(), first.getValue());
    }
    Verdict side =
        released(
            sideFiles.stream().filter(file -> claims.isInOwnFolder(Locations.real(file))).toList());
    // The catalog deletes them, since the credentials that it vends may end with the table.
    table.workspace().warehouse().catalog().dropTable(table.name().identifier(), true);
    table.storage().discard(side.cleared);
  }

  /** Refuses a write to a Hive table that would remove a file that is not that table's alone. */
  static void checkRemovals(HiveTable table, List<Path> removals, boolean purge) {
    if (removals.isEmpty()) {
      return;
    }
    Neighbours.Claims claims = table.workspace().warehouse().neighbours().of(table);
    for (Path removal : removals) {
      String file = Locations.real(removal.toString());
      // Two Hive tables on one folder are meant to see each other's writes, but not to end it.
      Optional<String> objection =
          usedBy(claims.referrer(file).or(() -> purge ? claims.host(file) : claims.nested(file)))
              .or(() -> unknownNeighbour(claims));
      if (objection.isPresent()) {
        throw refusal(purge ? "PURGE" : "This", table, file, objection.get());
      }
    }
  }

  private static CadastreException refusal(String what, LakeTable table, String file, String why) {
    String remedy = "Write to a new table";
    if (what.equals("PURGE")) {
      remedy = "Drop '" + table.name() + "' without PURGE";
    }
    return badInput(
        "%s would delete %s, which %s. %s, or drop the other table first."
            .formatted(what, Locations.display(file), why, remedy));
  }

  private static Optional<String> usedBy(Optional<TableName> other) {
    return other.map(name -> "the table '" + name + "' uses too");
  }

  private static Optional<String> unknownNeighbour(Neighbours.Claims claims) {
    return claims.unknown().map(name -> "the unreadable table '" + name + "' may use");
  }
}
