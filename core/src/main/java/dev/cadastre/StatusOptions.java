package dev.cadastre;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The queries that {@link Cadastre#status(List, StatusOptions)} replays against the files. */
public final class StatusOptions {
  private @Nullable Path log;
  private @Nullable Reader reader;
  private @Nullable Duration period;
  private @Nullable Double pricePerTb;

  /** A query log, or a folder of them. */
  public StatusOptions queries(Path fileOrFolder) {
    log = fileOrFolder;
    return this;
  }

  public Optional<Path> log() {
    return Optional.ofNullable(log);
  }

  /** The engine that ran them. By default, the one that each layout was learned for. */
  public StatusOptions reader(Reader engine) {
    reader = engine;
    return this;
  }

  public Optional<Reader> reader() {
    return Optional.ofNullable(reader);
  }

  /** The time that the log covers, where its own times do not tell. */
  public StatusOptions period(Duration covered) {
    period = covered;
    return this;
  }

  public Optional<Duration> period() {
    return Optional.ofNullable(period);
  }

  /** What reading a terabyte (2^40 bytes) costs, in any currency. */
  public StatusOptions pricePerTb(double price) {
    pricePerTb = price;
    return this;
  }

  public Optional<Double> pricePerTb() {
    return Optional.ofNullable(pricePerTb);
  }
}
