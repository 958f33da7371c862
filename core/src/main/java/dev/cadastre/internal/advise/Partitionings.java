package dev.cadastre.internal.advise;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.learn.Digest;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.text.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds the partitionings that suit a table's size and queries, and says why others do not. */
final class Partitionings {
  /** A partition should fill at least one file of a good size. */
  static final long SMALLEST = 128L << 20;

  static final long MOST = 10_000;

  /** A column must be filtered by this share of the queries to be worth a partition. */
  private static final double OFTEN = 0.5;

  private static final double OFTEN_JOINED = 0.25;
  private static final long LARGE_JOIN = 4L << 30;
  private static final int SMALL_DIMENSION = 50;

  private final Facts facts;
  private final Scorer scorer;
  private final @Nullable Duration retention;
  private final List<String> reasons;
  private final List<PartitionSpec> candidates = new ArrayList<>();
  private @Nullable PartitionSpec preferred;

  Partitionings(Facts facts, Scorer scorer, @Nullable Duration retention, List<String> reasons) {
    this.facts = facts;
    this.scorer = scorer;
    this.retention = retention;
    this.reasons = reasons;
    List<Consumer<PartitionSpec.Builder>> fields = new ArrayList<>();
    if (facts.pin() == null) {
      byTime(fields);
      byBuckets(fields);
      byJoinKey();
    } else {
      reasons.add(facts.pin() + ", so the partitioning stays as it is.");
    }
    explainKeys();
  }

  /** Every partitioning worth scoring, besides none. */
  List<PartitionSpec> candidates() {
    return candidates;
  }

  /**
   * The one to choose unless it is clearly slower, since it has merits that queries do not show.
   */
  Optional<PartitionSpec> preferred() {
    return Optional.ofNullable(preferred);
  }

  private void byTime(List<Consumer<PartitionSpec.Builder>> fields) {
    NestedField time = facts.timeColumns().stream().findFirst().orElse(null);
    double filtered = time == null ? 0 : facts.filtered(time.fieldId());
    if (time == null || (filtered < OFTEN && retention == null)) {
      return;
    }
    String name = facts.name(time.fieldId());
    long perDay = bytesEach(spec(List.of(builder -> builder.day(name))));
    String opening =
        "%s of queries filter %s, and a day holds about %s"
            .formatted(Units.percent(filtered), name, Units.bytes(perDay));
    Map<String, Consumer<PartitionSpec.Builder>> grains = new LinkedHashMap<>();
    grains.put("day", builder -> builder.day(name));
    grains.put("month", builder -> builder.month(name));
    grains.put("year", builder -> builder.year(name));
    String grain =
        grains.keySet().stream()
            .filter(
                each ->
                    fits(spec(List.of(grains.get(each))))
                        && (retention == null || !each.equals("year") || retention.toDays() > 1500))
            .findFirst()
            .orElse(retention == null ? null : "month");
    if (grain == null) {
      reasons.add(
          opening
              + ": even a year would not fill a file of 128 MB, so it is clustered and not partitioned.");
      return;
    }
    fields.add(requireNonNull(grains.get(grain)));
    PartitionSpec spec = offer(fields);
    reasons.add(
        grain.equals("day")
            ? opening + ", enough for files of 128 MB to 1 GB: partition by day."
            : opening
                + ", too little for a partition; a "
                + grain
                + " holds "
                + Units.bytes(bytesEach(spec))
                + ".");
    if (retention != null) {
      reasons.add(
          "With a retention of %s, old rows go by dropping a %s's partition, which rewrites nothing."
              .formatted(Units.count(retention.toDays(), "day"), grain));
    }
    crossWithDimension(fields, name);
  }

  private void crossWithDimension(List<Consumer<PartitionSpec.Builder>> fields, String time) {
    for (int column : Digest.columns(facts.workload().queries())) {
      if (facts.lookedUp(column) >= OFTEN / 2
          && facts.sample().has(column)
          && RelativeDates.unitsPerDay(facts.schema().findType(column)) == 0
          && !isKey(column)) {
        String name = facts.name(column);
        List<Consumer<PartitionSpec.Builder>> crossed =
            List.of(fields.get(0), builder -> builder.identity(name));
        PartitionSpec spec = spec(crossed);
        String sizes =
            "%s with %s (%s) gives %s of about %s"
                .formatted(
                    time,
                    name,
                    Units.count(facts.distinct(column), "value"),
                    Units.count(scorer.in(spec).partitions(), "partition"),
                    Units.bytes(bytesEach(spec)));
        if (fields.size() == 1 && fits(spec) && facts.distinct(column) <= SMALL_DIMENSION) {
          reasons.add("Crossing " + sizes + ", which is large enough.");
          fields.add(crossed.get(1));
          offer(fields);
        } else if (!fits(spec)) {
          reasons.add(
              "Crossing "
                  + sizes
                  + ": too many or too small, so "
                  + name
                  + " is clustered instead.");
        }
      }
    }
  }

  private void byBuckets(List<Consumer<PartitionSpec.Builder>> fields) {
    Map.Entry<Integer, Double> join =
        facts.workload().usage().joins().entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .orElse(null);
    if (join == null
        || join.getValue() < OFTEN_JOINED * facts.workload().runs()
        || !facts.sample().has(join.getKey())
        || !isKey(join.getKey())) {
      return;
    }
    String name = facts.name(join.getKey());
    String opening =
        Units.percent(Math.min(1, join.getValue() / facts.workload().runs()))
            + " of queries join on "
            + name;
    List<Consumer<PartitionSpec.Builder>> outer =
        fields.isEmpty() || bytesEach(spec(fields.subList(0, 1))) < 4 * SMALLEST
            ? List.of()
            : fields.subList(0, 1);
    if (facts.bytes() < LARGE_JOIN
        || !Transforms.bucket(2).canTransform(facts.schema().findType(join.getKey()))) {
      reasons.add(
          opening + ", but " + Units.bytes(facts.bytes()) + " is joined quickly without buckets.");
    } else if (outer.isEmpty() && !fields.isEmpty()) {
      reasons.add(opening + ", but buckets under these partitions would make tiny files.");
    } else {
      int count =
          (int)
              Long.highestOneBit(
                  Math.max(
                      2,
                      Math.min(
                          MOST / scorer.in(spec(outer)).partitions(),
                          Math.min(1024, bytesEach(spec(outer)) / (2 * SMALLEST)))));
      offer(
          Stream.concat(
                  outer.stream(),
                  Stream.<Consumer<PartitionSpec.Builder>>of(
                      builder -> builder.bucket(name, count)))
              .toList());
      reasons.add(
          "%s, over %s: with %s on it in both tables, they join without a shuffle."
              .formatted(opening, Units.bytes(facts.bytes()), Units.count(count, "bucket")));
    }
  }

  private void byJoinKey() {
    KeyPartitions partitions = new KeyPartitions(facts, scorer);
    partitions
        .key()
        .ifPresent(
            key -> {
              candidates.addAll(partitions.candidates(key, scorer.sizes().fileRows()));
              reasons.add(
                  "Joins narrow %s for %s of what queries read, and this reader skips by join keys only through partitions on it."
                      .formatted(
                          facts.name(key),
                          Units.percent(facts.workload().joinFilters().getOrDefault(key, 0.0))));
            });
  }

  private void explainKeys() {
    for (int column : Digest.columns(facts.workload().queries())) {
      if (facts.filtered(column) >= 0.1
          && facts.sample().has(column)
          && isKey(column)
          && facts.schema().findType(column).typeId() != Type.TypeID.DATE) {
        long values = facts.distinct(column);
        reasons.add(
            "Never partition by the value of %s: with about %s, each partition would hold %s."
                .formatted(
                    facts.name(column),
                    Units.count(values, "value"),
                    Units.bytes(facts.bytes() / values)));
      }
    }
  }

  private boolean isKey(int column) {
    return facts.distinct(column) > MOST / 2;
  }

  private PartitionSpec offer(List<Consumer<PartitionSpec.Builder>> fields) {
    PartitionSpec spec = spec(fields);
    candidates.add(spec);
    preferred = spec;
    return spec;
  }

  boolean fits(PartitionSpec spec) {
    long count = scorer.in(spec).partitions();
    return count > 1 && count <= MOST && bytesEach(spec) >= SMALLEST;
  }

  private long bytesEach(PartitionSpec spec) {
    return facts.bytes() / Math.max(1, scorer.in(spec).partitions());
  }

  private PartitionSpec spec(List<Consumer<PartitionSpec.Builder>> fields) {
    PartitionSpec.Builder builder = PartitionSpec.builderFor(facts.schema());
    fields.forEach(field -> field.accept(builder));
    return builder.build();
  }
}
