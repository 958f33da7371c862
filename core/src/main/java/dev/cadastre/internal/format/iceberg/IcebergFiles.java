package dev.cadastre.internal.format.iceberg;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.internal.table.Mask;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.TableFile;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.ScanTaskUtil;

/** Iceberg's descriptions of files as ours, and back. */
final class IcebergFiles {
  private IcebergFiles() {}

  static TableFile of(DataFile data, Map<Integer, PartitionSpec> specs, List<DeleteFile> deletes) {
    return of(data, partition(data, specs), deletes);
  }

  static TableFile of(DataFile data, Partition partition, List<DeleteFile> deletes) {
    Metrics stats =
        new Metrics(
            data.recordCount(),
            data.columnSizes(),
            data.valueCounts(),
            data.nullValueCounts(),
            data.nanValueCounts(),
            data.lowerBounds(),
            data.upperBounds());
    return new TableFile(
        data.location(),
        data.fileSizeInBytes(),
        partition,
        requireNonNullElse(data.dataSequenceNumber(), 0L),
        requireNonNullElse(data.fileSequenceNumber(), 0L),
        requireNonNullElse(data.splitOffsets(), List.of()).size(),
        stats,
        deletes.stream().map(IcebergFiles::mask).toList(),
        (Serializable) data);
  }

  static Partition partition(ContentFile<?> file, Map<Integer, PartitionSpec> specs) {
    return Partition.of(requireNonNull(specs.get(file.specId())), file.partition());
  }

  static Mask mask(DeleteFile delete) {
    Mask.Kind kind = Mask.Kind.POSITIONS;
    if (delete.content() == FileContent.EQUALITY_DELETES) {
      kind = Mask.Kind.KEYS;
    } else if (ContentFileUtil.isFileScoped(delete)) {
      kind = Mask.Kind.POSITIONS_IN_ONE_FILE;
    }
    return new Mask(
        delete.location(),
        requireNonNullElse(delete.contentOffset(), 0L),
        ScanTaskUtil.contentSizeInBytes(delete),
        delete.recordCount(),
        kind,
        (Serializable) delete);
  }

  static DataFile data(TableFile file) {
    return (DataFile) file.handle();
  }

  static List<DeleteFile> deletes(List<Mask> masks) {
    return masks.stream().map(mask -> (DeleteFile) mask.handle()).toList();
  }
}
