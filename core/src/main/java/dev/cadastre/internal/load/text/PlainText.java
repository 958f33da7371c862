package dev.cadastre.internal.load.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.CadastreException;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.text.TextFiles;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A text file's content as uncompressed UTF-8, which is all that DuckDB is given.
 *
 * @param name the file as the user named it
 * @param content that file, or a copy in the scratch folder
 */
public record PlainText(String name, Path content, List<String> notices) {

  /** Takes {@code file}, which is not compressed, and decodes it into {@code folder} if needed. */
  public static PlainText of(String name, Path file, LoadOptions options, Path folder)
      throws IOException {
    Optional<Charset> given = options.encoding();
    Charset charset =
        given.isPresent()
            ? given.get()
            : TextFiles.encoding(name, () -> Files.newInputStream(file));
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
    if (given.isPresent() || !charset.equals(TextFiles.WINDOWS_1252)) {
      return new PlainText(name, copy, List.of());
    }
    String guess = name + " is not UTF-8, and was read as Windows-1252; --encoding names another.";
    return new PlainText(name, copy, List.of(guess));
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
}
