package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.AdviseOptions;
import dev.cadastre.CadastreException;
import dev.cadastre.Report;
import dev.cadastre.TableFailure;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Sizes;
import dev.cadastre.internal.optimize.Optimization;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.table.CatalogEntry;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.workload.LogReader;
import dev.cadastre.internal.workload.Price;
import dev.cadastre.internal.workload.Replay;
import dev.cadastre.internal.workload.Workload;
import dev.cadastre.internal.workload.lake.LakeLog;
import dev.cadastre.internal.workload.log.LogPeriod;
import dev.cadastre.internal.workload.log.LogSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Ranks the tables of a catalog by the bytes that a new layout would save one log.
 *
 * <p>The tables that could save most go first, so that the saving found soon rules the rest out.
 * Each is looked at in three ever dearer steps: its size, then its filters against its footers, and
 * only then a sample.
 */
public final class Ranker {
  /** A table that cannot add this share to the saving found so far is left alone. */
  private static final double NEGLIGIBLE = 0.01;

  private final Workspace workspace;
  private final AdviseOptions options;
  private final LakeLog log;
  private final LogPeriod period;
  private final Optional<Price> price;
  private final List<Ranked> ranked = new ArrayList<>();
  private final List<TableFailure> failures = new ArrayList<>();
  private final Set<TableName> bounded = new HashSet<>();
  private long saved;

  /** A table by its metadata: the log cannot read more than {@code most} of it in a month. */
  private record Sized(CatalogEntry entry, long bytes, long most) {}

  Ranker(Workspace workspace, AdviseOptions options) {
    if (!options.whatIfs().isEmpty() || options.dialect().isPresent()) {
      throw badInput("--what-if and --dialect are for one table. Name it.");
    } else if (options.top().orElse(1) < 1) {
      throw badInput("--top must be at least 1.");
    }
    this.price = Price.of(options.pricePerTb());
    workspace.warehouse().requireExisting();
    LogSource source =
        LogSource.of(options.log(), options.statements(), workspace.listener())
            .orElseThrow(
                () -> badInput("Name a table, or give --queries a log to rank all tables by."));
    this.workspace = workspace;
    this.options = options;
    this.period = LogPeriod.of(source, options.period());
    this.log = new LakeLog(workspace, source);
  }

  public static Report run(Workspace workspace, AdviseOptions options) {
    if (options.apply()) {
      workspace.warehouse().checkWritable();
    }
    Ranker ranker = new Ranker(workspace, options);
    Ranking ranking = ranker.rank(study -> {});
    return ranking.report(
        options.apply() ? Optional.of(ranker.apply(ranking.best())) : Optional.empty());
  }

  /**
   * {@code gaining} sees the study of each table that should change. None is kept, since each holds
   * a sample.
   */
  Ranking rank(Consumer<Study> gaining) {
    List<Sized> tables = new ArrayList<>();
    log.tables()
        .forEach(
            entry -> attempt(entry.name(), failures, () -> size(entry).ifPresent(tables::add)));
    tables.sort(Comparator.comparingLong(Sized::most).reversed());
    for (Sized table : tables) {
      attempt(table.entry().name(), failures, () -> ranked.add(weigh(table, gaining)));
    }
    ranked.sort(
        Comparator.comparingLong(Ranked::bytesSaved)
            .thenComparingLong(Ranked::bytesRead)
            .reversed());
    return new Ranking(
        ranked, bounded, failures, log, period, price, options.top().orElse(Integer.MAX_VALUE));
  }

  /** Empty if its metadata rules it out. */
  private Optional<Sized> size(CatalogEntry entry) {
    LakeTable table = workspace.warehouse().load(entry);
    Version.Counts total = table.version().map(Version::total).orElse(Version.Counts.NONE);
    long bytes = total.bytes() > 0 ? total.bytes() : TableFile.bytes(table.files());
    long most = period.monthly(log.scans(entry.name()) * bytes);
    Target target = Proposal.target(table, options.targetFileSize(), options.targetFileRows());
    if (log.scans(entry.name()) == 0) {
      ranked.add(Ranked.leftAlone(table, bytes, 0, Ranked.Verdict.UNREAD));
    } else if (bytes == 0 || isOneGroup(total.rows(), bytes, target)) {
      bounded.add(table.name());
      ranked.add(Ranked.leftAlone(table, bytes, most, Ranked.Verdict.TOO_SMALL));
    } else {
      return Optional.of(new Sized(entry, bytes, most));
    }
    return Optional.empty();
  }

  private Ranked weigh(Sized sized, Consumer<Study> gaining) {
    LakeTable table = workspace.warehouse().load(sized.entry());
    if (sized.most() < NEGLIGIBLE * saved) {
      bounded.add(table.name());
      return Ranked.leftAlone(table, sized.bytes(), sized.most(), Ranked.Verdict.LITTLE_READ);
    }
    List<TableFile> files = table.described();
    Workload workload = workload(table, files);
    double logged = Replay.bytes(table, files, workload);
    long read = period.monthly(logged);
    if (read <= NEGLIGIBLE * saved) {
      return Ranked.leftAlone(table, sized.bytes(), read, Ranked.Verdict.LITTLE_READ);
    } else if (!workload.hasFilters() && workload.joinFilters().isEmpty()) {
      return Ranked.leftAlone(table, sized.bytes(), read, Ranked.Verdict.NO_FILTER);
    }
    Study study = Study.of(table, files, workload, List.of(), options, Optional.of(period));
    Ranked result = Ranked.studied(study, period, logged);
    if (result.design() != null) {
      gaining.accept(study);
    }
    saved += result.bytesSaved();
    return result;
  }

  private Workload workload(LakeTable table, List<TableFile> files) {
    return LogReader.read(
        workspace, table, files, log.of(table.name()), false, options.reader().orElse(null));
  }

  /** Each table is studied anew, as it is by then. */
  private Ranking.Applied apply(List<Ranked> best) {
    Ranking.Applied applied = new Ranking.Applied(new LinkedHashMap<>(), new ArrayList<>());
    for (Ranked each : best.stream().filter(Ranked::rewritable).toList()) {
      attempt(
          each.name(),
          applied.failures(),
          () -> {
            LakeTable table = workspace.warehouse().load(each.name()).forWriting();
            List<TableFile> files = table.described();
            Study study =
                Study.of(
                    table, files, workload(table, files), List.of(), options, Optional.of(period));
            Report.Builder report = Report.builder().put("table", each.table());
            Optional<Optimization> done = AdviceApplier.apply(workspace, study, table);
            AdviceApplier.describe(done, report, "\n" + each.table() + ": ");
            if (done.isPresent()) {
              applied.done().put(each.name(), report.build());
              workspace.listener().notice("Rewrote '" + each.table() + "'.");
            }
          });
    }
    return applied;
  }

  private void attempt(TableName table, List<TableFailure> failed, Runnable work) {
    try {
      workspace.scoped(
          () -> {
            work.run();
            return table;
          });
    } catch (RuntimeException e) {
      CadastreException error = workspace.host().explain(e);
      if (error.kind() == CadastreException.Kind.CANCELLED) {
        throw error;
      }
      failed.add(new TableFailure(table.toString(), error.getMessage()));
    }
  }

  private static boolean isOneGroup(long rows, long bytes, Target target) {
    Sizes sizes = target.sizes((double) bytes / Math.max(1, rows), rows);
    return rows > 0 && rows <= Math.min(sizes.fileRows(), sizes.blockRows());
  }
}
