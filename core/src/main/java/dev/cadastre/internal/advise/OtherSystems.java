package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNull;

import dev.cadastre.AdviseOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.advise.dialect.Subject;
import dev.cadastre.internal.advise.dialect.SystemDialect;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Candidate;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Units;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;

/** The nearest design that another system can make by itself, its statements, and its own gain. */
record OtherSystems(Recommendation advice, LakeTable table) {
  void describe(AdviseOptions.Dialect dialect, Report.Builder report) {
    SystemDialect system = SystemDialect.of(dialect, subject());
    PartitionSpec spec = system.partitions(advice.chosen().design().spec());
    Score best =
        layouts(system, spec).stream()
            .map(layout -> advice.scorer().declared(new Design(spec, layout, Set.of())))
            .min(Comparator.comparingDouble(Score::seconds))
            .orElseGet(() -> advice.scorer().declared(new Design(spec, Layout.PACKED, Set.of())));
    Share share = share(system, best);
    SystemDialect.Script script = system.script(spec, best.design().layout(), best.partitions());
    report.line(
        "\nFor %s, the nearest is %s. It would read %s by file and %s by row group:"
            .formatted(
                dialect.name().charAt(0) + dialect.name().substring(1).toLowerCase(Locale.ROOT),
                best.label(),
                Units.percent(share.files()),
                Units.percent(share.rowGroups())));
    script.statements().forEach(statement -> report.line("  " + statement + ";"));
    script.notes().forEach(note -> report.line("  -- " + note));
    report.put(
        "dialect",
        Report.builder()
            .put("name", dialect.name().toLowerCase(Locale.ROOT))
            .put("design", best.label())
            .put("statements", script.statements())
            .put("notes", script.notes())
            .put("share_read_predicted", share.files())
            .put("row_group_share_read_predicted", share.rowGroups())
            .build());
  }

  private Subject subject() {
    Facts facts = advice.facts();
    Target target = advice.target();
    long fileBytes =
        target.rows() > 0 ? Math.round(target.rows() * facts.bytesPerRow()) : target.bytes();
    return new Subject(
        table.name(),
        table.definition(),
        table.location(),
        facts.bytes(),
        Math.max(1, fileBytes),
        facts.pin() != null);
  }

  /** The orders that were weighed, each cut down to the keys that the system takes. */
  private List<Layout> layouts(SystemDialect system, PartitionSpec spec) {
    Map<List<Object>, Layout> layouts = new LinkedHashMap<>();
    for (Candidate candidate :
        requireNonNull(advice.scorer().learned(spec).choice()).candidates()) {
      boolean curve = system.curve(spec).equals(Optional.of(candidate.strategy()));
      // A curve that loses keys, or that the system lacks, may still give a good sort.
      for (Layout.Strategy strategy :
          curve
              ? List.of(candidate.strategy(), Layout.Strategy.SORT)
              : List.of(Layout.Strategy.SORT)) {
        List<Key> keys =
            candidate.keys().stream()
                .filter(
                    key ->
                        system.takes(strategy, key.column())
                            && !spec.identitySourceIds().contains(key.column()))
                .limit(
                    Math.min(
                        system.mostKeys(strategy),
                        candidate.strategy() == strategy ? Integer.MAX_VALUE : 1))
                .toList();
        if (keys.size() > (strategy == Layout.Strategy.SORT ? 0 : 1)) {
          layouts.putIfAbsent(List.of(strategy, keys), Layout.declared(strategy, keys));
        }
      }
    }
    return List.copyOf(layouts.values());
  }

  /** Where the order does not part the files, only partitions skip them. */
  private Share share(SystemDialect system, Score best) {
    if (system.reach() == SystemDialect.Reach.FILES) {
      return best.share();
    }
    double files =
        new Scorer(advice.facts(), Target.UNLIMITED)
            .share(new Design(best.design().spec(), Layout.PACKED, Set.of()))
            .files();
    return new Share(
        files,
        system.reach() == SystemDialect.Reach.ROW_GROUPS
            ? Math.min(files, best.share().rowGroups())
            : files);
  }
}
