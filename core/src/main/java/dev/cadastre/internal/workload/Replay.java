package dev.cadastre.internal.workload;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.scan.Blocks;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;

/** What a log reads of some real files: its columns, in the row groups that it cannot rule out. */
public final class Replay {
  /** Bloom filters must be fetched, so they are tried for some look-ups on some files. */
  private static final int MOST_LOOK_UPS = 32;

  private static final int MOST_FILES = 8;

  private Replay() {}

  /** The bytes of all its runs. */
  public static double bytes(LakeTable table, List<TableFile> files, Workload log) {
    if (files.isEmpty()) {
      return 0;
    }
    Blocks blocks = Blocks.of(table, files);
    // An old version's files may be of an earlier partitioning.
    Set<PartitionSpec> specs = files.stream().map(TableFile::spec).collect(toSet());
    PartitionSpec spec = specs.size() == 1 ? files.get(0).spec() : table.spec();
    Map<Boolean, List<Query>> byUse =
        log.inBytes(spec, blocks.sizes()).stream()
            .filter(query -> query.weight() > 0)
            .collect(
                Collectors.partitioningBy(
                    query -> new FilePruner(table, query.filter()).usesBloomFilters()));
    List<Query> lookUps = requireNonNull(byUse.get(true));
    return TableFile.rows(files)
        * (perRow(blocks, requireNonNull(byUse.get(false)))
            + perRow(blocks, lookUps) * passingBloomFilters(table, files, lookUps));
  }

  private static double perRow(Blocks blocks, List<Query> queries) {
    return queries.stream().mapToDouble(Query::weight).sum() * blocks.share(queries).rowGroups();
  }

  private static double passingBloomFilters(
      LakeTable table, List<TableFile> files, List<Query> lookUps) {
    double probed = 0;
    double passed = 0;
    for (Query query : Digest.atMost(lookUps, MOST_LOOK_UPS)) {
      FilePruner pruner = new FilePruner(table, query.filter());
      List<TableFile> opened = pruner.afterBounds(pruner.afterPartitions(files));
      List<TableFile> some = TableSample.spread(opened, MOST_FILES);
      for (TableFile file : some) {
        ParquetFile footer = table.footer(file).orElse(null);
        if (footer != null) {
          double weight = query.weight() * opened.size() / some.size();
          probed += weight * rows(pruner.groups(file, footer, false));
          passed += weight * rows(pruner.groups(file, footer, true));
        }
      }
    }
    return probed == 0 ? 1 : passed / probed;
  }

  private static long rows(List<ParquetFile.Group> groups) {
    return groups.stream().mapToLong(ParquetFile.Group::rows).sum();
  }
}
