package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;
import static dev.cadastre.CadastreException.failure;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Mask;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.mapping.NameMapping;
import org.jspecify.annotations.Nullable;

/** A table's logged files as the operations see them, and their footers. */
final class DeltaFiles {
  private final DeltaTable table;
  private final Map<String, ParquetFile> remoteFooters = new ConcurrentHashMap<>();

  DeltaFiles(DeltaTable table) {
    this.table = table;
  }

  static LoggedFile logged(TableFile file) {
    return (LoggedFile) file.handle();
  }

  /**
   * Those whose partition allows the filter, oldest first, with statistics of some fields or, for
   * null, of all.
   */
  List<TableFile> of(
      Collection<LoggedFile> logged, Filter filter, @Nullable Collection<Integer> withStatistics) {
    DeltaStatistics statistics = new DeltaStatistics(table.columns(), withStatistics);
    Predicate<TableFile> allowed = table.partitionTest(filter);
    List<LoggedFile> uncounted = logged.stream().filter(file -> file.rows() < 0).toList();
    Map<String, Long> rows = new HashMap<>();
    List<Long> counted =
        Parallel.map(uncounted, file -> stored(location(file), file.bytes()).rows());
    for (int i = 0; i < counted.size(); i++) {
      rows.put(uncounted.get(i).path(), counted.get(i));
    }
    return logged.stream()
        .map(file -> of(file, rows.getOrDefault(file.path(), file.rows()), statistics))
        .filter(allowed)
        .sorted(Comparator.comparingLong(TableFile::sequence))
        .toList();
  }

  private TableFile of(LoggedFile file, long rows, DeltaStatistics statistics) {
    JsonNode action = file.action();
    String location = location(file);
    Partition partition = partition(action, location);
    Metrics stats =
        statistics.read(action, rows, action.path("tags").has(DeltaFileSpec.EXACT), partition);
    return new TableFile(
        location,
        file.bytes(),
        partition,
        file.version(),
        file.version(),
        0,
        stats,
        masks(file),
        file);
  }

  String location(LoggedFile file) {
    return LoggedFile.locate(table.location(), file.path());
  }

  List<Mask> masks(LoggedFile file) {
    return file.vector().isEmpty()
        ? List.of()
        : List.of(
            DeletionVectors.mask(
                table.location(), location(file), file.action().path("deletionVector")));
  }

  /** The data file, and that of its deletion vector. */
  Stream<String> locations(LoggedFile file) {
    return Stream.concat(Stream.of(location(file)), masks(file).stream().map(Mask::location));
  }

  Partition partition(JsonNode action, String location) {
    List<@Nullable Object> values = new ArrayList<>();
    Map<String, String> texts = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    texts.putAll(Actions.strings(action.path("partitionValues")));
    for (PartitionField field : table.spec().fields()) {
      values.add(
          DeltaValues.partitionValue(
              table.schema().findField(field.sourceId()),
              texts.get(table.columns().field(field.sourceId()).physicalName()),
              location));
    }
    return new Partition(table.spec(), values);
  }

  /** The footer as it is stored, with Delta's own ids if it has any. */
  ParquetFile stored(String location, long bytes) {
    if (!Locations.isLocal(location)) {
      ParquetFile known = remoteFooters.get(location);
      if (known == null) {
        known = ParquetFile.open(table.storage().source(location, bytes));
        remoteFooters.put(location, known);
      }
      return known;
    }
    Path path = Locations.path(location);
    if (path.toFile().length() != bytes) {
      throw failure(
          "The data file %s of table '%s' is %s. Restore it from a copy."
              .formatted(
                  path,
                  table.name(),
                  Files.exists(path)
                      ? "damaged: it does not have the size that the log records"
                      : "missing. VACUUM deletes those of old versions, but never those of the newest"));
    }
    return ParquetFile.open(path);
  }

  /** How a file names the columns, which in id mode its ids tell. */
  NameMapping names(ParquetFile stored) {
    if (!table.protocol().mapping().equals("id")) {
      return table.names();
    } else if (!stored.root().hasIds()) {
      throw badInput(
          "%s has no field ids, by which table '%s' maps its columns. Write it again."
              .formatted(stored.source().name(), table.name()));
    }
    return table.withRowIds(table.columns().namesIn(stored.root()));
  }

  boolean hasUsualNames(ParquetFile stored) {
    NameMapping own = names(stored);
    return own.equals(table.names()) || own.asMappedFields().equals(table.names().asMappedFields());
  }
}
