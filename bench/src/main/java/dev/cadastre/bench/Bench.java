package dev.cadastre.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.cadastre.bench.workload.Workload;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** What a benchmark works with: data, folders, the command line, and clocks. */
final class Bench implements AutoCloseable {
  /** The checkout. */
  static final Path ROOT = Path.of(System.getProperty("cadastre.root", "")).toAbsolutePath();

  /** What the user asked for. A {@code scale} of 1 is the full size. */
  record Options(double scale, int runs, List<Integer> files, @Nullable Path flights, Path work) {}

  /** Something to time. */
  interface Work {
    void run() throws IOException;
  }

  /** One run, which prepares what it needs and returns only what it measured. */
  interface Trial {
    double measure() throws IOException;
  }

  private final Options options;
  private final Path temporary;
  private final Duck duck;
  private int folders;

  Bench(Options options) throws IOException {
    this.options = options;
    temporary = Files.createTempDirectory(Files.createDirectories(options.work()), "run-");
    duck = new Duck(2L << 30, Files.createDirectory(temporary.resolve("scratch")));
  }

  Options options() {
    return options;
  }

  /** A count at the chosen scale, and at least 1. */
  long scaled(long fullSize) {
    return Math.max(1, Math.round(fullSize * options.scale()));
  }

  /** A DuckDB of the harness's own, to make data and check results. */
  Duck duck() {
    return duck;
  }

  /** A new empty folder, which lasts until the benchmark ends. */
  Path folder(String purpose) throws IOException {
    return Files.createDirectory(temporary.resolve(purpose + "-" + ++folders));
  }

  /** A copy of a folder, which lasts as long. */
  Path copy(Path original) throws IOException {
    Path copy = folder("copy");
    PathUtils.copyDirectory(original, copy);
    return copy;
  }

  /** TPC-H's lineitem as one Parquet file: 6 million rows at full scale. */
  Path lineitem() throws IOException {
    return new Lineitem(duck, options.work(), options.scale()).file();
  }

  /** TPC-DS's tables by name: scale factor 1 at full scale. */
  Map<String, Path> tpcds() throws IOException {
    return new Tpcds(duck, options.work(), options.scale()).tables();
  }

  /** The table that a workload runs on; empty for flights, when the user gave no file. */
  Optional<Path> data(Workload workload) throws IOException {
    if (workload != Workload.FLIGHTS) {
      return Optional.of(lineitem());
    } else if (options.flights() == null) {
      System.out.println("Skipping flights: pass --flights FILE to include them.");
      return Optional.empty();
    } else if (options.scale() >= 1) {
      return Optional.of(options.flights());
    }
    Path sample = folder("flights").resolve("flights.parquet");
    duck.execute(
        "COPY (FROM read_parquet(%s) USING SAMPLE %s%% (bernoulli, 1)) TO %s"
            .formatted(
                Sql.path(options.flights()), 100 * options.scale(), Sql.string(sample.toString())));
    return Optional.of(sample);
  }

  long rows(Path parquet) {
    return duck.count("SELECT count(*) FROM read_parquet(" + Sql.path(parquet) + ")");
  }

  /** A file of the queries that a layout may learn from. */
  Path trainingLog(Workload workload) throws IOException {
    List<String> statements =
        workload.training().stream().map(where -> workload.query("count(*)", where) + ";").toList();
    return Files.write(folder("log").resolve("queries.sql"), statements);
  }

  /** Runs {@code ./cadastre} on a warehouse as a user would, in a process of its own. */
  ProcessRun cadastre(Path warehouse, Object... arguments) throws IOException {
    return cadastre(Map.of(), warehouse, arguments);
  }

  ProcessRun cadastre(Map<String, String> environment, Path warehouse, Object... arguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("cadastre.launcher", ROOT.resolve("cadastre").toString()));
    command.addAll(List.of("-w", warehouse.toString()));
    Arrays.stream(arguments).map(Object::toString).forEach(command::add);
    return ProcessRun.of(command, environment);
  }

  /** A new warehouse that holds {@code file} as {@code table}. */
  Path warehouse(String table, Path file) throws IOException {
    Path warehouse = folder("warehouse");
    cadastre(warehouse, "load", table, file);
    return warehouse;
  }

  /** A new warehouse that holds each file under its name. */
  Path warehouse(Map<String, Path> tables) throws IOException {
    Path warehouse = folder("warehouse");
    StringJoiner script = new StringJoiner(";\n");
    tables.forEach(
        (name, file) ->
            script.add("CREATE TABLE " + name + " AS FROM read_parquet(" + Sql.path(file) + ")"));
    cadastre(warehouse, "sql", script);
    return warehouse;
  }

  /** The report of a command. */
  JsonNode json(Path warehouse, Object... arguments) throws IOException {
    Object[] all = Stream.concat(Stream.of("--format", "json"), Stream.of(arguments)).toArray();
    return new ObjectMapper().readTree(cadastre(warehouse, all).output());
  }

  /** A table's live data files. */
  List<Path> files(Path warehouse, String table) throws IOException {
    return cadastre(warehouse, "files", table).output().lines().map(Path::of).toList();
  }

  /** The median of as many runs as the user asked for. */
  double median(Trial trial) throws IOException {
    return inTurns(options.runs(), trial)[0];
  }

  /** The median of each trial. They take turns, which spreads the machine's noise evenly. */
  static double[] inTurns(int runs, Trial... trials) throws IOException {
    double[][] values = new double[trials.length][runs];
    for (int run = 0; run < runs; run++) {
      for (int trial = 0; trial < trials.length; trial++) {
        values[trial][run] = trials[trial].measure();
      }
    }
    return Arrays.stream(values).mapToDouble(Bench::median).toArray();
  }

  private static double median(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  static double seconds(Work work) throws IOException {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  /** Frees the disk early, between large runs. */
  static void delete(Path folder) throws IOException {
    PathUtils.deleteDirectory(folder);
  }

  @Override
  public void close() throws IOException {
    duck.close();
    delete(temporary);
  }
}
