package dev.cadastre;

import static dev.cadastre.CadastreException.badInput;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Cadastre#optimize} should do. With nothing set, it follows the table's stored layout.
 */
public final class OptimizeOptions {
  /** How the layout is chosen. */
  public enum Method {
    STORED,
    QUERIES,
    SORT,
    ZORDER,
    HILBERT
  }

  private Method method = Method.STORED;
  private @Nullable Path log;
  private @Nullable List<String> statements;
  private List<String> keys = List.of();
  private @Nullable String where;
  private @Nullable Reader reader;
  private long targetFileSize;
  private long targetFileRows;
  private long groupSize = 16L << 30;
  private boolean full;
  private boolean force;
  private boolean dryRun;

  /** Learns the layout from a query log. */
  public OptimizeOptions queries(Path file) {
    log = file;
    statements = null;
    return choose(Method.QUERIES, List.of());
  }

  /** Learns the layout from statements. One that is given several times weighs more. */
  public OptimizeOptions queries(List<String> sql) {
    log = null;
    statements = List.copyOf(sql);
    return choose(Method.QUERIES, List.of());
  }

  /** Learns the layout from the queries that were run here. */
  public OptimizeOptions queriesFromHistory() {
    log = null;
    statements = null;
    return choose(Method.QUERIES, List.of());
  }

  /** Sorts by columns, each perhaps followed by {@code DESC} or {@code NULLS LAST}. */
  public OptimizeOptions sort(String... columns) {
    return choose(Method.SORT, List.of(columns));
  }

  public OptimizeOptions zorder(String... columns) {
    return choose(Method.ZORDER, List.of(columns));
  }

  public OptimizeOptions hilbert(String... columns) {
    return choose(Method.HILBERT, List.of(columns));
  }

  /** Rewrites only the files that may hold rows meeting this SQL condition. */
  public OptimizeOptions where(String condition) {
    where = condition;
    return this;
  }

  public Optional<String> where() {
    return Optional.ofNullable(where);
  }

  /**
   * The bytes wanted in a file. The default, 0, keeps the table's target, which starts at 256 MB.
   */
  public OptimizeOptions targetFileSize(long bytes) {
    targetFileSize = bytes;
    return this;
  }

  public long targetFileSize() {
    return targetFileSize;
  }

  /** The rows wanted in a file, in place of a size. */
  public OptimizeOptions targetFileRows(long rows) {
    targetFileRows = rows;
    return this;
  }

  public long targetFileRows() {
    return targetFileRows;
  }

  /**
   * The engine that runs the log's queries. The default is one that skips all that Cadastre does.
   */
  public OptimizeOptions reader(Reader engine) {
    reader = engine;
    return this;
  }

  public Optional<Reader> reader() {
    return Optional.ofNullable(reader);
  }

  /** The most bytes rewritten in one commit. The default is 16 GB. */
  public OptimizeOptions groupSize(long bytes) {
    groupSize = bytes;
    return this;
  }

  public long groupSize() {
    return groupSize;
  }

  /** Rewrites even the files that are already in place. */
  public OptimizeOptions full(boolean everything) {
    full = everything;
    return this;
  }

  public boolean full() {
    return full;
  }

  /** Rewrites into a learned layout even if the log is not predicted to gain. */
  public OptimizeOptions force(boolean anyway) {
    force = anyway;
    return this;
  }

  public boolean force() {
    return force;
  }

  /** Only reports the plan. */
  public OptimizeOptions dryRun(boolean planOnly) {
    dryRun = planOnly;
    return this;
  }

  public boolean dryRun() {
    return dryRun;
  }

  public Method method() {
    return method;
  }

  public Optional<Path> log() {
    return Optional.ofNullable(log);
  }

  public Optional<List<String>> statements() {
    return Optional.ofNullable(statements);
  }

  public List<String> keys() {
    return keys;
  }

  private OptimizeOptions choose(Method chosen, List<String> columns) {
    if (method != Method.STORED && method != chosen) {
      throw badInput("Choose only one of --queries, --sort, --zorder and --hilbert.");
    }
    method = chosen;
    keys = columns;
    return this;
  }
}
