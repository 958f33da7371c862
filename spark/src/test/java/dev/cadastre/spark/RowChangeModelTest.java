package dev.cadastre.spark;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.OnLake;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random sequences of changes and rewrites, in each mode and format version, against a map in
 * memory.
 */
@EnabledIfEnvironmentVariable(named = "CADASTRE_LONG_TESTS", matches = "1")
class RowChangeModelTest extends OnLake {
  @ParameterizedTest
  @CsvSource({
    "1, auto",
    "2, auto",
    "2, copy-on-write",
    "2, merge-on-read",
    "3, auto",
    "3, copy-on-write",
    "3, merge-on-read"
  })
  void theTableFollowsTheModel(int version, String mode) {
    Random random = new Random(31L * version + mode.hashCode());
    String modes =
        mode.equals("auto")
            ? ""
            : Stream.of("merge", "update", "delete")
                .map(verb -> ", 'write." + verb + ".mode' = '" + mode + "'")
                .collect(joining());
    lake.run(
        "CREATE TABLE t (id INT, v INT) %s TBLPROPERTIES ('format-version' = '%s', 'cadastre.target-file-rows' = '30'%s)",
        version == 2 ? "PARTITIONED BY (truncate(40, v))" : "CLUSTER BY (id)", version, modes);
    TreeMap<Integer, Integer> model = new TreeMap<>();
    for (int step = 0; step < 16; step++) {
      String statement = step(step < 2 ? 0 : random.nextInt(7), random, model);
      lake.run(statement);
      assertThat(lake.rows("FROM t ORDER BY id"))
          .as(statement)
          .isEqualTo(
              model.entrySet().stream().map(row -> row.getKey() + " " + row.getValue()).toList());
      if (step % 8 == 7) {
        assertThat(SharedSpark.on(lake.warehouse).sql("SELECT * FROM t ORDER BY id"))
            .isEqualTo(
                model.entrySet().stream()
                    .map(row -> List.<Object>of(row.getKey(), row.getValue()))
                    .toList());
      }
    }
  }

  private static String step(int kind, Random random, TreeMap<Integer, Integer> model) {
    int from = random.nextInt(150);
    int to = from + random.nextInt(random.nextBoolean() ? 3 : 40);
    if (kind <= 2) {
      Map<Integer, Integer> source =
          random
              .ints(kind == 0 ? 70 : 4, 0, 150)
              .distinct()
              .boxed()
              .collect(toMap(id -> id, id -> random.nextInt(100)));
      model.keySet().removeIf(id -> kind == 2 && !source.containsKey(id) && id >= from && id <= to);
      source.forEach((id, v) -> model.compute(id, (key, old) -> old != null && v < 20 ? null : v));
      return "MERGE INTO t USING (VALUES "
          + source.entrySet().stream()
              .map(row -> "(" + row.getKey() + ", " + row.getValue() + ")")
              .collect(joining(", "))
          + ") s(id, v) ON t.id = s.id WHEN MATCHED AND s.v < 20 THEN DELETE WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT *"
          + (kind == 2
              ? " WHEN NOT MATCHED BY SOURCE AND id BETWEEN " + from + " AND " + to + " THEN DELETE"
              : "");
    } else if (kind <= 4) {
      model.subMap(from, to + 1).replaceAll((id, v) -> v + 7);
      return "UPDATE t SET v = v + 7 WHERE id BETWEEN " + from + " AND " + to;
    } else if (kind == 5) {
      model.subMap(from, to + 1).values().removeIf(v -> v % 3 > 0);
      return "DELETE FROM t WHERE id >= " + from + " AND id <= " + to + " AND v % 3 > 0";
    }
    return random.nextBoolean() ? "OPTIMIZE t" : "OPTIMIZE t ZORDER BY (v, id)";
  }
}
