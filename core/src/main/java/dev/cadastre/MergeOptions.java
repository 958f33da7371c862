package dev.cadastre;

import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How {@link Cadastre#merge} and {@link Cadastre#watch} apply change files. */
public final class MergeOptions {
  /** How a changed row leaves its old file. */
  public enum Mode {
    /** The table's {@code write.merge.mode} or, without one, a choice for each file. */
    AUTO,
    COPY_ON_WRITE,
    MERGE_ON_READ
  }

  /** What becomes of a key's earlier rows. */
  public enum Contract {
    /** They are replaced. */
    LATEST,
    /** They are kept, with the time for which each was valid. */
    SCD2,
    /** They are kept as they are, and a view shows each key's latest. */
    APPEND_ONLY
  }

  private final List<String> key;
  private List<String> orderBy = List.of();
  private @Nullable String deleteWhen;
  private @Nullable String where;
  private Mode mode = Mode.AUTO;
  private Contract contract = Contract.LATEST;
  private List<String> historyColumns = List.of("valid_from", "valid_to", "is_current");
  private Duration horizon = Duration.ofDays(7);
  private LoadOptions reading = new LoadOptions();
  private @Nullable Duration every;
  private long maxSize = 256L << 20;
  private boolean dryRun;
  private List<String> sourceTables = List.of();
  private final Map<String, String> decodings = new LinkedHashMap<>();
  private boolean allowErased;
  private boolean skipRejected;
  private @Nullable Path metricsFile;

  /** Options for a merge on these key columns. Null keys match each other. */
  public MergeOptions(String... key) {
    this.key = List.of(key);
  }

  public List<String> key() {
    return key;
  }

  /** The columns by which the latest of a key's changes is known. */
  public MergeOptions orderBy(String... columns) {
    orderBy = List.of(columns);
    return this;
  }

  public List<String> orderBy() {
    return orderBy;
  }

  /** A SQL condition on a change that makes it a delete. */
  public MergeOptions deleteWhen(String condition) {
    deleteWhen = condition;
    return this;
  }

  public Optional<String> deleteWhen() {
    return Optional.ofNullable(deleteWhen);
  }

  /** A SQL condition on the target's rows. Others are not looked at. */
  public MergeOptions where(String condition) {
    where = condition;
    return this;
  }

  public Optional<String> where() {
    return Optional.ofNullable(where);
  }

  public MergeOptions mode(Mode chosen) {
    mode = chosen;
    return this;
  }

  public Mode mode() {
    return mode;
  }

  public MergeOptions contract(Contract chosen) {
    contract = chosen;
    return this;
  }

  public Contract contract() {
    return contract;
  }

  /** The names of the columns that {@link Contract#SCD2} keeps. */
  public MergeOptions historyColumns(String validFrom, String validTo, String current) {
    historyColumns = List.of(validFrom, validTo, current);
    return this;
  }

  public List<String> historyColumns() {
    return historyColumns;
  }

  /**
   * How long a delete is remembered, so that a late change cannot undo it. The default is 7 days.
   */
  public MergeOptions horizon(Duration remembered) {
    horizon = remembered;
    return this;
  }

  public Duration horizon() {
    return horizon;
  }

  /** How the files are read, and whether their new columns are added. */
  public MergeOptions reading(LoadOptions options) {
    reading = options;
    return this;
  }

  public LoadOptions reading() {
    return reading;
  }

  /**
   * The source's tables whose Debezium events are taken, as in {@code public.clients}. The events
   * of others are then skipped, where they would be refused.
   */
  public MergeOptions sourceTables(String... names) {
    sourceTables = List.of(names);
    return this;
  }

  public List<String> sourceTables() {
    return sourceTables;
  }

  /**
   * How Debezium events encode a column, where no schema says: {@code text}, {@code base64}, {@code
   * base64:SCALE}, {@code hex}, {@code days}, {@code millis}, {@code micros} or {@code nanos}.
   */
  public MergeOptions decode(String column, String encoding) {
    decodings.put(column, encoding);
    return this;
  }

  public Map<String, String> decodings() {
    return Map.copyOf(decodings);
  }

  /** Whether changes may bring back rows that were erased. */
  public MergeOptions allowErased(boolean allow) {
    allowErased = allow;
    return this;
  }

  public boolean allowErased() {
    return allowErased;
  }

  /** Whether a watch goes on past a rejected file, whose changes the table then lacks. */
  public MergeOptions skipRejected(boolean skip) {
    skipRejected = skip;
    return this;
  }

  public boolean skipRejected() {
    return skipRejected;
  }

  /** How often a watch merges. Without it, a watch merges what is there and returns. */
  public MergeOptions every(Duration interval) {
    every = interval;
    return this;
  }

  public Optional<Duration> every() {
    return Optional.ofNullable(every);
  }

  /** The most bytes of files in one wave of a watch. The default is 256 MB. */
  public MergeOptions maxSize(long bytes) {
    maxSize = bytes;
    return this;
  }

  public long maxSize() {
    return maxSize;
  }

  /** Where a watch keeps its Prometheus metrics. The file is replaced whole each time. */
  public MergeOptions metricsFile(Path file) {
    metricsFile = file;
    return this;
  }

  public Optional<Path> metricsFile() {
    return Optional.ofNullable(metricsFile);
  }

  public MergeOptions dryRun(boolean planOnly) {
    dryRun = planOnly;
    return this;
  }

  public boolean dryRun() {
    return dryRun;
  }
}
