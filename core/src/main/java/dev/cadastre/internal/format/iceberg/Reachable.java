package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.failure;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.gate.Deletions;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Inventory;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.Version;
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
import java.util.regex.Pattern;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.DeleteFileSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The files that a table's snapshots refer to. Each manifest is read once. */
public final class Reachable implements Inventory {
  private static final Logger LOG = LoggerFactory.getLogger(Reachable.class);
  private static final Pattern METADATA =
      Pattern.compile(
          ".*(\\.(metadata\\.json(\\.gz)?|puffin|stats)|/version-hint\\.text|/snap-[^/]*\\.avro|-m\\d+\\.avro)");

  private final IcebergTable table;
  private final Map<Long, List<ManifestFile>> manifests = new HashMap<>();
  private final Map<String, List<ContentFile<?>>> contents = new HashMap<>();

  public Reachable(IcebergTable table) {
    this.table = table;
  }

  public List<Snapshot> snapshots() {
    return table.metadata().snapshots();
  }

  @Override
  public Map<String, Stored> content(Collection<Version> versions) {
    Map<String, Stored> stored = new LinkedHashMap<>();
    Map<Integer, PartitionSpec> specs = table.iceberg().specs();
    for (ContentFile<?> file :
        entries(versions.stream().map(version -> table.iceberg().snapshot(version.id())).toList())
            .values()) {
      String masked =
          file instanceof DeleteFile delete
              ? ContentFileUtil.referencedDataFileLocation(delete)
              : null;
      String format = file.format() == FileFormat.PUFFIN ? null : file.format().name();
      stored.put(
          file.location(),
          new Stored(
              file.location(),
              file.fileSizeInBytes(),
              file.content() == FileContent.DATA,
              format,
              IcebergFiles.partition(file, specs),
              masked));
    }
    return stored;
  }

  @Override
  public List<TableFile> dataFiles() {
    Map<String, TableFile> files = new LinkedHashMap<>();
    for (ManifestFile manifest : manifests(snapshots())) {
      if (manifest.content() == ManifestContent.DATA) {
        read(manifest, true)
            .forEach(
                file ->
                    files.put(
                        file.location(),
                        IcebergFiles.of((DataFile) file, table.iceberg().specs(), List.of())));
      }
    }
    return List.copyOf(files.values());
  }

  @Override
  public List<String> statistics() {
    return table.iceberg().statisticsFiles().stream().map(StatisticsFile::path).toList();
  }

  @Override
  public boolean looksLikeMetadata(String location) {
    return METADATA.matcher(location).matches();
  }

  /** The live data and delete files of some snapshots, by location. */
  private Map<String, ContentFile<?>> entries(Collection<Snapshot> snapshots) {
    Map<String, ContentFile<?>> files = new LinkedHashMap<>();
    manifests(snapshots)
        .forEach(manifest -> content(manifest).forEach(file -> files.put(file.location(), file)));
    return files;
  }

  @Override
  public List<Version> holding(Set<String> locations) {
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
        .map(IcebergHistory::version)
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
    entries(snapshots).forEach((location, file) -> sizes.put(location, file.fileSizeInBytes()));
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
  private Set<String> needed() {
    Set<String> all = new TreeSet<>(files(snapshots()).keySet());
    all.addAll(ReachableFileUtil.statisticsFilesLocations(table.iceberg()));
    return all;
  }

  @Override
  public Set<String> all() {
    Set<String> all = needed();
    all.addAll(ReachableFileUtil.metadataFileLocations(table.iceberg(), false));
    return all;
  }

  /** Commits an expiry, and deletes what the expired snapshots alone held. */
  public Deletions.Verdict expire(ExpireSnapshots expiry) {
    Set<String> freed = needed();
    try {
      expiry.cleanupLevel(ExpireSnapshots.CleanupLevel.NONE).commit();
      LOG.info("Committed an expiry to table {}", table.name());
    } catch (CommitFailedException e) {
      throw new CadastreException(
          CadastreException.Kind.CONFLICT,
          "Other writers kept committing to '"
              + table.name()
              + "', so no snapshot was expired. Run it again.",
          e);
    }
    Deletions gate = table.gate();
    Reachable after = new Reachable((IcebergTable) gate.table());
    after.contents.putAll(contents);
    Set<String> needed = after.needed();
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
  public List<DeleteFile> danglingDeletes() {
    DeleteFileSet dangling = DeleteFileSet.create();
    for (ManifestFile manifest : manifests(table.snapshot().stream().toList())) {
      if (manifest.content() == ManifestContent.DELETES) {
        content(manifest).forEach(file -> dangling.add((DeleteFile) file));
      }
    }
    if (!dangling.isEmpty()) {
      table
          .files(Filter.all(), List.of())
          .forEach(file -> IcebergFiles.deletes(file.deletes()).forEach(dangling::remove));
    }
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
    return contents.computeIfAbsent(manifest.path(), path -> read(manifest, false));
  }

  private List<ContentFile<?>> read(ManifestFile manifest, boolean withStatistics) {
    Table iceberg = table.iceberg();
    List<ContentFile<?>> files = new ArrayList<>();
    try (CloseableIterable<? extends ContentFile<?>> entries =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, iceberg.io(), iceberg.specs())
            : ManifestFiles.readDeleteManifest(manifest, iceberg.io(), iceberg.specs())) {
      entries.forEach(file -> files.add((ContentFile<?>) file.copy(withStatistics)));
    } catch (IOException e) {
      throw failure("Cannot read " + manifest.path(), e);
    }
    return files;
  }
}
