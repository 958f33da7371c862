package dev.cadastre.internal.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Values;
import dev.cadastre.internal.plan.condition.Conditions;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.RelativeDates;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Reads the tables that a query's filters come from, and remembers what it has read. */
final class OtherSides {
  /** More keys than this are taken as one range, from the least to the greatest. */
  static final int MOST_KEYS = 100_000;

  private static final long MOST_REMEMBERED = 2_000_000;

  private final Duck duck;
  private final Tables tables;
  private final Conditions conditions;
  private final Map<List<Object>, String> scans = new HashMap<>();
  private final Map<String, Optional<Keys>> answers = new HashMap<>();
  private long remembered;

  /** Values in ascending order, without null; or, if not {@code listed}, the two at the ends. */
  record Keys(List<Object> values, boolean listed, long count) {}

  OtherSides(Duck duck, Tables tables, Conditions conditions) {
    this.duck = duck;
    this.tables = tables;
    this.conditions = conditions;
  }

  Tables tables() {
    return tables;
  }

  /** The files that may hold the scan's rows, without regard to other tables. */
  List<TableFile> files(TableScan scan) {
    List<TableFile> files = tables.files(scan.table(), conditions.all(scan.conditions()));
    Filter top = top(scan, files);
    return new FilePruner(scan.table(), top).afterBounds(files);
  }

  /**
   * A FROM and a WHERE for the rows that may meet the scan's own conditions.
   *
   * @param read what else will be computed from them
   */
  String passing(TableScan scan, List<TableFile> files, List<Expr> read) {
    LakeTable table = scan.table();
    List<Expr> known = scan.conditions().stream().filter(ExprSql::canWrite).toList();
    Set<Integer> ids =
        Stream.concat(known.stream(), read.stream())
            .flatMap(expression -> expression.fields().stream())
            .map(Expr.Field::id)
            .collect(toSet());
    List<NestedField> columns =
        ids.isEmpty() ? table.schema().columns().subList(0, 1) : Columns.among(table.schema(), ids);
    String source =
        scans.computeIfAbsent(
            List.of(scan.path(), columns, files.stream().map(TableFile::location).toList()),
            key -> table.scanToJoin(files, columns, Filter.all()));
    ExprSql sql = new ExprSql(table.schema());
    return known.stream()
        .map(condition -> " AND " + sql.mayHold(condition))
        .collect(joining("", "(" + source + ") WHERE true", ""));
  }

  /** A filter that the first rows of each of the scan's orders pass. */
  Filter top(TableScan scan, List<TableFile> files) {
    if (scan.top().isEmpty() || !scan.isExact() || tables.isSampled(scan.path())) {
      return Filter.all();
    }
    List<Filter> each = new ArrayList<>();
    for (Top top : scan.top()) {
      each.add(top.key() instanceof Expr.Field key ? top(scan, top, key, files) : Filter.all());
    }
    return Filter.or(each);
  }

  /**
   * Statistics only choose the files to look in. The bound comes from rows that are really there,
   * so deletes and loose bounds cannot make it wrong.
   */
  private Filter top(TableScan scan, Top top, Expr.Field key, List<TableFile> files) {
    Function<TableFile, @Nullable Object> reach =
        file -> {
          Bounds bounds = file.bounds(scan.table().schema()).apply(key.id());
          return top.descending() ? bounds.max() : bounds.min();
        };
    if (key.type().isEmpty()) {
      return Filter.all();
    }
    Comparator<Object> order = top.descending() ? (a, b) -> Values.compare(b, a) : Values::compare;
    List<TableFile> best =
        files.stream()
            .filter(file -> reach.apply(file) != null)
            .sorted(Comparator.comparing(file -> requireNonNull(reach.apply(file)), order))
            .toList();
    for (int count = 1; count <= Math.min(best.size(), files.size() / 2); count *= 2) {
      List<TableFile> some = best.subList(0, count);
      if (TableFile.rows(some) >= top.rows()) {
        String query =
            "SELECT %1$s AS v FROM %2$s AND %1$s IS NOT NULL ORDER BY v %3$s LIMIT 1 OFFSET %4$s"
                .formatted(
                    Rows.value(scan.table().schema(), key.id()),
                    passing(scan, some, List.of(key)),
                    top.descending() ? "DESC" : "ASC",
                    top.rows() - 1);
        List<Object> last = keys(query, key.stored()).map(Keys::values).orElse(List.of());
        if (!last.isEmpty()) {
          Filter.Operator side =
              top.descending() ? Filter.Operator.AT_LEAST : Filter.Operator.AT_MOST;
          Filter nulls = top.nullsFirst() ? new Filter.IsNull(key.id()) : Filter.none();
          return Filter.or(List.of(new Filter.Compare(key.id(), side, last.get(0)), nulls));
        }
      }
    }
    return Filter.all();
  }

  boolean knows(String query) {
    return answers.containsKey(query);
  }

  /** The distinct values of a query's column {@code v}; nothing if some are not ours to hold. */
  Optional<Keys> keys(String query, Type type) {
    if (remembered > MOST_REMEMBERED) {
      answers.clear();
      remembered = 0;
    }
    return answers.computeIfAbsent(query, key -> read(query, type));
  }

  private Optional<Keys> read(String query, Type type) {
    String values = "(SELECT v FROM (" + query + ") WHERE v IS NOT NULL)";
    String distinct =
        "SELECT %s FROM (SELECT DISTINCT v FROM %s LIMIT %s)"
            .formatted(fetch(type), values, MOST_KEYS + 1);
    // An error would end the transaction that the query itself is about to run in.
    if (!duck.binds(distinct)) {
      return Optional.empty();
    }
    List<Optional<Object>> found = list(distinct, type);
    long count = found.size();
    if (count > MOST_KEYS) {
      String ends = "SELECT %s FROM (SELECT unnest([min(v), max(v)]) AS v FROM %s)";
      found = list(ends.formatted(fetch(type), values), type);
    }
    remembered += found.size() + query.length() / Long.BYTES;
    if (found.contains(Optional.empty())) {
      return Optional.empty();
    }
    List<Object> sorted = found.stream().flatMap(Optional::stream).sorted(Values::compare).toList();
    return Optional.of(new Keys(sorted, count <= MOST_KEYS, count));
  }

  private List<Optional<Object>> list(String query, Type type) {
    return duck.list(query, row -> Optional.ofNullable(DuckValues.read(type, row, 1)));
  }

  private static String fetch(Type type) {
    if (RelativeDates.unitsPerDay(type) > 0) {
      return "CASE WHEN isfinite(v) THEN " + DuckValues.fetch(type, "v") + " END";
    }
    return DuckValues.fetch(type, "TRY_CAST(v AS " + DuckTypes.sql(type) + ")");
  }
}
