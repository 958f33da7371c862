package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.optimize.Outlook;
import dev.cadastre.internal.table.state.Expectation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The advisor's verdict.
 *
 * @param scores every design compared; the first is the table as it is
 * @param outlook what the advice does to each kind of query, unless it changes nothing
 * @param writeMode how rows should be changed: append-only, copy-on-write or merge-on-read
 */
record Recommendation(
    Facts facts,
    Target target,
    Scorer scorer,
    List<Score> scores,
    Score chosen,
    @Nullable Outlook outlook,
    String writeMode,
    List<String> reasons,
    List<String> warnings) {
  boolean changesNothing() {
    return chosen.choice() == null;
  }

  /** The share of today's bytes that the log would still read. */
  double remaining() {
    Choice choice = chosen.choice();
    if (outlook == null || choice == null || outlook.before().scanBytes() <= 0) {
      return 1;
    }
    // The outlook goes by min and max alone.
    double byBloomFilters =
        chosen.share().rowGroups() / Math.max(1e-12, choice.predicted().rowGroups());
    return byBloomFilters * outlook.after().scanBytes() / outlook.before().scanBytes();
  }

  Expectation expectation() {
    double before =
        requireNonNull(outlook).before().scanBytes() / Math.max(1, facts.sample().rows());
    return new Expectation(before, before * remaining(), facts.workload().reader().reader());
  }
}
