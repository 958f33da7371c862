package dev.cadastre.spark.internal;

import dev.cadastre.Settings;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Workspace;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.function.Function;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.SerializationUtil;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/**
 * What an executor needs to work on a table without its catalog.
 *
 * @param memory the bytes that each task's DuckDB may use
 */
record Job(String name, String metadataJson, FileIO io, long memory, int threads)
    implements Serializable {
  private static final long DEFAULT_MEMORY = 1L << 30;

  static Job of(IcebergTable table, SparkSession spark) {
    long memory = table.workspace().settings().memory();
    return new Job(
        table.name().name(),
        TableMetadataParser.toJson(table.metadata()),
        table.iceberg().io(),
        memory > 0 ? memory : DEFAULT_MEMORY,
        spark.sparkContext().getConf().getInt("spark.task.cpus", 1));
  }

  /** A workspace whose files all lie in Spark's own local folder. */
  Workspace workspace() {
    Path local = Path.of(Utils.getLocalDir(SparkEnv.get().conf()));
    Workspace workspace =
        new Workspace(
            new Settings().warehouse(local.resolve("cadastre")).scratch(local).memory(memory));
    workspace.duck().execute("SET threads = " + threads);
    return workspace;
  }

  IcebergTable table(Workspace workspace) {
    TableMetadata metadata = TableMetadataParser.fromJson(metadataJson);
    StaticTableOperations operations =
        new StaticTableOperations(
            metadata,
            io,
            LocationProviders.locationsFor(metadata.location(), metadata.properties()));
    return new IcebergTable(
        workspace, new TableName("", name), new BaseTable(operations, name), null);
  }

  /**
   * Runs work on the table. Its result travels as Java's bytes, whichever serializer Spark is set
   * to.
   */
  byte[] run(Function<IcebergTable, Serializable> work) {
    try (Workspace workspace = workspace()) {
      return SerializationUtil.serializeToBytes(work.apply(table(workspace)));
    }
  }
}
