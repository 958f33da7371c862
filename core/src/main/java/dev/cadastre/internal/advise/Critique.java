package dev.cadastre.internal.advise;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.table.PartitionFilter;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Types.NestedField;

/** Says what is wrong with a design that the table has, or that its user has in mind. */
record Critique(Facts facts, Scorer scorer) {
  private static final double RARELY = 0.02;

  /** Keys are diluted when fewer of them would read less than this share. */
  private static final double DILUTED = 0.85;

  /** {@code whose} begins each sentence, as in "The table". */
  List<String> of(Design design, String whose) {
    List<String> findings = new ArrayList<>();
    partitions(design.spec(), whose, findings);
    if (design.layout().queries().isEmpty()
        && !design.layout().keys().isEmpty()
        && facts.workload().hasFilters()) {
      keys(design, whose, findings);
    }
    return findings;
  }

  private void partitions(PartitionSpec spec, String whose, List<String> findings) {
    long count = scorer.in(spec).partitions();
    if (count > 20 && facts.bytes() / count < Partitionings.SMALLEST / 4) {
      findings.add(
          "%s has about %s of %s each, far below the 128 MB that a file should have."
              .formatted(
                  whose, Units.count(count, "partition"), Units.bytes(facts.bytes() / count)));
    }
    NestedField wanted = facts.timeColumns().stream().findFirst().orElse(null);
    for (PartitionField field : spec.fields()) {
      int column = field.sourceId();
      if (field.transform().isVoid() || facts.workload().usage().joins().containsKey(column)) {
        continue;
      }
      boolean time = RelativeDates.unitsPerDay(facts.schema().findType(column)) > 0;
      if (time
          && wanted != null
          && facts.filtered(wanted.fieldId()) > Math.max(0.2, 2 * facts.filtered(column))) {
        findings.add(
            "%s is partitioned on %s, which %s of queries filter, but %s filter %s: they cannot skip its partitions."
                .formatted(
                    whose,
                    facts.name(column),
                    Units.percent(facts.filtered(column)),
                    Units.percent(facts.filtered(wanted.fieldId())),
                    facts.name(wanted.fieldId())));
      } else if (facts.filtered(column) < RARELY) {
        findings.add(
            "%s is partitioned on %s, which no query filters."
                .formatted(whose, facts.name(column)));
      }
    }
  }

  private void keys(Design design, String whose, List<String> findings) {
    List<Key> keys = design.layout().keys();
    Share with = scorer.share(design);
    List<Key> useful = new ArrayList<>(keys);
    for (Key key : keys) {
      boolean constant =
          design.spec().identitySourceIds().contains(key.column())
              || facts.distinct(key.column()) <= 1
              || isConstantInPartitions(design.spec(), key.column());
      if (constant || facts.filtered(key.column()) < RARELY) {
        useful.remove(key);
        Share without = with(design, keys.stream().filter(other -> !other.equals(key)).toList());
        findings.add(
            "%s is clustered on %s, which %s: %s."
                .formatted(
                    whose,
                    facts.name(key.column()),
                    constant ? "is already constant in each file" : "no query filters",
                    loss(with, without)));
      }
    }
    List<Key> byUse =
        useful.stream()
            .sorted(Comparator.comparingDouble(key -> -facts.filtered(key.column())))
            .toList();
    IntStream.range(1, byUse.size() > 2 ? Math.min(byUse.size(), 5) : 0)
        .mapToObj(
            count -> Map.entry(byUse.subList(0, count), with(design, byUse.subList(0, count))))
        .min(Comparator.comparingDouble(entry -> entry.getValue().rowGroups()))
        .filter(best -> best.getValue().rowGroups() < DILUTED * with(design, byUse).rowGroups())
        .ifPresent(
            best ->
                findings.add(
                    "%s is clustered on %s, which dilutes the gain; against just %s, %s."
                        .formatted(
                            whose,
                            Units.count(keys.size(), "column"),
                            best.getKey().stream()
                                .map(key -> facts.name(key.column()))
                                .collect(joining(", ")),
                            loss(with, best.getValue()))));
  }

  private boolean isConstantInPartitions(PartitionSpec spec, int column) {
    List<Integer> fields =
        IntStream.range(0, spec.fields().size())
            .map(PartitionFilter::column)
            .filter(scorer.in(spec)::has)
            .boxed()
            .toList();
    return !fields.isEmpty()
        && scorer
                .in(spec)
                .estimateDistinct(Stream.concat(fields.stream(), Stream.of(column)).toList())
            <= scorer.in(spec).partitions();
  }

  private Share with(Design design, List<Key> keys) {
    Layout layout =
        keys.isEmpty() ? Layout.PACKED : Layout.declared(design.layout().strategy(), keys);
    return scorer.share(new Design(design.spec(), layout, design.bloomColumns()));
  }

  private static String loss(Share with, Share without) {
    return "queries read %s of the row groups, and would read %s without"
        .formatted(Units.percent(with.rowGroups()), Units.percent(without.rowGroups()));
  }
}
