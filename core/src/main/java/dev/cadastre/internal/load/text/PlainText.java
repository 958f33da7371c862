package dev.cadastre.internal.load.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.CadastreException;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.text.TextFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A text file's content as uncompressed UTF-8, which is all that DuckDB is given.
 *
 * @param name the file as the user named it
 * @param content that file, or a copy in the scratch folder
 */
public record PlainText(String name, Path content, List<String> notices) {
  private static final int BUFFER = 1 << 16;
  // No Western word has this many accented letters in a row; Greek or Cyrillic ones do.
  private static final int FOREIGN_RUN = 4;

  /** Takes {@code file}, which is not compressed, and decodes it into {@code folder} if needed. */
  public static PlainText of(String name, Path file, LoadOptions options, Path folder)
      throws IOException {
    byte[] start;
    try (InputStream in = Files.newInputStream(file)) {
      start = in.readNBytes(4);
    }
    Optional<Charset> known = TextFiles.wideEncoding(start).or(options::encoding);
    Charset charset = known.isPresent() ? known.get() : narrowEncoding(name, file);
    if (charset.equals(UTF_8)) {
      return new PlainText(name, file, List.of());
    }
    Path copy = Files.createTempFile(folder, "decoded", ".txt");
    try (Reader in = Files.newBufferedReader(file, charset);
        Writer out = Files.newBufferedWriter(copy)) {
      in.transferTo(out);
    } catch (CharacterCodingException e) {
      throw CadastreException.badInput(
          name + " is damaged, or is not " + charset + " text. Name its encoding with --encoding.");
    }
    String guess = name + " is not UTF-8, and was read as Windows-1252; --encoding names another.";
    return new PlainText(name, copy, known.isPresent() ? List.of() : List.of(guess));
  }

  /** The text, after its byte-order mark. */
  public BufferedReader open() throws IOException {
    BufferedReader reader = Files.newBufferedReader(content);
    reader.mark(1);
    if (reader.read() != '\uFEFF') {
      reader.reset();
    }
    return reader;
  }

  /** Names a line of the file, for a message. */
  public String line(long number) {
    return name + ", line " + number;
  }

  private static Charset narrowEncoding(String name, Path file) throws IOException {
    if (isUtf8(file)) {
      return UTF_8;
    }
    try (BufferedReader in = Files.newBufferedReader(file, StandardCharsets.ISO_8859_1)) {
      // The lead bytes of Latin letters and of punctuation in UTF-8 are rare pairs in Windows-1252.
      Pattern suspect =
          Pattern.compile(
              "[\\xC2\\xC3][\\x80-\\xBF]|\\xE2[\\x80-\\xBF]{2}|[\\xC0-\\xFF]{"
                  + FOREIGN_RUN
                  + "}|[\\x80-\\xFF]{6}|[\\x00\\x81\\x8D\\x8F\\x90\\x9D]");
      long number = 1;
      for (String line = in.readLine(); line != null; line = in.readLine(), number++) {
        if (suspect.matcher(line).find()) {
          throw CadastreException.badInput(
              "%s is not UTF-8 throughout, and line %d is not Windows-1252. If it is text in one encoding, name that with --encoding; if it mixes two, save it again."
                  .formatted(name, number));
        }
      }
    }
    return TextFiles.WINDOWS_1252;
  }

  private static boolean isUtf8(Path file) throws IOException {
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer bytes = ByteBuffer.allocate(BUFFER);
    CharBuffer characters = CharBuffer.allocate(BUFFER);
    try (FileChannel in = FileChannel.open(file)) {
      while (in.read(bytes) > 0) {
        if (decoder.decode(bytes.flip(), characters.clear(), false).isError()) {
          return false;
        }
        bytes.compact();
      }
    }
    return bytes.position() == 0;
  }
}
