package dev.cadastre.internal.engine;

import dev.cadastre.Listener;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;

/** Reports the progress of work that blocks its own thread, such as one long statement. */
public final class Ticker {
  private static final long MILLISECONDS = 250;

  private Ticker() {}

  /**
   * Reports a step now, and then from another thread until the scope is closed. No report follows
   * the closing.
   */
  public static Duck.Scope start(Listener listener, String step, DoubleSupplier done) {
    if (listener.equals(Listener.SILENT)) {
      return () -> {};
    }
    listener.progress(step, done.getAsDouble());
    CountDownLatch closed = new CountDownLatch(1);
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                while (!closed.await(MILLISECONDS, TimeUnit.MILLISECONDS)) {
                  listener.progress(step, done.getAsDouble());
                }
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              } finally {
                ended.complete(true);
              }
            },
            "cadastre-progress");
    thread.setDaemon(true);
    thread.start();
    return () -> {
      closed.countDown();
      ended.join();
    };
  }
}
