package dev.cadastre.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One command line, run in this process. */
record Run(int exit, String out, String err) {
  static Run of(Object... arguments) {
    return reading("", arguments);
  }

  static Run reading(String input, Object... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int exit =
        Main.run(
            new ByteArrayInputStream(input.getBytes(UTF_8)),
            out,
            err,
            Stream.of(arguments).map(String::valueOf).toArray(String[]::new));
    return new Run(exit, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** The command that starts Cadastre in a process of its own. */
  static List<String> command(Object... arguments) {
    String launcher = System.getProperty("cadastre.launcher");
    Stream<String> start =
        launcher != null
            ? Stream.of(launcher)
            : Stream.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName());
    return Stream.concat(start, Stream.of(arguments).map(String::valueOf)).toList();
  }

  JsonNode json() throws IOException {
    assertThat(exit).as(err).isZero();
    return new ObjectMapper().readTree(out);
  }
}
