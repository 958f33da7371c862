package dev.cadastre.internal.advise;

import dev.cadastre.internal.engine.Target;
import java.util.List;

/**
 * The advisor's verdict.
 *
 * @param scores every design compared; the first is the table as it is
 * @param writeMode how rows should be changed: append-only, copy-on-write or merge-on-read
 */
record Advice(
    Facts facts,
    Target target,
    Scorer scorer,
    List<Score> scores,
    Score chosen,
    String writeMode,
    List<String> reasons,
    List<String> warnings) {
  boolean changesNothing() {
    return chosen.choice() == null;
  }
}
