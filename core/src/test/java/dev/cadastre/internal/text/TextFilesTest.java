package dev.cadastre.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextFilesTest {
  private static final String TEXT = "SELECT 'Orléans, 5 €';\r\n";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "UTF-8,false",
    "UTF-8,true",
    "UTF-16LE,true",
    "UTF-16LE,false",
    "UTF-16BE,true",
    "UTF-16BE,false",
    "UTF-32LE,true",
    "windows-1252,false"
  })
  void everyEncodingGivesTheSameTextZippedOrNot(String encoding, boolean mark) throws IOException {
    byte[] bytes = ((mark ? "\uFEFF" : "") + TEXT).getBytes(Charset.forName(encoding));
    assertThat(TextFiles.read(write(bytes), 1000)).isEqualTo(TEXT);
    assertThat(TextFiles.read(write(gzip(bytes)), 1000)).isEqualTo(TEXT);
  }

  @Test
  void theLimitCountsUnzippedBytes() throws IOException {
    Path file = write(gzip(new byte[100_000]));
    assertThatThrownBy(() -> TextFiles.read(file, 2048)).hasMessageContaining("more than 2.0 KB");
  }

  @Test
  void missingAndDamagedFilesAreNamed() throws IOException {
    Path cut = write(Arrays.copyOf(gzip(TEXT.getBytes(UTF_8)), 20));
    assertThatThrownBy(() -> TextFiles.read(cut, 1000)).hasMessageContaining(cut + " is damaged");
    assertThatThrownBy(() -> TextFiles.read(folder.resolve("gone"), 1000))
        .hasMessageContaining("There is no file");
  }

  @Test
  void oneAccentAfterMuchEnglishSettlesTheEncoding() throws IOException {
    String text = "-- the state of the nation\n".repeat(10_000) + "SELECT 'Größe';";
    assertThat(TextFiles.read(write(text.getBytes(UTF_8)), 1 << 20)).isEqualTo(text);
    assertThat(TextFiles.read(write(text.getBytes(TextFiles.WINDOWS_1252)), 1 << 20))
        .isEqualTo(text);
  }

  private Path write(byte[] bytes) throws IOException {
    return Files.write(folder.resolve("text"), bytes);
  }

  private static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(bytes);
    }
    return zipped.toByteArray();
  }
}
