package dev.cadastre.internal.format.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.text.TokenCursor;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** A file's statistics, to and from the log. Bounds are widened where writers cut or round them. */
final class DeltaStatistics {
  static final String COLUMNS = "delta.dataSkippingStatsColumns";

  private static final String HIGHEST = Character.toString(Character.MAX_CODE_POINT);
  private static final Pattern TIE_BREAKER = Pattern.compile("[\\x7F\\x{FFFD}\\x{10FFFF}]+\\z");
  private static final int DOUBLE_DIGITS = 15;

  /** Stands for the upper bound of strings whose own is not known. */
  private static final String ANY_TEXT = HIGHEST.repeat(16);

  private final DeltaSchema columns;
  private final Map<NestedField, List<String>> paths = new LinkedHashMap<>();

  /** For some fields, by id, or for all if that is null. */
  DeltaStatistics(DeltaSchema columns, @Nullable Collection<Integer> wanted) {
    this.columns = columns;
    for (NestedField field : Fields.keys(columns.schema())) {
      if (wanted == null || wanted.contains(field.fieldId())) {
        paths.put(field, columns.physicalPath(field.fieldId()));
      }
    }
  }

  /** The fields whose statistics other readers use. They ignore those of any other. */
  static Set<Integer> indexed(
      Schema schema, PartitionSpec spec, Map<String, String> configuration) {
    Set<Integer> ids = new LinkedHashSet<>();
    List<NestedField> data = Columns.besidePartitioning(schema, spec);
    String listed = configuration.get(COLUMNS);
    if (listed == null) {
      long count = new Props(configuration).number("delta.dataSkippingNumIndexedCols", 32);
      data.stream()
          .flatMap(DeltaStatistics::leaves)
          .limit(count < 0 ? Long.MAX_VALUE : count)
          .forEach(leaf -> ids.add(leaf.fieldId()));
    } else if (!listed.isBlank()) {
      TokenCursor in = new TokenCursor(listed);
      in.list(() -> in.qualifiedName("a column in " + COLUMNS))
          .forEach(
              name ->
                  Fields.find(schema, name).stream()
                      .flatMap(DeltaStatistics::leaves)
                      .forEach(leaf -> ids.add(leaf.fieldId())));
    }
    return ids;
  }

  private static Stream<NestedField> leaves(NestedField field) {
    return field.type().isStructType()
        ? field.type().asStructType().fields().stream().flatMap(DeltaStatistics::leaves)
        : Stream.of(field);
  }

  /** {@code own} says that {@link #write} made them, and so wrote no finite bounds beside a NaN. */
  Metrics read(JsonNode action, long rows, boolean own, Partition partition) {
    Map<Integer, Long> values = new HashMap<>();
    Map<Integer, Long> nulls = new HashMap<>();
    Map<Integer, Long> nans = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    JsonNode stats = paths.isEmpty() ? MissingNode.getInstance() : LoggedFile.statistics(action);
    paths.forEach(
        (field, path) -> {
          int id = field.fieldId();
          if (partition.spec().identitySourceIds().contains(id)) {
            return;
          }
          JsonNode count = at(stats.path("nullCount"), path);
          // Writers disagree on whether a null struct makes its fields null.
          if (count.isIntegralNumber() && count.asLong() >= 0 && (own || path.size() == 1)) {
            values.put(id, rows);
            nulls.put(id, count.asLong());
          }
          bound(field, at(stats.path("minValues"), path), false, own)
              .ifPresent(bytes -> lower.put(id, bytes));
          bound(field, at(stats.path("maxValues"), path), true, own)
              .ifPresent(bytes -> upper.put(id, bytes));
          if (own && upper.containsKey(id) && at(stats.path("maxValues"), path).isNumber()) {
            nans.put(id, 0L);
          }
        });
    return new Metrics(rows, null, values, nulls, nans, lower, upper);
  }

  private static JsonNode at(JsonNode root, List<String> path) {
    JsonNode node = root;
    for (String name : path) {
      node = node.path(name);
    }
    return node;
  }

  private Optional<ByteBuffer> bound(
      NestedField field, JsonNode node, boolean isUpper, boolean own) {
    Type type = field.type();
    // A float's digits name another number once they are read as a double.
    boolean widened =
        type.typeId() == Type.TypeID.DOUBLE
            && columns.field(field.fieldId()).metadata().has("delta.typeChanges");
    if (!node.isValueNode() || node.isNull() || widened) {
      return Optional.empty();
    }
    return DeltaValues.parse(type, node.asText())
        .filter(value -> !isSaturated(value) && !value.equals(ANY_TEXT))
        .map(value -> widen(type, value, isUpper, own))
        .map(value -> Conversions.toByteBuffer(type, IcebergValues.to(type, value)));
  }

  private static Object widen(Type type, Object value, boolean isUpper, boolean own) {
    if (value instanceof BigDecimal number) {
      Types.DecimalType decimal = (Types.DecimalType) type;
      // It may have passed through a double.
      BigDecimal slack =
          decimal.precision() > DOUBLE_DIGITS
              ? number.abs().movePointLeft(DOUBLE_DIGITS - 1)
              : BigDecimal.ZERO;
      return isUpper
          ? number.add(slack).setScale(decimal.scale(), RoundingMode.CEILING)
          : number.subtract(slack).setScale(decimal.scale(), RoundingMode.FLOOR);
    } else if (type.typeId() == Type.TypeID.TIMESTAMP && !own) {
      return (Long) value + (isUpper ? 1000 : -1000);
    } else if (value instanceof String text
        && isUpper
        && !own) { // It may be a prefix, with or without a last character that was meant to be
      // higher than any.
      return TIE_BREAKER.matcher(text).replaceFirst("") + HIGHEST + HIGHEST;
    }
    return value;
  }

  /**
   * The Arrow reader of delta-rs skips a file that lacks an indexed column's bounds, so the widest
   * stand in for unknown ones. No bounds beside a NaN suit both it and Spark: {@code likeDeltaRs}
   * says that the table's bounds ignore NaN already.
   */
  String write(Metrics metrics, BooleanSupplier likeDeltaRs) {
    ObjectNode stats = Actions.object().put("numRecords", metrics.recordCount());
    ObjectNode lower = stats.putObject("minValues");
    ObjectNode upper = stats.putObject("maxValues");
    ObjectNode nulls = stats.putObject("nullCount");
    paths.forEach(
        (field, path) -> {
          int id = field.fieldId();
          Long count = metrics.nullValueCounts().get(id);
          if (count != null) {
            put(nulls, path, LongNode.valueOf(count));
          }
          JsonNode min = json(field.type(), metrics.lowerBounds().get(id), false);
          JsonNode max = json(field.type(), metrics.upperBounds().get(id), true);
          boolean hasValues = count == null || count < metrics.recordCount();
          if (DuckTypes.isFloating(field.type()) && hasValues) {
            boolean clean = metrics.nanValueCounts().getOrDefault(id, 1L) == 0;
            if (!clean || min == null || max == null) {
              min = clean || likeDeltaRs.getAsBoolean() ? TextNode.valueOf("-Infinity") : null;
              max = TextNode.valueOf("Infinity");
            }
          } else if (field.type().typeId() == Type.TypeID.STRING && hasValues && min == null) {
            min = TextNode.valueOf("");
            max = TextNode.valueOf(ANY_TEXT);
          }
          if (min != null && max != null) {
            put(lower, path, min);
            put(upper, path, max);
          }
        });
    return Actions.text(stats);
  }

  private static void put(ObjectNode root, List<String> path, JsonNode value) {
    ObjectNode parent = root;
    for (String name : path.subList(0, path.size() - 1)) {
      parent = parent.has(name) ? (ObjectNode) parent.get(name) : parent.putObject(name);
    }
    parent.set(path.get(path.size() - 1), value);
  }

  /** Null for a bound that some reader could not parse. */
  private static @Nullable JsonNode json(Type type, @Nullable ByteBuffer bytes, boolean isUpper) {
    if (bytes == null) {
      return null;
    }
    Object value = IcebergValues.from(Conversions.fromByteBuffer(type, bytes));
    return switch (type.typeId()) {
      case INTEGER, LONG -> LongNode.valueOf((Long) value);
      case DECIMAL -> DecimalNode.valueOf((BigDecimal) value);
      case STRING -> TextNode.valueOf((String) value);
      case FLOAT, DOUBLE ->
          Double.isFinite((Double) value) ? DoubleNode.valueOf((Double) value) : null;
      case DATE -> ofFourDigits(IcebergValues.text(type, value));
      case TIMESTAMP -> {
        long millis = Math.floorDiv((Long) value + (isUpper ? 999 : 0), 1000);
        String text = DeltaValues.moment(millis * 1000);
        String zone = DuckTypes.hasZone(type) ? "Z" : "";
        JsonNode rounded = ofFourDigits(text.substring(0, text.length() - 3) + zone);
        // The usual "no end", 9999-12-31 23:59:59.999999, would round up to a fifth digit.
        yield rounded != null ? rounded : ofFourDigits(DeltaValues.moment((Long) value) + zone);
      }
      default -> null;
    };
  }

  private static @Nullable JsonNode ofFourDigits(String date) {
    return date.matches("(?!0000)\\d{4}-.*") ? TextNode.valueOf(date) : null;
  }

  /** delta-rs writes a whole decimal's bound as a long, and a larger one as the largest long. */
  private static boolean isSaturated(Object bound) {
    return bound instanceof BigDecimal number
        && Math.abs(number.floatValue()) == (float) Long.MAX_VALUE;
  }
}
