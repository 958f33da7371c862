package dev.cadastre.internal.erase;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.CadastreException;
import dev.cadastre.EraseOptions;
import dev.cadastre.LoadOptions;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckErrors;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Scan;
import dev.cadastre.internal.load.Input;
import dev.cadastre.internal.merge.Mentions;
import dev.cadastre.internal.merge.Merge;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.TokenCursor;
import dev.cadastre.internal.text.Tokens;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The rows that an erasure is about.
 *
 * @param columns those that tell such a row from others
 */
record Subjects(Merge merge, List<NestedField> columns) {
  static Subjects of(Workspace workspace, LakeTable table, EraseOptions options) {
    String alias = table.name().name();
    List<Merge.Clause> delete = Merge.delete(alias, "").clauses();

    if (options.where().isPresent()) {
      TokenCursor in = new TokenCursor(options.where().get());
      String where = in.textUntil("a condition");
      in.expectEnd();
      Mentions mentions = Mentions.in(where, alias);
      if (mentions.readsClock() || mentions.callsRandom() || hasSubquery(mentions.tokens())) {
        throw badInput(
            "An erasure is checked afterwards, so its condition cannot hold a subquery or the time. Use fixed values, or --keys.");
      }

      mentions.refuseStars();
      Subjects subjects =
          new Subjects(
              new Merge("erase", alias, null, "", where, delete),
              mentions.among(table.schema().columns()));
      subjects.check(workspace.duck());
      return subjects;
    }
    Input input = read(workspace, table, options.keys().orElseThrow());
    if (!input.extra().isEmpty()) {
      Columns.find(table.schema(), input.extra().get(0).name());
    }
    List<NestedField> key = table.schema().columns().stream().filter(input::has).toList();
    String keys =
        workspace
            .duck()
            .keep(
                "keys",
                "SELECT DISTINCT " + Rows.columns(key) + " FROM (" + input.as(key).sql() + ")");
    String on =
        key.stream()
            .map(
                column ->
                    Sql.name(alias)
                        + "."
                        + Sql.name(column.name())
                        + " = \"cadastre$keys\"."
                        + Rows.column(column))
            .collect(joining(" AND "));
    return new Subjects(
        new Merge("erase", alias, "FROM " + keys, "cadastre$keys", on, delete), key);
  }

  private static Input read(Workspace workspace, LakeTable table, Path keys) {
    try {
      return Input.read(workspace, List.of(keys), table.schema().columns(), new LoadOptions());
    } catch (CadastreException e) {
      // An erasure has none of the options of a load.
      String message =
          e.getMessage()
              .replaceFirst(
                  "Pass --header-line .*", "Put the names of the key's columns on its first line.");
      throw new CadastreException(e.kind(), message, e);
    }
  }

  private static boolean hasSubquery(Tokens condition) {
    return IntStream.range(0, condition.size())
        .anyMatch(
            index ->
                condition.is(index, "SELECT")
                    || (condition.is(index, "FROM") && condition.is(index - 1, "(")));
  }

  /** A wrong condition must be the user's error, and not that of each file. */
  private void check(Duck duck) {
    try {
      duck.count(
          count(
              "SELECT %s FROM (%s)".formatted(Rows.named(columns), Scan.sql(columns, List.of()))));
    } catch (CadastreException e) {
      throw new CadastreException(e.kind(), DuckErrors.withoutExcerpt(e), e);
    }
  }

  /** A query that counts the subjects among some rows, which have the columns under their names. */
  String count(String rows) {
    String test = "WHERE";
    if (merge.source() != null) {
      test = "SEMI JOIN (%s) AS %s ON".formatted(merge.source(), Sql.name(merge.sourceAlias()));
    }
    return "SELECT count(*) FROM (%s) AS %s %s %s\n"
        .formatted(rows, Sql.name(merge.alias()), test, merge.on());
  }
}
