package dev.cadastre.spark.internal.log;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.text.Sql;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.BoundReference;
import org.apache.iceberg.expressions.ExpressionVisitors;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The filters that Spark has handed to an Iceberg scan. Those that select whole partitions are no
 * longer in the plan. This is the only class of the log that needs Iceberg.
 */
final class PushedFilters extends ExpressionVisitors.BoundVisitor<Term> {
  private final Schema schema;
  private final String alias;

  private PushedFilters(Schema schema, String alias) {
    this.schema = schema;
    this.alias = alias;
  }

  static boolean holdsData(DataSourceV2Relation relation) {
    return !(((SparkTable) relation.table()).table() instanceof BaseMetadataTable);
  }

  static List<Term> of(DataSourceV2ScanRelation scan, String alias) {
    org.apache.iceberg.Table table = ((SparkTable) scan.relation().table()).table();
    PushedFilters writer = new PushedFilters(table.schema(), alias);
    try {
      List<Term> terms = new ArrayList<>();
      for (Object filter : filters(scan.scan())) {
        var bound =
            Binder.bind(
                table.schema().asStruct(),
                (org.apache.iceberg.expressions.Expression) filter,
                false);
        terms.add(ExpressionVisitors.visit(bound, writer));
      }
      terms.remove(writer.alwaysTrue());
      return List.copyOf(terms);
    } catch (ReflectiveOperationException | RuntimeException e) {
      // Another version of Iceberg, or the columns of an older snapshot.
      List<Term> sources =
          table.spec().fields().stream()
              .filter(field -> table.schema().findField(field.sourceId()) != null)
              .map(field -> writer.column(field.sourceId()))
              .toList();
      return List.of(Term.unknown(DataTypes.BooleanType, sources));
    }
  }

  /** Iceberg shows them in public only as text, which does not keep their values. */
  private static List<?> filters(Scan scan) throws ReflectiveOperationException {
    for (Class<?> type = scan.getClass(); type != null; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().matches("filters|filterExpressions")
            && method.getParameterCount() == 0) {
          method.setAccessible(true);
          return (List<?>) method.invoke(scan);
        }
      }
    }
    throw new NoSuchMethodException("filters");
  }

  @Override
  public Term alwaysTrue() {
    return Term.constant("true");
  }

  @Override
  public Term alwaysFalse() {
    return Term.constant("false");
  }

  @Override
  public Term not(Term condition) {
    return condition.negated();
  }

  @Override
  public Term and(Term left, Term right) {
    return Term.infix("AND", List.of(left, right));
  }

  @Override
  public Term or(Term left, Term right) {
    // A long chain must not become as many brackets.
    return Term.anyOf(Stream.of(left, right).map(PushedFilters::opened).toList());
  }

  private static Term opened(Term term) {
    boolean choice = term.kind() == Term.Kind.CLOSED && term.text().startsWith("(");
    return choice
        ? new Term(
            term.text().substring(1, term.text().length() - 1), term.inputs(), Term.Kind.CLOSED)
        : term;
  }

  @Override
  public <T> Term predicate(BoundPredicate<T> predicate) {
    Term column = column(predicate.ref().fieldId());
    Term unknown = Term.unknown(DataTypes.BooleanType, List.of(column));
    if (!(predicate.term() instanceof BoundReference)
        || (predicate.isSetPredicate()
            && predicate.asSetPredicate().literalSet().size() > Terms.MOST_VALUES)) {
      return unknown;
    }
    DataType type = SparkSchemaUtil.convert(predicate.ref().type());
    List<Term> values = new ArrayList<>();
    if (predicate.isSetPredicate()) {
      predicate.asSetPredicate().literalSet().forEach(value -> values.add(literal(value, type)));
    } else if (predicate.isLiteralPredicate()) {
      values.add(literal(predicate.asLiteralPredicate().literal().value(), type));
    }
    List<Term> operands = Stream.concat(Stream.of(column), values.stream()).toList();
    return switch (predicate.op()) {
      case IS_NULL -> column.isNull();
      case NOT_NULL -> column.isNotNull();
      case IS_NAN -> Term.call("isnan", operands);
      case NOT_NAN -> Term.call("isnan", operands).negated();
      case LT -> Term.infix("<", operands);
      case LT_EQ -> Term.infix("<=", operands);
      case GT -> Term.infix(">", operands);
      case GT_EQ -> Term.infix(">=", operands);
      case EQ -> Term.infix("=", operands);
      case NOT_EQ -> Term.infix("=", operands).negated();
      case IN -> column.in(values);
      case NOT_IN -> column.in(values).negated();
      case STARTS_WITH -> Term.call("starts_with", operands);
      case NOT_STARTS_WITH -> Term.call("starts_with", operands).negated();
      default -> unknown;
    };
  }

  private Term column(int id) {
    return Term.input(
        Fields.path(schema, id).stream()
            .map(field -> Sql.name(field.name()))
            .collect(joining(".", alias + ".", "")),
        Term.Kind.STORED);
  }

  private static Term literal(Object value, DataType type) {
    if (value instanceof CharSequence || value instanceof UUID) {
      return Literals.of(UTF8String.fromString(value.toString()), type);
    } else if (value instanceof BigDecimal decimal) {
      return Literals.of(Decimal.apply(decimal), type);
    }
    return Literals.of(
        value instanceof ByteBuffer bytes ? ByteBuffers.toByteArray(bytes) : value, type);
  }
}
