package dev.cadastre.internal.workload.dialect;

import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.text.Token;
import dev.cadastre.internal.text.Tokens;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Fills a prepared statement's parameter markers with values that the table really has. */
public final class BindParameters {
  /** The share of a column's values between the two ends of an unknown range. */
  private static final double RANGE_WIDTH = 0.05;

  private final Schema schema;
  private final Function<NestedField, List<Object>> sortedValues;
  private final SplittableRandom random = new SplittableRandom(1);

  public BindParameters(Schema schema, Function<NestedField, List<Object>> sortedValues) {
    this.schema = schema;
    this.sortedValues = sortedValues;
  }

  public static boolean anyIn(Tokens tokens) {
    return IntStream.range(0, tokens.size()).anyMatch(index -> end(tokens, index) > index);
  }

  public void fill(Tokens tokens) {
    Map<NestedField, Double> rangeStarts = new HashMap<>();
    for (int index = 0; index < tokens.size(); index++) {
      int end = end(tokens, index);
      if (end > index) {
        String value =
            tokens.is(index - 1, "LIMIT", "OFFSET") ? "1" : value(tokens, index, rangeStarts);
        tokens.replace(new Tokens.Span(index, end), value);
        index = end - 1;
      }
    }
  }

  /**
   * The index after a marker: {@code ?}, {@code $1}, {@code :name}, {@code %s}, {@code ${name}} or
   * {@code {{name}}}.
   */
  private static int end(Tokens tokens, int index) {
    boolean operand =
        tokens.is(
            index - 1, "=", "<", "<=", ">", ">=", "<>", "!=", "<=>", "BETWEEN", "AND", "LIKE",
            "LIMIT", "(", ",");
    if (tokens.get(index).kind() == Token.Kind.PARAMETER) {
      return tokens.is(index + 1, "{") ? tokens.closing(index + 1) + 1 : index + 1;
    } else if (operand && tokens.is(index, "{") && tokens.is(index + 1, "{")) {
      return tokens.closing(index) + 1;
    } else if (operand && tokens.is(index, ":", "%", "@")) {
      return tokens.is(index + 1, "(") ? tokens.closing(index + 1) + 2 : index + 2;
    }
    return index;
  }

  private String value(Tokens tokens, int index, Map<NestedField, Double> rangeStarts) {
    int operator = index - 1;
    while (operator > 0
        && index - operator < 400
        && !tokens.is(
            operator, "=", "<", "<=", ">", ">=", "<>", "!=", "<=>", "BETWEEN", "IN", "LIKE")) {
      operator--;
    }
    NestedField column = columnBefore(tokens, operator - (tokens.is(operator - 1, "NOT") ? 1 : 0));
    List<Object> values =
        column == null || !column.type().isPrimitiveType() ? List.of() : sortedValues.apply(column);
    if (column == null || values.isEmpty()) {
      return "(unknown_parameter)";
    }
    double place = random.nextDouble();
    if (tokens.is(operator, "<", "<=", ">", ">=", "BETWEEN")) {
      boolean upper =
          tokens.is(operator, "<", "<=")
              || (tokens.is(operator, "BETWEEN") && tokens.is(index - 1, "AND"));
      place =
          rangeStarts.computeIfAbsent(column, key -> random.nextDouble(1 - RANGE_WIDTH))
              + (upper ? RANGE_WIDTH : 0);
    }
    return DuckValues.literal(column.type(), values.get((int) (place * (values.size() - 1))));
  }

  /** The column or field whose name, with or without a table's before it, ends at an index. */
  private @Nullable NestedField columnBefore(Tokens tokens, int end) {
    int start = end - 1;
    while (tokens.is(start - 1, ".")) {
      start -= 2;
    }
    List<String> name = tokens.name(new Tokens.Span(start, end));
    return IntStream.range(0, name.size())
        .mapToObj(from -> Fields.find(schema, name.subList(from, name.size())))
        .flatMap(Optional::stream)
        .findFirst()
        .orElse(null);
  }
}
