package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.failure;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.table.Mask;
import dev.cadastre.internal.table.TableFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Reads and writes the bitmaps of deleted rows. */
record DeletionVectors(DeltaTable table) {
  private static final int MAGIC = 1_681_511_377;
  private static final int ID_LENGTH = 20;

  /** The handle of a mask: its data file, and the descriptor that the log has. */
  record Vector(String dataFile, String json) implements Serializable {}

  static Mask mask(String root, String dataFile, JsonNode descriptor) {
    String text = descriptor.path("pathOrInlineDv").asText();
    String location =
        switch (descriptor.path("storageType").asText()) {
          case "i" -> dataFile;
          case "p" -> LoggedFile.locate(root, LoggedFile.decode(text));
          case "u" -> named(root, text);
          default ->
              throw failure("The deletion vector of " + dataFile + " is stored in an unknown way.");
        };
    return new Mask(
        location,
        descriptor.path("offset").asLong(),
        descriptor.path("sizeInBytes").asLong(),
        descriptor.path("cardinality").asLong(),
        Mask.Kind.POSITIONS_IN_ONE_FILE,
        new Vector(dataFile, Actions.text(descriptor)));
  }

  private static String named(String root, String text) {
    String prefix = text.substring(0, Math.max(0, text.length() - ID_LENGTH));
    ByteBuffer id = Z85.decode(text.substring(prefix.length()));
    return "%s/%sdeletion_vector_%s.bin"
        .formatted(
            root, prefix.isEmpty() ? "" : prefix + "/", new UUID(id.getLong(), id.getLong()));
  }

  /** A table whose one column, {@code masked}, holds the deleted positions of some files. */
  String positions(List<TableFile> files) {
    List<Roaring64NavigableMap> bitmaps = Parallel.map(files, this::read);
    return table
        .host()
        .duck()
        .fill(
            "masked",
            "masked BIGINT",
            rows -> {
              for (int place = 0; place < files.size(); place++) {
                LongIterator deleted = bitmaps.get(place).getLongIterator();
                while (deleted.hasNext()) {
                  rows.beginRow().append(((long) place << 32) + deleted.next()).endRow();
                }
              }
            });
  }

  /**
   * One file with a vector for each data file, which takes in the rows that were deleted before.
   */
  List<Mask> write(List<TableFile> files, String positions) {
    List<Roaring64NavigableMap> bitmaps = Parallel.map(files, this::read);
    table
        .host()
        .duck()
        .forEach(
            "SELECT %s, %s FROM (%s)".formatted(Scan.FILE, Scan.ROW, positions),
            row -> bitmaps.get(row.getInt(1)).addLong(row.getLong(2)));
    String id = Z85.encode(UUID.randomUUID());
    String location = named(table.location(), id);
    List<Mask> masks = new ArrayList<>();
    try (DataOutputStream out =
        new DataOutputStream(table.storage().io().newOutputFile(location).createOrOverwrite())) {
      out.writeByte(1);
      for (int place = 0; place < files.size(); place++) {
        byte[] content = serialize(bitmaps.get(place));
        masks.add(
            mask(
                table.location(),
                files.get(place).location(),
                Actions.object()
                    .put("storageType", "u")
                    .put("pathOrInlineDv", id)
                    .put("offset", out.size())
                    .put("sizeInBytes", content.length)
                    .put("cardinality", bitmaps.get(place).getLongCardinality())));
        out.writeInt(content.length);
        out.write(content);
        out.writeInt(checksum(content));
      }
    } catch (IOException e) {
      table.storage().discard(List.of(location));
      throw failure("Cannot write " + location, e);
    }
    return masks;
  }

  private static byte[] serialize(Roaring64NavigableMap bitmap) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(Integer.reverseBytes(MAGIC));
    bitmap.runOptimize();
    bitmap.serializePortable(out);
    return bytes.toByteArray();
  }

  private Roaring64NavigableMap read(TableFile file) {
    Roaring64NavigableMap bitmap = new Roaring64NavigableMap();
    for (Mask mask : file.deletes()) {
      try {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(content(mask)));
        if (Integer.reverseBytes(in.readInt()) != MAGIC) {
          throw new IOException("its format is unknown");
        }
        bitmap.deserializePortable(in);
        if (bitmap.getLongCardinality() != mask.rows()
            || (!bitmap.isEmpty() && bitmap.last() >= file.rows())) {
          throw new IOException("it does not have the rows that the log records");
        }
      } catch (IOException | UncheckedIOException e) {
        throw failure("Cannot read the deletion vector in " + mask.location(), e);
      }
    }
    return bitmap;
  }

  private byte[] content(Mask mask) throws IOException {
    JsonNode descriptor = Actions.parse(((Vector) mask.handle()).json());
    if (descriptor.path("storageType").asText().equals("i")) {
      return Z85.decode(descriptor.path("pathOrInlineDv").asText()).array();
    }
    int length = Math.toIntExact(mask.bytes());
    ByteBuffer stored =
        ByteBuffer.wrap(
            table
                .storage()
                .source(mask.location(), mask.offset() + length + 8)
                .read(mask.offset(), length + 8));
    byte[] content = new byte[length];
    int recorded = stored.getInt();
    stored.get(content);
    if (recorded != length || stored.getInt() != checksum(content)) {
      throw new IOException("its checksum is wrong");
    }
    return content;
  }

  private static int checksum(byte[] content) {
    CRC32 sum = new CRC32();
    sum.update(content);
    return (int) sum.getValue();
  }
}
