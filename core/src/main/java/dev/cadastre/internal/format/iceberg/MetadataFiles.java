package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.failure;

import com.fasterxml.jackson.core.JsonParseException;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.TableName;
import java.io.EOFException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;

/**
 * Sorts the metadata files in a table's folder that the table does not list. They are its own
 * earlier versions, commits that never landed, or versions that another catalog may be using.
 */
final class MetadataFiles {
  private final IcebergTable table;
  private final TableMetadata current;
  private final Set<String> dead = new HashSet<>();
  private final Map<String, TableMetadata> foreign = new TreeMap<>();
  private long born;

  /** {@code listed} holds the folder's files by their canonical locations. */
  MetadataFiles(IcebergTable table, Map<String, FileInfo> listed) {
    this.table = table;
    this.current = table.metadata();
    this.born = current.lastUpdatedMillis();
    current.snapshots().forEach(snapshot -> born = Math.min(born, snapshot.timestampMillis()));
    Set<String> line = ownLine(listed);
    for (Map.Entry<String, FileInfo> file : listed.entrySet()) {
      String location = file.getKey();
      if (line.contains(location)) {
        existedAt(file.getValue());
        if (!isFirst(location)) {
          dead.add(location);
        }
      } else if (TableName.isMetadataFile(location)) {
        sort(location, file.getValue());
      }
    }
    // A version that another builds on did land: the catalog may have been restored from a backup.
    Set<String> built = new HashSet<>();
    foreign.forEach(
        (location, version) -> {
          for (TableMetadata.MetadataLogEntry entry : version.previousFiles()) {
            if (foreign.containsKey(Locations.canonical(entry.file()))) {
              built.addAll(List.of(location, Locations.canonical(entry.file())));
            }
          }
        });
    foreign.forEach(
        (location, version) -> {
          if (!built.contains(location) && failedHere(version)) {
            dead.add(location);
          }
        });
    foreign.keySet().removeAll(dead);
  }

  /** The earliest time at which the table is known to have existed. */
  long born() {
    return born;
  }

  /** Whether it is the table's own, and of no use unless the table lists it. */
  boolean isDead(String location) {
    return dead.contains(location);
  }

  /** The versions that another table or catalog may be using, by location. */
  Map<String, TableMetadata> foreign() {
    return foreign;
  }

  /** The first version is kept for good, since it tells how old the table is. */
  private static boolean isFirst(String location) {
    return Locations.fileName(location).startsWith("00000-");
  }

  /** A version lists only the last few before it, so the list is followed from its oldest. */
  private Set<String> ownLine(Map<String, FileInfo> listed) {
    Set<String> line = new HashSet<>(Set.of(Locations.canonical(current.metadataFileLocation())));
    Optional<TableMetadata> version = Optional.of(current);
    while (version.isPresent()) {
      FileInfo oldest = null;
      for (TableMetadata.MetadataLogEntry entry : version.get().previousFiles()) {
        born = Math.min(born, entry.timestampMillis());
        String location = Locations.canonical(entry.file());
        if (line.add(location) && oldest == null) {
          oldest = listed.get(location);
        }
      }
      version = Optional.ofNullable(oldest).flatMap(this::read);
    }
    return line;
  }

  private void sort(String location, FileInfo file) {
    TableMetadata found = read(file).orElse(null);
    if (found == null) {
      if (Locations.fileName(location).matches("\\d{5,}-[-\\p{XDigit}]{36}\\..*")) {
        dead.add(location);
      }
    } else if (!Objects.equals(found.uuid(), current.uuid())) {
      foreign.put(location, found);
    } else if (isFirst(location)) {
      born = Math.min(born, found.lastUpdatedMillis());
      existedAt(file);
    } else if (isUnusable(found)) {
      dead.add(location);
    } else {
      foreign.put(location, found);
    }
  }

  private void existedAt(FileInfo file) {
    born = Math.min(born, file.createdAtMillis());
  }

  /** A writer that loses a race removes its manifest list, and so does a later expiry. */
  private boolean isUnusable(TableMetadata found) {
    Snapshot last = found.currentSnapshot();
    return last != null
        && last.manifestListLocation() != null
        && !table.iceberg().io().newInputFile(last.manifestListLocation()).exists();
  }

  /** Whether it adds a snapshot that was meant for this catalog, which never took it. */
  private boolean failedHere(TableMetadata found) {
    Snapshot last = found.currentSnapshot();
    return last != null
        && Objects.equals(found.uuid(), current.uuid())
        && current.snapshot(last.snapshotId()) == null
        && last.summary() != null
        && table.directory().id().equals(last.summary().get(IcebergCommit.CATALOG));
  }

  /** The file's content, unless it was cut short or has just been removed. */
  private Optional<TableMetadata> read(FileInfo file) {
    try {
      if (file.size() == 0) {
        return Optional.empty();
      }
      return Optional.of(TableMetadataParser.read(table.iceberg().io(), file.location()));
    } catch (NotFoundException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      if (e.getCause() instanceof JsonParseException || e.getCause() instanceof EOFException) {
        return Optional.empty();
      }
      throw failure(
          file.location()
              + " is metadata that cannot be read, and may name any file. If no other table or catalog uses it, delete it");
    }
  }
}
