package dev.cadastre.internal.format.iceberg.move;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.FileContent;

/**
 * Rewrites manifest lists and manifests with the paths of a relocation. They are copied as plain
 * Avro, which keeps sequence numbers and row ids, inherited or not, exactly as they are.
 */
final class ManifestMove {
  private static final int DELETED = 2;

  private final DeleteFileMove deletes;
  private final PathMap paths;
  private final Map<String, Path> moved = new HashMap<>();
  private final Map<String, String> firstMissing = new HashMap<>();
  private boolean outside;

  private interface Edit {
    void apply(GenericRecord record) throws IOException;
  }

  ManifestMove(DeleteFileMove deletes, PathMap paths) {
    this.deletes = deletes;
    this.paths = paths;
  }

  boolean namesOutsideFiles() {
    return outside;
  }

  /** Moves a manifest list. The current one's files must all be there. */
  String list(String location, boolean current) throws IOException {
    Path target = paths.successor(location, "snap-", ".avro");
    copy(
        location,
        target,
        entry -> {
          String manifest = entry.get("manifest_path").toString();
          Path rewritten = manifest(manifest);
          if (current && firstMissing.containsKey(manifest)) {
            paths.existing(firstMissing.get(manifest));
          }
          entry.put("manifest_path", rewritten.toString());
          entry.put("manifest_length", Files.size(rewritten));
        });
    return target.toString();
  }

  private Path manifest(String location) throws IOException {
    Path target = moved.get(location);
    if (target == null) {
      target = paths.successor(location, "", "-m0.avro");
      copy(location, target, entry -> entry(location, entry));
      moved.put(location, target);
    }
    return target;
  }

  private void entry(String manifest, GenericRecord entry) throws IOException {
    GenericRecord file = (GenericRecord) entry.get("data_file");
    String location = file.get("file_path").toString();
    paths.refuseLink(location);
    file.put("file_path", paths.map(location));
    if (entry.get("status").equals(DELETED)) {
      return;
    } else if (!paths.moves(location)) {
      outside = true;
    } else if (Files.notExists(Path.of(paths.map(location)))) {
      firstMissing.putIfAbsent(manifest, location);
      return;
    }
    if (file.hasField("content") && file.get("content").equals(FileContent.POSITION_DELETES.id())) {
      deletes.move(location, file);
    }
  }

  private void copy(String location, Path target, Edit edit) throws IOException {
    if (!paths.moves(location)) {
      throw outside(location);
    }
    try (DataFileReader<GenericRecord> in =
            new DataFileReader<>(paths.existing(location).toFile(), new GenericDatumReader<>());
        DataFileWriter<GenericRecord> out = new DataFileWriter<>(new GenericDatumWriter<>())) {
      for (String key : in.getMetaKeys()) {
        if (!DataFileWriter.isReservedMeta(key)) {
          out.setMeta(key, in.getMeta(key));
        }
      }
      out.setCodec(CodecFactory.deflateCodec(6)).create(in.getSchema(), target.toFile());
      for (GenericRecord record : in) {
        edit.apply(record);
        out.append(record);
      }
    }
    Folders.sync(target);
  }

  static CadastreException outside(String location) {
    return badInput(
        location
            + " lies outside the warehouse, and names files in it, so nothing was relocated. Copy its table with CREATE TABLE ... AS SELECT in the original, or DROP it here.");
  }
}
