package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.AdviseOptions;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.optimize.Outlook;
import dev.cadastre.internal.parquet.BloomFilters;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/** Weighs whole designs, chooses one, and gives its reasons with the table's own numbers. */
final class Judge {
  /** A design with other merits is preferred unless it is this many times slower. */
  private static final double CLEARLY_SLOWER = 1.5;

  /** A rewrite must bring queries under this share of their present cost. */
  private static final double WORTH_A_REWRITE = 0.85;

  private static final double HARMLESS = 1.1;
  private static final String FORCING =
      " optimize --queries with --force rewrites it all the same.";

  private static final long LARGE_FILES = 1L << 30;
  private static final long SMALL_FILES = 128L << 20;
  private static final int MANY_COMMITS = 10;

  private final Facts facts;
  private final AdviseOptions options;
  private final List<String> reasons = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  private Judge(Facts facts, AdviseOptions options) {
    this.facts = facts;
    this.options = options;
  }

  /** {@code given} is a target that the user or the table has set. */
  static Recommendation advise(
      Facts facts, @Nullable Target given, List<Design> whatIfs, AdviseOptions options) {
    return new Judge(facts, options).advise(given, whatIfs);
  }

  private Recommendation advise(@Nullable Target given, List<Design> whatIfs) {
    Target target = given != null ? given : target();
    Scorer scorer = new Scorer(facts, target);
    Partitionings partitionings =
        new Partitionings(facts, scorer, options.retention().orElse(null), reasons);
    PartitionSpec present = facts.current().spec();
    Set<PartitionSpec> specs =
        new LinkedHashSet<>(List.of(facts.pin() == null ? PartitionSpec.unpartitioned() : present));
    specs.addAll(partitionings.candidates());
    boolean mayStay =
        partitionings.fits(present)
            || (present.isPartitioned() && facts.workload().reader().needsPartitions());
    if (mayStay && specs.stream().noneMatch(spec -> alike(spec, present))) {
      specs.add(present);
    }
    List<Score> learned = specs.stream().map(scorer::learned).toList();
    Score fastest = learned.stream().min(Comparator.comparingDouble(Score::seconds)).orElseThrow();
    PartitionSpec preferred = partitionings.preferred().orElse(present);
    Score best =
        learned.stream()
            .filter(
                score ->
                    alike(score.design().spec(), preferred)
                        && (options.retention().isPresent()
                            || isBucketed(preferred)
                            || score.seconds() <= CLEARLY_SLOWER * fastest.seconds()))
            .findFirst()
            .orElse(fastest);
    if (partitionings.preferred().isPresent() && !alike(best.design().spec(), preferred)) {
      reasons.add(
          "Here, though, %s is over %s times faster than with those partitions, so that is the advice."
              .formatted(best.label(), CLEARLY_SLOWER));
    }
    List<Score> scores = new ArrayList<>(List.of(scorer.current()));
    scores.addAll(learned);
    scores.addAll(plainOrders(scorer, best));
    Score chosen = withBloomFilters(scorer, best, scores);
    for (Design design : whatIfs) {
      Score score = scorer.declared(design);
      scores.add(score.labelled("your idea: " + score.label()));
      warnings.addAll(new Critique(facts, scorer).of(design, "Your idea"));
    }
    warnings.addAll(new Critique(facts, scorer).of(facts.current(), "The table"));
    Outlook outlook =
        Outlook.of(
            scorer.search(chosen.design().spec()),
            requireNonNull(chosen.prediction()),
            facts.schema());
    chosen =
        orNothing(scores.get(0), chosen, outlook, target, partitionings.preferred().isPresent());
    if (present.isPartitioned() && !alike(chosen.design().spec(), present)) {
      warnings.add(
          "This replaces the partitions by %s. No job was seen to overwrite them; one that does would afterwards replace other rows."
              .formatted(FilterText.partitioning(present, facts.schema())));
    }
    return new Recommendation(
        facts,
        target,
        scorer,
        scores,
        chosen,
        chosen.choice() == null ? null : outlook,
        writeMode(chosen),
        reasons,
        warnings);
  }

  private Target target() {
    if (!facts.workload().hasFilters() && facts.workload().joinFilters().isEmpty()) {
      reasons.add(
          "No filter of the %s can be used here, so no partition or order can skip anything: large files of 1 GB cost the fewest requests."
              .formatted(Units.count(Math.round(facts.workload().runs()), "query")));
      return new Target(LARGE_FILES, 0);
    }
    return new Target(
        facts.bytes() < 32 * Target.DEFAULT_BYTES && facts.bytes() > Target.DEFAULT_BYTES
            ? SMALL_FILES
            : Target.DEFAULT_BYTES,
        0);
  }

  /** The best sort and curves under the chosen partitions, for comparison and for other systems. */
  private static List<Score> plainOrders(Scorer scorer, Score best) {
    return requireNonNull(best.choice()).candidates().stream()
        .filter(
            candidate ->
                candidate.strategy() != Layout.Strategy.TREE
                    && candidate.strategy() != best.design().layout().strategy())
        .map(
            candidate ->
                scorer.declared(
                    new Design(
                        best.design().spec(),
                        Layout.declared(candidate.strategy(), candidate.keys()),
                        Set.of())))
        .toList();
  }

  private Score withBloomFilters(Scorer scorer, Score best, List<Score> scores) {
    Score chosen = best;
    for (int column : Digest.columns(facts.workload().queries())) {
      if (facts.lookedUp(column) >= 0.05
          && facts.sample().has(column)
          && BloomFilters.suits(facts.schema().findType(column))) {
        Score with =
            scorer.withBloomFilters(
                chosen,
                Stream.concat(chosen.design().bloomColumns().stream(), Stream.of(column))
                    .collect(toSet()));
        if (with.seconds() < WORTH_A_REWRITE * chosen.seconds()) {
          reasons.add(
              "%s of queries look up values of %s, which has about %s: a bloom filter cuts the bytes read from %s to %s a query."
                  .formatted(
                      Units.percent(facts.lookedUp(column)),
                      facts.name(column),
                      Units.number(facts.distinct(column)),
                      Units.bytes(Math.round(chosen.bytes())),
                      Units.bytes(Math.round(with.bytes()))));
          chosen = with;
        }
      }
    }
    if (!chosen.equals(best)) {
      scores.add(chosen);
    }
    return chosen;
  }

  private Score orNothing(
      Score current, Score best, Outlook outlook, Target target, boolean wantsPartitions) {
    boolean repartitions =
        wantsPartitions
            && !alike(best.design().spec(), facts.current().spec())
            && (options.retention().isPresent() || isBucketed(best.design().spec()));
    // On a small table requests swamp the modelled time, though it will grow, and a local reader
    // pays none.
    boolean skipsMore = outlook.ratio() < WORTH_A_REWRITE;
    if (!repartitions && !skipsMore && best.seconds() > WORTH_A_REWRITE * current.seconds()) {
      reasons.add(
          "Queries now read %s of the row groups, and would read %s under the best design: too little gain for rewriting %s."
                  .formatted(
                      Units.percent(current.share().rowGroups()),
                      Units.percent(best.share().rowGroups()),
                      Units.bytes(facts.bytes()))
              + FORCING);
      return current;
    }
    // Bloom filters and buckets gain in ways that min and max do not show, but must lose nothing.
    boolean otherMerits = !best.design().bloomColumns().isEmpty() || repartitions;
    boolean harmless =
        outlook.lost().isEmpty()
            && (outlook.ratio() < HARMLESS || (repartitions && options.retention().isPresent()));
    if (outlook.objection().isPresent() && !(otherMerits && harmless)) {
      reasons.add(outlook.objection().orElseThrow() + FORCING);
      return current;
    }
    if (skipsMore && best.seconds() >= current.seconds()) {
      warnings.add(
          "At this size, the advice reads fewer bytes but makes more requests. From an object store, queries get no faster until the table has grown.");
    }
    Layout layout = best.design().layout();
    if (!layout.keys().isEmpty()) {
      String filters =
          layout.keys().stream()
              .limit(6)
              .map(
                  key ->
                      facts.name(key.column())
                          + " ("
                          + Units.percent(
                              Math.max(
                                  facts.filtered(key.column()),
                                  facts.workload().joinFilters().getOrDefault(key.column(), 0.0)))
                          + ")")
              .collect(joining(", "));
      reasons.add(
          "Queries filter %s. Clustered on those, in files of %s, they read %s of the row groups in place of %s."
              .formatted(
                  filters,
                  target,
                  Units.percent(best.share().rowGroups()),
                  Units.percent(current.share().rowGroups())));
    }
    return best;
  }

  private String writeMode(Score chosen) {
    Facts.Writes writes = facts.writes();
    double merges =
        facts.workload().usage().merges().values().stream()
            .mapToDouble(Double::doubleValue)
            .max()
            .orElse(0);
    facts
        .workload()
        .usage()
        .merges()
        .forEach(
            (column, count) -> {
              boolean leads =
                  !facts.current().layout().keys().isEmpty()
                      && facts.current().layout().keys().get(0).column() == column;
              if (!leads
                  && facts.files() > 1
                  && chosen.design().layout().columns().contains(column)) {
                reasons.add(
                    "The MERGE key %s, used %s, is scattered over all %s: cluster on it, so that a merge opens few."
                        .formatted(
                            facts.name(column),
                            Units.count(Math.round(count), "time"),
                            Units.count(facts.files(), "file")));
              }
            });
    boolean tiny =
        writes.tinyChanges() >= MANY_COMMITS && 2 * writes.tinyChanges() >= writes.changes();
    if (tiny) {
      warnings.add(
          "%s of the last %s each changed under 1%% of the rows: gather changes in waves, as cadastre merge --watch DIR --every 5m does."
              .formatted(
                  Units.number(writes.tinyChanges()), Units.count(writes.changes(), "merge")));
    }
    if (writes.writers() > 1 && writes.changes() > 0) {
      warnings.add(
          "%s take turns changing this table, so they conflict and retry: let them stage their changes, and one writer merge them in waves."
              .formatted(Units.count(writes.writers(), "writer")));
    }
    if (writes.changes() == 0 && merges == 0) {
      reasons.add(
          (writes.appends() > 1
                  ? "All " + Units.count(writes.appends(), "write") + " only added rows"
                  : "Nothing shows that rows ever change")
              + ": keep the table append-only, and add corrections as new rows.");
      return "append-only";
    }
    boolean frequent = tiny || merges > 0.2 * facts.workload().runs();
    reasons.add(
        frequent
            ? "Rows change often and few at a time, so merge-on-read, which masks them, writes least."
            : "Rows change seldom (%s beside %s), so copy-on-write keeps reads fastest."
                .formatted(
                    Units.count(Math.max(writes.changes(), Math.round(merges)), "change"),
                    Units.count(Math.round(facts.workload().runs()), "query")));
    return frequent ? "merge-on-read" : "copy-on-write";
  }

  static boolean alike(PartitionSpec first, PartitionSpec second) {
    return fields(first).equals(fields(second));
  }

  private static List<String> fields(PartitionSpec spec) {
    return spec.fields().stream()
        .filter(field -> !field.transform().isVoid())
        .map(field -> field.transform() + " " + field.sourceId())
        .toList();
  }

  private static boolean isBucketed(PartitionSpec spec) {
    return fields(spec).stream().anyMatch(field -> field.startsWith("bucket"));
  }
}
