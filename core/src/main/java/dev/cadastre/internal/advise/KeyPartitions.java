package dev.cadastre.internal.advise;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.table.state.RelativeDates;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;

/** Partitions on ranges of a join key, for readers that skip by join keys in no other way. */
record KeyPartitions(Facts facts, Scorer scorer) {
  /** Joins must narrow a key for this share of the log. */
  private static final double OFTEN = 0.15;

  /** Here a partition is the only way to skip, so it may be much smaller than a good file. */
  private static final long SMALLEST = 1L << 20;

  private static final int FEWEST = 4;
  private static final int USUAL = 64;
  private static final int WIDTHS = 3;

  /** The key that joins narrow most often, if the reader needs partitions for it. */
  Optional<Integer> key() {
    return facts.workload().joinFilters().entrySet().stream()
        .filter(key -> facts.workload().reader().needsPartitions() && key.getValue() >= OFTEN)
        .filter(key -> facts.sample().has(key.getKey()))
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey);
  }

  /** A few partitionings on the key, from about a file's worth of rows in each to more. */
  List<PartitionSpec> candidates(int key, long fileRows) {
    long files = facts.sample().rows() / Math.max(1, fileRows);
    long most =
        Math.min(Partitionings.MOST, Math.max(files, Math.min(USUAL, facts.bytes() / SMALLEST)));
    String name = facts.name(key);
    Type type = facts.schema().findType(key);
    List<UnaryOperator<PartitionSpec.Builder>> finestFirst = new ArrayList<>();
    if (RelativeDates.unitsPerDay(type) > 0) {
      finestFirst.addAll(
          List.of(spec -> spec.day(name), spec -> spec.month(name), spec -> spec.year(name)));
    } else if (!DuckTypes.isFloating(type)) {
      finestFirst.add(spec -> spec.identity(name));
    }
    if (type.typeId() == Type.TypeID.INTEGER || type.typeId() == Type.TypeID.LONG) {
      widths(key, most).forEach(width -> finestFirst.add(spec -> spec.truncate(name, width)));
    }
    return finestFirst.stream()
        .map(field -> field.apply(PartitionSpec.builderFor(facts.schema())).build())
        .filter(
            spec ->
                scorer.in(spec).partitions() >= FEWEST
                    && scorer.in(spec).partitions() <= 1.25 * most)
        .limit(WIDTHS)
        .toList();
  }

  /** Round widths, the first of which makes at most about so many partitions. */
  private IntStream widths(int key, long most) {
    List<Long> values =
        facts.sample().values(key).stream()
            .flatMap(Stream::ofNullable)
            .map(Long.class::cast)
            .sorted()
            .toList();
    if (values.isEmpty()) {
      return IntStream.empty();
    }
    // Without the few outliers that stand for "unknown" in a dimension.
    double span = (double) values.get(values.size() * 99 / 100) - values.get(values.size() / 100);
    return IntStream.iterate(1, power -> power <= 100_000_000, power -> power * 10)
        .flatMap(power -> IntStream.of(power, 3 * power, 5 * power))
        .filter(width -> width > 1 && span / width <= 1.2 * most)
        .limit(WIDTHS + 1);
  }
}
