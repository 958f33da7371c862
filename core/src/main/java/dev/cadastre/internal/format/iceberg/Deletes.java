package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ContentFileUtil;
import org.duckdb.DuckDBAppender;

/** The position deletes, deletion vectors and equality deletes of some files, as anti joins. */
public final class Deletes {
  /** The columns of a position delete file. */
  public static final Schema POSITIONS =
      new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);

  private final IcebergTable table;
  private final List<TableFile> files;
  private final Duck duck;
  private final Map<List<Integer>, Map<String, DeleteFile>> equalities = new LinkedHashMap<>();
  private final Map<String, DeleteFile> positions = new LinkedHashMap<>();
  private final Map<Integer, DeleteFile> vectors = new LinkedHashMap<>();

  public Deletes(IcebergTable table, List<TableFile> files) {
    this.table = table;
    this.files = files;
    this.duck = table.host().duck();
    for (int place = 0; place < files.size(); place++) {
      for (DeleteFile delete : IcebergFiles.deletes(files.get(place).deletes())) {
        IcebergScan.checkReadable(delete);
        if (delete.content() == FileContent.EQUALITY_DELETES) {
          equalities
              .computeIfAbsent(delete.equalityFieldIds(), key -> new LinkedHashMap<>())
              .put(delete.location(), delete);
        } else if (ContentFileUtil.isDV(delete)) {
          vectors.put(place, delete);
        } else {
          positions.put(delete.location(), delete);
        }
      }
    }
  }

  boolean isEmpty() {
    return equalities.isEmpty() && positions.isEmpty() && vectors.isEmpty();
  }

  /** The top-level columns that equality deletes compare, even those dropped since. */
  List<NestedField> keyColumns() {
    return equalities.keySet().stream().flatMap(List::stream).map(this::holder).distinct().toList();
  }

  /** Joins to follow a scan of the files that is named {@code data}. */
  String joins() {
    StringBuilder joins = new StringBuilder();
    maskedPositions()
        .ifPresent(masked -> joins.append(" ANTI JOIN " + masked + " ON data.pos = masked"));
    equalities.forEach(
        (ids, deletes) -> joins.append(equalityJoin(ids, List.copyOf(deletes.values()))));
    return joins.toString();
  }

  /** A table whose one column, {@code masked}, holds the positions that are deleted by position. */
  public Optional<String> maskedPositions() {
    if (positions.isEmpty() && vectors.isEmpty()) {
      return Optional.empty();
    }
    String masked = duck.fill("masked", "masked BIGINT", this::appendVectors);
    if (!positions.isEmpty()) {
      Map<String, Integer> places = new HashMap<>();
      positions.keySet().forEach(location -> places.put(location, places.size()));
      String applies =
          duck.fill(
              "applies",
              "delete_place BIGINT, data_place BIGINT, location VARCHAR",
              rows -> {
                for (int place = 0; place < files.size(); place++) {
                  for (DeleteFile delete : IcebergFiles.deletes(files.get(place).deletes())) {
                    Integer deletePlace = places.get(delete.location());
                    if (deletePlace != null) {
                      rows.beginRow()
                          .append(deletePlace.longValue())
                          .append((long) place)
                          .append(files.get(place).location())
                          .endRow();
                    }
                  }
                }
              });
      duck.execute(
          "INSERT INTO %s SELECT (data_place << 32) + %s FROM (%s) JOIN %s ON delete_place = %s AND location = %s"
              .formatted(
                  masked,
                  Rows.column(MetadataColumns.DELETE_FILE_POS),
                  scan(POSITIONS.columns(), List.copyOf(positions.values())),
                  applies,
                  Scan.FILE,
                  Rows.column(MetadataColumns.DELETE_FILE_PATH)));
    }
    return Optional.of(masked);
  }

  private void appendVectors(DuckDBAppender rows) throws SQLException {
    for (Map.Entry<Integer, DeleteFile> entry : vectors.entrySet()) {
      DeleteFile vector = entry.getValue();
      LongStream.Builder masked = LongStream.builder();
      try {
        byte[] bytes =
            table
                .storage()
                .source(vector.location(), vector.fileSizeInBytes())
                .read(vector.contentOffset(), Math.toIntExact(vector.contentSizeInBytes()));
        PositionDeleteIndex.deserialize(bytes, vector).forEach(masked::add);
      } catch (IOException | IllegalArgumentException e) {
        throw failure("Cannot read the deletion vector in " + vector.location(), e);
      }
      for (long row : masked.build().toArray()) {
        rows.beginRow().append(((long) entry.getKey() << 32) + row).endRow();
      }
    }
  }

  /** An equality delete masks older rows of its own partition or, if it has none, of all. */
  private String equalityJoin(List<Integer> ids, List<DeleteFile> deletes) {
    Map<Partition, Integer> scopes = new HashMap<>();
    Function<Partition, String> scope =
        partition -> scopes.computeIfAbsent(partition, key -> scopes.size()).toString();
    List<String> deleteScopes = new ArrayList<>();
    for (DeleteFile delete : deletes) {
      PartitionSpec spec = requireNonNull(table.iceberg().specs().get(delete.specId()));
      deleteScopes.add(
          spec.isUnpartitioned() ? "-1" : scope.apply(Partition.of(spec, delete.partition())));
    }
    List<NestedField> columns = ids.stream().map(this::holder).distinct().toList();
    Schema keys = new Schema(columns);
    String deleted =
        duck.keep(
            "deleted",
            "SELECT %s, %s AS scope, max(%s) AS sequence FROM (%s) GROUP BY ALL"
                .formatted(
                    ids.stream()
                        .map(id -> Rows.value(keys, id) + " AS k" + id)
                        .collect(joining(", ")),
                    "CAST(" + Scan.lookUp(deleteScopes, Scan.FILE) + " AS BIGINT)",
                    Scan.lookUp(
                        deletes.stream()
                            .map(delete -> delete.dataSequenceNumber().toString())
                            .toList(),
                        Scan.FILE),
                    scan(columns, deletes)));
    return " ANTI JOIN %1$s ON %2$s AND %1$s.sequence > %3$s AND %1$s.scope IN (-1, %4$s)"
        .formatted(
            deleted,
            ids.stream()
                .map(id -> Rows.value(keys, id) + " IS NOT DISTINCT FROM " + deleted + ".k" + id)
                .collect(joining(" AND ")),
            Scan.lookUp(
                files.stream().map(file -> Long.toString(file.sequence())).toList(), Scan.FILE),
            Scan.lookUp(
                files.stream().map(file -> scope.apply(file.partition())).toList(), Scan.FILE));
  }

  /** A query for the content of delete files. */
  public String scan(List<NestedField> columns, List<DeleteFile> deletes) {
    Path folder = duck.newFolder("deletes");
    return Scan.sql(
        columns,
        Parallel.map(
            deletes,
            delete -> {
              Path local =
                  table.storage().whole(delete.location(), delete.fileSizeInBytes(), folder);
              return new Scan.File(
                  local,
                  ParquetReader.of(columns, ParquetFile.open(local), table.names()),
                  Map.of());
            }));
  }

  /** The top-level column that is, or holds, a field. */
  private NestedField holder(int id) {
    Stream<Schema> older =
        table.iceberg().schemas().values().stream()
            .sorted(Comparator.comparingInt(Schema::schemaId).reversed());
    return Stream.concat(Stream.of(table.schema()), older)
        .flatMap(schema -> schema.columns().stream())
        .filter(column -> Types.StructType.of(column).asSchema().findField(id) != null)
        .findFirst()
        .orElseThrow(
            () -> failure("An equality delete names field " + id + ", which the table never had."));
  }
}
