package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;

import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.write.Arrangement;
import dev.cadastre.internal.write.FileWriter;
import dev.cadastre.internal.write.WrittenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Masks rows: with a deletion vector on format version 3, and a position delete file on version 2.
 * Either kind takes in the file's earlier position deletes, so that each data file has just one.
 */
public record DeleteWriter(IcebergTable table, List<TableFile> files) {
  /** {@code positions} is a query for {@code pos}, which points into the files. */
  public List<DeleteFile> write(String positions) {
    String all =
        new Deletes(table, files)
            .maskedPositions()
            .map(earlier -> positions + " UNION SELECT masked FROM " + earlier)
            .orElse(positions);
    return table.metadata().formatVersion() >= 3 ? vectors(all) : positionFiles(all);
  }

  private List<DeleteFile> vectors(String positions) {
    OutputFileFactory names =
        OutputFileFactory.builderFor(table.iceberg(), 0, 0)
            .format(FileFormat.PUFFIN)
            .suffix("deletes")
            .build();
    BaseDVFileWriter writer = new BaseDVFileWriter(names, path -> null);
    try (writer) {
      table
          .host()
          .duck()
          .forEach(
              "SELECT %s, %s FROM (%s)".formatted(Scan.FILE, Scan.ROW, positions),
              row -> {
                TableFile file = files.get(row.getInt(1));
                writer.delete(
                    file.location(),
                    row.getLong(2),
                    file.spec(),
                    IcebergFiles.data(file).partition());
              });
    } catch (IOException e) {
      throw failure("Cannot write the deletion vectors of " + table.name(), e);
    }
    return writer.result().deleteFiles();
  }

  private List<DeleteFile> positionFiles(String positions) {
    Duck duck = table.host().duck();
    NestedField path = MetadataColumns.DELETE_FILE_PATH;
    NestedField row = MetadataColumns.DELETE_FILE_POS;
    String paths =
        Scan.lookUp(files.stream().map(file -> Sql.string(file.location())).toList(), Scan.FILE);
    String kept =
        duck.keep(
            "masks",
            "SELECT %s AS %s, %s AS %s, pos FROM (%s)"
                .formatted(paths, Rows.column(path), Scan.ROW, Rows.column(row), positions));
    Arrangement arrangement =
        Arrangement.of(
                Layout.declared(Layout.Strategy.SORT, List.of(Key.ascending(row.fieldId()))),
                Target.UNLIMITED)
            .dividedBy(List.of(new Arrangement.Divider("file", Scan.FILE, Types.LongType.get())));
    List<WrittenFile> written =
        new FileWriter(duck, Deletes.POSITIONS, Encoding.DEFAULT, Listener.SILENT)
            .write(
                new Rows("FROM " + kept, duck.rowsOf("FROM " + kept)), arrangement, Long.MAX_VALUE)
            .files();
    Map<Path, String> locations = new LinkedHashMap<>();
    List<DeleteFile> described = new ArrayList<>();
    for (WrittenFile file : written) {
      TableFile masked = files.get(((Long) requireNonNull(file.division().get(0))).intValue());
      String location =
          IcebergFileSpec.location(
              table, masked.partition(), UUID.randomUUID() + "-deletes.parquet");
      Map<Integer, ByteBuffer> bounds =
          Map.of(path.fieldId(), Conversions.toByteBuffer(path.type(), masked.location()));
      locations.put(file.path(), location);
      described.add(
          FileMetadata.deleteFileBuilder(masked.spec())
              .ofPositionDeletes()
              .withPath(location)
              .withFormat(FileFormat.PARQUET)
              .withPartition(IcebergFiles.data(masked).partition())
              .withFileSizeInBytes(file.parquet().source().length())
              .withMetrics(
                  new Metrics(
                      file.parquet().rows(),
                      Map.of(),
                      Map.of(),
                      Map.of(),
                      Map.of(),
                      bounds,
                      bounds))
              .withReferencedDataFile(masked.location())
              .build());
    }
    table.storage().publish(locations);
    return described;
  }
}
