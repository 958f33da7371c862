package dev.cadastre.internal.engine;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.learn.Sample;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Draws samples of rows. The same rows always give the same sample. */
public final class Sampler {
  /** Text is cut here: row groups have no bounds for longer values anyway. */
  private static final int LONGEST_TEXT = 250;

  private Sampler() {}

  /**
   * About {@code size} rows of some columns, with their positions, that stand for a table of {@code
   * standsFor}.
   */
  public static Sample of(
      Duck duck, Rows rows, Schema schema, Collection<Integer> columns, long size, long standsFor) {
    Map<Integer, List<@Nullable Object>> values =
        draw(duck, rows.sql(), "0", (double) size / Math.max(1, rows.count()), schema, columns)
            .get(0L);
    return Sample.of(values == null ? Map.of() : values, standsFor);
  }

  /** A share of the rows, by column, for each value of the integer expression {@code group}. */
  public static Map<Long, Map<Integer, List<@Nullable Object>>> draw(
      Duck duck,
      String query,
      String group,
      double rate,
      Schema schema,
      Collection<Integer> columns) {
    List<Integer> ids = new ArrayList<>(columns);
    ids.removeIf(id -> !Fields.isKey(schema, id));
    ids.add(Key.POSITION.column());
    List<Type> types = ids.stream().map(id -> Rows.type(schema, id)).toList();
    String select =
        ids.stream()
            .map(id -> fetch(Rows.type(schema, id), Rows.value(schema, id)))
            .collect(joining(", "));
    String chosen =
        rate >= 1
            ? "true"
            : "hash(pos) < " + new BigDecimal(rate * 0x1p64).toBigInteger() + "::UBIGINT";
    Map<Long, List<List<@Nullable Object>>> drawn = new HashMap<>();
    duck.forEach(
        "SELECT %s, %s FROM (%s) WHERE %s ORDER BY pos".formatted(group, select, query, chosen),
        row -> {
          List<List<@Nullable Object>> lists =
              drawn.computeIfAbsent(
                  row.getLong(1),
                  key ->
                      ids.stream().<List<@Nullable Object>>map(id -> new ArrayList<>()).toList());
          for (int i = 0; i < types.size(); i++) {
            lists.get(i).add(DuckValues.read(types.get(i), row, i + 2));
          }
        });
    Map<Long, Map<Integer, List<@Nullable Object>>> samples = new HashMap<>();
    drawn.forEach(
        (key, lists) ->
            samples.put(
                key, IntStream.range(0, ids.size()).boxed().collect(toMap(ids::get, lists::get))));
    return samples;
  }

  private static String fetch(Type type, String column) {
    return switch (type.typeId()) {
      case STRING -> "left(" + column + ", " + LONGEST_TEXT + ")";
      case BINARY, FIXED ->
          "left(" + DuckValues.fetch(type, column) + ", " + 2 * LONGEST_TEXT + ")";
      default -> DuckValues.fetch(type, column);
    };
  }
}
