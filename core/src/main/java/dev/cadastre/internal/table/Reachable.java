package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.failure;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.DeleteFileSet;

/** The files that a table's snapshots refer to. Each manifest is read once. */
public final class Reachable {
  private final IcebergTable table;
  private final Map<Long, List<ManifestFile>> manifests = new HashMap<>();
  private final Map<String, List<ContentFile<?>>> contents = new HashMap<>();
  private final boolean withStatistics;

  public Reachable(IcebergTable table, boolean withStatistics) {
    this.table = table;
    this.withStatistics = withStatistics;
  }

  public List<Snapshot> snapshots() {
    return table.metadata().snapshots();
  }

  /** The live data and delete files of some snapshots, by location. */
  public Map<String, ContentFile<?>> content(Collection<Snapshot> snapshots) {
    Map<String, ContentFile<?>> files = new LinkedHashMap<>();
    manifests(snapshots)
        .forEach(manifest -> content(manifest).forEach(file -> files.put(file.location(), file)));
    return files;
  }

  /** The snapshots that hold any of these files. */
  public List<Snapshot> holding(Set<String> locations) {
    Set<String> holders =
        manifests(snapshots()).stream()
            .filter(
                manifest ->
                    content(manifest).stream()
                        .anyMatch(file -> locations.contains(file.location())))
            .map(ManifestFile::path)
            .collect(toSet());
    return snapshots().stream()
        .filter(
            snapshot ->
                manifests(List.of(snapshot)).stream()
                    .anyMatch(manifest -> holders.contains(manifest.path())))
        .toList();
  }

  /** Every file that some snapshots need, with its size where that is recorded. */
  public Map<String, Long> files(Collection<Snapshot> snapshots) {
    Map<String, Long> sizes = new TreeMap<>();
    snapshots.stream()
        .map(Snapshot::manifestListLocation)
        .filter(Objects::nonNull)
        .forEach(list -> sizes.put(list, 0L));
    manifests(snapshots).forEach(manifest -> sizes.put(manifest.path(), manifest.length()));
    content(snapshots).forEach((location, file) -> sizes.put(location, file.fileSizeInBytes()));
    return sizes;
  }

  /** The files that only these snapshots need. */
  public Map<String, Long> freedBy(Collection<Snapshot> expired) {
    if (expired.isEmpty()) {
      return Map.of();
    }
    Set<Snapshot> gone = Set.copyOf(expired);
    Map<String, Long> freed = files(expired);
    freed
        .keySet()
        .removeAll(
            files(snapshots().stream().filter(snapshot -> !gone.contains(snapshot)).toList())
                .keySet());
    return freed;
  }

  /** Every file that the table needs, but for its metadata files. */
  public Set<String> all() {
    Set<String> all = new TreeSet<>(files(snapshots()).keySet());
    all.addAll(ReachableFileUtil.statisticsFilesLocations(table.iceberg()));
    return all;
  }

  /** The same, with the metadata files that it lists. */
  public Set<String> allWithMetadata() {
    Set<String> all = all();
    all.addAll(ReachableFileUtil.metadataFileLocations(table.iceberg(), false));
    return all;
  }

  /** Commits an expiry, and deletes what the expired snapshots alone held. */
  public Deletions.Verdict expire(ExpireSnapshots expiry) {
    table.checkWritable();
    Set<String> freed = all();
    try {
      expiry.cleanupLevel(ExpireSnapshots.CleanupLevel.NONE).commit();
    } catch (CommitFailedException e) {
      throw new CadastreException(
          CadastreException.Kind.CONFLICT,
          "Other writers kept committing to '"
              + table.name()
              + "', so no snapshot was expired. Run it again.",
          e);
    }
    Deletions gate = new Deletions(table);
    Reachable after = new Reachable(gate.table(), false);
    after.contents.putAll(contents);
    Set<String> needed = after.all();
    freed.removeAll(needed);
    // One file can be named in two ways.
    Set<String> names = freed.stream().map(Locations::fileName).collect(toSet());
    Set<String> kept =
        needed.stream()
            .filter(location -> names.contains(Locations.fileName(location)))
            .map(Locations::real)
            .collect(toSet());
    freed.removeIf(location -> kept.contains(Locations.real(location)));
    Deletions.Verdict verdict = gate.released(freed);
    verdict.delete();
    return verdict;
  }

  /** The delete files of the current snapshot that apply to no live file. */
  public List<DeleteFile> danglingDeletes(List<TableFile> live) {
    DeleteFileSet dangling = DeleteFileSet.create();
    for (ManifestFile manifest : manifests(table.snapshot().stream().toList())) {
      if (manifest.content() == ManifestContent.DELETES) {
        content(manifest).forEach(file -> dangling.add((DeleteFile) file));
      }
    }
    live.forEach(file -> file.deletes().forEach(dangling::remove));
    return List.copyOf(dangling);
  }

  private Collection<ManifestFile> manifests(Collection<Snapshot> snapshots) {
    Map<String, ManifestFile> distinct = new LinkedHashMap<>();
    for (Snapshot snapshot : snapshots) {
      manifests
          .computeIfAbsent(snapshot.snapshotId(), id -> snapshot.allManifests(table.iceberg().io()))
          .forEach(manifest -> distinct.put(manifest.path(), manifest));
    }
    return distinct.values();
  }

  private List<ContentFile<?>> content(ManifestFile manifest) {
    return contents.computeIfAbsent(
        manifest.path(),
        path -> {
          Table iceberg = table.iceberg();
          List<ContentFile<?>> files = new ArrayList<>();
          try (CloseableIterable<? extends ContentFile<?>> entries =
              manifest.content() == ManifestContent.DATA
                  ? ManifestFiles.read(manifest, iceberg.io(), iceberg.specs())
                  : ManifestFiles.readDeleteManifest(manifest, iceberg.io(), iceberg.specs())) {
            entries.forEach(file -> files.add((ContentFile<?>) file.copy(withStatistics)));
          } catch (IOException e) {
            throw failure("Cannot read " + path, e);
          }
          return files;
        });
  }
}
