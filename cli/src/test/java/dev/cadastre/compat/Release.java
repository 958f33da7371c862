package dev.cadastre.compat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What .ci/record-release noted of the release. */
final class Release {
  static final Path SCRIPTS = Path.of("src/test/compat").toAbsolutePath();
  static final Path RECORDING = SCRIPTS.resolve("0.1.0");

  private Release() {}

  /** Each command of a recording, in order, with what was noted for it. */
  static List<Map.Entry<String, String>> noted(String file) throws IOException {
    List<String> lines = Files.readAllLines(RECORDING.resolve(file));
    return IntStream.range(0, lines.size() / 2)
        .mapToObj(i -> Map.entry(lines.get(2 * i), lines.get(2 * i + 1).strip()))
        .toList();
  }
}
