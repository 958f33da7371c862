package dev.cadastre.internal.scan;

import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.parquet.FooterSizes;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.PartitionFilter;
import dev.cadastre.internal.table.TableFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A table's real files and row groups with their bounds, on which to measure what logs read. */
public final class Blocks {
  /** Row groups are measured on this many files, since each costs a read of its footer. */
  private static final int MOST_FOOTERS = 256;

  private static final int MOST_FILES = 20_000;
  private static final int MOST_QUERIES = 1024;

  private final LakeTable table;
  private final List<TableFile> files;
  private final List<CostModel.Block> byFile;
  private @Nullable Footers footers;

  /** Some of the files, and their row groups. */
  private record Footers(
      List<CostModel.Block> files, List<CostModel.Block> groups, ColumnSizes sizes) {}

  private Blocks(LakeTable table, List<TableFile> files) {
    this.table = table;
    this.files = files;
    this.byFile = TableSample.spread(files, MOST_FILES).stream().map(this::block).toList();
  }

  /** No footer is read until a figure needs it. */
  public static Blocks of(LakeTable table, List<TableFile> files) {
    return new Blocks(table, files);
  }

  /** By file and by row group. */
  public Share share(List<Query> log) {
    List<Query> queries = projected(log);
    double ofFiles = CostModel.share(queries, byFile);
    double ofGroups = CostModel.share(queries, footers().groups());
    if (files.size() > MOST_FOOTERS) {
      ofGroups *= ofFiles / Math.max(1e-9, CostModel.share(queries, footers().files()));
    }
    return new Share(ofFiles, Math.min(ofFiles, ofGroups));
  }

  /** Every row group, unless there are too many footers to read. */
  public Optional<List<CostModel.Block>> rowGroups() {
    return files.size() > MOST_FOOTERS ? Optional.empty() : Optional.of(footers().groups());
  }

  /** From metadata alone. */
  public double byFile(List<Query> log) {
    return CostModel.share(projected(log), byFile);
  }

  /** What one filter reads by row group, and at least one of them. */
  public double leastShare(Filter filter) {
    List<CostModel.Block> groups = footers().groups();
    double one =
        (double) footers().files().size() / Math.max(1, files.size()) / Math.max(1, groups.size());
    return Math.max(one, share(List.of(new Query(filter, 1))).rowGroups());
  }

  /** The stored size of a row, and of each of its columns. */
  public ColumnSizes sizes() {
    return footers().sizes();
  }

  private Footers footers() {
    if (footers == null) {
      List<TableFile> some = TableSample.spread(files, MOST_FOOTERS);
      List<Optional<ParquetFile>> read = Parallel.map(some, table::footer);
      List<CostModel.Block> groups = new ArrayList<>();
      for (int i = 0; i < some.size(); i++) {
        TableFile file = some.get(i);
        read.get(i).stream()
            .flatMap(footer -> footer.groups().stream())
            .forEach(
                group ->
                    groups.add(block(file, group.rows(), FilePruner.bounds(table, file, group))));
      }
      ColumnSizes sizes =
          FooterSizes.of(
              read.stream().flatMap(Optional::stream).toList(), table.schema(), table.names());
      double row =
          (double) Math.max(1, TableFile.bytes(files)) / Math.max(1, TableFile.rows(files));
      footers = new Footers(some.stream().map(this::block).toList(), groups, sizes.withRow(row));
    }
    return footers;
  }

  private CostModel.Block block(TableFile file) {
    return block(file, file.rows(), file.bounds(table.schema()));
  }

  private CostModel.Block block(TableFile file, long rows, IntFunction<Bounds> bounds) {
    boolean current = file.spec().specId() == table.spec().specId();
    Map<Integer, Bounds> known = new HashMap<>();
    Function<Integer, Bounds> find =
        id -> {
          if (id >= 0) {
            return bounds.apply(id);
          }
          return current
              ? Bounds.only(file.partition().values().get(PartitionFilter.column(0) - id))
              : Bounds.UNKNOWN;
        };
    return new CostModel.Block(rows, id -> known.computeIfAbsent(id, find));
  }

  private List<Query> projected(List<Query> log) {
    List<Query> queries = new ArrayList<>();
    for (Query query : Digest.atMost(log, MOST_QUERIES)) {
      Filter implied = PartitionFilter.project(query.filter(), table.spec(), table.schema());
      queries.add(new Query(Filter.and(List.of(query.filter(), implied)), query.weight()));
    }
    return queries;
  }
}
