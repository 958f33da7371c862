package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.MergeOptions;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.merge.Merge;
import dev.cadastre.internal.merge.MergeOutcome;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Applies changes as a slowly changing dimension of type 2. Each affected key's timeline is rebuilt
 * from its stored versions, its remembered changes and the new ones, so the order of arrival does
 * not matter.
 */
record Scd2(ChangeBatch changes, MergeOptions options) {
  /** Those of the history's columns that neither the table nor its {@code added} ones are. */
  static List<NestedField> missingColumns(
      Schema table,
      List<NestedField> added,
      List<NestedField> available,
      List<String> order,
      MergeOptions options) {
    if (order.size() != 1) {
      throw badInput("--scd2 needs --order-by and one column: the time from which a change holds.");
    }
    Type time = Columns.orderable(DuckTypes.newSchema(available), order.get(0)).type();
    List<NestedField> missing = new ArrayList<>();
    for (String name : options.historyColumns()) {
      if (table.asStruct().caseInsensitiveField(name) == null
          && added.stream().noneMatch(column -> column.name().equalsIgnoreCase(name))) {
        boolean flag = name.equals(options.historyColumns().get(2));
        missing.add(NestedField.optional(0, name, flag ? Types.BooleanType.get() : time));
      }
    }
    return missing;
  }

  MergeOutcome apply(Change rider) {
    LakeTable target = changes.target();
    Duck duck = changes.duck();
    NestedField position = changes.position();
    Tombstones positions = position == null ? null : followLog(position);
    changes.refuseNulls(changes.table());
    Tombstones tombstones = new Tombstones(changes, changes.order(), options.horizon());
    String versions = duck.keep("versions", changes.matches(options, target.schema().columns()));
    String events = events(tombstones, versions);
    refuseUnknownValues(events);
    count(tombstones, versions);
    String timeline = duck.keep("timeline", timeline(events));
    String alias = Sql.name(target.name().name());
    String on =
        Stream.concat(changes.key().stream(), Stream.of(history(0)))
            .map(
                column ->
                    "%1$s.%2$s IS NOT DISTINCT FROM \"cadastre$version\".%2$s"
                        .formatted(alias, Sql.name(column.name())))
            .collect(joining(" AND "));
    Merge merge =
        new Merge(
            "merge",
            target.name().name(),
            "FROM " + timeline,
            "cadastre$version",
            on,
            List.of(
                new Merge.Clause(
                    Merge.When.MATCHED, "\"cadastre$deleted\"", Merge.Action.DELETE, List.of()),
                new Merge.Clause(Merge.When.MATCHED, "true", Merge.Action.UPDATE, List.of()),
                new Merge.Clause(
                    Merge.When.NOT_MATCHED,
                    "NOT \"cadastre$deleted\"",
                    Merge.Action.INSERT,
                    List.of())));
    String all = "FROM " + changes.table();
    String known =
        tombstones.opposed(
            changes.orderOf("r") + " = " + changes.orderOf("c") + " AND r.deleted = c.deleted");
    return changes.merge(
        merge,
        options,
        () ->
            rider
                .and(tombstones.add(all + " WHERE NOT " + ChangeBatch.among(known)))
                .and(positions == null ? Change.NONE : positions.add(all)));
  }

  /**
   * Versions are placed by time, which may stand still or run back where the log goes on. So an
   * event is dated just after the one before it unless its own time is later, and never displaces a
   * later one.
   */
  private Tombstones followLog(NestedField position) {
    Tombstones positions = new Tombstones(changes, List.of(position), options.horizon());
    String order = LogOrder.arrange(changes, position, "FROM " + positions.remembered());
    changes.drop(Tally.Fate.REPLAYED, "FROM " + order + " WHERE behind AND known");
    changes.drop(Tally.Fate.LATE, "FROM " + order + " WHERE behind AND since IS NULL");
    changes
        .duck()
        .execute(
            "UPDATE %s c SET %s = make_timestamptz(o.since) FROM %s o WHERE c.pos = o.pos"
                .formatted(changes.table(), Rows.column(changes.order().get(0)), order));
    return positions;
  }

  /** A withheld value must come from an earlier state of its key. */
  private void refuseUnknownValues(String events) {
    for (NestedField column : changes.partial()) {
      String unknown =
          "FROM (FROM %s WHERE u%s AND %s) c ANTI JOIN (%s) e ON %s AND e.%s IS NOT NULL AND (e.since > %s) IS NOT TRUE"
              .formatted(
                  changes.table(),
                  column.fieldId(),
                  changes.withheld(column),
                  events,
                  changes.sameKey("c", "e"),
                  Rows.column(column),
                  moment("c"));
      if (attributes().contains(column) && changes.duck().rowsOf(unknown) > 0) {
        throw badInput(ChangeBatch.noEarlierRow(column));
      }
    }
  }

  /** Every change goes into the timeline; this only tells what it does there. */
  private void count(Tombstones tombstones, String versions) {
    String alike =
        attributes().stream()
            .filter(column -> changes.carried().contains(column) && !isOrder(column))
            .map(
                column ->
                    " AND (%sc.%2$s IS NOT DISTINCT FROM v.%2$s)"
                        .formatted(
                            changes.partial().contains(column)
                                ? "u" + column.fieldId() + " OR "
                                : "",
                            Rows.column(column)))
            .collect(joining());
    String overwriting =
        "FROM %s c SEMI JOIN %s v ON %s AND v.%s = %s AND (c.deleted OR NOT (true%s))"
            .formatted(
                "(FROM %s c QUALIFY row_number() OVER (PARTITION BY %s, %s ORDER BY pos DESC) = 1)"
                    .formatted(changes.table(), Rows.columns(changes.key()), moment("c")),
                versions,
                changes.sameKey("c", "v"),
                Rows.column(history(0)),
                moment("c"),
                alike);
    changes.countTies(overwriting);
    String fates =
        """
        WITH moments AS (
          SELECT *, %1$s AS since, row_number() OVER (PARTITION BY %2$s, %1$s ORDER BY pos DESC) AS place FROM %3$s c),
        judged AS (
          SELECT *, CASE WHEN deleted THEN %9$s OR EXISTS (FROM %4$s v WHERE %5$s AND v.%7$s = since)
              ELSE EXISTS (FROM %4$s v WHERE %5$s AND (v.%6$s <= since) IS NOT FALSE AND (since < v.%7$s) IS NOT FALSE%8$s) END AS shown,
            EXISTS (FROM %4$s v WHERE %5$s AND greatest(v.%6$s, v.%7$s) > since) AS behind
          FROM moments c WHERE place = 1)
        SELECT (SELECT count(*) FROM moments WHERE place > 1), count(*) FILTER (held), count(*) FILTER (behind AND NOT held)
        FROM (SELECT behind, bool_and(shown) OVER (PARTITION BY %2$s ORDER BY since) AS held FROM judged)"""
            .formatted(
                moment("c"),
                Rows.columns(changes.key()),
                changes.table(),
                versions,
                changes.sameKey("c", "v"),
                Rows.column(history(0)),
                Rows.column(history(1)),
                alike,
                ChangeBatch.among(
                    tombstones.opposed(
                        "r.deleted AND " + changes.orderOf("r") + " = " + changes.orderOf("c"))));
    changes
        .duck()
        .forEach(
            fates,
            row -> {
              changes.tally().count(Tally.Fate.SUPERSEDED, row.getLong(1));
              changes.tally().count(Tally.Fate.REPLAYED, row.getLong(2));
              changes.tally().count(Tally.Fate.LATE, row.getLong(3));
            });
  }

  private String moment(String relation) {
    return "CAST(" + changes.orderOf(relation) + " AS " + DuckTypes.sql(history(0).type()) + ")";
  }

  /**
   * Every moment at which a key took a state. Each value is in a list, which is null where it is
   * not given.
   */
  private String events(Tombstones tombstones, String versions) {
    String key = Rows.columns(changes.key());
    String from = Rows.column(history(0));
    String to = Rows.column(history(1));
    String ownKey =
        changes.key().stream().map(column -> "r." + Rows.column(column)).collect(joining(", "));
    return Sql.unionAll(
        List.of(
            "SELECT %s, %s AS since, false AS deleted, 2 AS rank, 0::BIGINT AS pos%s FROM %s"
                .formatted(key, from, values(column -> "[" + Rows.column(column) + "]"), versions),
            "SELECT %s, %s, true, 0, 0%s FROM %s WHERE %2$s IS NOT NULL"
                .formatted(key, to, values(column -> "NULL"), versions),
            // A change that made no new version matters again when a late one lands before it.
            "SELECT %s, %s, r.deleted, 1, 0%s FROM (FROM %s r SEMI JOIN %s c ON %s) r LEFT JOIN %s v ON %s AND (v.%s <= %2$s) IS NOT FALSE AND (%2$s < v.%s) IS NOT FALSE WHERE r.deleted OR v.pos IS NOT NULL"
                .formatted(
                    ownKey,
                    moment("r"),
                    values(
                        column ->
                            "[" + (isOrder(column) ? "r." : "v.") + Rows.column(column) + "]"),
                    tombstones.remembered(),
                    changes.table(),
                    changes.sameKey("r", "c"),
                    versions,
                    changes.sameKey("r", "v"),
                    from,
                    to),
            "SELECT %s, %s, deleted, 3, pos%s FROM %s c"
                .formatted(key, moment("c"), values(this::given), changes.table())));
  }

  private String timeline(String events) {
    String key = Rows.columns(changes.key());
    String window = " WINDOW history AS (PARTITION BY " + key + " ORDER BY since NULLS FIRST)";
    String filled =
        "SELECT %s, since, deleted, rank, pos, bool_or(rank = 2) OVER (PARTITION BY %1$s, since) AS stored%s FROM (%s)"
            .formatted(
                key,
                values(
                    column ->
                        "last_value(CASE WHEN NOT deleted THEN %s END IGNORE NULLS) OVER (PARTITION BY %s ORDER BY since NULLS FIRST, rank, pos)"
                            .formatted(Rows.column(column), key)),
                events);
    String single =
        "FROM (%s) QUALIFY row_number() OVER (PARTITION BY %s, since ORDER BY rank DESC, pos DESC) = 1"
            .formatted(filled, key);
    String differs =
        attributes().stream()
            .filter(column -> !isOrder(column))
            .map(
                column ->
                    " OR (NOT deleted AND %1$s[1] IS DISTINCT FROM (lag(%1$s) OVER history)[1])"
                        .formatted(Rows.column(column)))
            .collect(joining());
    String distinct =
        "FROM (%s)%s QUALIFY stored OR deleted <> lag(deleted, 1, true) OVER history%s"
            .formatted(single, window, differs);
    String named =
        attributes().stream()
            .map(column -> ", " + Rows.column(column) + "[1] AS " + Sql.name(column.name()))
            .collect(joining());
    return "SELECT %s%s, since AS %s, lead(since) OVER history AS %s, lead(true) OVER history IS NULL AS %s, deleted AS \"cadastre$deleted\" FROM (%s)%s"
        .formatted(
            Rows.named(changes.key()),
            named,
            Sql.name(history(0).name()),
            Sql.name(history(1).name()),
            Sql.name(history(2).name()),
            distinct,
            window);
  }

  private String given(NestedField column) {
    String value = "[" + Rows.column(column) + "]";
    return !changes.carried().contains(column)
        ? "NULL"
        : changes.partial().contains(column)
            ? "CASE WHEN NOT u" + column.fieldId() + " THEN " + value + " END"
            : value;
  }

  private String values(Function<NestedField, String> value) {
    return attributes().stream()
        .map(column -> ", " + value.apply(column) + " AS " + Rows.column(column))
        .collect(joining());
  }

  private List<NestedField> attributes() {
    List<NestedField> own = List.of(history(0), history(1), history(2));
    return changes.target().schema().columns().stream()
        .filter(column -> !changes.key().contains(column) && !own.contains(column))
        .toList();
  }

  private boolean isOrder(NestedField column) {
    return changes.order().get(0).fieldId() == column.fieldId();
  }

  private NestedField history(int which) {
    return Columns.find(changes.target().schema(), options.historyColumns().get(which));
  }
}
