package dev.cadastre.internal.workload;

import static dev.cadastre.CadastreException.badInput;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cadastre.CadastreException;
import dev.cadastre.Reader;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.KeyRanges;
import dev.cadastre.internal.layout.LayoutCodec;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.TextFiles;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The filters of the queries and merges run here, one file for each table. It holds no query text.
 */
public record QueryLog(LakeTable table) {
  /** The log is the current file and the one before it, so it holds at most twice this. */
  private static final long FILE_BYTES = 1 << 20;

  private static final int LONGEST_LINE = 8 << 10;
  private static final int KEYS_KEPT = 16;
  private static final int RANGES_KEPT = 4;

  /** One logged filter, and when it ran, in seconds since 1970. */
  public record Line(long time, boolean merge, Filter filter) {}

  /** Adds a query's scan. Keys that no condition chose say nothing of its habits. */
  public void record(ScanFilter scan) {
    List<Filter> parts = new ArrayList<>(List.of(scan.direct()));
    for (ScanFilter.Found found : scan.found()) {
      if (found.origin() != ScanFilter.Origin.WHOLE_JOIN) {
        parts.add(
            KeyRanges.of(found.filter())
                .map(keys -> keys.atMost(RANGES_KEPT).filter())
                .orElse(found.filter()));
      }
    }
    record(Filter.and(parts), false);
  }

  /** Adds a filter. A query must not fail because its log cannot be written. */
  public void record(Filter filter, boolean merge) {
    if (!table.host().session().isOn(Session.Setting.QUERY_LOG)
        || TableName.isMetadataFile(table.name().name())) {
      return;
    }
    String line =
        table.host().clock().instant().getEpochSecond()
            + (merge ? " merge " : " query ")
            + LayoutCodec.writeFilter(filter.map(QueryLog::shortened))
            + "\n";
    try {
      Files.createDirectories(requireNonNull(file(".log").getParent()));
      if (file(".log").toFile().length() > FILE_BYTES) {
        Files.move(file(".log"), file(".old"), StandardCopyOption.REPLACE_EXISTING);
      }
      if (line.length() <= LONGEST_LINE) {
        Files.writeString(file(".log"), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      }
    } catch (IOException e) {
      // A read-only warehouse can still be queried.
    }
  }

  /** The lines that can be read and still fit the table, oldest first. */
  public List<Line> lines() {
    List<Line> lines = new ArrayList<>();
    for (Path file : List.of(file(".old"), file(".log"))) {
      String text = Files.exists(file) ? text(file) : "";
      // A crash may have cut the last line short.
      for (String line : text.substring(0, text.lastIndexOf('\n') + 1).lines().toList()) {
        String[] parts = line.split(" ", 3);
        try {
          Filter filter =
              LayoutCodec.readFilter(parts[parts.length - 1])
                  .map(term -> fits(term) ? term : Filter.all());
          lines.add(new Line(Long.parseLong(parts[0]), line.contains(" merge v"), filter));
        } catch (CadastreException | NumberFormatException e) {
          // One damaged line costs one query.
        }
      }
    }
    return lines;
  }

  /** A character that a crash cut in two must spoil only its own line. */
  private static String text(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw TextFiles.unreadable(file, e);
    }
  }

  /**
   * The workload, unless it is wanted for another engine, which the log does not say enough for.
   */
  public Workload workload(Optional<Reader> reader) {
    if (reader.isPresent()) {
      throw badInput("--reader needs that engine's own queries. Give --queries a file.");
    }
    return workload();
  }

  public Workload workload() {
    List<Line> lines = lines();
    DatedQueries dated = new DatedQueries(table.schema(), table.host().today());
    Map<Integer, Double> merges = new TreeMap<>();
    for (Line line : lines) {
      dated.add(line.filter(), OptionalLong.of(line.time() / 86_400), false);
      line.filter()
          .terms()
          .filter(term -> line.merge() && term instanceof Filter.In)
          .forEach(term -> merges.merge(term.column(), 1.0, Double::sum));
    }
    List<DatedQueries.Shift> shifts = dated.shifts(column -> List.of());
    return Workload.of(
        IntStream.range(0, lines.size())
            .mapToObj(i -> new Query(shifts.get(i).apply(lines.get(i).filter()), 1))
            .toList(),
        new Usage(dated.relativeColumns(), Map.of(), merges, false));
  }

  public boolean exists() {
    return Files.exists(file(".log")) || Files.exists(file(".old"));
  }

  public void delete() {
    Folders.delete(file(".log"));
    Folders.delete(file(".old"));
  }

  public Path file(String suffix) {
    return table
        .host()
        .state()
        .resolve("queries")
        .resolve(URLEncoder.encode(table.id(), UTF_8) + suffix);
  }

  private boolean fits(Filter.Term term) {
    NestedField column = table.schema().findField(term.column());
    Object value =
        term instanceof Filter.Compare compare
            ? compare.value()
            : term instanceof Filter.In in && !in.values().isEmpty() ? in.values().get(0) : null;
    return column != null
        && (value == null || IcebergValues.classOf(column.type()).isInstance(value));
  }

  private static Filter shortened(Filter.Term term) {
    if (term instanceof Filter.In in && in.values().size() > KEYS_KEPT) {
      long size = in.values().size();
      return new Filter.In(
          in.column(),
          IntStream.range(0, KEYS_KEPT)
              .mapToObj(i -> in.values().get((int) (i * (size - 1) / (KEYS_KEPT - 1))))
              .toList());
    }
    return term;
  }
}
