package dev.cadastre.internal.maintain;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.optimize.Survey;
import dev.cadastre.internal.scan.Blocks;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Baseline;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.workload.QueryLog;
import dev.cadastre.internal.workload.Workload;
import java.util.List;
import java.util.Optional;

/** Decides whether the queries have changed enough to repay a new layout. */
record Relearning(Needs needs, Optional<Exports> exports) {
  private static final int FEWEST_QUERIES = 20;

  /** A new layout must read less than this share of what the present one does. */
  private static final double CLEAR_GAIN = 0.7;

  /** A rewrite costs about as much as reading the table this many times. */
  private static final double REWRITE_COST = 5;

  boolean learns() {
    return needs.table().props().flag(StoredLayout.AUTO, false)
        || !needs.stored().layout().queries().isEmpty();
  }

  Optional<Proposal> proposal() {
    LakeTable table = needs.table();
    Layout layout = needs.stored().layout();
    long learnedAt = Baseline.of(table, layout).map(Baseline::time).orElse(0L);
    if (!learns()
        || !needs.policy().relearn()
        || needs.files().isEmpty()
        || table.host().clock().millis() - learnedAt < needs.policy().relearnAfter().toMillis()) {
      return Optional.empty();
    }
    Workload logged;
    double recent;
    if (exports.isPresent()) {
      logged = exports.get().workload(table, table.described(), learnedAt);
      recent = logged.runs();
    } else {
      QueryLog log = new QueryLog(table);
      logged = log.workload();
      recent =
          (double) log.lines().stream().filter(line -> line.time() >= learnedAt / 1000).count();
    }
    if (recent < FEWEST_QUERIES || !logged.hasFilters()) {
      return Optional.empty();
    }
    List<TableFile> files = table.files();
    Blocks blocks = Blocks.of(table, files);
    if (!layout.queries().isEmpty()
        && CLEAR_GAIN * blocks.share(logged.queries()).mean()
            < blocks.share(layout.queries()).mean()) {
      return Optional.empty();
    }
    // The earlier queries keep a vote, so two habits that alternate end in one layout that serves
    // both.
    Workload both = withEarlier(logged, layout.queries());
    double now = blocks.share(both.queries()).mean();
    Survey survey =
        Survey.of(table, files, Digest.columns(both.queries()), needs.stored().target());
    Proposal proposal = Proposal.learn(table, files, both, survey, needs.stored().target());
    double then = now * requireNonNull(proposal.outlook()).ratio();
    return proposal.objection().isEmpty()
            && then < CLEAR_GAIN * now
            && recent * (now - then) >= REWRITE_COST
        ? Optional.of(proposal)
        : Optional.empty();
  }

  private static Workload withEarlier(Workload logged, List<Query> earlier) {
    int votes = (int) Math.max(1, logged.runs() / 3);
    List<Filter> kept = Digest.atMost(earlier, votes).stream().map(Query::filter).toList();
    return logged.plus(kept, (double) votes / Math.max(1, kept.size()));
  }
}
