package dev.cadastre.internal.optimize;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.Arrangement;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Sample;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Placement;
import dev.cadastre.internal.table.Session;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableSample;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.Workspace;
import java.util.Collection;
import java.util.List;
import java.util.ServiceLoader;
import org.apache.iceberg.Schema;

/** Runs one group of a plan, and commits nothing. */
public interface Rewriter {
  /** Offers an engine beyond this machine, through {@link ServiceLoader}. */
  interface Provider {
    Rewriter open(Workspace workspace, String master);
  }

  /** Writes the group's live rows as new files, having checked them against those read. */
  TableWriter.Written rewrite(IcebergTable table, StoredLayout stored, Group group);

  /** A sample of some columns, of about {@code size} rows. */
  default Sample sample(
      IcebergTable table, List<TableFile> files, Collection<Integer> columns, long size) {
    return TableSample.draw(table.workspace(), table, files, columns, size);
  }

  static Rewriter of(Workspace workspace) {
    return workspace
        .settings()
        .spark()
        .map(
            master ->
                ServiceLoader.load(Provider.class, Rewriter.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(
                        () ->
                            badInput(
                                "--engine spark needs Spark. Set SPARK_HOME and CADASTRE_SPARK_JAR, or use spark-submit; see docs/spark.md."))
                    .open(workspace, master))
        .orElse(Rewriter::embedded);
  }

  /** Rewrites on this machine's DuckDB. */
  static TableWriter.Written embedded(IcebergTable table, StoredLayout stored, Group group) {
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
            ? table.workspace().session().number(Session.Setting.MAX_PARTITIONS)
            : Long.MAX_VALUE;
    return writer.write(
        rows,
        schema,
        arrangement,
        new Placement(stored.stamp(), "", Layout.newId()),
        mostPartitions);
  }
}
