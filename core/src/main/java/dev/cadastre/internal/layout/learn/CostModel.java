package dev.cadastre.internal.layout.learn;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Share;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** The share read: the part of all rows that lies in blocks a query cannot rule out. */
public final class CostModel {
  private static final int IMAGINED_QUERIES = 2048;
  private static final int IMAGINED_OF_A_KIND = 256;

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
    return indexed(new WorkloadModel(Digest.shortened(log), sample).imagine(count, 2), log, sample);
  }

  /** Filters on the columns of a log, ready to be priced. */
  static QueryBits indexed(List<Filter> filters, List<Query> log, Sample sample) {
    List<Integer> columns =
        Stream.concat(
                Digest.columns(log).stream().filter(sample::has), sample.partitionFields().stream())
            .toList();
    return new QueryBits(filters.stream().map(sample::withPartitions).toList(), columns, sample);
  }

  /** The same for each of several logs, which together are the one that a layout was chosen for. */
  public static List<Share> predictEach(List<List<Query>> logs, Sample sample, Choice choice) {
    List<Extents> blocks = extents(Cell.of(sample), choice.routing());
    List<Share> shares = new ArrayList<>();
    double weight = 0;
    double read = 0;
    for (List<Query> log : logs) {
      Share share = predict(expected(log, sample, IMAGINED_OF_A_KIND), blocks, choice.routing());
      double own = log.stream().mapToDouble(Query::weight).sum();
      shares.add(share);
      weight += own;
      read += own * share.files();
    }
    // The whole log's prediction has been corrected for what the layout knows of it.
    double optimism = read == 0 ? 1 : Math.max(1, choice.predicted().files() * weight / read);
    return shares.stream().map(share -> share.times(optimism)).toList();
  }

  static Share predict(QueryBits queries, Cell all, Routing routing) {
    return predict(queries, extents(all, routing), routing);
  }

  /** A row group, with the extents of those columns that have been asked for. */
  private record Extents(Cell cell, Map<Integer, Cell.Extent> known) {}

  private static List<Extents> extents(Cell all, Routing routing) {
    return all.leaves(routing.tree()).stream()
        .map(cell -> new Extents(cell, new HashMap<>()))
        .toList();
  }

  private static Share predict(QueryBits queries, List<Extents> blocks, Routing routing) {
    double total =
        blocks.stream().mapToDouble(block -> block.cell().size()).sum() * queries.queries();
    if (total == 0) {
      return new Share(1, 1);
    }
    double byFile = 0;
    double byBlock = 0;
    int next = 0;
    for (Routing.PlannedFile file : routing.files()) {
      Map<Integer, Cell.Extent> whole = new HashMap<>();
      long rows = 0;
      for (Extents block : blocks.subList(next, next + file.blocks())) {
        IntFunction<Cell.Extent> extents =
            id -> {
              Cell.Extent extent = block.known().computeIfAbsent(id, block.cell()::extent);
              whole.merge(id, extent, Cell.Extent::with);
              return extent;
            };
        byBlock += (double) block.cell().size() * queries.count(queries.matching(extents));
        rows += block.cell().size();
      }
      byFile +=
          (double) rows * queries.count(queries.matching(id -> requireNonNull(whole.get(id))));
      next += file.blocks();
    }
    return new Share(byFile / total, byBlock / total);
  }
}
