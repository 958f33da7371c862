package dev.cadastre.internal.cdc;

import static java.util.stream.Collectors.joining;

import dev.cadastre.CadastreException;
import dev.cadastre.MergeOptions;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.cdc.debezium.Debezium;
import dev.cadastre.internal.cdc.debezium.DebeziumValues;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.merge.ChangeFinder;
import dev.cadastre.internal.merge.KeyFilter;
import dev.cadastre.internal.merge.Mentions;
import dev.cadastre.internal.merge.Merge;
import dev.cadastre.internal.merge.MergeOutcome;
import dev.cadastre.internal.merge.Merger;
import dev.cadastre.internal.query.Binding;
import dev.cadastre.internal.query.RowCondition;
import dev.cadastre.internal.scan.FilePruner;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Sql;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Changes in a temporary table. It has {@code columns} under their ids, then {@code deleted},
 * {@code pos} for the order of arrival, and a flag such as {@code u7} for each column that some
 * change leaves as it was.
 *
 * @param base the table as it is
 * @param target the table with the columns that it will have
 * @param carried the target's columns that the changes have
 * @param order the columns that say which change is later; some may not be the target's
 * @param partial those of the carried columns that have a flag
 * @param position the column of {@link LogPosition}s, if the changes are ordered by those
 */
public record ChangeBatch(
    Workspace workspace,
    LakeTable base,
    LakeTable target,
    String table,
    List<NestedField> columns,
    List<NestedField> key,
    List<NestedField> carried,
    List<NestedField> order,
    List<NestedField> partial,
    @Nullable NestedField position,
    Tally tally) {
  /** Ids for columns that no table has. */
  public static final int FIRST_SPARE_ID = 1_000_000_000;

  Duck duck() {
    return target.host().duck();
  }

  MergeOutcome merge(Merge merge, MergeOptions options, Supplier<Change> rider) {
    return new Merger(workspace, merge, options.mode(), options.dryRun())
        .once(base, target, rows -> rider.get());
  }

  @Nullable NestedField column(String name) {
    return columns.stream().filter(column -> column.name().equals(name)).findFirst().orElse(null);
  }

  /** Takes out the changes at the {@code pos} that a query gives, and counts them. */
  void drop(Tally.Fate fate, String query) {
    String dropped = duck().keep("dropped", "SELECT pos FROM " + table + " WHERE " + among(query));
    long count = duck().rowsOf("FROM " + dropped);
    tally.count(fate, count);
    if (count > 0) {
      duck().execute("DELETE FROM " + table + " WHERE " + among("FROM " + dropped));
    }
  }

  /** Counts the changes of a query, which replace what another of the same order had set. */
  void countTies(String query) {
    long count = duck().rowsOf(query);
    if (count > 0) {
      tally.countTies(count, describeKey(query));
    }
  }

  /** A condition that a row's {@code pos} is one of a query's. */
  static String among(String query) {
    return "pos IN (SELECT pos FROM (" + query + "))";
  }

  /** Whether the target itself shows how recent each row is. */
  boolean targetHasOrder() {
    return order.stream().allMatch(column -> column.fieldId() < FIRST_SPARE_ID);
  }

  /** A condition that the source did not send a column's value, because it had not changed. */
  String withheld(NestedField column) {
    NestedField names = column(Debezium.WITHHELD);
    return names == null ? isPlaceholder(column) : listed(names, column.name());
  }

  /** Events that were flattened on their way still have Debezium's placeholder in their text. */
  static String isPlaceholder(NestedField column) {
    if (column.type().typeId() != Type.TypeID.STRING) {
      return "false";
    }
    return "(%s IS NOT DISTINCT FROM %s)"
        .formatted(Rows.column(column), Sql.string(DebeziumValues.PLACEHOLDER));
  }

  static String listed(NestedField names, String name) {
    return "coalesce(list_contains(%s, %s), false)".formatted(Rows.column(names), Sql.string(name));
  }

  static String noEarlierRow(NestedField column) {
    return "A change leaves '%s' as it was, but the table has no earlier row with its key. Load a snapshot of the source first."
        .formatted(column.name());
  }

  /** Refuses the changes in a relation that give null to a column that cannot have it. */
  void refuseNulls(String relation) {
    for (NestedField column : carried) {
      String nulls =
          "FROM %s WHERE NOT deleted AND NOT %s AND %s IS NULL"
              .formatted(
                  relation,
                  partial.contains(column) ? "u" + column.fieldId() : "false",
                  Rows.column(column));
      if (column.isRequired() && duck().rowsOf(nulls) > 0) {
        throw CadastreException.badInput(
            "Column '%s' is NOT NULL, but the change to %s has no value for it. Correct the change, or run ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL."
                .formatted(
                    column.name(),
                    describeKey(nulls),
                    target.name().sql(),
                    Sql.name(column.name())));
      }
    }
  }

  /** The key of a query's first row, as in {@code id = 5}. */
  String describeKey(String query) {
    return ChangeFinder.describeKey(duck(), target.schema(), key, query);
  }

  /** A condition that two relations have the same key. */
  String sameKey(String first, String second) {
    return same(key, first, second);
  }

  public static String same(List<NestedField> columns, String first, String second) {
    return columns.stream()
        .map(Rows::column)
        .map(column -> first + "." + column + " IS NOT DISTINCT FROM " + second + "." + column)
        .collect(joining(" AND "));
  }

  /** A value that orders a relation's rows from the earliest change to the latest. */
  String orderOf(String relation) {
    return order.stream()
        .map(column -> relation + "." + Rows.column(column))
        .collect(joining(", ", order.size() == 1 ? "(" : "row(", ")"));
  }

  /** Some columns of the target's rows that may have one of the keys in a table. */
  String targetRows(String keys, List<NestedField> wanted) {
    return targetRows(KeyFilter.of(duck(), key, keys), wanted);
  }

  String targetRows(Filter filter, List<NestedField> wanted) {
    List<Integer> ids = wanted.stream().map(NestedField::fieldId).toList();
    return target.scanToJoin(
        new FilePruner(target, filter).files(),
        target.schema().columns().stream().filter(own -> ids.contains(own.fieldId())).toList(),
        filter);
  }

  /** At least these columns of the target's rows that the changes are about. */
  String matches(MergeOptions options, List<NestedField> wanted) {
    String where = options.where().orElse(null);
    List<NestedField> named = key;
    if (where != null) {
      named = Mentions.in(where, target.name().name()).among(target.schema().columns());
    }
    List<NestedField> read = Stream.concat(wanted.stream(), named.stream()).toList();
    String matches =
        "FROM (%s) t SEMI JOIN %s c ON %s"
            .formatted(targetRows(table, read), table, sameKey("t", "c"));
    if (where == null) {
      return matches;
    }
    String chosen =
        "%s WHERE (SELECT %s\n FROM (SELECT %s) AS %s)"
            .formatted(matches, where, Rows.named(named), Sql.name(target.name().name()));
    if (RowCondition.hasSubquery(where)) {
      return "FROM " + Binding.keep(workspace, chosen, false);
    }
    return chosen;
  }
}
