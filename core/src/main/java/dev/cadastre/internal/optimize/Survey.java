package dev.cadastre.internal.optimize;

import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.layout.learn.CostModel;
import dev.cadastre.internal.layout.learn.Router;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.write.FileWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;

/**
 * A sample of a table, with the sizes that its target means in rows.
 *
 * @param sample not yet in partitions
 */
public record Survey(LakeTable table, Sample sample, Sizes sizes, double bytesPerRow) {
  private static final int TRIAL_FILES = 4;

  public static Survey of(
      LakeTable table, List<TableFile> files, Collection<Integer> columns, Target target) {
    Host host = table.host();
    host.listener().progress("Sampling " + table.name(), 0.02);
    Set<Integer> ids = new LinkedHashSet<>(columns);
    table.spec().fields().forEach(field -> ids.add(field.sourceId()));
    long listed = TableFile.rows(files);
    double bytesPerRow = (double) Math.max(1, TableFile.bytes(files)) / Math.max(1, listed);
    // Files that others wrote, or tiny ones, say little about the size of ours.
    if (target.rows() == 0
        && !files.isEmpty()
        && files.stream().allMatch(file -> Locations.isLocal(file.location()))) {
      List<TableFile> some =
          files.stream()
              .sorted(Comparator.<TableFile>comparingLong(TableFile::bytes).reversed())
              .limit(listed / files.size() > 8192 ? TRIAL_FILES : 256)
              .toList();
      bytesPerRow =
          new FileWriter(
                  host.duck(),
                  table.schema(),
                  new Props(table.properties()).encoding(table.schema()),
                  Listener.SILENT)
              .bytesPerRow(table.scan(some, table.schema().columns(), Filter.all()));
    }
    long size = Target.sampleSize(target.sizes(bytesPerRow, listed), listed);
    Sample sample =
        table.supports(Feature.REWRITES)
            ? Rewriter.of(host).sample(table, files, ids, size)
            : TableSample.draw(table, files, ids, size);
    sample.checking(host.duck()::checkCancelled);
    return new Survey(table, sample, target.sizes(bytesPerRow, sample.rows()), bytesPerRow);
  }

  public Sample in(PartitionSpec spec) {
    return TableSample.partitioned(sample, spec, table.schema());
  }

  /** A declared layout with its cuts, and what a log would read under it. */
  public Choice forecast(Layout layout, PartitionSpec spec, List<Query> log) {
    Sample partitioned = in(spec);
    Layout cut = Router.extend(layout.withTree(Node.leaf()), "", partitioned, sizes);
    Routing routing = Router.route(cut, "", partitioned, sizes);
    return new Choice(cut, routing, CostModel.predict(log, partitioned, routing), List.of());
  }

  /** Look-ups of one value of one key, which stand in where no queries are known. */
  public List<Query> lookUps(List<Key> keys) {
    List<Query> queries = new ArrayList<>();
    for (Key key : keys) {
      List<Object> values =
          sample.has(key.column())
              ? sample.values(key.column()).stream().<Object>flatMap(Stream::ofNullable).toList()
              : List.of();
      TableSample.spread(values, 64)
          .forEach(
              value ->
                  queries.add(
                      new Query(
                          new Filter.Compare(key.column(), Filter.Operator.EQUAL, value), 2)));
    }
    return queries;
  }
}
