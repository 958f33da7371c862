package dev.cadastre.internal.scan;

import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.parquet.BloomFilters;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds the files and row groups that a filter cannot rule out. */
public record FilePruner(LakeTable table, Filter filter) {
  /** The files to read. */
  public List<TableFile> files() {
    return afterBloomFilters(afterBounds(afterPartitions(table.files(filter))));
  }

  public List<TableFile> afterPartitions(List<TableFile> files) {
    return files.stream().filter(table.partitionTest(filter)).toList();
  }

  public List<TableFile> afterBounds(List<TableFile> files) {
    return files.stream()
        .filter(file -> Bounds.mayMatch(filter, file.bounds(table.schema())))
        .toList();
  }

  public List<TableFile> afterBloomFilters(List<TableFile> files) {
    // Without statistics in the metadata, a footer is the first that is known of a file.
    if (!usesBloomFilters()
        && (table.supports(Feature.STATISTICS) || filter.equals(Filter.all()))) {
      return files;
    }
    List<Boolean> kept =
        Parallel.map(
            files,
            file ->
                table
                    .footer(file)
                    .map(footer -> !groups(file, footer, true).isEmpty())
                    .orElse(true));
    return IntStream.range(0, files.size()).filter(kept::get).mapToObj(files::get).toList();
  }

  public boolean usesBloomFilters() {
    Set<Integer> declared = bloomColumns();
    return filter
        .terms()
        .anyMatch(term -> declared.contains(term.column()) && lookUp(term) != null);
  }

  /** The row groups of a file that may hold a matching row. */
  public List<ParquetFile.Group> groups(
      TableFile file, ParquetFile footer, boolean withBloomFilters) {
    Set<Integer> declared = withBloomFilters ? bloomColumns() : Set.of();
    return footer.groups().stream()
        .filter(group -> Bounds.mayMatch(filter, bounds(table, file, group)))
        .filter(
            group ->
                declared.isEmpty() || filter.holds(term -> mayMatch(term, file, group, declared)))
        .toList();
  }

  /** A row group's bounds by column. */
  public static IntFunction<Bounds> bounds(
      LakeTable table, TableFile file, ParquetFile.Group group) {
    return id -> {
      NestedField column = table.schema().findField(id);
      FileColumn stored = group.file().field(table.schema(), id, table.names()).orElse(null);
      if (column == null || stored == null) {
        return Bounds.UNKNOWN;
      }
      Bounds bounds = group.bounds(stored, column.type());
      return file.mayHaveNaN(column) ? bounds.withNaN() : bounds;
    };
  }

  private boolean mayMatch(
      Filter.Term term, TableFile file, ParquetFile.Group group, Set<Integer> declared) {
    Bounds bounds = bounds(table, file, group).apply(term.column());
    Filter.In values = declared.contains(term.column()) ? lookUp(term) : null;
    NestedField column = table.schema().findField(term.column());
    return bounds.mayMatch(term)
        && (values == null
            || group
                .file()
                .field(table.schema(), term.column(), table.names())
                .map(
                    stored ->
                        BloomFilters.mayHoldAny(
                            group,
                            stored,
                            column.type(),
                            values.between(bounds.min(), bounds.max())))
                .orElse(true));
  }

  private Set<Integer> bloomColumns() {
    return new Props(table.properties()).bloomFilters(table.schema()).keySet();
  }

  /** The values that a term looks up, if it is an = or an IN. */
  public static Filter.@Nullable In lookUp(Filter.Term term) {
    if (term instanceof Filter.Compare compare && compare.operator() == Filter.Operator.EQUAL) {
      return new Filter.In(term.column(), List.of(compare.value()));
    }
    return term instanceof Filter.In in ? in : null;
  }
}
