package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.failure;

import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file's bytes, wherever it lies. */
public interface ByteSource {
  String name();

  long length();

  byte[] read(long offset, int length) throws IOException;

  /** Copies a range to the end of a file being written. */
  default void copy(long offset, long length, FileChannel out) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(read(offset, Math.toIntExact(length)));
    while (bytes.hasRemaining()) {
      out.write(bytes);
    }
  }

  /** A file on this machine. */
  record Local(Path path) implements ByteSource {
    @Override
    public String name() {
      return path.toString();
    }

    @Override
    public long length() {
      try {
        return Files.size(path);
      } catch (IOException e) {
        throw failure("Cannot read " + path, e);
      }
    }

    @Override
    public byte[] read(long offset, int length) throws IOException {
      try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
        byte[] bytes = new byte[length];
        file.seek(offset);
        file.readFully(bytes);
        return bytes;
      }
    }

    @Override
    public void copy(long offset, long length, FileChannel out) throws IOException {
      try (FileChannel in = FileChannel.open(path)) {
        for (long done = 0; done < length; ) {
          long moved = in.transferTo(offset + done, length - done, out);
          if (moved <= 0) {
            throw new EOFException(path + " ends early");
          }
          done += moved;
        }
      }
    }
  }
}
