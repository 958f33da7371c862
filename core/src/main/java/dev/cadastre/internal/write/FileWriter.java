package dev.cadastre.internal.write;

import dev.cadastre.CadastreException;
import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckErrors;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.parquet.FixedLength;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows as Parquet files in the scratch folder. DuckDB writes each row group as a piece of
 * its own, since it cannot be told where to end one; the pieces are then stitched into files and
 * checked.
 */
public final class FileWriter {
  public static final int MOST_LANES = 8;
  private static final long LANE_BYTES = 512L << 20;

  private static final int PLAIN_GROUP_ROWS = 122_880;
  private static final int TRIAL_ROWS = 32_768;
  private static final double OVERSIZE = 1.8;

  private final Duck duck;
  private final Schema schema;
  private final Encoding encoding;
  private final WriteProgress progress;
  private final Consumer<WrittenFile> stitched;

  /** Known once the rows have proved too wide for the usual row groups. */
  private @Nullable RowWidth width;

  /** Files, the layout with any new cuts, and the checksum of the rows. */
  public record Output(List<WrittenFile> files, Layout layout, Checksum checksum) {}

  public FileWriter(Duck duck, Schema schema, Encoding encoding, Listener listener) {
    this(duck, schema, encoding, listener, file -> {});
  }

  /** {@code stitched} hears of each file as soon as it is whole, before any is checked. */
  public FileWriter(
      Duck duck,
      Schema schema,
      Encoding encoding,
      Listener listener,
      Consumer<WrittenFile> stitched) {
    this.stitched = stitched;
    this.duck = duck;
    this.schema = schema;
    this.encoding =
        FixedLength.isNeeded(schema, encoding)
            ? new Encoding("gzip", encoding.bloomFilters())
            : encoding;
    this.progress = new WriteProgress(listener);
  }

  public Output write(Rows rows, Arrangement arrangement, long mostDivisions) {
    // The rows are on the left of every join in a write, and must stay there whatever DuckDB
    // guesses.
    duck.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'");
    try {
      return arrange(rows, arrangement, mostDivisions);
    } finally {
      duck.tidy("RESET disabled_optimizers");
    }
  }

  private Output arrange(Rows rows, Arrangement arrangement, long mostDivisions) {
    if (rows.count() == 0) {
      return new Output(List.of(), arrangement.layout(), Checksum.EMPTY);
    }
    Divisions divisions = Divisions.of(duck, rows, arrangement.dividers(), mostDivisions);
    Target target = arrangement.target();
    Sizes sizes = sizes(rows, target);
    Pieces pieces = withinMemory(rows.sql(), () -> cut(rows, arrangement, divisions, sizes));
    Optional<Sizes> better = pieces.correction(sizes, target);
    if (better.isPresent()) {
      Folders.delete(pieces.folder());
      pieces =
          withinMemory(
              rows.sql(), () -> cut(rows, arrangement.unrouted(), divisions, better.get()));
    }
    Assembly assembly = new Assembly(duck, schema, encoding, stitched);
    Distribution distribution = pieces.distribution();
    if (distribution == null) {
      assembly.add(
          Folders.children(pieces.folder()), divisions.all().get(0).values(), "", target, 1);
    } else {
      gather(pieces.folder(), divisions, distribution, target, assembly);
    }
    Checksum scanned = pieces.scanned();
    List<WrittenFile> files =
        progress.checking(duck, rows.count(), () -> assembly.verify(scanned, rows.count()));
    Folders.delete(pieces.folder());
    return new Output(
        files,
        distribution == null ? arrangement.layout() : distribution.layout(),
        pieces.scanned());
  }

  /** Measuring every row costs a scan, so it waits until the usual row groups have not fitted. */
  private <T> T withinMemory(String query, Supplier<T> work) {
    try {
      return work.get();
    } catch (CadastreException e) {
      if (width != null || !DuckErrors.isOutOfMemory(e)) {
        throw e;
      }
      width = RowWidth.of(duck, query, schema.columns());
      return work.get();
    }
  }

  private long affordable(long groupRows) {
    return width == null ? groupRows : Math.min(groupRows, width.groupRows(duck.memory()));
  }

  private Pieces cut(Rows rows, Arrangement arrangement, Divisions divisions, Sizes wanted) {
    Sizes sizes = new Sizes(wanted.fileRows(), affordable(wanted.blockRows()));
    Checksum.Tally tally = Checksum.Tally.start(duck);
    Path folder = duck.newFolder("pieces");
    String step = "Writing " + Units.count(rows.count(), "row");
    if (arrangement.layout().strategy() == Layout.Strategy.PACK
        && divisions.all().size() == 1
        && sizes.fileRows() >= Math.min(rows.count(), 8L * PLAIN_GROUP_ROWS)) {
      Duck.Scope following = progress.copying(step, tally, rows.count());
      try (following) {
        copy(
            duck,
            rows,
            Math.min(PLAIN_GROUP_ROWS, 4 * sizes.blockRows()),
            tally,
            folder.resolve("all.parquet"));
      }
      return new Pieces(folder, null, tally.take());
    }
    // Cuts that were planned for narrower rows would make row groups that do not fit.
    Distribution distribution =
        new Distribution(
            duck, divisions, schema, width == null ? arrangement : arrangement.unrouted(), sizes);
    String query =
        "SELECT %s%s, CASE WHEN %s THEN %s END AS piece FROM (%s) WHERE "
            .formatted(
                Rows.columns(schema.columns()),
                arrangement.order().contains(Key.POSITION) ? ", pos" : "",
                tally.observe(schema.columns()),
                distribution.pieceSql(duck),
                divisions.numbered());
    // Wide rows spill badly, so they get passes with room to spare.
    int passes =
        width == null
            ? Passes.needed(duck, rows, schema.columns())
            : Passes.toFit(duck, rows, 4 * width.mean());
    for (int pass = 0; pass < passes; pass++) {
      Duck.Scope following =
          progress.scattering(
              step + (passes == 1 ? "" : ", pass %s of %s".formatted(pass + 1, passes)),
              tally,
              rows.count(),
              folder,
              distribution.pieces());
      try (following) {
        scatter(
            query + distribution.passSql(pass, passes),
            rows.count(),
            arrangement.order(),
            sizes,
            folder);
      }
    }
    return new Pieces(folder, distribution, tally.take());
  }

  /** Rows that are already in order, and how many of them make a row group. */
  public record Ordered(Rows rows, long groupRows, List<String> setUp) {}

  /**
   * A file for each set of rows, in its order; its division is its number. DuckDB reads a row group
   * on one core, so files of one group are copied side by side if they are {@code portable} to
   * another connection.
   */
  public Output writeEach(int count, IntFunction<Ordered> sets, boolean portable, Layout layout) {
    Assembly assembly = new Assembly(duck, schema, encoding, stitched);
    Checksum.Tally tally = Checksum.Tally.start(duck);
    Path folder = duck.newFolder("pieces");
    List<Duck> lanes = new ArrayList<>(List.of(duck));
    long most =
        Math.min(
            Math.min(count, MOST_LANES),
            Math.min(Runtime.getRuntime().availableProcessors(), duck.memory() / LANE_BYTES));
    while (portable && lanes.size() < most) {
      lanes.add(duck.newLane());
    }
    long rows = 0;
    for (int first = 0; first < count; first += lanes.size()) {
      List<Ordered> batch =
          IntStream.range(first, Math.min(count, first + lanes.size())).mapToObj(sets).toList();
      long batchRows = batch.stream().mapToLong(set -> set.rows().count()).sum();
      Duck.Scope following = progress.copying(first, batch.size(), count, tally, batchRows);
      try (following) {
        List<Path> pieces =
            Parallel.map(
                IntStream.range(0, batch.size()).boxed().toList(),
                place -> {
                  Ordered set = batch.get(place);
                  set.setUp().forEach(lanes.get(place)::execute);
                  return copy(
                      lanes.get(place),
                      set.rows(),
                      set.groupRows(),
                      tally,
                      folder.resolve(place + ".parquet"));
                });
        for (int place = 0; place < pieces.size(); place++) {
          assembly.add(
              List.of(pieces.get(place)), List.of((long) first + place), "", Target.UNLIMITED, 1);
        }
      }
      rows += batchRows;
    }
    Checksum scanned = tally.take();
    long expected = rows;
    return new Output(
        progress.checking(duck, expected, () -> assembly.verify(scanned, expected)),
        layout,
        scanned);
  }

  private Path copy(Duck lane, Rows rows, long groupRows, Checksum.Tally tally, Path piece) {
    lane.execute(
        "COPY (SELECT %s, %s AS seen FROM (%s)) TO %s (%s, ROW_GROUP_SIZE %s)"
            .formatted(
                Rows.columns(schema.columns()),
                tally.observe(schema.columns()),
                rows.sql(),
                Sql.string(piece.toString()),
                encoding.options(schema.columns()),
                affordable(groupRows)));
    return piece;
  }

  /** The rows in a file and in a row group, from the size of some rows written on trial. */
  public Sizes sizes(Rows rows, Target target) {
    boolean plainlySmall =
        rows.count() < 1024 && (target.rows() > 0 || target.bytes() >= Target.DEFAULT_BYTES / 4);
    return target.sizes(plainlySmall ? 1 : bytesPerRow(rows.sql()), rows.count());
  }

  public double bytesPerRow(String query) {
    return withinMemory(query, () -> tryOut(query));
  }

  private double tryOut(String query) {
    Path trial = duck.newFolder("trial").resolve("trial.parquet");
    duck.execute(
        "COPY (SELECT %s FROM (%s) LIMIT %s) TO %s (%s)"
            .formatted(
                Rows.columns(schema.columns()),
                query,
                affordable(TRIAL_ROWS),
                Sql.string(trial.toString()),
                encoding.options(schema.columns())));
    ParquetFile written = ParquetFile.open(trial);
    return Math.max(
        0.01,
        (double) written.groups().stream().mapToLong(ParquetFile.Group::bytes).sum()
            / Math.max(1, written.rows()));
  }

  private void scatter(String query, long rows, List<Key> order, Sizes sizes, Path folder) {
    // ORDER_BY sorts each flush by itself, so there must be only one.
    duck.execute("SET partitioned_write_flush_threshold = " + (rows + 1));
    duck.execute(
        "COPY (%s) TO %s (%s, ROW_GROUP_SIZE %s, PARTITION_BY (piece), OVERWRITE_OR_IGNORE%s)"
            .formatted(
                query,
                Sql.string(folder.toString()),
                encoding.options(schema.columns()),
                affordable(Math.max(RowWidth.VECTOR_ROWS, 4 * sizes.blockRows())),
                order.isEmpty() ? "" : ", ORDER_BY (" + RoutingSql.orderBy(order, schema) + ")"));
  }

  private void gather(
      Path folder,
      Divisions divisions,
      Distribution distribution,
      Target target,
      Assembly assembly) {
    long all = distribution.pieces();
    long done = 0;
    for (int division = 0; division < divisions.all().size(); division++) {
      long piece = (long) division << Distribution.GROUP_BITS;
      for (Routing.PlannedFile file : distribution.routing(division).files()) {
        progress.stitching(done, all);
        done += file.blocks();
        List<Path> pieces = new ArrayList<>();
        for (int i = 0; i < file.blocks(); i++) {
          pieces.addAll(Folders.children(folder.resolve("piece=" + piece++)));
        }
        assembly.add(
            pieces, divisions.all().get(division).values(), file.region(), target, OVERSIZE);
      }
    }
  }
}
