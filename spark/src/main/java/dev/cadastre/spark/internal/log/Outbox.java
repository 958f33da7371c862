package dev.cadastre.spark.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds a bounded number of lines, which a thread of its own writes to their folders. */
final class Outbox {
  static final int MOST_BYTES = 16 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
  private static final int FILE_BYTES = 2 << 20;
  private static final int MOST_FOLDERS = 64;
  private static final Duration RETRY = Duration.ofMinutes(1);
  private static final Duration LONGEST_STOP = Duration.ofSeconds(10);

  private final ScheduledExecutorService writer =
      Executors.newSingleThreadScheduledExecutor(
          work -> {
            Thread thread = new Thread(work, "cadastre-query-log");
            thread.setDaemon(true);
            return thread;
          });
  private final Map<String, Batch> waiting = new HashMap<>();

  /** Of the lines that wait and those being written. */
  private long heldBytes;

  private long lost;

  private static final class Batch {
    private final Configuration hadoop;
    private final List<byte[]> lines = new ArrayList<>();
    private long bytes;

    Batch(Configuration hadoop) {
      this.hadoop = hadoop;
    }
  }

  /** Never waits for storage. A line that finds no room is counted in the next one that does. */
  synchronized void add(
      String folder, Supplier<Configuration> hadoop, ObjectNode record, Duration interval) {
    if (lost > 0) {
      record.put("lost_before", lost);
    }
    byte[] line = (record + "\n").getBytes(UTF_8);
    Batch batch = waiting.get(folder);
    if (heldBytes + line.length > MOST_BYTES || (batch == null && waiting.size() >= MOST_FOLDERS)) {
      if (lost++ == 0) {
        LOG.warn(
            "Cadastre's query log is full, and drops queries until {} can be written.", folder);
      }
      return;
    }
    if (batch == null) {
      batch = new Batch(hadoop.get());
      waiting.put(folder, batch);
      writeAfter(interval, folder);
    }
    if (batch.bytes < FILE_BYTES && batch.bytes + line.length >= FILE_BYTES) {
      writeAfter(Duration.ZERO, folder);
    }
    batch.lines.add(line);
    batch.bytes += line.length;
    heldBytes += line.length;
    lost = 0;
  }

  synchronized void countLost() {
    lost++;
  }

  /** Writes all that waits, but does not let slow storage hold up the application's end. */
  void close() {
    try {
      writer
          .submit(() -> folders().forEach(this::write))
          .get(LONGEST_STOP.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException | RejectedExecutionException e) {
      LOG.warn("Cadastre could not write the end of its query log.", e);
    }
    writer.shutdownNow();
    synchronized (this) {
      long missing = lost + waiting.values().stream().mapToLong(batch -> batch.lines.size()).sum();
      if (missing > 0) {
        LOG.warn("The last {} statements are missing from Cadastre's query log.", missing);
      }
    }
  }

  private synchronized List<String> folders() {
    return List.copyOf(waiting.keySet());
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failure.
  private void writeAfter(Duration delay, String folder) {
    if (!writer.isShutdown()) {
      writer.schedule(() -> write(folder), delay.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  private void write(String folder) {
    Batch batch;
    synchronized (this) {
      batch = waiting.remove(folder);
    }
    if (batch == null) {
      return;
    }
    try {
      publish(folder, batch);
      synchronized (this) {
        heldBytes -= batch.bytes;
      }
    } catch (IOException | RuntimeException | LinkageError e) {
      LOG.warn(
          "Cadastre cannot write its query log to {}, and will try again: {}",
          folder,
          e.toString());
      putBack(folder, batch);
    }
  }

  private synchronized void putBack(String folder, Batch batch) {
    Batch newer = waiting.put(folder, batch);
    if (newer == null) {
      writeAfter(RETRY, folder);
    } else {
      batch.lines.addAll(newer.lines);
      batch.bytes += newer.bytes;
    }
  }

  /** Readers skip names that start with a dot, so they never see a part of a file. */
  private static void publish(String folder, Batch batch) throws IOException {
    Path day = new Path(folder, LocalDate.now(ZoneOffset.UTC).toString());
    String name = "spark-" + UUID.randomUUID() + ".jsonl";
    Path hidden = new Path(day, "." + name + ".tmp");
    FileSystem files = day.getFileSystem(batch.hadoop);
    boolean published = false;
    try {
      try (OutputStream out = files.create(hidden, false)) {
        for (byte[] line : batch.lines) {
          out.write(line);
        }
      }
      published = files.rename(hidden, new Path(day, name));
    } finally {
      if (!published) {
        files.delete(hidden, false);
      }
    }
    if (!published) {
      throw new IOException(hidden + " could not be renamed");
    }
  }
}
