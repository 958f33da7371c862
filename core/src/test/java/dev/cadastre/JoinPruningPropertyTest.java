package dev.cadastre;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Whatever a query's joins, subqueries and limits let it skip, it must answer as plain DuckDB does
 * on the same rows.
 */
class JoinPruningPropertyTest {
  private static final int LAKES =
      Integer.getInteger(
          "cadastre.lakes", "1".equals(System.getenv("CADASTRE_LONG_TESTS")) ? 2 : 1);
  private static final int QUERIES = 120;
  private static final String COLUMNS =
      "(id INT, k INT, w BIGINT, d DATE, ts TIMESTAMP, x DOUBLE, s VARCHAR, u STRUCT(a INT, f DOUBLE, n STRUCT(b VARCHAR)))";
  private static final List<String> TABLES = List.of("f", "g", "h");
  private static final List<String> LAYOUTS =
      List.of(
          "CLUSTER BY (k)",
          "CLUSTER BY (u.a)",
          "CLUSTER BY (ts)",
          "CLUSTER BY (u.n.b, u.f)",
          "CLUSTER BY (w, d)",
          "PARTITIONED BY (months(d)) CLUSTER BY (x)",
          "PARTITIONED BY (bucket(3, k)) CLUSTER BY (s)",
          "PARTITIONED BY (truncate(4, u.a)) CLUSTER BY (k)");

  private Random random;

  @TestFactory
  Stream<DynamicTest> prunedAnswersEqualUnprunedOnes(@TempDir Path folder) {
    return IntStream.range(0, LAKES)
        .mapToObj(
            seed ->
                DynamicTest.dynamicTest(
                    "seed " + seed, () -> check(seed, folder.resolve("" + seed))));
  }

  private void check(int seed, Path folder) throws SQLException {
    random = new Random(seed * 7919L);
    try (Lake lake = new Lake(folder);
        Connection plain = DriverManager.getConnection("jdbc:duckdb:")) {
      String zone = "SET TIME ZONE '" + pick("UTC", "UTC", "Pacific/Kiritimati") + "'";
      lake.run(zone);
      rows(plain, zone);
      for (String table : TABLES) {
        create(table, lake, plain);
      }
      int skipping = 0;
      for (int i = 0; i < QUERIES; i++) {
        String query = query();
        assertThat(lake.rows(query))
            .as(query)
            .containsExactlyInAnyOrderElementsOf(rows(plain, query));
        if (i % 4 == 0) {
          skipping +=
              lake.cadastre.explain(query).list("tables").stream()
                      .anyMatch(JoinPruningPropertyTest::skipsByKeys)
                  ? 1
                  : 0;
        }
      }
      assertThat(skipping).as("queries that skipped by keys").isPositive();
      for (int i = 0; i < 4; i++) {
        String change = change();
        lake.run(change);
        rows(plain, change);
        assertThat(lake.rows("SELECT id, w FROM f"))
            .as(change)
            .containsExactlyInAnyOrderElementsOf(rows(plain, "SELECT id, w FROM f"));
      }
    }
  }

  private static boolean skipsByKeys(Report table) {
    return !table.list("key_sets").isEmpty()
        && table.count("files_read") < table.count("files_total");
  }

  private void create(String table, Lake lake, Connection plain) throws SQLException {
    int count = table.equals("f") ? 60 : 14;
    String insert =
        IntStream.range(0, count)
            .mapToObj(this::row)
            .collect(joining(", ", "INSERT INTO " + table + " VALUES ", ""));
    lake.run(
        "CREATE TABLE %s %s %s TBLPROPERTIES ('cadastre.target-file-rows' = '5', 'write.delete.mode' = 'merge-on-read', 'write.parquet.bloom-filter-enabled.column.u.a' = 'true')",
        table, COLUMNS, LAYOUTS.get(random.nextInt(LAYOUTS.size())));
    rows(plain, "CREATE TABLE " + table + COLUMNS);
    // The deleted rows stay in the files' bounds.
    for (String statement : List.of(insert, "DELETE FROM " + table + " WHERE id % 7 = 3")) {
      lake.run(statement);
      rows(plain, statement);
    }
  }

  private String row(int id) {
    String struct =
        "{a: %s::INT, f: %s::DOUBLE, n: %s::STRUCT(b VARCHAR)}"
            .formatted(orNull(number()), orNull(real()), orNull("{b: " + orNull(text()) + "}"));
    return Stream.of(
            number(),
            number(),
            date(),
            date() + " + INTERVAL " + random.nextInt(24) + " HOUR",
            real(),
            text(),
            struct)
        .map(this::orNull)
        .collect(joining(", ", "(" + id + ", ", ")"));
  }

  private String orNull(String value) {
    return random.nextInt(7) == 0 ? "NULL" : value;
  }

  private String number() {
    return "(" + (random.nextInt(16) - 3) + ")";
  }

  private String date() {
    return "DATE '"
        + LocalDate.of(2025, 12, 31).plusDays(random.nextInt(6) * 15L + random.nextInt(2))
        + "'";
  }

  private String real() {
    return "'" + pick("nan", "-0.0", "0", "1", "2.5", "7", "-inf") + "'::DOUBLE";
  }

  private String text() {
    return "'" + pick("", "a", "B", "b", "3", "zz", "é") + "'";
  }

  /** Two expressions that can be compared, each with {@code @} for its table. */
  private List<String> keys() {
    List<String> kin =
        switch (random.nextInt(6)) {
          case 0 ->
              List.of(
                  "@.d",
                  "@.ts",
                  "@.ts::DATE",
                  "date_trunc('month', @.ts)",
                  "@.d + 1",
                  "@.ts::TIMESTAMPTZ",
                  "@.ts - INTERVAL 5 HOUR");
          case 1 ->
              List.of("@.s", "@.u.n.b", "lower(@.s)", "coalesce(@.s, 'a')", "(@.s COLLATE nocase)");
          case 2 -> List.of("@.x", "@.u.f", "@.k", "@.w / 2");
          default ->
              List.of(
                  "@.k",
                  "@.k",
                  "@.w",
                  "@.u.a",
                  "@.k + 1",
                  "coalesce(@.u.a, 0)",
                  "TRY_CAST(@.s AS INT)",
                  "month(@.d)");
        };
    return List.of(kin.get(random.nextInt(kin.size())), kin.get(random.nextInt(kin.size())));
  }

  private String on(String left, String right) {
    List<String> keys = keys();
    String operator =
        pick(" = ", " = ", " = ", " = ", " IS NOT DISTINCT FROM ", " < ", " >= ", " <> ");
    String condition = keys.get(0).replace("@", left) + operator + keys.get(1).replace("@", right);
    return switch (random.nextInt(8)) {
      case 0 -> condition + " AND " + filter(pick(left, right));
      case 1 -> "(" + condition + " OR " + filter(pick(left, right)) + ")";
      default -> condition;
    };
  }

  private String filter(String table) {
    String operator = pick(" = ", " < ", " >= ", " <> ", " IS DISTINCT FROM ");
    String condition =
        switch (random.nextInt(13)) {
          case 0 ->
              "@."
                  + pick("k", "u", "u.a", "u.f", "u.n", "u.n.b", "d")
                  + pick(" IS NULL", " IS NOT NULL");
          case 1 -> pick("@.s", "@.u.n.b", "upper(@.s)") + operator + text();
          case 2 ->
              pick(
                      "@.d",
                      "@.ts",
                      "@.ts::DATE",
                      "date_trunc('week', @.ts)",
                      "timezone('Asia/Tokyo', @.ts)::DATE")
                  + operator
                  + date();
          case 3 -> pick("@.x", "@.u.f") + operator + real();
          case 4 ->
              "year(@.ts) = 2026 AND "
                  + pick("month", "day", "quarter")
                  + "(@.ts)"
                  + operator
                  + (1 + random.nextInt(3));
          case 5 -> "(" + filter("@") + " OR " + filter("@") + ")";
          case 6 -> "NOT (" + filter("@") + ")";
          case 7 -> "CASE WHEN " + filter("@") + " THEN 1 ELSE @.k END" + operator + "1";
          case 8 ->
              pick(
                  "strftime(@.ts, '%Y-%m') = '2026-02'",
                  "date_diff('day', @.d, DATE '2026-02-01') < 10",
                  "year(@.d) * 100 + month(@.d) = 202601");
          case 9 -> "CASE WHEN @.s = '3' THEN @.s::INT END = 3";
          default -> pick("@.k", "@.w", "@.u.a", "@.id", "coalesce(@.k, 5)") + operator + number();
        };
    return condition.replace("@", table);
  }

  /** Something with all the columns of a table. */
  private String relation(int depth) {
    String table = TABLES.get(random.nextInt(TABLES.size()));
    if (depth == 0 || random.nextInt(3) == 0) {
      return table;
    }
    String inner = relation(depth - 1) + " r";
    return switch (random.nextInt(11)) {
      case 0 ->
          "(FROM %s WHERE %s %s FROM %s)"
              .formatted(
                  inner, filter("r"), pick("UNION ALL", "UNION", "EXCEPT", "INTERSECT"), table);
      case 1 ->
          "(FROM %s ORDER BY %s, id, k, w, d, s, ts, x, u LIMIT %s)"
              .formatted(inner, order("r"), limit());
      case 2 ->
          "(FROM %s QUALIFY rank() OVER (%s ORDER BY id) <= 2)"
              .formatted(inner, pick("", "PARTITION BY k", "PARTITION BY d"));
      case 3 ->
          "(SELECT count(*)::INT AS id, k, min(w) AS w, d, max(ts) AS ts, max(x) AS x, min(s) AS s, max(u) AS u FROM %s GROUP BY %s)"
              .formatted(
                  inner, pick("k, d", "ROLLUP (k, d)", "CUBE (k, d)", "k, d HAVING count(*) = 1"));
      case 4 ->
          "(SELECT * REPLACE (%s AS k) FROM %s)"
              .formatted(pick("k + 2", "coalesce(k, 1)", "4", "u.a"), inner);
      case 5 ->
          "(SELECT %s.* FROM %s %s %s q ON %s)"
              .formatted(
                  pick("r", "q"),
                  inner,
                  pick("JOIN", "LEFT JOIN", "FULL JOIN"),
                  table,
                  "r.k = q." + pick("k", "w"));
      case 6 ->
          "(SELECT DISTINCT ON (%s) * FROM %s ORDER BY id, k, w, d, s, ts, x, u)"
              .formatted(pick("k", "d"), inner);
      case 7 -> "(FROM %s WHERE %s)".formatted(inner, subquery("r", 0));
      default -> "(FROM %s WHERE %s)".formatted(inner, filter("r"));
    };
  }

  private String order(String table) {
    return table
        + "."
        + pick("k", "ts", "u.a", "x", "s", "u.f")
        + pick("", " DESC")
        + pick("", " NULLS FIRST", " NULLS LAST");
  }

  private String limit() {
    return pick("0", "1", "3", "8", "2 OFFSET 4");
  }

  private String subquery(String outer, int depth) {
    List<String> keys = keys();
    String own = keys.get(0).replace("@", outer);
    String other = keys.get(1).replace("@", "z");
    String from = " FROM " + relation(depth) + " z WHERE " + pick("true", filter("z"), filter("z"));
    String compared = own + pick(" = ", " > ", " <= ");
    return switch (random.nextInt(8)) {
      case 0, 1 -> own + pick(" IN", " IN", " NOT IN") + " (SELECT " + other + from + ")";
      case 2 -> pick("", "NOT ") + "EXISTS (SELECT 1" + from + " AND " + on(outer, "z") + ")";
      case 3 -> compared + "(SELECT " + pick("min", "max") + "(" + other + ")" + from + ")";
      case 4 ->
          outer
              + ".k > (SELECT "
              + pick("avg(z.k)", "count(*)", "coalesce(max(z.k), 2) - 1")
              + from
              + pick("", " AND z.w = " + outer + ".w")
              + ")";
      case 5 -> compared + pick("ANY", "ALL") + " (SELECT " + other + from + ")";
      case 6 ->
          outer + ".k = (SELECT z.k" + from + " ORDER BY z.k " + pick("", "DESC") + " LIMIT 1)";
      default ->
          "("
              + own
              + " IN (SELECT "
              + other
              + from
              + "))"
              + pick(" IS NULL", " OR " + filter(outer), " IS NOT FALSE");
    };
  }

  private String query() {
    String join = pick("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");
    return switch (random.nextInt(10)) {
      case 0, 1 ->
          "SELECT a.id, b.id FROM %s a %s %s b ON %s WHERE %s"
              .formatted(
                  relation(2),
                  join,
                  relation(2),
                  on("a", "b"),
                  pick("true", filter("a"), filter("b"), filter("b")));
      case 2 ->
          "SELECT a.id, b.id, c.id FROM f a %s %s b ON %s %s %s c ON %s WHERE %s"
              .formatted(
                  join,
                  relation(1),
                  on("a", "b"),
                  pick("JOIN", "LEFT JOIN"),
                  relation(1),
                  on(pick("a", "b"), "c"),
                  filter(pick("b", "c")));
      case 3 ->
          "SELECT a.id FROM %s a %s JOIN %s b ON %s WHERE %s"
              .formatted(
                  relation(1),
                  pick("SEMI", "ANTI"),
                  relation(2),
                  on("a", "b"),
                  pick("true", filter("a")));
      case 4, 5 -> "SELECT a.id FROM %s a WHERE %s".formatted(relation(1), subquery("a", 2));
      case 6 ->
          "SELECT a.id FROM f a WHERE %s ORDER BY %s, id LIMIT %s"
              .formatted(pick("true", filter("a"), subquery("a", 0)), order("a"), limit());
      case 7 ->
          "SELECT %s FROM f a WHERE %s"
              .formatted(
                  pick(
                      "max(k)",
                      "min(u.a), max(u.a)",
                      "max(ts)::VARCHAR",
                      "min(s), count(*)",
                      "max(x) + 0.0"),
                  pick("true", filter("a")));
      case 8 ->
          "WITH c AS %s (FROM %s) SELECT a.id, b.id FROM c a %s c b ON %s WHERE %s"
              .formatted(
                  pick("", "MATERIALIZED"),
                  relation(2),
                  join,
                  on("a", "b"),
                  filter(pick("a", "b")));
      default ->
          pick(
                  "SELECT a.id, b.ts::VARCHAR FROM f a ASOF JOIN g b ON a.k = b.k AND a.ts >= b.ts WHERE %s AND b.ts > '2026-01-20'",
                  "SELECT a.id, v FROM f a, unnest([a.k, a.w]) t(v) WHERE %s AND v > 3",
                  "SELECT a.id, n FROM f a, LATERAL (SELECT count(*) AS n FROM g WHERE g.k = a.k) WHERE %s AND n < 1",
                  "SELECT a.id FROM f a JOIN (VALUES (1), (NULL), (7)) v(k) USING (k) WHERE %s")
              .formatted(filter("a"));
    };
  }

  private String change() {
    return switch (random.nextInt(3)) {
      case 0 -> "DELETE FROM f WHERE " + subquery("f", 1);
      case 1 -> "UPDATE f SET w = id WHERE " + subquery("f", 1);
      default ->
          "MERGE INTO f USING (SELECT id, k FROM g) src ON f.id = src.id AND (%s) WHEN MATCHED THEN UPDATE SET w = -1 WHEN NOT MATCHED THEN INSERT (id) VALUES (1000 + %s * 100 + src.id)"
              .formatted(subquery("f", 1), random.nextInt(1000));
    };
  }

  private static List<String> rows(Connection plain, String sql) throws SQLException {
    List<String> all = new ArrayList<>();
    try (Statement statement = plain.createStatement()) {
      for (ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
          rows != null && rows.next(); ) {
        StringJoiner row = new StringJoiner(" ");
        for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
          row.add(String.valueOf(rows.getObject(column)));
        }
        all.add(row.toString());
      }
    }
    return all;
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
