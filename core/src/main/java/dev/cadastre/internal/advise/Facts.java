package dev.cadastre.internal.advise;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.optimize.Gauge;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.state.RelativeDates;
import dev.cadastre.internal.workload.Workload;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What the advisor knows of a table. It is only statistics, so it can describe a table of any size.
 *
 * @param sample holds every column that a design may use
 * @param current the table's present design
 * @param pin why its partitions must stay as they are, if they must
 */
record Facts(
    Schema schema,
    Sample sample,
    double bytesPerRow,
    Workload workload,
    Design current,
    Gauge gauge,
    long partitions,
    Writes writes,
    @Nullable String pin) {
  /** How the table is written, from its history. */
  record Writes(long appends, long changes, long tinyChanges, int writers) {
    static final Writes UNKNOWN = new Writes(0, 0, 0, 0);
  }

  long files() {
    return gauge.files();
  }

  long bytes() {
    return Math.round(sample.rows() * bytesPerRow);
  }

  /** The share of the log that filters a column. */
  double filtered(int column) {
    return weightOf(
        query ->
            query
                .filter()
                .terms()
                .anyMatch(term -> term.column() == column && !(term instanceof Filter.NotNull)));
  }

  /** The share of the log that looks up single values of a column. */
  double lookedUp(int column) {
    return weightOf(
        query ->
            query
                .filter()
                .terms()
                .anyMatch(term -> term.column() == column && FilePruner.lookUp(term) != null));
  }

  /**
   * The table's distinct values of a column. Those seen once in the sample stand for others never
   * seen.
   */
  long distinct(int column) {
    return sample.estimateDistinct(List.of(column));
  }

  /** The sampled columns that are dates or times, the most filtered first. */
  List<NestedField> timeColumns() {
    return Fields.keys(schema).stream()
        .filter(
            column ->
                RelativeDates.unitsPerDay(column.type()) > 0
                    && sample.has(column.fieldId())
                    && sample.distinct(column.fieldId()) > 0)
        .sorted(Comparator.comparingDouble(column -> -filtered(column.fieldId())))
        .toList();
  }

  String name(int column) {
    return Columns.name(schema, column);
  }

  private double weightOf(Predicate<Query> test) {
    return workload.queries().stream().filter(test).mapToDouble(Query::weight).sum()
        / Math.max(1e-9, workload.queries().stream().mapToDouble(Query::weight).sum());
  }
}
