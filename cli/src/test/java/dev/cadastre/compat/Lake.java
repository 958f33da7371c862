package dev.cadastre.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.cli.Main;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs command lines in one process, whose working folder is given. Tables record absolute paths,
 * so the folder is named by Linux's link to it: what is stored then opens in place on any machine.
 */
final class Lake implements AutoCloseable {
  private static final String PWD = "/proc/self/cwd";
  private static final Pattern WORD = Pattern.compile("\"([^\"]*)\"|\\S+");
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Path folder;
  private final String warehouse;
  private final Process process;
  private final BufferedReader answers;

  /** What a command did. */
  record Outcome(String command, int exit, String out, String err) {
    Outcome successful() {
      if (exit != 0) {
        throw new AssertionError(command + " exited with " + exit + ": " + out + err);
      }
      return this;
    }

    /** One value for each statement. */
    List<JsonNode> values() throws IOException {
      return JSON.readerFor(JsonNode.class).<JsonNode>readValues(JSON.createParser(out)).readAll();
    }
  }

  Lake(Path folder, String warehouse) throws IOException {
    this.folder = folder;
    this.warehouse = warehouse;
    ProcessBuilder builder = java(folder, List.of(), Lake.class.getName());
    this.process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    this.answers = process.inputReader(UTF_8);
  }

  /** A Java process with this one's class path, and more. */
  static ProcessBuilder java(Path folder, List<Path> more, String mainClass) {
    String path =
        Stream.concat(
                more.stream(),
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .map(Path::of))
            .map(entry -> entry.toAbsolutePath().toString())
            .collect(Collectors.joining(File.pathSeparator));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(
            java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", path, mainClass);
    // A developer's own settings could name another catalog, or turn the query log off.
    builder.environment().keySet().removeIf(name -> name.startsWith("CADASTRE_"));
    return builder.directory(folder.toFile());
  }

  /** A script's commands. An indented line continues the one before it. */
  static List<String> script(Path file) throws IOException {
    return Files.readString(file)
        .replaceAll("\\R +", " ")
        .lines()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .toList();
  }

  /** Runs a command of Cadastre's with {@code --format json}, or {@code mkdir} or {@code rm}. */
  Outcome run(String command) throws IOException {
    List<String> words = new ArrayList<>();
    WORD.matcher(command.replace("$PWD", PWD))
        .results()
        .forEach(word -> words.add(word.group(1) != null ? word.group(1) : word.group()));
    if (words.get(0).equals("mkdir")) {
      Files.createDirectories(folder.resolve(words.get(1)));
      return new Outcome(command, 0, "", "");
    } else if (words.get(0).equals("rm")) {
      try (Stream<Path> files = Files.walk(folder.resolve(words.get(1)))) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
      return new Outcome(command, 0, "", "");
    }
    words.addAll(List.of("--format", "json", "--warehouse", PWD + "/" + warehouse));
    process.getOutputStream().write((JSON.writeValueAsString(words) + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
    String line = answers.readLine();
    if (line == null) {
      throw new IOException("The process ended during: " + command);
    }
    JsonNode answer = JSON.readTree(line);
    return new Outcome(
        command, answer.get(0).asInt(), answer.get(1).asText(), answer.get(2).asText());
  }

  /** The last value that a command prints. It must succeed. */
  JsonNode json(String command) throws IOException {
    List<JsonNode> values = run(command).successful().values();
    return values.get(values.size() - 1);
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().join();
  }

  /** The other end: a line of arguments in, and a line with the exit code and the output back. */
  public static void main(String[] arguments) throws IOException {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream answers = new PrintStream(System.out, true, UTF_8);
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      ByteArrayOutputStream err = new ByteArrayOutputStream();
      int exit =
          Main.run(InputStream.nullInputStream(), out, err, JSON.readValue(line, String[].class));
      answers.println(
          JSON.writeValueAsString(List.of(exit, out.toString(UTF_8), err.toString(UTF_8))));
    }
    System.exit(0);
  }
}
