package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.CompressionCodec;

/**
 * Decides from its footer whether another writer's file can be read exactly. Every read of such a
 * file passes here; what only the values can show is left to {@link Conversion}.
 */
public final class Inspection {
  private Inspection() {}

  /** Refuses a file whose footer contradicts itself, or whose columns cannot be told apart. */
  public static void check(ParquetFile file) {
    List<FileColumn> leaves = file.root().leaves().toList();
    for (ParquetFile.Group group : file.groups()) {
      List<ColumnChunk> chunks = group.metadata().getColumns();
      if (chunks.size() != leaves.size()
          || !chunks.stream().allMatch(ColumnChunk::isSetMeta_data)) {
        throw damaged(file, "a row group does not have the columns of its schema");
      } else if (chunks.stream().anyMatch(chunk -> liesElsewhere(file, chunk))) {
        throw badInput(
            file.source().name()
                + " only describes rows that lie in other files. Name those files, or their folder.");
      }
      for (FileColumn column : file.root().children()) {
        checkCounts(group, column, false);
      }
    }
    if (!file.root().hasIds()) {
      refuseTwins(file, file.root());
    }
  }

  /** Why a column cannot be read, as a sentence that still needs its remedy. */
  public static Optional<String> obstacle(ParquetFile file, FileColumn column) {
    return StoredTypes.obstacle(column)
        .or(() -> codec(file, column, CompressionCodec.LZO))
        .map(
            held ->
                "%s: column '%s' holds %s.".formatted(file.source().name(), column.name(), held));
  }

  /** Says so if some of a column's pages have this compression. */
  public static Optional<String> codec(
      ParquetFile file, FileColumn column, CompressionCodec codec) {
    for (ParquetFile.Group group : file.groups()) {
      if (column.leaves().anyMatch(leaf -> group.chunk(leaf.firstChunk()).getCodec() == codec)) {
        return Optional.of("pages compressed with " + codec);
      }
    }
    return Optional.empty();
  }

  /** Whether DuckDB would act on statistics of this column that may be false. */
  static boolean mayMislead(ParquetFile file, FileColumn column) {
    for (ParquetFile.Group group : file.groups()) {
      if (column.leaves().anyMatch(leaf -> group.statistics(leaf).mayMislead())) {
        return true;
      }
    }
    return false;
  }

  private static boolean liesElsewhere(ParquetFile file, ColumnChunk chunk) {
    String path = chunk.getFile_path();
    // Some writers repeat a file's own name in its chunks.
    return path != null && !file.source().name().endsWith(path);
  }

  /** Readers go by a row group's count of rows, so a count that is too low would hide some. */
  private static void checkCounts(ParquetFile.Group group, FileColumn column, boolean repeated) {
    if (column.kind() == FileColumn.Kind.VALUE) {
      long values = group.chunk(column.firstChunk()).getNum_values();
      if (group.rows() == 0 ? values > 0 : !repeated && values > group.rows()) {
        throw damaged(
            group.file(),
            "a row group counts %s rows, but has %s values of '%s'"
                .formatted(group.rows(), values, column.name()));
      }
    }
    for (FileColumn child : column.children()) {
      checkCounts(group, child, repeated || column.kind() != FileColumn.Kind.STRUCT);
    }
  }

  private static void refuseTwins(ParquetFile file, FileColumn parent) {
    for (FileColumn child : parent.children()) {
      if (parent.kind() == FileColumn.Kind.STRUCT
          && parent.member(child.name()).orElseThrow().firstChunk() != child.firstChunk()) {
        throw badInput(
            "%s has two columns named '%s'. Rename or remove one."
                .formatted(file.source().name(), child.name()));
      }
      refuseTwins(file, child);
    }
  }

  private static CadastreException damaged(ParquetFile file, String how) {
    return badInput(file.source().name() + " is damaged: " + how + ". Write it again.");
  }
}
