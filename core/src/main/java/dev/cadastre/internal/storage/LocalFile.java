package dev.cadastre.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.text.Folders;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/** A local file for Iceberg, without Hadoop. Closing a written one syncs it. */
record LocalFile(String location, Path path) implements InputFile, OutputFile {
  @Override
  public long getLength() {
    try {
      return Files.size(path);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  @Override
  public boolean exists() {
    return Files.exists(path);
  }

  @Override
  public SeekableInputStream newStream() {
    if (Files.notExists(path)) {
      throw unreadable(new NoSuchFileException(location));
    }
    return org.apache.iceberg.Files.localInput(path.toFile()).newStream();
  }

  @Override
  public PositionOutputStream create() {
    if (exists()) {
      throw new AlreadyExistsException("%s already exists", location);
    }
    return createOrOverwrite();
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    try {
      Path folder = requireNonNull(path.toAbsolutePath().getParent());
      Folders.createDurably(folder);
      return new Synced(new FileOutputStream(path.toFile()), folder);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + path, e);
    }
  }

  @Override
  public InputFile toInputFile() {
    return this;
  }

  private RuntimeException unreadable(IOException cause) {
    return cause instanceof NoSuchFileException
        ? new NotFoundException(cause, "The file %s is missing", location)
        : new UncheckedIOException("Cannot read " + path, cause);
  }

  private static final class Synced extends PositionOutputStream {
    private final FileOutputStream file;
    private final OutputStream buffered;
    private final Path folder;
    private long position;
    private boolean closed;

    Synced(FileOutputStream file, Path folder) {
      this.file = file;
      this.buffered = new BufferedOutputStream(file);
      this.folder = folder;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int value) throws IOException {
      buffered.write(value);
      position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      buffered.write(bytes, offset, length);
      position += length;
    }

    @Override
    public void close() throws IOException {
      if (!closed) {
        closed = true;
        try (file) {
          buffered.flush();
          file.getFD().sync();
          Folders.sync(folder);
        }
      }
    }
  }
}
