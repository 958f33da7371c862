package dev.cadastre.internal.storage;

import dev.cadastre.internal.parquet.ByteSource;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import java.io.IOException;
import java.nio.channels.FileChannel;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/** An object in remote storage, read in whole ranges that are counted and tried again. */
public record RemoteFile(InputFile object, Traffic traffic) implements InputFile, ByteSource {
  private static final int ATTEMPTS = 5;
  private static final int WINDOW = 8 << 20;

  @Override
  public String name() {
    return object.location();
  }

  @Override
  public String location() {
    return object.location();
  }

  @Override
  public long length() {
    return object.getLength();
  }

  @Override
  public long getLength() {
    return object.getLength();
  }

  @Override
  public boolean exists() {
    traffic.add(1, 0, 0);
    return object.exists();
  }

  @Override
  public byte[] read(long offset, int length) throws IOException {
    byte[] bytes = new byte[length];
    if (length == 0) {
      return bytes;
    }
    try {
      // The client retries a request, but not a body that breaks off.
      Failsafe.with(
              RetryPolicy.builder().handle(IOException.class).withMaxAttempts(ATTEMPTS).build())
          .run(() -> fill(bytes, offset));
      return bytes;
    } catch (FailsafeException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
    }
  }

  private void fill(byte[] bytes, long offset) throws IOException {
    traffic.add(1, bytes.length, 0);
    try (SeekableInputStream in = object.newStream()) {
      if (in instanceof RangeReadable ranges) {
        ranges.readFully(offset, bytes, 0, bytes.length);
      } else {
        in.seek(offset);
        IOUtil.readFully(in, bytes, 0, bytes.length);
      }
    }
  }

  @Override
  public void copy(long offset, long length, FileChannel out) throws IOException {
    for (long done = 0; done < length; done += 4L * WINDOW) {
      ByteSource.super.copy(offset + done, Math.min(4L * WINDOW, length - done), out);
    }
  }

  @Override
  public SeekableInputStream newStream() {
    return new Windowed();
  }

  /** Manifests are read in many small steps, which must not each become a request. */
  private final class Windowed extends SeekableInputStream {
    private byte[] window = {};
    private long start;
    private long position;

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void seek(long target) {
      position = target;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int wanted) throws IOException {
      if (position >= length()) {
        return wanted == 0 ? 0 : -1;
      } else if (position < start || position >= start + window.length) {
        start = position;
        window = RemoteFile.this.read(start, (int) Math.min(WINDOW, length() - start));
      }
      int count = (int) Math.min(wanted, start + window.length - position);
      System.arraycopy(window, (int) (position - start), into, offset, count);
      position += count;
      return count;
    }
  }
}
