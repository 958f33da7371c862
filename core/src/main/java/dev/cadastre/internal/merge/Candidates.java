package dev.cadastre.internal.merge;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.plan.Plan;
import dev.cadastre.internal.plan.ScanFilter;
import dev.cadastre.internal.query.RowCondition;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What a merge's conditions say of the target's rows.
 *
 * @param matched holds for every row that the ON condition can match
 * @param unmatched holds for every row that a NOT MATCHED BY SOURCE clause can change
 * @param keys the columns that are set equal to values of the source
 * @param found the filters that were read from the tables of subqueries
 */
public record Candidates(
    Filter matched, Filter unmatched, List<NestedField> keys, List<ScanFilter.Found> found) {
  /** {@code source} is the staged source with its alias, or null. */
  static Candidates of(
      Workspace workspace,
      LakeTable table,
      Merge merge,
      @Nullable String source,
      Map<TableName, LakeTable> versions) {
    List<Merge.Clause> bySource = merge.clauses(Merge.When.NOT_MATCHED_BY_SOURCE);
    if (!table.host().session().isOn(Session.Setting.PRUNING)) {
      return new Candidates(
          Filter.all(), bySource.isEmpty() ? Filter.none() : Filter.all(), List.of(), List.of());
    }
    Tokens tokens = new Tokens(merge.on());
    ScanFilter on = RowCondition.of(workspace, table, merge.alias(), source, merge.on(), versions);
    List<Filter> parts = new ArrayList<>(List.of(on.filter()));
    List<NestedField> keys = new ArrayList<>();
    if (source != null) {
      for (Tokens.Span span : tokens.conjuncts(new Tokens.Span(0, tokens.size()))) {
        byKeys(workspace, table, merge, source, tokens, span, keys).ifPresent(parts::add);
      }
    }
    List<ScanFilter> unmatched =
        bySource.stream()
            .map(
                clause ->
                    RowCondition.of(
                        workspace, table, merge.alias(), null, clause.condition(), versions))
            .toList();
    return new Candidates(Filter.and(parts), ScanFilter.union(unmatched), keys, on.found());
  }

  public Filter either() {
    return Filter.or(List.of(matched, unmatched));
  }

  /** The filter of an equality between a target column and an expression of the source. */
  private static Optional<Filter> byKeys(
      Workspace workspace,
      LakeTable table,
      Merge merge,
      String source,
      Tokens tokens,
      Tokens.Span span,
      List<NestedField> keys) {
    IntPredicate weaker =
        index ->
            tokens.is(
                index, "=", "==", "<=>", "IS", "OR", "NOT", "<", ">", "<=", ">=", "<>", "!=", "IN",
                "BETWEEN", "LIKE", "ILIKE", "COLLATE", "ISNULL", "NOTNULL");
    int sign = tokens.next(span.from(), index -> index >= span.to() || weaker.test(index));
    boolean spelledOut =
        tokens.is(sign, "IS") && tokens.is(sign + 1, "NOT") && tokens.is(sign + 2, "DISTINCT");
    boolean nullSafe = spelledOut || tokens.is(sign, "<=>");
    Tokens.Span left = new Tokens.Span(span.from(), sign);
    Tokens.Span right = new Tokens.Span(sign + (spelledOut ? 4 : 1), span.to());
    if (sign >= span.to()
        || !(nullSafe || tokens.is(sign, "=", "=="))
        || tokens.next(right.from(), index -> index >= span.to() || weaker.test(index))
            < span.to()) {
      return Optional.empty();
    }
    for (List<Tokens.Span> sides : List.of(List.of(left, right), List.of(right, left))) {
      NestedField column = own(table.schema(), merge, tokens.name(sides.get(0)));
      String value = tokens.text(sides.get(1));
      String query = "SELECT " + value + " FROM " + source;
      if (column != null
          && !value.matches("(?is).*(collate|random|uuid\\s*\\().*")
          && Plan.of(workspace, query).error().isEmpty()) {
        Duck duck = table.host().duck();
        String type = DuckTypes.sql(column.type());
        if (findsEveryMatch(duck.describe(query).get(0).type(), type) && !isCollated(duck, query)) {
          if (!value.matches("(?s)'.*'|[\\d.]+|(?i:true|false)")) {
            keys.add(column);
          }
          return Optional.of(
              KeyFilter.of(
                  duck,
                  column,
                  "SELECT TRY_CAST((" + value + ") AS " + type + ") FROM " + source,
                  nullSafe));
        }
      }
    }
    return Optional.empty();
  }

  /** Under a collation, text equals other text, which its bounds know nothing of. */
  private static boolean isCollated(Duck duck, String query) {
    if (!duck.describe(query).get(0).type().equals("VARCHAR")) {
      return false;
    }
    String empty = duck.keep("collation", query + " LIMIT 0");
    return duck.rowsOf(
            "FROM duckdb_tables() WHERE temporary AND table_name = %s AND sql LIKE '%% VARCHAR COLLATE %%'"
                .formatted(Sql.string(empty.substring(1, empty.length() - 1))))
        > 0;
  }

  /** The target's column, or field of a struct, that a dotted name stands for. */
  private static @Nullable NestedField own(Schema schema, Merge merge, List<String> name) {
    boolean dotted = name.size() > 1;
    if (dotted && name.get(0).equalsIgnoreCase(merge.sourceAlias())) {
      return null;
    }
    int from = dotted && name.get(0).equalsIgnoreCase(merge.alias()) ? 1 : 0;
    return Fields.find(schema, name.subList(from, name.size())).orElse(null);
  }

  /** Whether every target value that compares equal to a source value is that value cast. */
  private static boolean findsEveryMatch(String sourceType, String targetType) {
    String exact = "U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL.*";
    return sourceType.equals(targetType)
        || (sourceType.matches(exact) && targetType.matches(exact))
        || (sourceType.equals("VARCHAR") && !targetType.equals("BLOB"))
        || (sourceType.matches("DATE|TIMESTAMP") && targetType.matches("DATE|TIMESTAMP"));
  }
}
