package dev.cadastre.internal.table;

import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;

/**
 * Which files the catalog's other tables use. Each table is read once in an operation, so that
 * maintaining them all stays linear; tables that appear meanwhile are read too.
 */
public final class Neighbours {
  private final Warehouse warehouse;
  private final Map<TableName, Neighbour> known = new HashMap<>();

  /**
   * Another table, with its folders.
   *
   * @param adopts whether it may refer to files outside those folders
   */
  private record Neighbour(TableName name, boolean hive, List<String> folders, boolean adopts) {}

  Neighbours(Warehouse warehouse) {
    this.warehouse = warehouse;
  }

  void forget() {
    known.clear();
  }

  /** What the others claim now, as seen by one table. */
  public Claims of(LakeTable table) {
    Claims claims = new Claims(folders(table));
    for (Warehouse.Entry entry : visibleFrom(table)) {
      if (!entry.name().equals(table.name())) {
        try {
          claims.others.add(known.computeIfAbsent(entry.name(), name -> describe(entry)));
        } catch (NoSuchTableException e) {
          // It was dropped since the listing.
        } catch (RuntimeException e) {
          claims.unreadable.add(entry.name());
        }
      }
    }
    return claims;
  }

  /** A catalog may let its user list one namespace alone. The others are then as other catalogs. */
  private List<Warehouse.Entry> visibleFrom(LakeTable table) {
    try {
      return warehouse.tables();
    } catch (ForbiddenException | BadRequestException e) {
      return warehouse.entries(table.name().namespace()).stream()
          .filter(entry -> entry.kind() != Warehouse.Kind.VIEW)
          .toList();
    }
  }

  /** The folders that a table writes in, its own first. */
  public static List<String> folders(LakeTable table) {
    if (table instanceof HiveTable hive) {
      return List.of(Locations.real(hive.folder().toString()));
    }
    List<String> folders = new ArrayList<>(List.of(((IcebergTable) table).iceberg().location()));
    Stream.of(
            TableProperties.WRITE_DATA_LOCATION,
            "write.object-storage.path",
            "write.folder-storage.path",
            TableProperties.WRITE_METADATA_LOCATION)
        .map(table.properties()::get)
        .filter(Objects::nonNull)
        .forEach(folders::add);
    return folders.stream().map(Locations::real).distinct().toList();
  }

  private Neighbour describe(Warehouse.Entry entry) {
    LakeTable table = warehouse.peek(entry);
    return new Neighbour(
        entry.name(),
        table instanceof HiveTable,
        folders(table),
        table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING));
  }

  /** Answers for single files, whose locations must be {@linkplain Locations#real real}. */
  public final class Claims {
    private final List<String> own;
    private final List<Neighbour> others = new ArrayList<>();
    private final List<TableName> unreadable = new ArrayList<>();
    private final Map<TableName, Set<String>> references = new HashMap<>();

    private final Map<TableName, Predicate<String>> listings = new HashMap<>();

    private Claims(List<String> own) {
      this.own = own;
    }

    /** A table that cannot be read, and so may use any file. */
    Optional<TableName> unknown() {
      return unreadable.stream().findFirst();
    }

    boolean isInOwnFolder(String file) {
      return depth(own, file) > 0;
    }

    /** An Iceberg table whose history refers to the file. */
    Optional<TableName> referrer(String file) {
      return first(
          other ->
              !other.hive()
                  && (other.adopts() || depth(other.folders(), file) > 0)
                  && references.computeIfAbsent(other.name(), this::referencesOf).contains(file));
    }

    /** A Hive table that lists the file. */
    Optional<TableName> lister(String file) {
      // A link can bring an adopted file into any Hive folder.
      return first(
          other ->
              other.hive()
                  && (isAsClose(other, file)
                      || (!isInOwnFolder(file)
                          && listings.computeIfAbsent(other.name(), this::listingOf).test(file))));
    }

    /** A table that may have written the file, since its folder is as close to it as ours. */
    public Optional<TableName> host(String file) {
      return first(other -> isAsClose(other, file));
    }

    /** The same, for a table whose folder lies inside ours. */
    public Optional<TableName> nested(String file) {
      return first(other -> depth(other.folders(), file) > depth(own, file));
    }

    private boolean isAsClose(Neighbour other, String file) {
      return depth(other.folders(), file) >= Math.max(1, depth(own, file));
    }

    private Optional<TableName> first(Predicate<Neighbour> test) {
      return others.stream().filter(test).map(Neighbour::name).findFirst();
    }

    private Predicate<String> listingOf(TableName name) {
      try {
        return warehouse.load(name).files().stream()
                .map(file -> Locations.real(file.location()))
                .collect(toSet())
            ::contains;
      } catch (CadastreException e) {
        // What cannot be listed may hold anything.
        return file -> true;
      }
    }

    private Set<String> referencesOf(TableName name) {
      Reachable reachable =
          new Reachable(
              (IcebergTable) warehouse.peek(new Warehouse.Entry(name, Warehouse.Kind.ICEBERG)),
              false);
      return reachable.allWithMetadata().stream().map(Locations::real).collect(toSet());
    }

    /** The length of the innermost of the folders that holds a file, or 0. */
    private static int depth(List<String> folders, String file) {
      return folders.stream()
          .filter(folder -> file.startsWith(folder + "/"))
          .mapToInt(String::length)
          .max()
          .orElse(0);
    }
  }
}
