package dev.cadastre.internal.layout;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** The share read: the part of all rows that lies in blocks a query cannot rule out. */
public final class CostModel {
  private static final int IMAGINED_QUERIES = 2048;

  private CostModel() {}

  /** A file or a row group, with its bounds by column. */
  public record Block(long rows, IntFunction<Bounds> bounds) {}

  /** The share that a log reads of real blocks. It is 1 when there is no query or no row. */
  public static double share(List<Query> log, List<Block> blocks) {
    List<Query> distinct = Digest.merged(log);
    double read = 0;
    double rows = 0;
    for (Block block : blocks) {
      Map<Integer, Bounds> known = new HashMap<>();
      IntFunction<Bounds> bounds = id -> known.computeIfAbsent(id, block.bounds()::apply);
      for (Query query : distinct) {
        double weight = query.weight() * block.rows();
        rows += weight;
        read += Bounds.mayMatch(query.filter(), bounds) ? weight : 0;
      }
    }
    return rows == 0 ? 1 : read / rows;
  }

  /** The share that new queries with the habits of a log will read once rows are so routed. */
  public static Share predict(List<Query> log, Sample sample, Routing routing) {
    return predict(expected(log, sample, IMAGINED_QUERIES), Cell.of(sample), routing);
  }

  static QueryBits expected(List<Query> log, Sample sample, int count) {
    // Not the seed that learners use, or their luck would count as a gain.
    return indexed(new Habits(log, sample).imagine(count, 2), log, sample);
  }

  /** Filters on the columns of a log, ready to be priced. */
  static QueryBits indexed(List<Filter> filters, List<Query> log, Sample sample) {
    List<Integer> columns =
        Stream.concat(
                Digest.columns(log).stream().filter(sample::has), sample.partitionFields().stream())
            .toList();
    return new QueryBits(filters.stream().map(sample::withPartitions).toList(), columns, sample);
  }

  static Share predict(QueryBits queries, Cell all, Routing routing) {
    double total = (double) all.size() * queries.queries();
    if (total == 0) {
      return new Share(1, 1);
    }
    List<Cell> blocks = all.leaves(routing.tree());
    double byFile = 0;
    double byBlock = 0;
    int next = 0;
    for (Routing.PlannedFile file : routing.files()) {
      Map<Integer, Cell.Extent> whole = new HashMap<>();
      long rows = 0;
      for (Cell block : blocks.subList(next, next + file.blocks())) {
        IntFunction<Cell.Extent> extents =
            id -> {
              Cell.Extent extent = block.extent(id);
              whole.merge(id, extent, Cell.Extent::with);
              return extent;
            };
        byBlock += (double) block.size() * queries.count(queries.matching(extents));
        rows += block.size();
      }
      byFile +=
          (double) rows * queries.count(queries.matching(id -> requireNonNull(whole.get(id))));
      next += file.blocks();
    }
    return new Share(byFile / total, byBlock / total);
  }
}
