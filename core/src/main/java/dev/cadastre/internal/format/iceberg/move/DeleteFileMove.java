package dev.cadastre.internal.format.iceberg.move;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.storage.LakeFileIO;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.apache.iceberg.puffin.PuffinWriter;
import org.apache.iceberg.util.Pair;

/** Rewrites position deletes and deletion vectors, which name their data files by path. */
final class DeleteFileMove {
  private static final int PATH = MetadataColumns.DELETE_FILE_PATH.fieldId();

  private final Duck duck;
  private final PathMap paths;
  private final Set<Path> written = new HashSet<>();
  private final Map<Path, Map<Long, Long>> offsets = new HashMap<>();

  DeleteFileMove(Duck duck, PathMap paths) {
    this.duck = duck;
    this.paths = paths;
  }

  /** Moves a delete file, and corrects its entry in a manifest. */
  void move(String location, GenericRecord entry) throws IOException {
    String format = entry.get("file_format").toString().toLowerCase(Locale.ROOT);
    if (!paths.moves(location)) {
      throw ManifestMove.outside(location);
    } else if (!format.matches("parquet|puffin")) {
      throw badInput(
          location
              + " is not Parquet, so nothing was relocated. Fold its deletes in with the engine that wrote it.");
    }
    Path target = paths.successor(location, "", "-deletes." + format);
    if (format.equals("puffin")) {
      if (written.add(target)) {
        offsets.put(target, vectors(paths.existing(location), target));
      }
      entry.put(
          "content_offset", requireNonNull(offsets.get(target)).get(entry.get("content_offset")));
    } else if (written.add(target)) {
      positions(paths.existing(location), target);
    }
    entry.put("file_path", target.toString());
    entry.put("file_size_in_bytes", Files.size(target));
    entry.put("split_offsets", null);
    if (entry.hasField("referenced_data_file") && entry.get("referenced_data_file") != null) {
      entry.put("referenced_data_file", paths.map(entry.get("referenced_data_file").toString()));
    }
    moveBounds(entry);
  }

  /** Equal bounds tie the file to one data file. Other bounds would not hold for the new paths. */
  private void moveBounds(GenericRecord entry) {
    Optional<GenericRecord> lower = bound(entry, "lower_bounds");
    Optional<GenericRecord> upper = bound(entry, "upper_bounds");
    if (lower.isPresent()
        && lower.equals(upper)
        && lower.get().get("value") instanceof ByteBuffer bytes) {
      ByteBuffer path =
          ByteBuffer.wrap(paths.map(UTF_8.decode(bytes.duplicate()).toString()).getBytes(UTF_8));
      lower.get().put("value", path);
      upper.get().put("value", path);
    } else {
      entry.put("lower_bounds", null);
      entry.put("upper_bounds", null);
    }
  }

  private static Optional<GenericRecord> bound(GenericRecord entry, String side) {
    if (!(entry.get(side) instanceof List<?> bounds)) {
      return Optional.empty();
    }
    return bounds.stream()
        .map(GenericRecord.class::cast)
        .filter(bound -> bound.get("key").equals(PATH))
        .findFirst();
  }

  private void positions(Path source, Path target) throws IOException {
    String rows = "read_parquet(" + Sql.path(source) + ", hive_partitioning = false)";
    List<String> named =
        duck.list("SELECT DISTINCT file_path FROM " + rows, row -> row.getString(1));
    Duck.Scope scope = duck.scope();
    try (scope) {
      String places =
          duck.fill(
              "places",
              "file_path VARCHAR, moved VARCHAR",
              table -> {
                for (String file : named) {
                  table.beginRow().append(file).append(paths.map(file)).endRow();
                }
              });
      duck.execute(
          """
          COPY (SELECT moved AS file_path, pos FROM %s JOIN %s USING (file_path) ORDER BY ALL)
          TO %s (FORMAT parquet, COMPRESSION zstd, FIELD_IDS {file_path: %s, pos: %s})"""
              .formatted(
                  rows,
                  places,
                  Sql.string(target.toString()),
                  PATH,
                  MetadataColumns.DELETE_FILE_POS.fieldId()));
    }
    Folders.sync(target);
  }

  /** Returns each vector's new offset, by its old one. */
  private Map<Long, Long> vectors(Path source, Path target) throws IOException {
    Map<Long, Long> moved = new HashMap<>();
    try (FileIO io = new LakeFileIO()) {
      // An interrupted run may have left it.
      Files.deleteIfExists(target);
      try (PuffinReader in = Puffin.read(io.newInputFile(source.toString())).build();
          PuffinWriter out = Puffin.write(io.newOutputFile(target.toString())).build()) {
        for (Pair<BlobMetadata, ByteBuffer> blob : in.readAll(in.fileMetadata().blobs())) {
          BlobMetadata old = blob.first();
          Map<String, String> properties = new HashMap<>(old.properties());
          properties.computeIfPresent("referenced-data-file", (key, file) -> paths.map(file));
          Blob copy =
              new Blob(
                  old.type(),
                  old.inputFields(),
                  old.snapshotId(),
                  old.sequenceNumber(),
                  blob.second(),
                  null,
                  properties);
          moved.put(old.offset(), out.write(copy).offset());
        }
      }
    }
    return moved;
  }
}
