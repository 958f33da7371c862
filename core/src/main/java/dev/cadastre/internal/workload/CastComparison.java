package dev.cadastre.internal.workload;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Filter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A comparison of a cast column with a constant, as one of the bare column. Only casts that keep
 * order qualify.
 */
record CastComparison(NestedField column, Filter.Operator operator, boolean utc) {
  private static final BigDecimal DAY = BigDecimal.valueOf(86_400_000_000L);

  /** Far more than a double's rounding error. */
  private static final BigDecimal ROUNDING = new BigDecimal("1e-13");

  Filter with(JsonNode constant) {
    String target = constant.path("type").path("id").asText();
    JsonNode value = constant.path("value");
    if (constant.path("is_null").asBoolean(true) || value.isMissingNode()) {
      return Filter.all();
    }
    return switch (column.type().typeId()) {
      case FLOAT ->
          target.equals("DOUBLE") && value.isNumber()
              ? new Filter.Compare(column.fieldId(), operator, value.asDouble())
              : Filter.all();
      case INTEGER, LONG, DECIMAL -> number(target, constant);
      case DATE, TIMESTAMP ->
          value.isNumber() ? moment(target, value.decimalValue()) : Filter.all();
      default -> Filter.all();
    };
  }

  private Filter number(String target, JsonNode constant) {
    if (target.equals("DOUBLE")
        && constant.path("value").isNumber()
        && Double.isFinite(constant.path("value").asDouble())) {
      BigDecimal value = new BigDecimal(constant.path("value").asDouble());
      BigDecimal slack = value.abs().multiply(ROUNDING);
      return between(value.subtract(slack), value.add(slack), true);
    } else if (target.matches("INTEGER|BIGINT|HUGEINT|DECIMAL")
        && PlanConstants.scale(constant.path("type")) >= scale()) {
      return between(PlanConstants.number(constant), PlanConstants.number(constant), false);
    }
    return Filter.all();
  }

  private Filter moment(String target, BigDecimal value) {
    if (!target.matches("DATE|TIMESTAMP|TIMESTAMP WITH TIME ZONE")) {
      return Filter.all();
    }
    BigDecimal low = target.equals("DATE") ? value.multiply(DAY) : value;
    BigDecimal high = target.equals("DATE") ? low.add(DAY).subtract(BigDecimal.ONE) : value;
    // No zone is two days away from another.
    boolean zoned = !utc && DuckTypes.hasZone(column.type()) != target.endsWith("ZONE");
    BigDecimal slack = zoned ? DAY.add(DAY) : BigDecimal.ZERO;
    BigDecimal unit = column.type().typeId() == Type.TypeID.DATE ? DAY : BigDecimal.ONE;
    return between(
        low.subtract(slack).divide(unit, MathContext.DECIMAL128),
        high.add(slack).divide(unit, MathContext.DECIMAL128),
        zoned);
  }

  /**
   * The filter when the values whose cast equals the constant are, or if loose lie among, those of
   * a range.
   */
  private Filter between(BigDecimal low, BigDecimal high, boolean loose) {
    BigDecimal step = BigDecimal.ONE.movePointLeft(scale());
    BigDecimal first = low.setScale(scale(), RoundingMode.CEILING);
    BigDecimal last = high.setScale(scale(), RoundingMode.FLOOR);
    return switch (operator) {
      case LESS -> bound(Filter.Operator.AT_MOST, loose ? last : first.subtract(step));
      case AT_MOST -> bound(Filter.Operator.AT_MOST, last);
      case EQUAL ->
          first.compareTo(last) == 0
              ? bound(Filter.Operator.EQUAL, first)
              : Filter.and(
                  List.of(
                      bound(Filter.Operator.AT_LEAST, first),
                      bound(Filter.Operator.AT_MOST, last)));
      case NOT_EQUAL -> new Filter.NotNull(column.fieldId());
      case AT_LEAST -> bound(Filter.Operator.AT_LEAST, first);
      case GREATER -> bound(Filter.Operator.AT_LEAST, loose ? first : last.add(step));
    };
  }

  private Filter bound(Filter.Operator side, BigDecimal value) {
    if (column.type() instanceof Types.DecimalType decimal) {
      return value.precision() > decimal.precision()
          ? Filter.all()
          : new Filter.Compare(column.fieldId(), side, value);
    }
    boolean narrow =
        column.type().typeId() == Type.TypeID.INTEGER || column.type().typeId() == Type.TypeID.DATE;
    boolean fits = value.toBigInteger().bitLength() < (narrow ? Integer.SIZE : Long.SIZE) - 1;
    return fits ? new Filter.Compare(column.fieldId(), side, value.longValueExact()) : Filter.all();
  }

  private int scale() {
    return column.type() instanceof Types.DecimalType decimal ? decimal.scale() : 0;
  }
}
