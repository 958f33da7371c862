package dev.cadastre;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What {@link Cadastre#advise} and {@link Cadastre#report} weigh. */
public final class AdviseOptions {
  /** The systems that advice can be written for. */
  public enum Dialect {
    SPARK,
    TRINO,
    DELTA,
    HIVE,
    HUDI
  }

  private final List<String> whatIfs = new ArrayList<>();
  private @Nullable Path log;
  private @Nullable List<String> statements;
  private @Nullable Duration retention;
  private @Nullable Dialect dialect;
  private @Nullable Reader reader;
  private long targetFileSize;
  private long targetFileRows;
  private boolean apply;
  private @Nullable Double pricePerTb;
  private @Nullable Integer top;
  private @Nullable Duration period;

  /** The query log. Without one, the queries that were run here are used. */
  public AdviseOptions queries(Path file) {
    log = file;
    statements = null;
    return this;
  }

  /** Statements in place of a log. One that is given several times weighs more. */
  public AdviseOptions queries(List<String> sql) {
    log = null;
    statements = List.copyOf(sql);
    return this;
  }

  public Optional<List<String>> statements() {
    return Optional.ofNullable(statements);
  }

  public Optional<Path> log() {
    return Optional.ofNullable(log);
  }

  /** Adds a design to score, such as {@code PARTITIONED BY (days(ts)) CLUSTER BY (client_id)}. */
  public AdviseOptions whatIf(String clauses) {
    whatIfs.add(clauses);
    return this;
  }

  public List<String> whatIfs() {
    return List.copyOf(whatIfs);
  }

  /** The age at which rows will be deleted, which favours partitions that can be dropped. */
  public AdviseOptions retention(Duration age) {
    retention = age;
    return this;
  }

  public Optional<Duration> retention() {
    return Optional.ofNullable(retention);
  }

  /** Also gives the nearest design, and its statements, for another system. */
  public AdviseOptions dialect(Dialect system) {
    dialect = system;
    return this;
  }

  public Optional<Dialect> dialect() {
    return Optional.ofNullable(dialect);
  }

  /** As {@link OptimizeOptions#targetFileSize}. With no target, the advisor chooses one. */
  public AdviseOptions targetFileSize(long bytes) {
    targetFileSize = bytes;
    return this;
  }

  public long targetFileSize() {
    return targetFileSize;
  }

  public AdviseOptions targetFileRows(long rows) {
    targetFileRows = rows;
    return this;
  }

  public long targetFileRows() {
    return targetFileRows;
  }

  /**
   * The engine that runs the log's queries. The default is one that skips all that Cadastre does.
   */
  public AdviseOptions reader(Reader engine) {
    reader = engine;
    return this;
  }

  public Optional<Reader> reader() {
    return Optional.ofNullable(reader);
  }

  /** Carries the advice out. */
  public AdviseOptions apply(boolean carryOut) {
    apply = carryOut;
    return this;
  }

  public boolean apply() {
    return apply;
  }

  /**
   * What reading a terabyte (2^40 bytes) costs, in any currency. Savings are then given in money
   * too.
   */
  public AdviseOptions pricePerTb(double price) {
    pricePerTb = price;
    return this;
  }

  public Optional<Double> pricePerTb() {
    return Optional.ofNullable(pricePerTb);
  }

  /** In a ranking, how many of the best tables to show or to change. */
  public AdviseOptions top(int tables) {
    top = tables;
    return this;
  }

  public Optional<Integer> top() {
    return Optional.ofNullable(top);
  }

  /** The time that the log covers, where its own times do not tell. */
  public AdviseOptions period(Duration covered) {
    period = covered;
    return this;
  }

  public Optional<Duration> period() {
    return Optional.ofNullable(period);
  }
}
