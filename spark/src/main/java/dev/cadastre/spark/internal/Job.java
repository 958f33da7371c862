package dev.cadastre.spark.internal;

import dev.cadastre.Settings;
import dev.cadastre.internal.session.Host;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.WritableTable;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.function.Function;
import org.apache.iceberg.util.SerializationUtil;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/**
 * What an executor needs to work on a table without its catalog.
 *
 * @param memory the bytes that each task's DuckDB may use
 */
record Job(WritableTable.Portable table, long memory, int threads) implements Serializable {
  private static final long DEFAULT_MEMORY = 1L << 30;

  static Job of(LakeTable table, SparkSession spark) {
    long memory = table.host().settings().memory();
    return new Job(
        table.forWriting().portable(),
        memory > 0 ? memory : DEFAULT_MEMORY,
        spark.sparkContext().getConf().getInt("spark.task.cpus", 1));
  }

  /** A workspace whose files all lie in Spark's own local folder. */
  Host host() {
    Path local = Path.of(Utils.getLocalDir(SparkEnv.get().conf()));
    Host host =
        new Host(new Settings().warehouse(local.resolve("cadastre")).scratch(local).memory(memory));
    host.duck().execute("SET threads = " + threads);
    return host;
  }

  /**
   * Runs work on the table. Its result travels as Java's bytes, whichever serializer Spark is set
   * to.
   */
  byte[] run(Function<LakeTable, Serializable> work) {
    try (Host host = host()) {
      return SerializationUtil.serializeToBytes(work.apply(table.open(host)));
    }
  }
}
