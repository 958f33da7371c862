package dev.cadastre.spark;

import dev.cadastre.spark.internal.log.Recorder;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.util.QueryExecutionListener;

/**
 * Writes what each Spark query asks of its tables to a folder, which {@code --queries} reads.
 *
 * <pre>
 * spark.sql.queryExecutionListeners  dev.cadastre.spark.QueryLogListener
 * spark.cadastre.queryLog.dir        s3a://lake/query-log
 * </pre>
 */
public final class QueryLogListener implements QueryExecutionListener {
  /** The setting for the folder, a local or Hadoop path. A session without it is not logged. */
  public static final String FOLDER = Recorder.FOLDER;

  /** The setting for the longest time that a query waits to be written, such as {@code 5min}. */
  public static final String FLUSH_INTERVAL = Recorder.FLUSH_INTERVAL;

  /** Spark makes one for each session. All those of an application share one log. */
  public QueryLogListener() {
    Recorder.attach();
  }

  /** Does nothing: the log follows the application's events, which also tell the bytes read. */
  @Override
  public void onSuccess(String action, QueryExecution query, long nanoseconds) {}

  /** Does nothing, like {@link #onSuccess}. */
  @Override
  public void onFailure(String action, QueryExecution query, Exception failure) {}
}
