package dev.cadastre.internal.storage;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Locks on local files, which hold between processes and between the threads of one. */
public final class Locks {
  /** A file lock belongs to the whole process, so its threads must take turns by other means. */
  private static final Map<Path, Semaphore> TURNS = new ConcurrentHashMap<>();

  private Locks() {}

  public static <T> T holding(Path file, Supplier<T> work) {
    Duck.Scope lock = take(file, true).orElseThrow();
    try (lock) {
      return work.get();
    }
  }

  /** The lock, or nothing if another holds it and the caller will not wait. */
  public static Optional<Duck.Scope> take(Path file, boolean wait) {
    Folders.create(requireNonNull(file.getParent()));
    Semaphore turn = TURNS.computeIfAbsent(file, key -> new Semaphore(1));
    if (wait) {
      turn.acquireUninterruptibly();
    } else if (!turn.tryAcquire()) {
      return Optional.empty();
    }
    FileChannel channel = null;
    try {
      FileChannel opened =
          FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      channel = opened;
      if ((wait ? opened.lock() : opened.tryLock()) != null) {
        return Optional.of(() -> release(opened, turn));
      }
    } catch (IOException e) {
      release(channel, turn);
      throw failure("Cannot lock " + file, e);
    }
    release(channel, turn);
    return Optional.empty();
  }

  private static void release(@Nullable FileChannel channel, Semaphore turn) {
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      // The lock ends with the process at the latest.
    } finally {
      turn.release();
    }
  }
}
