package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.Casts;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.load.Input;
import dev.cadastre.internal.merge.Merge;
import dev.cadastre.internal.merge.MergeOutcome;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/** Applies changes so that each key has one row, its latest. */
record Latest(ChangeBatch changes, MergeOptions options, boolean laterFileWins) {
  private static final String SOURCE = "cadastre$change";

  MergeOutcome apply(Change rider) {
    Duck duck = changes.duck();
    Tombstones tombstones =
        changes.order().isEmpty()
            ? null
            : new Tombstones(changes, changes.order(), options.horizon());
    NestedField position = changes.position();
    String tied = null;
    if (tombstones == null) {
      refuseRepeats(duck);
    } else if (position == null) {
      tied = dropOld(tombstones);
    } else {
      dropOld(tombstones, position);
    }
    String latest = duck.keep("latest", latest());
    changes.refuseNulls(latest);
    if (tied != null) {
      countTies("FROM " + latest + " WHERE " + ChangeBatch.among(tied));
    }
    Tally tally = changes.tally();
    tally.count(
        Tally.Fate.SUPERSEDED, tally.of(Tally.Fate.APPLIED) - duck.rowsOf("FROM " + latest));
    String noted = "FROM " + latest + (changes.targetHasOrder() ? " WHERE deleted" : "");
    MergeOutcome outcome =
        changes.merge(
            merge(latest),
            options,
            () -> tombstones == null ? rider : rider.and(tombstones.add(noted)));
    // One change meets several rows where the table repeats a key.
    long updates = duck.rowsOf("FROM " + latest + " WHERE NOT deleted");
    tally.count(Tally.Fate.REPLAYED, Math.min(updates, outcome.rowsUnchanged()));
    return outcome;
  }

  /**
   * Drops the changes that the tombstones or the table's rows have overtaken. A delete wins a tie.
   *
   * @return a query for the changes that tie with their key's last one
   */
  private String dropOld(Tombstones tombstones) {
    String own = changes.orderOf("c");
    String other = changes.orderOf("r");
    changes.drop(
        Tally.Fate.REPLAYED,
        tombstones.opposed("r.deleted AND c.deleted AND " + other + " = " + own));
    changes.drop(
        Tally.Fate.LATE,
        tombstones.opposed("%1$s > %2$s OR (r.deleted AND %1$s = %2$s)".formatted(other, own)));
    if (changes.targetHasOrder()) {
      String stored = changes.duck().keep("stored", stored());
      // Where the table repeats a key, a change is late only if it is late for every row.
      changes.drop(
          Tally.Fate.LATE,
          "SELECT c.pos FROM %s c JOIN (%s) r ON %s GROUP BY c.pos HAVING bool_and(r.%s IS NOT NULL AND %s > %s)"
              .formatted(
                  changes.table(),
                  stored,
                  changes.sameKey("c", "r"),
                  Rows.column(changes.order().get(0)),
                  other,
                  own));
      return "FROM %s c SEMI JOIN %s r ON %s AND %s = %s"
          .formatted(changes.table(), stored, changes.sameKey("c", "r"), other, own);
    }
    return tombstones.opposed(other + " = " + own);
  }

  /** Ties are rare, so the rows' other columns are read only when there is one. */
  private void countTies(String tied) {
    String updates = changes.duck().keep("tied", tied + " AND NOT deleted");
    if (changes.duck().rowsOf("FROM " + updates) == 0) {
      return;
    }
    StringJoiner differs = new StringJoiner(" OR ");
    for (NestedField column : changes.carried()) {
      String given = changes.partial().contains(column) ? "NOT u" + column.fieldId() : "true";
      differs.add("(%s AND c.%2$s IS DISTINCT FROM r.%2$s)".formatted(given, Rows.column(column)));
    }
    changes.countTies(
        "FROM %s c SEMI JOIN (%s) r ON %s AND (%s)"
            .formatted(
                updates,
                changes.matches(options, changes.carried()),
                changes.sameKey("c", "r"),
                differs));
  }

  private void dropOld(Tombstones tombstones, NestedField position) {
    String remembered = "FROM " + tombstones.remembered();
    if (changes.targetHasOrder()) {
      remembered +=
          " UNION ALL SELECT %s, %s, false, 0 FROM (%s)"
              .formatted(Rows.columns(changes.key()), Rows.column(position), stored());
    }
    String order = LogOrder.arrange(changes, position, remembered);
    changes.drop(Tally.Fate.REPLAYED, "FROM " + order + " WHERE behind AND known");
    changes.drop(Tally.Fate.LATE, "FROM " + order + " WHERE behind");
  }

  private String stored() {
    return changes.matches(
        options, Stream.concat(changes.key().stream(), changes.order().stream()).toList());
  }

  /**
   * Each key's last change, with what it leaves as it was taken from the earlier ones, where they
   * say. A delete among them leaves nothing to take.
   */
  private String latest() {
    String order = "pos";
    if (changes.position() == null && !changes.order().isEmpty()) {
      order = Rows.columns(changes.order()) + ", pos";
    }
    StringJoiner replaced = new StringJoiner(", ", " REPLACE (", ")").setEmptyValue("");
    StringJoiner lost = new StringJoiner("");
    for (NestedField column : changes.partial()) {
      String known =
          "(last_value(CASE WHEN deleted THEN [] WHEN NOT u%1$s THEN [c%1$s] END IGNORE NULLS) OVER history)"
              .formatted(column.fieldId());
      replaced.add(
          "CASE WHEN len(%2$s) = 0 THEN %3$s ELSE %2$s[1] END AS c%1$s, %2$s IS NULL AS u%1$s"
              .formatted(column.fieldId(), known, Casts.absent(column)));
      lost.add(
          ", %s AS w%s, %s AND len(%s) = 0 AS lost%2$s"
              .formatted(
                  changes.withheld(column), column.fieldId(), changes.withheld(column), known));
    }
    return "SELECT *%s%s FROM %s WINDOW history AS (PARTITION BY %s ORDER BY %s) QUALIFY lead(pos) OVER history IS NULL"
        .formatted(replaced, lost, changes.table(), Rows.columns(changes.key()), order);
  }

  private Merge merge(String latest) {
    String alias = Sql.name(changes.target().name().name());
    // The source's names must not clash with those in the user's --where.
    Function<String, String> source = column -> Sql.name(SOURCE) + "." + Sql.name("$" + column);
    Function<NestedField, String> old = column -> alias + "." + Sql.name(column.name());
    Function<NestedField, String> changed = column -> source.apply(Rows.column(column));
    String on =
        changes.key().stream()
            .map(column -> old.apply(column) + " IS NOT DISTINCT FROM " + changed.apply(column))
            .collect(joining(" AND "));
    String newer = "true";
    if (!changes.order().isEmpty() && changes.targetHasOrder() && changes.position() == null) {
      Function<Function<NestedField, String>, String> order =
          side ->
              changes.order().stream()
                  .map(side)
                  .collect(joining(", ", changes.order().size() == 1 ? "(" : "row(", ")"));
      newer =
          "(%s IS NULL OR %s >= %s)"
              .formatted(old.apply(changes.order().get(0)), order.apply(changed), order.apply(old));
    }
    List<Merge.Assignment> updates = new ArrayList<>();
    List<Merge.Assignment> inserts = new ArrayList<>();
    for (NestedField column : changes.carried()) {
      String updated = changed.apply(column);
      String inserted = updated;
      if (changes.partial().contains(column)) {
        String refusal = "error(" + Sql.string(ChangeBatch.noEarlierRow(column)) + ")";
        String left = source.apply("u" + column.fieldId());
        String lost = source.apply("lost" + column.fieldId());
        String withheld = source.apply("w" + column.fieldId());
        String either = "CASE WHEN %s THEN %s WHEN %s THEN %s ELSE %s END";
        inserted =
            either.formatted(
                lost + " OR (" + left + " AND " + withheld + ")",
                refusal,
                left,
                Casts.absent(column),
                updated);
        updated = either.formatted(lost, refusal, left, old.apply(column), updated);
      }
      updates.add(new Merge.Assignment(List.of(column.name()), updated));
      inserts.add(new Merge.Assignment(List.of(column.name()), inserted));
    }
    String deleted = source.apply("deleted");
    return new Merge(
        "merge",
        changes.target().name().name(),
        "SELECT COLUMNS('.*') AS '$\\0' FROM " + latest,
        SOURCE,
        on + options.where().map(where -> " AND (" + where + "\n)").orElse(""),
        List.of(
            new Merge.Clause(
                Merge.When.MATCHED, deleted + " AND " + newer, Merge.Action.DELETE, List.of()),
            new Merge.Clause(
                Merge.When.MATCHED,
                "NOT " + deleted + " AND " + newer,
                Merge.Action.UPDATE,
                updates),
            new Merge.Clause(
                Merge.When.NOT_MATCHED, "NOT " + deleted, Merge.Action.INSERT, inserts)));
  }

  /** Without an order, two different changes to one key cannot be told apart. */
  private void refuseRepeats(Duck duck) {
    String group = Rows.columns(changes.key()) + (laterFileWins ? ", part" : "");
    String repeated =
        "SELECT %1$s FROM (SELECT DISTINCT * EXCLUDE (pos)%2$s FROM %3$s) GROUP BY %1$s HAVING count(*) > 1 ORDER BY ALL"
            .formatted(group, laterFileWins ? ", " + Input.PART + " AS part" : "", changes.table());
    if (duck.rowsOf(repeated + " LIMIT 1") > 0) {
      throw badInput(
          "The key "
              + changes.describeKey(repeated)
              + " has more than one change. Nothing was changed. Pass --order-by COLUMN, so that the latest wins.");
    }
  }
}
