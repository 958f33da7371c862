package dev.cadastre;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.text.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/**
 * Pruned answers must equal those of plain DuckDB on the same rows, whatever the schema, layout and
 * filter.
 */
class PruningPropertyTest {
  private static final Map<String, List<String>> VALUES = new TreeMap<>();

  static {
    VALUES.put(
        "INT",
        List.of("-2147483648", "-2147483647", "-11", "-1", "0", "1", "9", "10", "2147483647"));
    VALUES.put(
        "BIGINT",
        List.of("-9223372036854775808", "-5", "0", "7", "9007199254740993", "9223372036854775807"));
    VALUES.put(
        "DOUBLE", List.of("'NaN'", "'-inf'", "'inf'", "'-0.0'", "0", "1e-300", "2.5", "-7.25"));
    VALUES.put("FLOAT", List.of("'NaN'", "'-0.0'", "0", "0.1", "16777217", "-3"));
    VALUES.put("DECIMAL(9,2)", List.of("-0.01", "0", "1.28", "-10.5", "9999999.99"));
    VALUES.put("DECIMAL(38,10)", List.of("-1234567890123456789012.5", "0", "0.0000000001", "99"));
    VALUES.put(
        "STRING",
        List.of(
            "''",
            "'a'",
            "'ab'",
            "'é'",
            "'\uFFFD'",
            "'😀'",
            "'a/b=c%'",
            "repeat('x', 15) || 'éz'",
            "repeat('é', 200)",
            "repeat('x', 300) || 'y'",
            "'null'"));
    VALUES.put(
        "DATE",
        List.of(
            "'1500-02-28'",
            "'1969-12-01'",
            "'1969-12-31'",
            "'1970-01-01'",
            "'2026-03-29'",
            "'9999-12-31'"));
    VALUES.put(
        "TIMESTAMP",
        List.of(
            "'1969-12-31 22:30:00'",
            "'1969-12-31 23:59:59.999999'",
            "'1970-01-01'",
            "'2026-03-29 02:30:00'",
            "'1900-01-01'"));
    VALUES.put(
        "TIMESTAMPTZ",
        List.of(
            "'1969-12-31 22:30:00+00'",
            "'1970-01-01 00:00:00+00'",
            "'2026-03-29 00:30:00+00'",
            "'2026-03-28 23:30:00-08'"));
    VALUES.put("BOOLEAN", List.of("true", "false"));
    VALUES.put("TIME", List.of("'00:00:00'", "'12:00:00.000001'", "'23:59:59'"));
    VALUES.put(
        "UUID",
        List.of(
            "'00000000-0000-0000-0000-000000000001'",
            "'7fffffff-0000-0000-8000-000000000000'",
            "'80000000-0000-0000-0000-000000000000'",
            "'ffffffff-ffff-ffff-ffff-ffffffffffff'"));
    VALUES.put("BLOB", List.of("''", "'\\x00'", "'\\x7F\\x5C'", "'\\x80'", "repeat('\\xFF', 20)"));
  }

  @Property(tries = 24, seed = "7", shrinking = ShrinkingMode.OFF)
  void prunedAnswersEqualUnprunedOnes(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    Path folder = Files.createTempDirectory("pruning");
    try (Lake lake = new Lake(folder)) {
      List<String> types =
          Stream.generate(() -> pick(random, List.copyOf(VALUES.keySet()))).limit(3).toList();
      lake.run(
          "SET TIME ZONE '%s'",
          pick(
              random,
              List.of("UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati")));
      String rows =
          IntStream.range(0, 40)
              .mapToObj(
                  id ->
                      types.stream()
                          .map(
                              type ->
                                  random.nextInt(8) == 0 ? "NULL::" + type : value(random, type))
                          .collect(joining(", ", "(" + id + ", ", ")")))
              .collect(joining(", "));
      Path plain = lake.parquet("plain.parquet", "FROM (VALUES " + rows + ") v(id, k0, k1, k2)");
      lake.run(
          "CREATE TABLE t (id INT, k0 "
              + types.get(0)
              + ", k1 "
              + types.get(1)
              + ", k2 "
              + types.get(2)
              + ")"
              + partitioning(random, types.get(0))
              + " TBLPROPERTIES ('cadastre.target-file-rows' = '4'"
              + (types.get(2).matches("DOUBLE|FLOAT|BOOLEAN")
                  ? ""
                  : ", 'write.parquet.bloom-filter-enabled.column.k2' = 'true'")
              + ")");
      lake.run("INSERT INTO t FROM '%s'", plain);
      lake.cadastre.optimize(
          "t",
          pick(
              random,
              List.of(
                  new OptimizeOptions().sort("k1 DESC", "k2"),
                  new OptimizeOptions().hilbert("k0", "k1", "k2"),
                  new OptimizeOptions().zorder("k2", "k1"))));
      for (int i = 0; i < 25; i++) {
        String filter = filter(random, types, 2);
        assertThat(lake.rows("SELECT id FROM t WHERE " + filter + " ORDER BY id"))
            .as("%s on %s", filter, types)
            .isEqualTo(
                lake.rows(
                    "SELECT id FROM (VALUES "
                        + rows
                        + ") v(id, k0, k1, k2) WHERE "
                        + filter
                        + " ORDER BY id"));
      }
    } finally {
      Folders.delete(folder);
    }
  }

  private static String partitioning(Random random, String type) {
    List<String> fields = new ArrayList<>(List.of("", "k0"));
    fields.addAll(type.matches("DOUBLE|FLOAT|BOOLEAN") ? List.of() : List.of("bucket(3, k0)"));
    fields.addAll(
        type.matches(".*INT|DECIMAL.*|STRING|BLOB")
            ? List.of("truncate(10, k0)", "truncate(1, k0)")
            : List.of());
    fields.addAll(
        type.matches("DATE|TIMESTAMP.*")
            ? List.of(
                "years(k0)", "months(k0)", "days(k0)", type.equals("DATE") ? "k0" : "hours(k0)")
            : List.of());
    String field = pick(random, fields);
    return field.isEmpty() ? "" : " PARTITIONED BY (" + field + ")";
  }

  private static String filter(Random random, List<String> types, int depth) {
    if (depth > 0 && random.nextInt(3) > 0) {
      return (random.nextInt(4) == 0 ? "NOT (" : "(")
          + filter(random, types, depth - 1)
          + pick(random, List.of(" AND ", " OR "))
          + filter(random, types, depth - 1)
          + ")";
    }
    int place = random.nextInt(3);
    String type = types.get(place);
    String column = "k" + place;
    String operator =
        pick(
            random, List.of(" = ", " <> ", " < ", " <= ", " > ", " >= ", " IS NOT DISTINCT FROM "));
    String kin =
        pick(
            random,
            type.matches("DATE|TIMESTAMP.*")
                ? List.of("DATE", "TIMESTAMP", "TIMESTAMPTZ")
                : type.matches(".*INT|DECIMAL\\(9.*|FLOAT")
                    ? List.of("DOUBLE", "DECIMAL(9,2)", "BIGINT")
                    : List.of(type));
    return switch (random.nextInt(8)) {
      case 0 -> column + pick(random, List.of(" IS NULL", " IS NOT NULL"));
      case 1 ->
          column
              + pick(random, List.of(" IN (", " NOT IN ("))
              + value(random, type)
              + ", "
              + value(random, type)
              + ")";
      case 2 ->
          column
              + pick(random, List.of(" BETWEEN ", " NOT BETWEEN "))
              + value(random, type)
              + " AND "
              + value(random, type);
      case 3 ->
          type.equals("STRING")
              ? column + " LIKE " + value(random, type) + " || '%'"
              : column + operator + value(random, kin);
      case 4 ->
          (type.matches("DATE|TIMESTAMP.*") ? column + "::" + kin : column)
              + operator
              + value(random, kin);
      default -> column + operator + value(random, type);
    };
  }

  private static String value(Random random, String type) {
    return "CAST(" + pick(random, VALUES.get(type)) + " AS " + type + ")";
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
