package dev.cadastre.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** The programs that some tests need. */
public final class Programs {
  private Programs() {}

  /**
   * The first of these programs that is installed. Without one the test is skipped, except in CI.
   */
  public static Path find(String... names) {
    Optional<Path> found =
        Stream.of(names)
            .flatMap(
                name ->
                    Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .map(folder -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    require(found.isPresent(), names[0] + " is not on the PATH");
    return found.get();
  }

  public static void require(boolean available, String otherwise) {
    assertThat(available || System.getenv("CADASTRE_REQUIRE_SERVICES") == null)
        .as(otherwise)
        .isTrue();
    if (!available) {
      System.err.println("Skipping a test: " + otherwise + ". .ci/run installs it.");
    }
    assumeTrue(available, otherwise);
  }
}
