package dev.cadastre.internal.table;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs transfers side by side. They wait on disks and networks, so there are more than cores. */
public final class Parallel {
  private static final int THREADS = 8;

  private Parallel() {}

  /** The results in order. A failure is thrown once all the work that had begun has ended. */
  public static <T, R> List<R> map(List<T> items, Function<T, R> work) {
    if (items.size() <= 1) {
      return items.stream().map(work).toList();
    }
    AtomicInteger next = new AtomicInteger();
    AtomicReferenceArray<R> results = new AtomicReferenceArray<>(items.size());
    Runnable worker =
        () -> {
          try {
            for (int i = next.getAndIncrement(); i < items.size(); i = next.getAndIncrement()) {
              results.set(i, work.apply(items.get(i)));
            }
          } finally {
            next.set(items.size());
          }
        };
    join(
        CompletableFuture.allOf(
            Stream.generate(() -> CompletableFuture.runAsync(worker, Parallel::start))
                .limit(Math.min(THREADS, items.size()))
                .toArray(CompletableFuture<?>[]::new)));
    return IntStream.range(0, items.size()).mapToObj(results::get).toList();
  }

  public static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, Parallel::start);
  }

  /** Waits for a result, and throws a failure as it was thrown. */
  public static <T> T join(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Threads for transfers. They end when idle, so nothing has to close them. */
  static Executor pool() {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            THREADS, THREADS, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Parallel::thread);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private static void start(Runnable work) {
    thread(work).start();
  }

  private static Thread thread(Runnable work) {
    Thread thread = new Thread(work, "cadastre-worker");
    thread.setDaemon(true);
    return thread;
  }
}
