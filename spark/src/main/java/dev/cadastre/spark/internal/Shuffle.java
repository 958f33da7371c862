package dev.cadastre.spark.internal;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.LayoutCodec;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.write.Arrangement;
import dev.cadastre.internal.write.FileWriter;
import dev.cadastre.internal.write.RoutingSql;
import dev.cadastre.internal.write.WrittenFile;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SerializationUtil;
import org.apache.spark.Partitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * One rewrite as a map and a reduce. A map task parts its rows by the file they belong in, as
 * Parquet pieces; Spark carries the pieces; a reduce task writes each file from its pieces. Both
 * use the embedded engine's own scan and writer, so they check their rows as it does.
 *
 * @param routing the cuts between files; null when each partition is written whole by one task
 */
record Shuffle(
    Job job, String layout, Target target, Placement placement, @Nullable Routing routing)
    implements Serializable {
  private static final Target PIECES = new Target(32L << 20, 0);
  private static final String TALLIES = "tallies";

  /** What one task read, or wrote. */
  record Tally(int splitsRead, Checksum read, Checksum written, List<TableFile> files)
      implements Serializable {}

  /** Each key is a file's name, a line break, and the piece's place in that file. */
  Iterator<Tuple2<String, byte[]>> map(Split split) {
    Host host = job.host();
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) context -> host.close());
    LakeTable table = job.table().open(host);
    Schema schema = table.rewriteSchema();
    List<Arrangement.Divider> dividers = TableWriter.partitionDividers(table);
    if (routing != null) {
      List<String> files =
          IntStream.of(routing.fileOfEachLeaf()).mapToObj(Integer::toString).toList();
      dividers =
          List.of(
              new Arrangement.Divider(
                  "file",
                  "CAST("
                      + Scan.lookUp(files, RoutingSql.leaf(routing.tree(), schema))
                      + " AS BIGINT)",
                  Types.LongType.get()));
    }
    FileWriter.Output output =
        new FileWriter(host.duck(), schema, Encoding.DEFAULT, Listener.SILENT)
            .write(
                split.rows(table, schema.columns()),
                Arrangement.of(Layout.PACKED, PIECES).dividedBy(dividers),
                Long.MAX_VALUE);
    byte[] tally = SerializationUtil.serializeToBytes(output.checksum());
    Stream<Tuple2<String, byte[]>> pieces =
        IntStream.range(0, output.files().size())
            .mapToObj(
                i ->
                    new Tuple2<>(
                        key(name(output.files().get(i)), split, i),
                        content(output.files().get(i).path())));
    return Stream.concat(Stream.of(new Tuple2<>(key(TALLIES, split, 0), tally)), pieces).iterator();
  }

  /** Takes pieces in the order of their keys. */
  byte[] reduce(Iterator<Tuple2<String, byte[]>> pieces) {
    return job.run(
        table -> {
          Path folder = table.host().duck().newFolder("pieces");
          Map<String, List<Path>> byFile = new LinkedHashMap<>();
          List<Checksum> read = new ArrayList<>();
          for (int number = 0; pieces.hasNext(); number++) {
            Tuple2<String, byte[]> piece = pieces.next();
            if (fileOf(piece._1()).equals(TALLIES)) {
              read.add(SerializationUtil.deserializeFromBytes(piece._2()));
            } else {
              byFile
                  .computeIfAbsent(fileOf(piece._1()), key -> new ArrayList<>())
                  .add(store(folder.resolve(number + ".parquet"), piece._2()));
            }
          }
          List<TableWriter.Written> written =
              byFile.entrySet().stream()
                  .map(
                      file ->
                          table
                              .host()
                              .duck()
                              .scoped(() -> write(table, file.getKey(), file.getValue())))
                  .toList();
          return new Tally(
              read.size(),
              read.stream().reduce(Checksum.EMPTY, Checksum::plus),
              written.stream()
                  .map(TableWriter.Written::checksum)
                  .reduce(Checksum.EMPTY, Checksum::plus),
              written.stream().flatMap(each -> each.files().stream()).toList());
        });
  }

  static String fileOf(String key) {
    return key.substring(0, key.lastIndexOf('\n'));
  }

  private TableWriter.Written write(LakeTable table, String name, List<Path> pieces) {
    Schema schema = table.rewriteSchema();
    StoredLayout stored = new StoredLayout(LayoutCodec.read(layout), target);
    ParquetReader reader = ParquetReader.ofOwn(schema.columns());
    Rows rows =
        new Rows(
            Scan.sql(
                schema.columns(),
                pieces.stream().map(piece -> new Scan.File(piece, reader, Map.of())).toList()),
            pieces.stream().mapToLong(piece -> ParquetFile.open(piece).rows()).sum());
    String region = routing == null ? "" : routing.files().get(Integer.parseInt(name)).region();
    Arrangement arrangement =
        new Arrangement(
            List.of(),
            stored.layout(),
            region,
            routing == null ? target : Target.UNLIMITED,
            false,
            null);
    return new TableWriter(table, stored)
        .write(rows, schema, arrangement, placement, Long.MAX_VALUE);
  }

  private String name(WrittenFile piece) {
    return routing == null ? piece.division().toString() : String.valueOf(piece.division().get(0));
  }

  private static String key(String file, Split split, int piece) {
    return file
        + "\n"
        + HexFormat.of().toHexDigits(split.first())
        + HexFormat.of().toHexDigits(piece);
  }

  private static byte[] content(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw failure("Cannot read " + file, e);
    }
  }

  private static Path store(Path file, byte[] content) {
    try {
      return Files.write(file, content);
    } catch (IOException e) {
      throw failure("Cannot write " + file, e);
    }
  }

  /** Sends all the pieces of a file to one task. */
  static final class ByFile extends Partitioner {
    private static final long serialVersionUID = 1L;
    private final int tasks;

    ByFile(int tasks) {
      this.tasks = tasks;
    }

    @Override
    public int numPartitions() {
      return tasks;
    }

    @Override
    public int getPartition(Object key) {
      String file = fileOf((String) key);
      return Math.floorMod(
          file.matches("\\d{1,9}") ? Integer.parseInt(file) : file.hashCode(), tasks);
    }
  }
}
