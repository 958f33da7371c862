package dev.cadastre.spark.internal.log;

import static scala.jdk.javaapi.CollectionConverters.asJava;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows an application's events, and logs each execution when it ends. */
public final class Recorder extends SparkListener {
  public static final String FOLDER = "spark.cadastre.queryLog.dir";
  public static final String FLUSH_INTERVAL = "spark.cadastre.queryLog.flushInterval";

  private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);
  private static final int FORMAT_VERSION = 1;
  private static final Duration DEFAULT_INTERVAL = Duration.ofMinutes(1);

  /** Spark drops events under load, so the end of a stage or an execution may never be seen. */
  private static final int MOST_OPEN = 10_000;

  private static final Set<SparkContext> ATTACHED = Collections.newSetFromMap(new WeakHashMap<>());

  private final SparkContext context;
  private final Outbox outbox = new Outbox();
  private final Statements statements = new Statements();
  private final Map<Integer, Long> executionOfStage = new LinkedHashMap<>();
  private final Map<Long, Long> bytesOfExecution = new LinkedHashMap<>();
  private boolean warned;

  private Recorder(SparkContext context) {
    this.context = context;
  }

  /** Starts to follow the running application, once. */
  public static synchronized void attach() {
    try {
      scala.Option<SparkContext> active = org.apache.spark.SparkContext$.MODULE$.getActive();
      if (active.isDefined() && ATTACHED.add(active.get())) {
        active.get().addSparkListener(new Recorder(active.get()));
      }
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("Cadastre cannot log the queries of this version of Spark.", e);
    }
  }

  @Override
  public void onJobStart(SparkListenerJobStart job) {
    String id =
        job.properties() == null
            ? ""
            : job.properties().getProperty(SQLExecution.EXECUTION_ID_KEY(), "");
    if (id.matches("\\d{1,18}")) {
      asJava(job.stageInfos())
          .forEach(stage -> executionOfStage.put(stage.stageId(), Long.valueOf(id)));
      trim(executionOfStage);
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted stage) {
    Long execution = executionOfStage.remove(stage.stageInfo().stageId());
    if (execution != null && stage.stageInfo().taskMetrics() != null) {
      bytesOfExecution.merge(
          execution, stage.stageInfo().taskMetrics().inputMetrics().bytesRead(), Long::sum);
      trim(bytesOfExecution);
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionEnd end) {
      try {
        record(end);
      } catch (Exception | LinkageError | StackOverflowError | AssertionError e) {
        // Spark stops the whole application when a listener throws one of these errors.
        outbox.countLost();
        if (!warned) {
          LOG.warn("Cadastre could not log a query. Further ones are only counted.", e);
        }
        warned = true;
      }
    }
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    outbox.close();
  }

  private void record(SparkListenerSQLExecutionEnd end) {
    Long bytes = bytesOfExecution.remove(end.executionId());
    QueryExecution query = end.qe();
    String folder = query == null ? "" : setting(query, FOLDER);
    if (folder.isEmpty()) {
      return;
    }
    boolean failed = end.executionFailure().isDefined();
    long millis = TimeUnit.NANOSECONDS.toMillis(end.duration());
    for (Statements.Statement statement :
        failed ? statements.ofFailed(query) : statements.of(query)) {
      ObjectNode line =
          JsonNodeFactory.instance
              .objectNode()
              .put("format_version", FORMAT_VERSION)
              .put("query", statement.sql())
              .put("start_time", Instant.ofEpochMilli(end.time() - millis).toString())
              .put("duration_ms", millis)
              .put("status", failed ? "FAILED" : "FINISHED")
              .put("application_id", context.applicationId())
              .put("execution_id", end.executionId());
      if (statement.readsAllInput() && bytes != null && bytes > 0) {
        line.put("read_bytes", bytes);
      }
      outbox.add(
          folder, () -> query.sparkSession().sessionState().newHadoopConf(), line, interval(query));
    }
  }

  private static Duration interval(QueryExecution query) {
    String interval = setting(query, FLUSH_INTERVAL);
    try {
      return interval.isEmpty()
          ? DEFAULT_INTERVAL
          : Duration.ofMillis(
              JavaUtils.timeStringAs(
                  interval.matches("\\d+") ? interval + "s" : interval, TimeUnit.MILLISECONDS));
    } catch (NumberFormatException e) {
      LOG.warn(
          "{} is '{}', and not a time such as 30s. One minute is used.", FLUSH_INTERVAL, interval);
      return DEFAULT_INTERVAL;
    }
  }

  private static String setting(QueryExecution query, String key) {
    return query.sparkSession().sessionState().conf().getConfString(key, "").strip();
  }

  private static void trim(Map<?, ?> oldestFirst) {
    while (oldestFirst.size() > MOST_OPEN) {
      oldestFirst.remove(oldestFirst.keySet().iterator().next());
    }
  }
}
