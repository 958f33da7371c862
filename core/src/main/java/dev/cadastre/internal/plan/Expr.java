package dev.cadastre.internal.plan;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Values;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** A bound expression. Its type is spelled as in SQL, and is empty where we do not know it. */
public sealed interface Expr {
  /** The name of a call whose meaning we do not know. */
  String UNKNOWN = "?";

  String type();

  /** A column of the operator's input, by its place. */
  record Ref(int index, String type) implements Expr {}

  /** A column of a table, or a field of its structs. */
  record Field(int id, Type stored) implements Expr {
    @Override
    public String type() {
      return stored.isPrimitiveType() ? DuckTypes.sql(stored) : "";
    }
  }

  /** A null, one of {@link Values}, or an {@link Interval}. */
  record Constant(@Nullable Object value, String type) implements Expr {
    static final Expr TRUE = new Constant(true, SqlTypes.BOOLEAN);
    static final Expr FALSE = new Constant(false, SqlTypes.BOOLEAN);
  }

  record Interval(long months, long days, long micros) {}

  /** A function, or an operator under its symbol. Negations are all calls of {@code not}. */
  record Call(String name, List<Expr> arguments, String type) implements Expr {}

  /** Holds where the subject compares so with some value that the other side of a join has. */
  record Among(Expr subject, Filter.Operator operator, boolean nullsMatch, KeySource keys)
      implements Expr {
    @Override
    public String type() {
      return SqlTypes.BOOLEAN;
    }
  }

  static Expr condition(String name, List<Expr> arguments) {
    return new Call(name, arguments, SqlTypes.BOOLEAN);
  }

  default boolean is(String name) {
    return this instanceof Call call && call.name().equals(name);
  }

  default List<Expr> arguments() {
    return this instanceof Among among ? List.of(among.subject()) : List.of();
  }

  default Expr argument(int place) {
    return arguments().get(place);
  }

  /** The value of a constant; null for anything else. */
  default @Nullable Object value() {
    return null;
  }

  /** The comparison that this call makes, if it is one. */
  default Optional<Filter.Operator> comparison() {
    return Stream.of(Filter.Operator.values()).filter(each -> is(each.symbol())).findAny();
  }

  /** This expression and all inside it. */
  default Stream<Expr> parts() {
    return Stream.concat(Stream.of(this), arguments().stream().flatMap(Expr::parts));
  }

  default Stream<Expr> conjuncts() {
    return is("and") ? arguments().stream().flatMap(Expr::conjuncts) : Stream.of(this);
  }

  /** Whether every column that it reads passes a test. */
  default boolean readsOnly(IntPredicate column) {
    return parts().allMatch(part -> !(part instanceof Ref ref) || column.test(ref.index()));
  }

  default List<Field> fields() {
    return parts().filter(Field.class::isInstance).map(Field.class::cast).distinct().toList();
  }

  /** The columns that it reads, or of a struct just the members. */
  default Stream<Expr> inputs() {
    Expr root = this;
    while (root.is("member")) {
      root = root.argument(0);
    }
    return root instanceof Ref ? Stream.of(this) : arguments().stream().flatMap(Expr::inputs);
  }

  default Expr shifted(int places) {
    return replace(ref -> new Ref(ref.index() + places, ref.type()));
  }

  /** This expression with each of its columns replaced. */
  default Expr replace(Function<Ref, Expr> replacement) {
    if (this instanceof Ref ref) {
      return replacement.apply(ref);
    } else if (this instanceof Among among) {
      return new Among(
          among.subject().replace(replacement), among.operator(), among.nullsMatch(), among.keys());
    } else if (this instanceof Call call) {
      List<Expr> arguments = arguments().stream().map(each -> each.replace(replacement)).toList();
      if (is("member")
          && arguments.get(0) instanceof Field parent
          && parent.stored() instanceof Types.StructType struct) {
        NestedField member = struct.caseInsensitiveField(String.valueOf(arguments.get(1).value()));
        if (member != null) {
          return new Field(member.fieldId(), member.type());
        }
      }
      return new Call(call.name(), arguments, call.type());
    }
    return this;
  }
}
