package dev.cadastre.internal.maintain;

import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Version;
import dev.cadastre.internal.table.state.Baseline;
import dev.cadastre.internal.table.state.UndoNote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * When a table took its present layout, in milliseconds since 1970.
 *
 * @param before the version that it began from, unless that has expired
 */
record LastRewrite(long start, long end, Optional<Version> before) {

  static Optional<LastRewrite> of(LakeTable table) {
    List<Version> newestFirst = table.history().ancestors();
    Optional<Baseline> learned = Baseline.of(table, table.readableLayout().layout());
    if (learned.isPresent()) {
      long start = learned.get().time();
      return Optional.of(from(start, newestFirst, version -> version.time() < start));
    }
    return UndoNote.readable(table)
        .map(
            note ->
                from(
                    note.time(),
                    newestFirst,
                    version -> Objects.equals(note.from(), version.id())));
  }

  private static LastRewrite from(
      long start, List<Version> newestFirst, Predicate<Version> isBefore) {
    List<Version> later =
        new ArrayList<>(newestFirst.stream().takeWhile(isBefore.negate()).toList());
    Optional<Version> before = newestFirst.stream().skip(later.size()).findFirst();
    Collections.reverse(later);
    List<Version> rewrites =
        later.stream().filter(version -> version.kind() == Version.Kind.REWRITE).toList();
    long end =
        rewrites.stream()
            .takeWhile(version -> Objects.equals(version.command(), rewrites.get(0).command()))
            .mapToLong(Version::time)
            .max()
            .orElse(start);
    return new LastRewrite(start, end, before);
  }
}
