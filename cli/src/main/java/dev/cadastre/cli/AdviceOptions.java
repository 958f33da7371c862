package dev.cadastre.cli;

import dev.cadastre.AdviseOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What advise and report weigh. */
final class AdviceOptions {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "TABLE",
      description = "A table, or a path to Parquet files. Default: all tables, ranked.")
  @Nullable String subject;

  @Option(
      names = "--queries",
      paramLabel = "LOG",
      arity = "0..1",
      description =
          "A query log (SQL, CSV or JSON), or a folder of them. Default: the queries run here.")
  String queries = "";

  @Option(
      names = "--what-if",
      paramLabel = "CLAUSES",
      description = "Score a design of your own too. May be repeated.")
  List<String> whatIfs = new ArrayList<>();

  @Option(
      names = "--retention",
      paramLabel = "TIME",
      converter = GlobalOptions.Time.class,
      description = "The age at which rows will be deleted, such as 400d.")
  @Nullable Duration retention;

  @Option(
      names = "--price-per-tb",
      paramLabel = "PRICE",
      description = "What reading a terabyte costs, such as 5. Shows savings in money.")
  @Nullable Double price;

  @Option(names = "--top", paramLabel = "N", description = "Of all tables, only the best N.")
  @Nullable Integer top;

  @Mixin PeriodOption period;
  @Mixin ReaderOption reader;

  @Mixin SizeOptions size;

  AdviseOptions toOptions() {
    AdviseOptions options =
        new AdviseOptions().targetFileSize(size.bytes).targetFileRows(size.rows());
    whatIfs.forEach(options::whatIf);
    Optional.ofNullable(reader.engine).ifPresent(options::reader);
    Optional.ofNullable(price).ifPresent(options::pricePerTb);
    Optional.ofNullable(top).ifPresent(options::top);
    Optional.ofNullable(period.covered).ifPresent(options::period);
    Optional.ofNullable(retention).ifPresent(options::retention);
    return queries.isEmpty() ? options : options.queries(Path.of(queries));
  }
}
