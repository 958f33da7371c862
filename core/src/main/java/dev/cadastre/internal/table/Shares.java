package dev.cadastre.internal.table;

import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.CostModel;
import dev.cadastre.internal.layout.Digest;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Share;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Measures what a log reads of a table's real files. */
public record Shares(LakeTable table, List<Query> log) {
  /** Row groups are measured on this many files, since each costs a read of its footer. */
  private static final int MOST_FOOTERS = 256;

  private static final int MOST_FILES = 20_000;
  private static final int MOST_QUERIES = 1024;

  public Shares {
    log = Digest.atMost(log, MOST_QUERIES);
  }

  /** By file and by row group. */
  public Share of(List<TableFile> files) {
    List<TableFile> some = TableSample.spread(files, MOST_FOOTERS);
    List<CostModel.Block> groups = new ArrayList<>();
    Parallel.map(some, this::groups).forEach(groups::addAll);
    double byFile = byFile(files);
    double within =
        CostModel.share(projected(), groups)
            / (some.size() == files.size() ? 1 : Math.max(1e-9, byFile(some)));
    return new Share(
        byFile, Math.min(byFile, some.size() == files.size() ? within : within * byFile));
  }

  /** From metadata alone. */
  public double byFile(List<TableFile> files) {
    return CostModel.share(
        projected(),
        TableSample.spread(files, MOST_FILES).stream()
            .map(file -> block(file, file.rows(), file.bounds(table.schema())))
            .toList());
  }

  private List<CostModel.Block> groups(TableFile file) {
    return table.footer(file).stream()
        .flatMap(footer -> footer.groups().stream())
        .map(group -> block(file, group.rows(), Skipping.bounds(table, file, group)))
        .toList();
  }

  private CostModel.Block block(TableFile file, long rows, IntFunction<Bounds> bounds) {
    boolean current = file.spec().specId() == table.spec().specId();
    return new CostModel.Block(
        rows,
        id ->
            id >= 0
                ? bounds.apply(id)
                : current
                    ? Bounds.only(file.partition().values().get(PartitionFilter.column(0) - id))
                    : Bounds.UNKNOWN);
  }

  private List<Query> projected() {
    return log.stream()
        .map(
            query ->
                new Query(
                    Filter.and(
                        List.of(
                            query.filter(),
                            PartitionFilter.project(query.filter(), table.spec(), table.schema()))),
                    query.weight()))
        .toList();
  }
}
