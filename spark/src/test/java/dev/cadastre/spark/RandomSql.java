package dev.cadastre.spark;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Random literals, expressions and statements on a table {@code t} whose columns can change. */
final class RandomSql {
  /** For each type, literals that it takes. Many are of another type, or at an edge. */
  private static final Map<String, List<String>> LITERALS = new TreeMap<>();

  static {
    literals("INTEGER", "0|1|-1|7|42|-100|2147483647|-2147483647|'12'|2.5|3.5e0|true");
    literals("BIGINT", "0|5|-5|1e3|9007199254740993|-9223372036854775807|'77'|4294967296");
    literals("FLOAT", "0.1|1|-2.5|'nan'|'inf'|1e30|16777217");
    literals("DOUBLE", "0.1|0.0|1|-2.5|'nan'|'inf'|'-inf'|1e300|5e-324|'1.5'|9007199254740993");
    literals("DECIMAL(9,2)", "0|10|19.99|'19.99'|-0.005|1.005|9999999.99|1e2|-7.5");
    literals(
        "VARCHAR",
        "''|'a'|'A'|'a '|'007'|7|'it''s'|'é'|'日本語'|'😀x'|'a/b=c%2F'|'null'|repeat('z', 300)|'x\\y'|1.50");
    literals("BOOLEAN", "true|false|'t'|0|1");
    literals(
        "DATE",
        "'2020-01-01'|DATE '1969-12-31'|'1970-01-01'|'0001-01-01'|'9999-12-31'|TIMESTAMP '2020-02-29 23:00:00'");
    literals(
        "TIMESTAMP",
        "DATE '2020-01-01'|'2020-01-01 10:30:00'|'1969-12-31 23:59:59.999999'|'1970-01-01'|'9999-12-31 23:59:59'");
    literals(
        "TIMESTAMPTZ",
        "'2020-01-01 00:30:00+02'|DATE '2020-01-01'|'1969-12-31 23:59:59.5+00'|'2026-03-29 01:00:00-08'");
    literals("BLOB", "''|'a'|'\\x00\\xFF'|'\\x80'|encode('é')");
    literals("INTEGER[]", "[]|[1]|[NULL, 2]|'[3, 4]'|[1.5, 2]");
    literals(
        "STRUCT(a INTEGER, b VARCHAR)",
        "{a: 1, b: 'x'}|{b: 'y', a: 2}|{a: NULL, b: NULL}|{a: '3'}|row(4, 5)|{a: 1, c: 2}");
  }

  private static final List<String> NUMBERS =
      List.of("INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(9,2)");

  /** The columns after {@code id}, with their types. */
  final Map<String, String> columns = new LinkedHashMap<>();

  private final Random random;
  private int names;

  RandomSql(Random random) {
    this.random = random;
    for (int i = 0; i < 5; i++) {
      columns.put(newName(), anyType());
    }
  }

  private static void literals(String type, String all) {
    LITERALS.put(type, List.of((all + "|NULL").split("\\|")));
  }

  <T> T any(Collection<T> choices) {
    return List.copyOf(choices).get(random.nextInt(choices.size()));
  }

  private String oneOf(String... choices) {
    return any(List.of(choices));
  }

  /** Names come round again, so that a new column can take that of a dropped one. */
  String newName() {
    String name;
    do {
      name = "c" + names++ % 9;
    } while (columns.containsKey(name));
    return name;
  }

  String anyType() {
    return any(LITERALS.keySet());
  }

  String anyColumn() {
    return any(columns.keySet());
  }

  String definitions() {
    return columns.entrySet().stream()
        .map(column -> column.getKey() + " " + column.getValue())
        .collect(joining(", ", "id INTEGER, ", ""));
  }

  String literal(String column) {
    return any(LITERALS.get(columns.get(column)));
  }

  private String typed(String column) {
    String literal = literal(column);
    return "CAST("
        + (literal.contains("c: 2") ? "NULL" : literal)
        + " AS "
        + columns.get(column)
        + ")";
  }

  int id() {
    return random.nextInt(60);
  }

  /** A condition that no row can make fail, so that skipping a row cannot hide an error. */
  String condition() {
    String column = anyColumn();
    String type = columns.get(column);
    String value = "t." + column;
    int low = id();
    return switch (random.nextInt(12)) {
      case 0 -> "t.id = " + low;
      case 1 -> "t.id BETWEEN " + low + " AND " + (low + random.nextInt(15));
      case 2 -> value + oneOf(" IS NULL", " IS NOT NULL AND t.id % 2 = 0");
      case 3 -> value + oneOf(" IN (", " NOT IN (") + typed(column) + ", " + typed(column) + ")";
      case 4 -> "(" + condition() + oneOf(" AND ", " OR ") + condition() + ")";
      case 5 -> "(NOT (" + condition() + ") AND t.id < " + low + ")";
      case 6 -> "t.id IN (SELECT max(id) - " + random.nextInt(3) + " FROM t)";
      case 7 ->
          switch (type) {
            case "VARCHAR" ->
                oneOf(
                    value + " LIKE 'a%'",
                    "lower(" + value + ") = 'a'",
                    value + " COLLATE NOCASE = 'A'");
            case "DATE", "TIMESTAMP", "TIMESTAMPTZ" ->
                oneOf("year(" + value + ") = 2020", value + "::DATE < '1970-01-01'");
            default -> type.startsWith("STRUCT") ? value + ".a >= 2" : "hash(t::VARCHAR) % 5 = 0";
          };
      default ->
          value
              + oneOf(" = ", " = ", " < ", " >= ", " <> ", " IS NOT DISTINCT FROM ")
              + typed(column);
    };
  }

  /**
   * DuckDB's MERGE computes values for rows that take another clause too, so they must not
   * overflow.
   */
  private String expression(String column, boolean mayOverflow) {
    String type = columns.get(column);
    String old = "t." + column;
    return switch (random.nextInt(7)) {
      case 0 -> "CASE WHEN t.id % 2 = 0 THEN " + old + " ELSE " + typed(column) + " END";
      case 1 -> "coalesce(" + old + ", " + typed(column) + ")";
      case 2, 3 -> {
        if (NUMBERS.contains(type)) {
          yield mayOverflow
              ? oneOf(old + " + 1", old + " * 1.5")
              : oneOf("t.id / 4", "t.id - 30", "-" + old);
        } else if (type.equals("VARCHAR")) {
          yield oneOf(
              "upper(" + old + ") COLLATE NOCASE",
              old + " || 'é'",
              "t." + anyColumn(),
              "left(to_json(t), 40)");
        } else if (type.startsWith("TIME") || type.equals("DATE")) {
          yield oneOf(old + " - INTERVAL 1 DAY", "DATE '1969-12-01' + t.id");
        }
        yield old;
      }
      default -> literal(column);
    };
  }

  private String assignments(boolean mayOverflow) {
    Set<String> set = new LinkedHashSet<>(List.of(anyColumn(), anyColumn()));
    return set.stream()
            .map(column -> column + " = " + expression(column, mayOverflow))
            .collect(joining(", "))
        + oneOf("", "", "", ", id = (t.id + 7) % 60");
  }

  private String rows(IntStream ids, Collection<String> filled, UnaryOperator<String> value) {
    return ids.mapToObj(
            id -> filled.stream().map(value).collect(joining(", ", "(" + id + ", ", ")")))
        .collect(joining(", ", "VALUES ", ""));
  }

  String insert() {
    IntStream ids = random.ints(1 + random.nextInt(8), 0, 60);
    List<String> some = List.of(anyColumn());
    return switch (random.nextInt(6)) {
      case 0 ->
          "INSERT INTO t (id, "
              + some.get(0)
              + ") "
              + rows(ids, some, column -> oneOf(literal(column), "DEFAULT"));
      case 1 ->
          "INSERT INTO t SELECT * FROM t WHERE t.id % 7 = "
              + random.nextInt(7)
              + " AND "
              + condition();
      case 2 ->
          "INSERT INTO t BY NAME SELECT %s AS %s, %s AS id"
              .formatted(literal(some.get(0)), some.get(0), id());
      case 3 -> "INSERT INTO t " + rows(ids, columns.keySet(), this::typed);
      default -> "INSERT INTO t " + rows(ids, columns.keySet(), this::literal);
    };
  }

  String update() {
    return "UPDATE t SET " + assignments(random.nextBoolean()) + " WHERE " + condition();
  }

  String delete() {
    return "DELETE FROM t WHERE " + condition();
  }

  String merge() {
    String source =
        rows(random.ints(1 + random.nextInt(10), 0, 60).distinct(), columns.keySet(), this::typed);
    String column = anyColumn();
    return "MERGE INTO t USING (%s) s(id, %s) ON t.id = s.id%s"
            .formatted(source, String.join(", ", columns.keySet()), oneOf("", "", " AND t.id > 20"))
        + oneOf(
            "",
            " WHEN MATCHED AND s.id % 3 = 0 THEN DELETE",
            " WHEN MATCHED AND t." + column + " IS NULL THEN DELETE")
        + " WHEN MATCHED THEN UPDATE SET "
        + oneOf("*", column + " = s." + column, assignments(false))
        + oneOf(
            "",
            " WHEN NOT MATCHED THEN INSERT *",
            " WHEN NOT MATCHED THEN INSERT *",
            " WHEN NOT MATCHED THEN INSERT (id, "
                + column
                + ") VALUES (s.id, "
                + literal(column)
                + ")")
        + oneOf(
            "",
            "",
            "",
            " WHEN NOT MATCHED BY SOURCE AND t.id % 9 = 0 THEN DELETE",
            " WHEN NOT MATCHED BY SOURCE AND t.id < 9 THEN UPDATE SET " + assignments(false));
  }

  String partitionField() {
    String column = anyColumn();
    return switch (columns.get(column)) {
      case "DATE" -> oneOf("%s", "years(%s)", "months(%s)").formatted(column);
      case "TIMESTAMP", "TIMESTAMPTZ" -> oneOf("%s", "days(%s)", "hours(%s)").formatted(column);
      case "BOOLEAN", "FLOAT", "DOUBLE" -> column;
      case "INTEGER", "BIGINT", "VARCHAR", "DECIMAL(9,2)" ->
          oneOf("%s", "bucket(3, %s)", "truncate(2, %s)").formatted(column);
      default -> oneOf("bucket(2, id)", "truncate(20, id)");
    };
  }
}
