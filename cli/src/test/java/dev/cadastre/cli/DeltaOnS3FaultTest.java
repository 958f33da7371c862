package dev.cadastre.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.MaintainOptions;
import dev.cadastre.MergeOptions;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Settings;
import dev.cadastre.servers.ObjectStore;
import dev.cadastre.servers.Proxy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Kills the process at a request to SeaweedFS, or fails that request, on a Delta table. */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class DeltaOnS3FaultTest extends FaultHarness {
  private enum Kind {
    KILL_BEFORE_REQUEST,
    KILL_DURING_REQUEST,
    ONE_FAILURE,
    OUTAGE
  }

  private static ObjectStore store;

  /** The method of each request of a clean run. */
  private List<String> methods;

  @BeforeAll
  static void startStore() throws Exception {
    store = new ObjectStore();
    store.start();
  }

  @AfterAll
  static void stopStore() throws Exception {
    store.close();
  }

  @Override
  protected Settings settings(Path folder) {
    return new Settings().catalog("store", ObjectStore.catalog(folder, store.s3Port));
  }

  @Override
  String clauses() {
    return ObjectStore.deltaClauses(ObjectStore.newLocation(), DELTA_PROPERTIES);
  }

  /** Each process takes seconds to load the SDK. */
  @Override
  int usualFaults() {
    return 8;
  }

  @Override
  void rehearse(Object[] arguments) throws Exception {
    try (Proxy proxy = new Proxy(store.s3Port)) {
      assertThat(start(proxy.port(), arguments).waitFor()).as(output()).isZero();
      methods = proxy.requests.stream().map(request -> request.split(" ")[0]).toList();
    }
  }

  /** Most requests only read, so two faults in three are aimed at those that write. */
  @Override
  Ending strike(int number, Object[] arguments) throws Exception {
    Kind kind = Kind.values()[number];
    boolean writing = random.nextInt(3) > 0;
    Predicate<String> counts = request -> !writing || !request.matches("(?s)(GET|HEAD).*");
    long target = random.nextLong(methods.stream().filter(counts).count());
    Proxy.Fault failure = Proxy.Fault.values()[1 + random.nextInt(4)];
    AtomicInteger seen = new AtomicInteger();
    CompletableFuture<Process> process = new CompletableFuture<>();
    CompletableFuture<String> struck = new CompletableFuture<>();
    try (Proxy proxy = new Proxy(store.s3Port)) {
      proxy.plan =
          request -> {
            if (!counts.test(request) || seen.getAndIncrement() != target) {
              return kind == Kind.OUTAGE && struck.isDone() ? Proxy.Fault.DROP : Proxy.Fault.NONE;
            }
            struck.complete(request.lines().findFirst().orElseThrow());
            if (kind == Kind.ONE_FAILURE || kind == Kind.OUTAGE) {
              return failure;
            }
            process.join().destroyForcibly().onExit().join();
            return kind == Kind.KILL_BEFORE_REQUEST ? Proxy.Fault.DROP : Proxy.Fault.LOSE_REPLY;
          };
      process.complete(start(proxy.port(), arguments));
      int exit = process.join().waitFor();
      proxy.drain();
      return new Ending(
          "%s (%s) at %s".formatted(kind, failure, struck.getNow("no request")), exit);
    }
  }

  /**
   * Through the library, since the command line takes a catalog only from its process's
   * environment.
   */
  @Override
  int repeat(Object[] arguments) {
    switch ((String) arguments[0]) {
      case "load" -> cadastre.load("t", (Path) arguments[2]);
      case "merge" -> cadastre.merge("t", List.of((Path) arguments[2]), new MergeOptions("id"));
      case "optimize" ->
          cadastre.optimize("t", new OptimizeOptions().sort("id").targetFileRows(70));
      default -> {
        return (int) cadastre.maintain("t", new MaintainOptions()).count("failures");
      }
    }
    return 0;
  }

  private Process start(int port, Object[] arguments) throws IOException {
    Path config =
        lake.write(
            "catalogs.properties",
            ObjectStore.catalog(lake.folder, port).entrySet().stream()
                .map(property -> "store." + property + "\n")
                .collect(joining()));
    ProcessBuilder builder =
        process(Run.command(with(arguments, "--catalog", "store", "--scratch", lake.folder)));
    builder
        .environment()
        .putAll(Map.of("CADASTRE_CONFIG", config.toString(), "AWS_EC2_METADATA_DISABLED", "true"));
    return builder.start();
  }
}
