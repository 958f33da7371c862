package dev.cadastre.internal.advise;

import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.optimize.Outlook;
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
}
