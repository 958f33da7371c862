package dev.cadastre.internal.layout.learn;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A uniform sample of a table's rows, by field id. Columns are ranked when first used. */
public final class Sample {
  /** The sample size wanted. */
  public static final int ROWS = 150_000;

  private final Map<Integer, List<@Nullable Object>> values;
  private final Map<Integer, RankedColumn> ranked;
  private final int size;
  private final long rows;
  private final List<Integer> partitionFields;
  private final UnaryOperator<Filter> implied;
  private volatile Runnable checkpoint = () -> {};

  private Sample(
      Map<Integer, List<@Nullable Object>> values,
      Map<Integer, RankedColumn> ranked,
      long rows,
      List<Integer> partitionFields,
      UnaryOperator<Filter> implied) {
    this.values = values;
    this.ranked = new ConcurrentHashMap<>(ranked);
    this.size = values.values().stream().mapToInt(List::size).max().orElse(0);
    this.rows = Math.max(rows, size);
    this.partitionFields = partitionFields;
    this.implied = implied;
  }

  /**
   * A sample that stands for {@code rows} rows. One that routes a write must hold the column of
   * {@link Key#POSITION}; in any other, a row's place in the sample stands in for it.
   */
  public static Sample of(Map<Integer, List<@Nullable Object>> columns, long rows) {
    int size = columns.values().stream().mapToInt(List::size).max().orElse(0);
    if (columns.values().stream().anyMatch(column -> column.size() != size)) {
      throw new IllegalArgumentException("The sample's columns differ in length");
    }
    return new Sample(Map.copyOf(columns), Map.of(), rows, List.of(), filter -> Filter.all());
  }

  /**
   * This sample, which has no partitions yet, in partitions.
   *
   * @param fields each row's partition values, under ids that no column has
   * @param onFields gives the filter on those fields that a filter on columns implies
   */
  public Sample partitioned(
      Map<Integer, List<@Nullable Object>> fields, UnaryOperator<Filter> onFields) {
    Map<Integer, List<@Nullable Object>> all = new HashMap<>(values);
    all.putAll(fields);
    return new Sample(all, ranked, rows, List.copyOf(fields.keySet()), onFields)
        .checking(checkpoint);
  }

  /** Has all long work on this sample call {@code check} often, which stops it by throwing. */
  public Sample checking(Runnable check) {
    checkpoint = check;
    return this;
  }

  void checkpoint() {
    checkpoint.run();
  }

  List<Integer> partitionFields() {
    return partitionFields;
  }

  /** A filter together with what it implies for the partition fields. */
  Filter withPartitions(Filter filter) {
    return Filter.and(List.of(filter, implied.apply(filter)));
  }

  /** The rows in the sample. */
  public int size() {
    return size;
  }

  /** The rows that the sample stands for. */
  public long rows() {
    return rows;
  }

  public boolean has(int column) {
    return column == Key.POSITION.column() || values.containsKey(column);
  }

  /** A column's values, row by row. */
  public List<@Nullable Object> values(int column) {
    List<@Nullable Object> found = values.get(column);
    if (found == null && column == Key.POSITION.column()) {
      return LongStream.range(0, size).<@Nullable Object>mapToObj(place -> place).toList();
    }
    return requireNonNull(found, "a column that was not sampled");
  }

  /** How many different values of a column the sample holds. */
  public int distinct(int column) {
    return column(column).top();
  }

  /**
   * About how many combinations of these columns the whole table has, by Haas and Stokes's
   * estimator.
   */
  public long estimateDistinct(List<Integer> columns) {
    List<int[]> ranks = columns.stream().map(column -> column(column).ranks()).toList();
    Map<Long, Integer> counts = new HashMap<>();
    for (int row = 0; row < size; row++) {
      long combination = 0;
      for (int[] column : ranks) {
        combination = combination * 1_000_003 + column[row];
      }
      counts.merge(combination, 1, Integer::sum);
    }
    long once = counts.values().stream().filter(count -> count == 1).count();
    return size == 0 ? 0 : Math.round(counts.size() / (1 - (1 - scaled(1)) * once / size));
  }

  /** About how many partitions the whole table has. */
  public long partitions() {
    return partitionFields.isEmpty() ? 1 : estimateDistinct(partitionFields);
  }

  boolean isWhole() {
    return size == rows;
  }

  RankedColumn column(int column) {
    checkpoint();
    return ranked.computeIfAbsent(column, id -> RankedColumn.of(values(id)));
  }

  /** How many rows of the sample stand for this many of the table. */
  double scaled(long tableRows) {
    return rows == 0 ? 1 : (double) tableRows * size / rows;
  }
}
