package dev.cadastre.internal.storage;

import dev.cadastre.internal.engine.Parallel;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Uploads or downloads that run in the background, in the order started, while DuckDB works. */
public final class Transfers {
  private final Executor threads = Parallel.pool();
  private final Map<String, CompletableFuture<Path>> started = new ConcurrentHashMap<>();
  private volatile boolean stopping;

  /** Starts to move a location's content, unless that is under way. It gives the local file. */
  void start(String location, Supplier<Path> transfer) {
    Supplier<Path> unlessStopped =
        () -> {
          if (stopping) {
            throw new CancellationException();
          }
          return transfer.get();
        };
    started.computeIfAbsent(location, key -> CompletableFuture.supplyAsync(unlessStopped, threads));
  }

  /** Waits for a location's transfer, if one was started, and forgets it. */
  Optional<Path> await(String location) {
    return Optional.ofNullable(started.remove(location)).map(Parallel::join);
  }

  /** Drops the transfers that have not begun, and waits for the others to end in any way. */
  void stop() {
    stopping = true;
    started.values().forEach(transfer -> transfer.handle((file, failure) -> true).join());
    started.clear();
    stopping = false;
  }
}
