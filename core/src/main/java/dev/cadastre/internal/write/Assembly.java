package dev.cadastre.internal.write;

import static java.util.stream.Collectors.toMap;

import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.FloatCounts;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.parquet.BloomFilters;
import dev.cadastre.internal.parquet.FixedLength;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.parquet.Stitcher;
import dev.cadastre.internal.text.Folders;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/** Stitches the pieces of one write into files, and checks them by reading them back. */
final class Assembly {
  private final Duck duck;
  private final Schema schema;
  private final Encoding encoding;
  private final Consumer<WrittenFile> stitched;
  private final Path folder;
  private final List<WrittenFile> files = new ArrayList<>();

  Assembly(Duck duck, Schema schema, Encoding encoding, Consumer<WrittenFile> stitched) {
    this.stitched = stitched;
    this.duck = duck;
    this.schema = schema;
    this.encoding = encoding;
    this.folder = duck.newFolder("files");
  }

  /** Makes one file of the pieces, or several if it would exceed {@code tolerance} targets. */
  void add(
      List<Path> pieces,
      List<@Nullable Object> division,
      String region,
      Target target,
      double tolerance) {
    List<Stitcher.Part> parts = new ArrayList<>();
    if (FixedLength.isNeeded(schema, encoding)) {
      pieces.forEach(piece -> FixedLength.convert(piece, schema, encoding));
    }
    pieces.forEach(piece -> parts.addAll(parts(ParquetFile.open(piece))));
    // DuckDB marks a column as required where it can tell that it has no null, and the pages of
    // such a piece cannot share a file with the others'.
    Map<List<SchemaElement>, List<Stitcher.Part>> alike = new LinkedHashMap<>();
    for (Stitcher.Part part : parts) {
      alike
          .computeIfAbsent(part.group().file().footer().getSchema(), key -> new ArrayList<>())
          .add(part);
    }
    alike.values().forEach(some -> stitch(some, division, region, target, tolerance));
    pieces.forEach(Folders::delete);
  }

  private void stitch(
      List<Stitcher.Part> parts,
      List<@Nullable Object> division,
      String region,
      Target target,
      double tolerance) {
    ParquetFile model = parts.get(0).group().file();
    Map<String, String> names =
        schema.columns().stream().collect(toMap(Rows::column, NestedField::name));
    BitSet kept =
        model.chunksOf(
            model.root().children().stream()
                .filter(column -> names.containsKey(column.name()))
                .toList());
    Stitcher stitcher = new Stitcher(model, kept, name -> names.getOrDefault(name, name));
    ToDoubleFunction<Stitcher.Part> size =
        part -> target.filled(part.group().bytes(), part.group().rows());
    double total = parts.stream().mapToDouble(size).sum();
    double each = total / (total > tolerance ? Math.max(1, Math.round(total)) : 1);
    Map<Long, List<Stitcher.Part>> byFile = new TreeMap<>();
    double before = 0;
    for (Stitcher.Part part : parts) {
      long place = (long) ((before + size.applyAsDouble(part) / 2) / each);
      byFile.computeIfAbsent(place, key -> new ArrayList<>()).add(part);
      before += size.applyAsDouble(part);
    }
    for (List<Stitcher.Part> content : byFile.values()) {
      ParquetFile file = stitcher.write(content, folder.resolve(files.size() + ".parquet"));
      WrittenFile written = new WrittenFile(file, division, region, new FloatCounts());
      files.add(written);
      stitched.accept(written);
    }
  }

  /** The files, once their rows are known to be those scanned. The same pass counts NaNs. */
  List<WrittenFile> verify(Checksum scanned, long expectedRows) {
    List<NestedField> allFloats = FloatCounts.fields(schema);
    List<NestedField> floats = allFloats.stream().limit(FloatCounts.AT_ONCE).toList();
    String nans = FloatCounts.aggregates(schema, floats);
    List<Checksum> written = List.of();
    if (!files.isEmpty()) {
      List<Path> paths = files.stream().map(WrittenFile::path).toList();
      String rows = ParquetReader.ofOwn(schema.columns()).select(paths);
      written =
          duck.list(
              "SELECT file_index, %s%s FROM (%s) GROUP BY file_index"
                  .formatted(Checksum.aggregates(schema.columns()), nans, rows),
              row -> {
                files.get(row.getInt(1)).floats().read(floats, row, 4);
                return Checksum.read(row, 2);
              });
      FloatCounts.count(
          duck,
          schema,
          allFloats.subList(floats.size(), allFloats.size()),
          columns -> ParquetReader.ofOwn(columns).select(paths),
          place -> files.get(place).floats());
    }
    scanned.verify(written.stream().reduce(Checksum.EMPTY, Checksum::plus), expectedRows);
    return files;
  }

  private List<Stitcher.Part> parts(ParquetFile piece) {
    List<Stitcher.Part> parts =
        piece.groups().stream()
            .filter(group -> group.rows() > 0)
            .map(group -> new Stitcher.Part(group, new TreeMap<>()))
            .toList();
    for (NestedField column : Fields.keys(schema)) {
      Double falsePositives = encoding.bloomFilters().get(column.fieldId());
      if (falsePositives != null) {
        int chunk =
            piece.field(schema, column.fieldId(), ParquetFile.NO_NAMES).orElseThrow().firstChunk();
        List<byte[]> filters = BloomFilters.build(duck, piece, schema, column, falsePositives);
        for (int i = 0; i < parts.size(); i++) {
          parts.get(i).bloomFilters().put(chunk, filters.get(i));
        }
      }
    }
    return parts;
  }
}
