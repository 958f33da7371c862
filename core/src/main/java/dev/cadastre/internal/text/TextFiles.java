package dev.cadastre.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.cadastre.CadastreException;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.CharConversionException;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.LineNumberReader;
import java.io.Reader;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Decodes text files as people save them: gzipped or not, in UTF-8, UTF-16 or Windows-1252. */
public final class TextFiles {
  public static final Charset WINDOWS_1252 = Charset.forName("windows-1252");

  /** UTF-8's accents and punctuation, runs of accents as in Greek or Cyrillic, and unused bytes. */
  private static final Pattern NOT_WESTERN =
      Pattern.compile(
          "[\\xC2\\xC3][\\x80-\\xBF]|\\xE2[\\x80-\\xBF]{2}|[\\xC0-\\xFF]{4}|[\\x80-\\xFF]{6}|[\\x00\\x81\\x8D\\x8F\\x90\\x9D]");

  private static final int BUFFER = 1 << 16;
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 16;

  /** Content that can be read from its start more than once. */
  public interface Source<T extends Closeable> {
    T open() throws IOException;
  }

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
      Charset charset = encoding(file.toString(), () -> new ByteArrayInputStream(bytes));
      String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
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

  /**
   * The encoding of text for which the user names none. Jackson finds the form of Unicode, and what
   * is not valid UTF-8 is Windows-1252. Statistical detectors do not serve: ICU takes English UTF-8
   * with one accent for Latin-1, and juniversalchardet takes Western names for Greek or Cyrillic.
   */
  public static Charset encoding(String name, Source<InputStream> bytes) throws IOException {
    // Padded, so that a file with nothing but its byte-order mark is known too.
    byte[] start = "    ".getBytes(UTF_8);
    try (InputStream in = bytes.open()) {
      in.readNBytes(start, 0, start.length);
    }
    try (JsonParser parser = new JsonFactory().createParser(new ByteArrayInputStream(start))) {
      if (parser.getInputSource() instanceof Reader wide) {
        return Charset.forName(wide instanceof InputStreamReader in ? in.getEncoding() : "UTF-32");
      }
    }
    try (Reader in = new InputStreamReader(bytes.open(), UTF_8.newDecoder())) {
      in.transferTo(Writer.nullWriter());
      return UTF_8;
    } catch (CharacterCodingException e) {
      refuseGarbling(name, bytes);
      return WINDOWS_1252;
    }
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
    } else if (error instanceof CharacterCodingException
        || error instanceof CharConversionException) {
      return CadastreException.badInput(
          file + " is damaged, or mixes text encodings. Save it again as UTF-8.");
    }
    return CadastreException.failure("Cannot read " + file, error);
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

  /** Nearly any bytes decode as Windows-1252, so another encoding would be stored as wrong text. */
  private static void refuseGarbling(String name, Source<InputStream> bytes) throws IOException {
    try (LineNumberReader in =
        new LineNumberReader(new InputStreamReader(bytes.open(), StandardCharsets.ISO_8859_1))) {
      if (in.lines().anyMatch(NOT_WESTERN.asPredicate())) {
        throw CadastreException.badInput(
            "%s is not UTF-8 throughout, and line %d is not Windows-1252. Save it again as UTF-8 or, to load text in one other encoding, name that with --encoding."
                .formatted(name, in.getLineNumber()));
      }
    }
  }
}
