package dev.cadastre.internal.storage;

import static dev.cadastre.CadastreException.failure;
import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Parallel;
import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * New files on their way to a table: all arrive durably, or none. An upload starts at once, so it
 * overlaps with making and checking the other files.
 */
public final class Publication implements AutoCloseable {
  private static final long MULTIPART_SIZE = 32L << 20;

  private final Storage storage;
  private final Map<Path, String> locations = new LinkedHashMap<>();
  private final Transfers uploads = new Transfers();
  private boolean finished;

  public Publication(Storage storage) {
    this.storage = storage;
  }

  /** Adds a file that will not change. It stays readable until {@link #finish}. */
  public void add(Path file, String location) {
    locations.put(file, location);
    if (!Locations.isLocal(location)) {
      uploads.start(location, () -> upload(file, location));
    }
  }

  public void finish() {
    Parallel.map(List.copyOf(locations.keySet()), this::deliver);
    finished = true;
  }

  @Override
  public void close() {
    if (!finished) {
      uploads.stop();
      storage.discard(locations.values());
    }
  }

  private String deliver(Path file) {
    String location = requireNonNull(locations.get(file));
    if (uploads.await(location).isPresent()) {
      Folders.delete(file);
      return location;
    }
    try {
      Path target = Locations.path(location).toAbsolutePath();
      Path folder = requireNonNull(target.getParent());
      Folders.createDurably(folder);
      Files.move(file, target);
      Folders.sync(target);
      Folders.sync(folder);
      return location;
    } catch (IOException e) {
      throw failure("Cannot write " + location, e);
    }
  }

  private Path upload(Path file, String location) {
    try (OutputStream out = storage.io().newOutputFile(location).createOrOverwrite()) {
      long size = Files.copy(file, out);
      storage.traffic().add(size < MULTIPART_SIZE * 3 / 2 ? 0 : 2 + size / MULTIPART_SIZE, 0, size);
      return file;
    } catch (IOException e) {
      throw failure("Cannot write " + location, e);
    }
  }
}
