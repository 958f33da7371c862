package dev.cadastre.spark;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.jspecify.annotations.Nullable;

/**
 * Spark as the independent reader and writer of a warehouse. All tests share one local Spark, which
 * starts on first use; each instance has a session of its own, whose default catalog is the
 * warehouse's SQLite catalog.
 */
final class SharedSpark {
  private static @Nullable SparkSession root;

  private final SparkSession session;

  private SharedSpark(SparkSession session) {
    this.session = session;
  }

  /** Spark on the tables that Cadastre keeps in {@code warehouse}, by the same names. */
  static SharedSpark on(Path warehouse) {
    SparkSession session = root().newSession();
    String catalog = "spark.sql.catalog.cadastre";
    session.conf().set(catalog, "org.apache.iceberg.spark.SparkCatalog");
    Map.of(
            "type", "jdbc",
            "uri", "jdbc:sqlite:" + warehouse.resolve("catalog.db"),
            "warehouse", warehouse.toString(),
            "jdbc.schema-version", "V1",
            "jdbc.busy_timeout", "30000",
            "default-namespace", "default",
            "cache-enabled", "false")
        .forEach((key, value) -> session.conf().set(catalog + "." + key, value));
    session.conf().set("spark.sql.defaultCatalog", "cadastre");
    return new SharedSpark(session);
  }

  /** A session for Delta tables, which are named by their folders. */
  static SharedSpark forDelta() {
    SparkSession session = root().newSession();
    session
        .conf()
        .set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
    session.conf().set("spark.databricks.delta.snapshotPartitions", 1);
    session.conf().set("spark.sql.shuffle.partitions", 1);
    session.conf().set("spark.sql.adaptive.enabled", false);
    session.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    session.conf().set("spark.sql.sources.parallelPartitionDiscovery.parallelism", 1);
    return new SharedSpark(session);
  }

  /** The session, made the active one, since Iceberg's procedures look it up. */
  SparkSession session() {
    SparkSession.setActiveSession(session);
    return session;
  }

  /** Runs a statement and returns its rows. Dates and times come as {@code java.time} values. */
  List<List<Object>> sql(String statement) {
    return session().sql(statement).collectAsList().stream().map(SharedSpark::values).toList();
  }

  /** The first value of the first row, as a number. */
  long count(String query) {
    return ((Number) sql(query).get(0).get(0)).longValue();
  }

  /** How many data files Spark's own planner keeps for a query. */
  long filesPlanned(String query) {
    var plan = session().sql(query).queryExecution().sparkPlan();
    long files = 0;
    for (var leaf : scala.jdk.javaapi.CollectionConverters.asJava(plan.collectLeaves())) {
      if (leaf instanceof BatchScanExec scan) {
        // Planning is lazy, and fills in the metrics.
        scan.inputPartitions();
        files +=
            Arrays.stream(scan.scan().reportDriverMetrics())
                .filter(metric -> metric.name().equals("resultDataFiles"))
                .mapToLong(metric -> metric.value())
                .sum();
      }
    }
    return files;
  }

  private static List<Object> values(Row row) {
    return IntStream.range(0, row.size()).mapToObj(row::get).toList();
  }

  private static synchronized SparkSession root() {
    if (root == null) {
      root =
          SparkSession.builder()
              .master("local[2]")
              .config("spark.driver.host", "127.0.0.1")
              .config("spark.driver.bindAddress", "127.0.0.1")
              .config("spark.ui.enabled", false)
              .config("spark.sql.shuffle.partitions", 2)
              .config("spark.sql.session.timeZone", "UTC")
              .config("spark.sql.datetime.java8API.enabled", true)
              // Compiling each query would take longer than running it on so few rows.
              .config("spark.sql.codegen.wholeStage", false)
              .config("spark.sql.artifact.isolation.enabled", false)
              .config(
                  "spark.sql.warehouse.dir", Path.of("target/spark-warehouse").toUri().toString())
              .config(
                  "spark.sql.extensions",
                  "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,io.delta.sql.DeltaSparkSessionExtension")
              .getOrCreate();
    }
    return root;
  }
}
