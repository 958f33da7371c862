package dev.cadastre.internal.engine;

import dev.cadastre.internal.text.Sql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Makes new values fit a table's columns, and refuses those that a table cannot hold. */
public final class Casts {
  private Casts() {}

  /** The value cast as DuckDB would on INSERT. */
  public static String to(NestedField column, String value) {
    String cast = "CAST((" + value + ") AS " + DuckTypes.sql(column.type()) + ")";
    StringBuilder checks = new StringBuilder();
    problems(column, cast, 0)
        .forEach(
            (problem, condition) ->
                checks.append(
                    " WHEN "
                        + condition
                        + " THEN error("
                        + Sql.string("Column '" + column.name() + "' " + problem)
                        + ")"));
    return checks.isEmpty() ? cast : "CASE" + checks + " ELSE " + cast + " END";
  }

  /** The same, refusing a value that the cast would change. */
  public static String exactly(NestedField column, String value, String sourceType, String origin) {
    String target = DuckTypes.sql(column.type());
    if (sourceType.equals(target) || sourceType.equals("\"NULL\"")) {
      return to(column, value);
    }
    String before = Sql.string(origin + ", column '" + column.name() + "': '");
    String after =
        Sql.string(
            "' does not fit type "
                + column.type()
                + " exactly. Widen the column, or cast the value in INSERT ... SELECT.");
    return to(
        column,
        "CASE WHEN TRY_CAST(TRY_CAST(%1$s AS %2$s) AS %3$s) IS DISTINCT FROM %1$s THEN error(concat(%4$s, left(CAST(%1$s AS VARCHAR), 80), %5$s)) ELSE %1$s END"
            .formatted(value, target, sourceType, before, after));
  }

  /** What a column gets when a write does not name it. */
  public static String absent(NestedField column) {
    Object fallback = column.writeDefault();
    return DuckValues.literal(
        column.type(), fallback == null ? null : IcebergValues.from(fallback));
  }

  /** For each way in which a value can be wrong, the condition that shows it. */
  private static Map<String, String> problems(NestedField field, String value, int depth) {
    Map<String, String> problems = new LinkedHashMap<>();
    Type type = field.type();
    if (field.isRequired()) {
      problems.put(
          (depth == 0 ? "" : "has a part, '" + field.name() + "', that ")
              + "is NOT NULL, but a row has no value for it.",
          value + " IS NULL");
    }
    switch (type.typeId()) {
      case DATE, TIMESTAMP, TIMESTAMP_NANO ->
          problems.put("cannot store infinity. Use a far date, or null.", "isinf(" + value + ")");
      case TIME ->
          problems.put(
              "cannot store 24:00:00. Use 23:59:59.999999.", value + " >= TIME '24:00:00'");
      case FIXED -> {
        int length = ((Types.FixedType) type).length();
        problems.put(
            "needs exactly " + length + " bytes.", "octet_length(" + value + ") <> " + length);
      }
      default -> {
        for (NestedField inner :
            type.isNestedType() ? type.asNestedType().fields() : List.<NestedField>of()) {
          innerProblems(type, inner, value, depth + 1)
              .forEach(
                  (problem, condition) ->
                      problems.merge(problem, condition, (a, b) -> a + " OR " + b));
        }
      }
    }
    return problems;
  }

  private static Map<String, String> innerProblems(
      Type outer, NestedField inner, String value, int depth) {
    if (outer.isStructType()) {
      Map<String, String> found =
          problems(inner, "struct_extract(" + value + ", " + Sql.string(inner.name()) + ")", depth);
      found.replaceAll(
          (problem, condition) -> "(" + value + " IS NOT NULL AND (" + condition + "))");
      return found;
    }
    boolean key = outer.isMapType() && outer.asMapType().keyId() == inner.fieldId();
    String items = outer.isListType() ? value : (key ? "map_keys(" : "map_values(") + value + ")";
    // DuckDB itself refuses a null key.
    Map<String, String> found = problems(key ? inner.asOptional() : inner, "item" + depth, depth);
    found.replaceAll(
        (problem, condition) ->
            "len(list_filter(%s, lambda item%d: %s)) > 0".formatted(items, depth, condition));
    return found;
  }
}
