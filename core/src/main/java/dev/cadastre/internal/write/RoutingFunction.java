package dev.cadastre.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;

/**
 * Finds the leaves of rows in Java. DuckDB pays for each branch of a CASE in each vector of rows,
 * so there a row costs as much as a tree is large; here it costs as much as the tree is deep.
 */
final class RoutingFunction {
  /** A call into Java costs about as much as this many comparisons for each of its arguments. */
  private static final int ARGUMENT_COST = 32;

  private final List<Node> trees;
  private final List<KeyCode> codes = new ArrayList<>();
  private final Map<Integer, Integer> arguments = new HashMap<>();

  /** Takes the tree of each division. */
  RoutingFunction(List<Node> trees, Schema schema) {
    this.trees = trees;
    Map<Integer, List<Object>> borders = new TreeMap<>();
    trees.forEach(tree -> collect(tree, borders));
    borders.forEach(
        (column, values) -> {
          arguments.put(column, codes.size());
          codes.add(new KeyCode(Rows.value(schema, column), Rows.type(schema, column), values));
        });
  }

  /** Whether it is cheaper than {@link RoutingSql#leaf}. */
  boolean pays() {
    return trees.stream().mapToLong(tree -> tree.leaves() - 1).sum()
        > codes.stream().mapToLong(code -> ARGUMENT_COST + code.comparisons()).sum();
  }

  /** The number of a row's leaf in the tree of its {@code division}, until the next call. */
  String sql(Duck duck, String division) {
    String name = "cadastre_leaf_" + codes.size();
    Walk walk =
        (Walk)
            duck.function(
                name,
                Collections.nCopies(codes.size() + 1, DuckDBColumnType.BIGINT),
                DuckDBColumnType.INTEGER,
                new Walk());
    walk.roots = trees.stream().map(tree -> compile(tree, new AtomicInteger())).toList();
    return codes.stream()
        .map(code -> code.sql() + ", ")
        .collect(joining("", name + "(", "CAST(" + division + " AS BIGINT))"));
  }

  private static void collect(Node node, Map<Integer, List<Object>> borders) {
    if (node instanceof Node.Split split) {
      Cut cut = split.cut();
      for (int i = 0; i < cut.keys().size(); i++) {
        List<Object> known =
            borders.computeIfAbsent(cut.keys().get(i).column(), column -> new ArrayList<>());
        Object border = cut.values().get(i);
        if (border != null) {
          known.add(border);
        }
      }
      collect(split.left(), borders);
      collect(split.right(), borders);
    }
  }

  private Step compile(Node node, AtomicInteger leaves) {
    if (!(node instanceof Node.Split split)) {
      return new Arrival(leaves.getAndIncrement());
    }
    Step left = compile(split.left(), leaves);
    Step right = compile(split.right(), leaves);
    Step tied = right;
    for (int i = split.cut().keys().size() - 1; i >= 0; i--) {
      Key key = split.cut().keys().get(i);
      Object border = split.cut().values().get(i);
      int argument = requireNonNull(arguments.get(key.column()));
      Step ofNull = key.nullsFirst() ? left : right;
      if (border == null) {
        Step ofValue = key.nullsFirst() ? right : left;
        tied = new Fork(argument, 0, ofValue, ofValue, ofValue, tied);
      } else {
        long code = codes.get(argument).of(border);
        tied =
            key.descending()
                ? new Fork(argument, code, right, tied, left, ofNull)
                : new Fork(argument, code, left, tied, right, ofNull);
      }
    }
    return tied;
  }

  private sealed interface Step {}

  private record Arrival(int leaf) implements Step {}

  private record Fork(int argument, long border, Step less, Step equal, Step greater, Step ofNull)
      implements Step {}

  private static final class Walk implements Duck.Stateful {
    private volatile List<Step> roots = List.of();

    @Override
    public void apply(DuckDBDataChunkReader input, DuckDBWritableVector output) {
      List<Step> trees = roots;
      int keys = (int) input.columnCount() - 1;
      DuckDBReadableVector[] vectors = new DuckDBReadableVector[keys];
      for (int key = 0; key < keys; key++) {
        vectors[key] = input.vector(key);
      }
      DuckDBReadableVector divisions = input.vector(keys);
      // A read from a vector is slow, so each value is read only if it is needed, and only once.
      long[] values = new long[keys];
      long[] readThrough = new long[keys];
      long rows = input.rowCount();
      for (long row = 0; row < rows; row++) {
        Step step = trees.get(trees.size() == 1 ? 0 : (int) divisions.getLong(row));
        while (step instanceof Fork fork) {
          int key = fork.argument();
          if (readThrough[key] <= row) {
            values[key] = vectors[key].getLong(row, Long.MIN_VALUE);
            readThrough[key] = row + 1;
          }
          long value = values[key];
          if (value == Long.MIN_VALUE && vectors[key].isNull(row)) {
            step = fork.ofNull();
          } else if (value == fork.border()) {
            step = fork.equal();
          } else {
            step = value < fork.border() ? fork.less() : fork.greater();
          }
        }
        output.setInt(row, ((Arrival) step).leaf());
      }
    }
  }
}
