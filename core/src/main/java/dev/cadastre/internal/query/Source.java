package dev.cadastre.internal.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.plan.ScanFilters;
import dev.cadastre.internal.plan.TableScan;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** One table as a query reads it: at one version, and perhaps only one bucket's sample of it. */
final class Source {
  private final LakeTable table;
  private final List<String> path;
  private final @Nullable BucketSample sample;
  private boolean certain;
  private boolean joined;
  private @Nullable Supplier<List<ScanFilter>> reader;
  private @Nullable List<ScanFilter> scans;
  private @Nullable List<TableFile> files;

  /** {@code path} is its catalog, schema and name in DuckDB. */
  Source(LakeTable table, List<String> path, @Nullable BucketSample sample) {
    this.table = table;
    this.path = path;
    this.sample = sample;
  }

  LakeTable table() {
    return table;
  }

  String sqlName() {
    return path.stream().map(Sql::name).collect(joining("."));
  }

  void mentioned(Tokens.Reference reference) {
    certain |= reference.certain();
  }

  boolean isAt(List<String> other) {
    return IntStream.range(0, path.size())
        .allMatch(i -> other.get(i).equalsIgnoreCase(path.get(i)));
  }

  boolean isSampled() {
    return sample != null;
  }

  /** Takes its own among the scans of the query's plan. No other table is read yet. */
  void read(List<TableScan> all, ScanFilters filters, boolean joins) {
    List<TableScan> own = all.stream().filter(scan -> isAt(scan.path())).toList();
    if (!own.isEmpty()) {
      joined = joins;
      reader = () -> own.stream().map(filters::of).toList();
    } else if (certain) {
      readWhole(List.of());
    }
  }

  void readWhole(List<String> reasons) {
    Set<Integer> all = table.schema().columns().stream().map(NestedField::fieldId).collect(toSet());
    joined = true;
    reader = () -> List.of(ScanFilter.of(Filter.all(), all, reasons));
  }

  /** False for a name that turned out to be a column's. */
  boolean isRead() {
    return reader != null;
  }

  /** What each scan of the table asks of it. */
  List<ScanFilter> scans() {
    if (scans == null) {
      scans = requireNonNull(reader).get();
    }
    return scans;
  }

  List<NestedField> columns() {
    return Columns.among(
        table.schema(), scans().stream().flatMap(scan -> scan.columns().stream()).toList());
  }

  FilePruner skipping() {
    return new FilePruner(table, ScanFilter.union(scans()));
  }

  List<TableFile> sampled(List<TableFile> candidates) {
    return sample == null ? candidates : candidates.stream().filter(sample.fileTest()).toList();
  }

  List<TableFile> files() {
    if (files == null) {
      files = sampled(skipping().files());
    }
    return files;
  }

  /** A query for some of its files, under the users' column names. */
  String select(List<TableFile> some) {
    List<NestedField> all = table.schema().columns();
    // Only remote columns cost anything to offer.
    boolean local = some.stream().allMatch(file -> Locations.isLocal(file.location()));
    List<NestedField> read = local || sample != null ? all : columns();
    String select =
        all.stream()
            .map(
                column ->
                    (read.contains(column)
                            ? Rows.column(column)
                            : DuckValues.literal(column.type(), null))
                        + " AS "
                        + Sql.name(column.name()))
            .collect(joining(", "));
    List<NestedField> columns = read.isEmpty() ? all.subList(0, 1) : read;
    return "SELECT %s FROM (%s)%s"
        .formatted(
            select,
            joined
                ? table.scanToJoin(some, columns, skipping().filter())
                : table.scan(some, columns, skipping().filter()),
            sample == null ? "" : " WHERE " + sample.condition());
  }
}
