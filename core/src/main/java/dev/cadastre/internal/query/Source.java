package dev.cadastre.internal.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Locations;
import dev.cadastre.internal.table.Skipping;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import dev.cadastre.internal.workload.Plan;
import dev.cadastre.internal.workload.ScanFilter;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** One table as a query reads it: at one version, and perhaps only one bucket's sample of it. */
final class Source {
  private final LakeTable table;
  private final List<String> path;
  private final @Nullable BucketSample sample;
  private boolean certain;
  private boolean joined;
  private @Nullable ScanFilter wanted;
  private @Nullable List<TableFile> files;

  /** {@code path} is its catalog, schema and name in DuckDB. */
  Source(LakeTable table, List<String> path, @Nullable BucketSample sample) {
    this.table = table;
    this.path = path;
    this.sample = sample;
  }

  LakeTable table() {
    return table;
  }

  String sqlName() {
    return path.stream().map(Sql::name).collect(joining("."));
  }

  void mentioned(Tokens.Reference reference) {
    certain |= reference.certain();
  }

  /** Takes from the plan what the query wants of this table. */
  void read(Plan plan, boolean pruning) {
    Set<Integer> all = table.schema().columns().stream().map(NestedField::fieldId).collect(toSet());
    joined = plan.error().isPresent() || plan.mentions("_JOIN\"");
    if (!pruning || plan.error().isPresent()) {
      wanted =
          new ScanFilter(
              Filter.all(),
              all,
              List.of(
                  pruning ? "the query's plan could not be inspected" : "cadastre.pruning is off"));
      return;
    }
    wanted =
        plan.scans(
                other ->
                    IntStream.range(0, 3).allMatch(i -> other.get(i).equalsIgnoreCase(path.get(i))),
                table.schema())
            .orElse(null);
    if (wanted == null && (certain || plan.hasEmptyPart())) {
      wanted = new ScanFilter(plan.hasEmptyPart() ? Filter.none() : Filter.all(), all, List.of());
    }
  }

  /** False for a name that turned out to be a column's. */
  boolean isRead() {
    return wanted != null;
  }

  ScanFilter wanted() {
    return requireNonNull(wanted);
  }

  Skipping skipping() {
    return new Skipping(table, wanted().filter());
  }

  List<TableFile> sampled(List<TableFile> candidates) {
    return sample == null ? candidates : candidates.stream().filter(sample.fileTest()).toList();
  }

  List<TableFile> files() {
    if (files == null) {
      files = sampled(skipping().files());
    }
    return files;
  }

  /** A query for some of its files, under the users' column names. */
  String select(List<TableFile> some) {
    List<NestedField> all = table.schema().columns();
    // Only remote columns cost anything to offer.
    boolean local = some.stream().allMatch(file -> Locations.isLocal(file.location()));
    List<NestedField> read =
        local || sample != null ? all : Columns.among(table.schema(), wanted().columns());
    String select =
        all.stream()
            .map(
                column ->
                    (read.contains(column)
                            ? Rows.column(column)
                            : DuckValues.literal(column.type(), null))
                        + " AS "
                        + Sql.name(column.name()))
            .collect(joining(", "));
    List<NestedField> columns = read.isEmpty() ? all.subList(0, 1) : read;
    return "SELECT %s FROM (%s)%s"
        .formatted(
            select,
            joined
                ? table.scanToJoin(some, columns, wanted().filter())
                : table.scan(some, columns, wanted().filter()),
            sample == null ? "" : " WHERE " + sample.condition());
  }
}
