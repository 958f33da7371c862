package dev.cadastre.internal.write;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RoutingFunctionTest {
  /** A type, and values as SQL writes them. Infinite times are in rows, but never in cuts. */
  private record Column(Type type, List<String> values) {
    Column(String type, String values) {
      this(Types.fromPrimitiveString(type), List.of(values.split("\\|", -1)));
    }

    String sql(String value) {
      return "CAST('" + value + "' AS " + DuckTypes.sql(type) + ")";
    }
  }

  private static final String MOMENTS =
      "1969-12-31 23:59:59.999999|1970-01-01|2026-03-04 05:06:07.000008|infinity|-infinity";

  private static final List<Column> COLUMNS =
      List.of(
          new Column("boolean", "false|true"),
          new Column("int", "-2147483648|-1|0|2147483647"),
          new Column("long", "-9223372036854775808|-9223372036854775807|0|9223372036854775807"),
          new Column("float", "-inf|-0.0|0.0|0.1|inf|nan"),
          new Column("double", "-inf|-0.0|0.0|0.1|1e300|nan"),
          new Column("decimal(15,2)", "-9999999999999.99|-0.01|0|0.01|9999999999999.99"),
          new Column("decimal(38,10)", "-1e27|0|0.0000000001|1e27"),
          new Column("date", "0001-01-01|1969-12-31|1970-01-01|9999-12-31|infinity|-infinity"),
          new Column("time", "00:00:00|12:00:00.000001|23:59:59.999999"),
          new Column("timestamp", MOMENTS),
          new Column("timestamptz", MOMENTS),
          new Column("timestamp_ns", MOMENTS + "|1970-01-01 00:00:00.000000001"),
          new Column("string", "|%s|A|a|aa|\uE000|\uD83D\uDE00"),
          new Column("binary", "|\\x00|\\x7F|\\x80|\\xFF\\x00"),
          new Column(
              "uuid",
              "00000000-0000-0000-0000-000000000001|7fffffff-0000-0000-8000-000000000000"
                  + "|80000000-0000-0000-0000-000000000000"));

  private static final Schema SCHEMA =
      new Schema(
          IntStream.range(0, COLUMNS.size())
              .mapToObj(id -> Types.NestedField.optional(id, "n" + id, COLUMNS.get(id).type()))
              .toList());

  @TempDir Path scratch;

  @Test
  void findsTheLeafThatSqlFindsOnKeysOfEveryType() {
    Random random = new Random(1);
    try (Duck duck = new Duck(1L << 28, scratch)) {
      String rows = duck.keep("rows", rows());
      List<List<Object>> borders = COLUMNS.stream().map(column -> borders(duck, column)).toList();
      for (int round = 0; round < 30; round++) {
        List<Node> trees = List.of(tree(random, borders, 6), Node.leaf(), tree(random, borders, 4));
        String found = new RoutingFunction(trees, SCHEMA).sql(duck, "division");

        for (int division = 0; division < trees.size(); division++) {
          String expected = RoutingSql.leaf(trees.get(division), SCHEMA);
          assertThat(
                  duck.rowsOf(
                      "FROM %s WHERE division = %s AND %s IS DISTINCT FROM %s"
                          .formatted(rows, division, found, expected)))
              .as("rows astray in %s", trees.get(division))
              .isZero();
        }
      }
    }
  }

  @Test
  void paysOnlyWhereItSparesComparisons() {
    assertThat(new RoutingFunction(List.of(range(0, 1000, 2)), SCHEMA).pays()).isTrue();
    assertThat(new RoutingFunction(List.of(range(0, 8, 2)), SCHEMA).pays()).isFalse();
    assertThat(new RoutingFunction(List.of(range(0, 1000, 12)), SCHEMA).pays()).isFalse();
  }

  private static Node range(long from, long to, int column) {
    long middle = (from + to) / 2;
    Object border = SCHEMA.findType(column).equals(Types.LongType.get()) ? middle : "v" + middle;
    return middle == from
        ? Node.leaf()
        : new Node.Split(
            new Cut(List.of(Key.ascending(column)), List.of(border)),
            range(from, middle, column),
            range(middle, to, column));
  }

  /** Random rows of the columns' values and nulls. */
  private static String rows() {
    return IntStream.range(0, COLUMNS.size())
        .mapToObj(
            id -> {
              Column column = COLUMNS.get(id);
              return "[%s][1 + (hash(i * 100 + %s) %% %s)::INT] AS c%s"
                  .formatted(
                      column.values().stream().map(column::sql).collect(joining(", ")),
                      id,
                      column.values().size() + 1,
                      id);
            })
        .collect(joining(", ", "SELECT i % 3 AS division, ", " FROM range(6000) r(i)"));
  }

  private static List<Object> borders(Duck duck, Column column) {
    Stream<Object> own =
        column.values().stream()
            .filter(value -> !value.endsWith("infinity"))
            .map(value -> DuckValues.evaluate(duck, column.type(), column.sql(value)));
    boolean cents = column.type().equals(Types.DecimalType.of(15, 2));
    return Stream.concat(own, Stream.of(cents ? new BigDecimal("0.005") : null, null)).toList();
  }

  private static Node tree(Random random, List<List<Object>> borders, int depth) {
    if (depth == 0) {
      return Node.leaf();
    }
    List<Key> keys = new ArrayList<>();
    List<Object> values = new ArrayList<>();
    for (int left = 1 + random.nextInt(3); left > 0; left--) {
      int column = random.nextInt(borders.size());
      keys.add(new Key(column, random.nextBoolean(), random.nextBoolean()));
      values.add(borders.get(column).get(random.nextInt(borders.get(column).size())));
    }
    return new Node.Split(
        new Cut(keys, values), tree(random, borders, depth - 1), tree(random, borders, depth - 1));
  }
}
