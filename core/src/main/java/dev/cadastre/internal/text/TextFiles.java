package dev.cadastre.internal.text;

import dev.cadastre.CadastreException;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Decodes text files as people save them: gzipped or not, in UTF-8, UTF-16 or Windows-1252. */
public final class TextFiles {
  public static final Charset WINDOWS_1252 = Charset.forName("windows-1252");

  private static final int BUFFER = 1 << 16;
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 16;

  private TextFiles() {}

  /**
   * The whole text of a file, without its byte-order mark. Line ends stay as they are.
   *
   * @param maxBytes the most that the file may hold once it is unzipped
   */
  public static String read(Path file, long maxBytes) {
    try (InputStream in = open(file)) {
      int limit = (int) Math.min(maxBytes, LONGEST_ARRAY);
      byte[] bytes = in.readNBytes(limit + 1);
      if (bytes.length > limit) {
        throw CadastreException.badInput(
            file + " holds more than " + Units.bytes(limit) + " of text. Split or shorten it.");
      }
      Optional<Charset> wide = wideEncoding(bytes);
      String text =
          wide.isPresent()
              ? wide.get().newDecoder().decode(ByteBuffer.wrap(bytes)).toString()
              : decodeNarrow(bytes);
      return text.startsWith("\uFEFF") ? text.substring(1) : text;
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** The bytes of a file, unzipped if its content, whatever its name, is gzip. */
  public static InputStream open(Path file) throws IOException {
    // Unlike Files.newInputStream, this also reads pipes, such as /dev/stdin.
    InputStream in = new BufferedInputStream(new FileInputStream(file.toFile()), BUFFER);
    try {
      in.mark(2);
      boolean gzip = in.read() == 0x1f && in.read() == 0x8b;
      in.reset();
      return gzip ? new GZIPInputStream(in, BUFFER) : in;
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }

  /** UTF-16 or UTF-32, told from a byte-order mark or from where the first zero bytes fall. */
  public static Optional<Charset> wideEncoding(byte[] start) {
    String mark = HexFormat.of().formatHex(start, 0, Math.min(start.length, 4));
    if (mark.equals("fffe0000") || mark.equals("0000feff")) {
      return Optional.of(Charset.forName(mark.startsWith("ff") ? "UTF-32LE" : "UTF-32BE"));
    } else if (mark.startsWith("fffe") || mark.matches("(?!00)..00(?!00)..00")) {
      return Optional.of(StandardCharsets.UTF_16LE);
    } else if (mark.startsWith("feff") || mark.matches("00(?!00)..00(?!00)..")) {
      return Optional.of(StandardCharsets.UTF_16BE);
    }
    return Optional.empty();
  }

  /** Says why a file could not be read, in the user's terms. */
  public static CadastreException unreadable(Path file, IOException error) {
    if (Files.notExists(file)) {
      return CadastreException.badInput("There is no file " + file + ".");
    } else if (Files.isDirectory(file)) {
      return CadastreException.badInput(file + " is a folder. Name a file.");
    } else if (error instanceof EOFException || error instanceof ZipException) {
      return CadastreException.badInput(
          file + " is damaged: its gzip data is cut short or corrupt. Fetch it again.");
    } else if (error instanceof CharacterCodingException) {
      return CadastreException.badInput(
          file + " is damaged, or mixes text encodings. Save it again as UTF-8.");
    }
    return CadastreException.failure("Cannot read " + file, error);
  }

  /** UTF-8, taking any other byte as Windows-1252: logs are often pasted together from both. */
  private static String decodeNarrow(byte[] bytes) {
    CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    CharBuffer out = CharBuffer.allocate(bytes.length);
    for (CoderResult result = decoder.decode(in, out, true);
        result.isError();
        result = decoder.decode(in, out, true)) {
      out.put(new String(new byte[] {in.get()}, WINDOWS_1252));
    }
    return out.flip().toString();
  }

  /** The text without surrounding spaces, no-break ones included. */
  public static String strip(String text) {
    int start = 0;
    int end = text.length();
    while (start < end && isSpace(text.charAt(start))) {
      start++;
    }
    while (end > start && isSpace(text.charAt(end - 1))) {
      end--;
    }
    return text.substring(start, end);
  }

  private static boolean isSpace(char character) {
    return Character.isWhitespace(character) || Character.isSpaceChar(character);
  }
}
