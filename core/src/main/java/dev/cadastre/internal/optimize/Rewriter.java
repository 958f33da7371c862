package dev.cadastre.internal.optimize;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.scan.TableSample;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.state.Placement;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.write.Arrangement;
import java.util.Collection;
import java.util.List;
import java.util.ServiceLoader;
import org.apache.iceberg.Schema;

/** Runs one group of a plan, and commits nothing. */
public interface Rewriter {
  /** Offers an engine beyond this machine, through {@link ServiceLoader}. */
  interface Provider {
    Rewriter open(String master);
  }

  /** Writes the group's live rows as new files, having checked them against those read. */
  TableWriter.Written rewrite(LakeTable table, StoredLayout stored, Group group);

  /** A sample of some columns, of about {@code size} rows. */
  default Sample sample(
      LakeTable table, List<TableFile> files, Collection<Integer> columns, long size) {
    return TableSample.draw(table, files, columns, size);
  }

  static Rewriter of(Host host) {
    return host.settings()
        .spark()
        .map(
            master ->
                ServiceLoader.load(Provider.class, Rewriter.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(
                        () ->
                            badInput(
                                "--engine spark needs Spark. Set SPARK_HOME and CADASTRE_SPARK_JAR, or use spark-submit; see docs/spark.md."))
                    .open(master))
        .orElse(Rewriter::embedded);
  }

  /** Rewrites on this machine's DuckDB. */
  static TableWriter.Written embedded(LakeTable table, StoredLayout stored, Group group) {
    Schema schema = table.rewriteSchema();
    Rows rows = table.rows(group.files(), schema.columns());
    TableWriter writer = new TableWriter(table, stored);
    if (group.kind() == Group.Kind.PURGE) {
      return new TableWriter.Written(
          writer.replace(group.files(), rows, schema), stored.layout(), Checksum.EMPTY);
    }
    Arrangement arrangement =
        new Arrangement(
            List.of(),
            group.startingLayout(stored.layout()),
            group.region(),
            stored.target(),
            table.spec().isUnpartitioned(),
            group.routing());
    long mostPartitions =
        group.kind() == Group.Kind.REPARTITION
            ? table.host().session().number(Session.Setting.MAX_PARTITIONS)
            : Long.MAX_VALUE;
    return writer.write(
        rows,
        schema,
        arrangement,
        new Placement(stored.stamp(), "", Layout.newId()),
        mostPartitions);
  }
}
