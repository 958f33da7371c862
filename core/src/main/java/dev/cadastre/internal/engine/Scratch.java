package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** A process's own scratch folder. It holds a lock, so that a later run can clear a dead one's. */
public final class Scratch implements AutoCloseable {
  private static final String PREFIX = "cadastre-scratch-";

  /**
   * Closing any channel on a file drops all this process's locks on it, so ours are never tried.
   */
  private static final Set<Path> OURS = ConcurrentHashMap.newKeySet();

  private static final Duration TIME_TO_LOCK = Duration.ofMinutes(1);

  private final Path folder;
  private final FileChannel lock;

  public Scratch(Path parent, Clock clock) {
    try {
      Path root = Files.createDirectories(parent).toAbsolutePath();
      folder =
          Files.createDirectory(
              root.resolve(PREFIX + Long.toHexString(ThreadLocalRandom.current().nextLong())));
      OURS.add(folder);
      if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
      }
      lock =
          FileChannel.open(
              folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      lock.lock();
      try (DirectoryStream<Path> others = Files.newDirectoryStream(root, PREFIX + "*")) {
        others.forEach(other -> clearIfAbandoned(other, clock));
      }
    } catch (IOException e) {
      throw failure("Cannot use the scratch folder " + parent + "; --scratch names another", e);
    }
  }

  public Path folder() {
    return folder;
  }

  private static void clearIfAbandoned(Path other, Clock clock) {
    Path file = other.resolve("lock");
    long age = clock.millis() - file.toFile().lastModified();
    if (OURS.contains(other) || age < TIME_TO_LOCK.toMillis()) {
      return;
    }
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      if (channel.tryLock() != null) {
        Folders.delete(other);
      }
    } catch (IOException | CadastreException | OverlappingFileLockException e) {
      // It is another user's, or someone else is clearing it.
    }
  }

  @Override
  public void close() {
    try (lock) {
      Folders.delete(folder);
    } catch (IOException e) {
      throw failure("Cannot release the scratch folder", e);
    } finally {
      OURS.remove(folder);
    }
  }
}
