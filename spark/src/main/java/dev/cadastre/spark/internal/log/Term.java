package dev.cadastre.spark.internal.log;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;

/**
 * An expression in the SQL that Cadastre's log reader takes.
 *
 * @param inputs the columns and subqueries that it reads, as they are written
 */
record Term(String text, Set<String> inputs, Kind kind) {
  /** The reader takes a call of this function for a value that it cannot know. */
  private static final String UNKNOWN = "unknown_value";

  enum Kind {
    /** A table's own column, or a field of one. */
    STORED,
    /** It needs no brackets. */
    CLOSED,
    OPEN,
    NOT_NULL
  }

  static Term input(String text, Kind kind) {
    return new Term(text, Set.of(text), kind);
  }

  static Term constant(String text) {
    return new Term(text, Set.of(), Kind.CLOSED);
  }

  static Term of(String text, Kind kind, Collection<Term> parts) {
    Set<String> inputs = new LinkedHashSet<>();
    parts.forEach(part -> inputs.addAll(part.inputs));
    return new Term(text, inputs, kind);
  }

  /** A value that depends on the parts' inputs in a way that cannot be written down. */
  static Term unknown(DataType type, Collection<Term> parts) {
    Set<String> inputs = of("", Kind.CLOSED, parts).inputs;
    // The first argument gives the type.
    String text =
        Stream.concat(
                Stream.of("CAST(NULL AS " + Literals.type(type).orElse("VARCHAR") + ")"),
                inputs.stream())
            .collect(joining(", ", UNKNOWN + "(", ")"));
    return new Term(text, inputs, Kind.CLOSED);
  }

  static Term call(String function, List<Term> arguments) {
    return of(
        arguments.stream().map(Term::text).collect(joining(", ", function + "(", ")")),
        Kind.CLOSED,
        arguments);
  }

  static Term infix(String operator, List<Term> operands) {
    return of(
        operands.stream().map(Term::operand).collect(joining(" " + operator + " ")),
        Kind.OPEN,
        operands);
  }

  Term in(List<Term> values) {
    List<Term> parts = new ArrayList<>(values);
    parts.add(this);
    return of(
        operand() + values.stream().map(Term::text).sorted().collect(joining(", ", " IN (", ")")),
        Kind.OPEN,
        parts);
  }

  Term isNull() {
    return new Term(operand() + " IS NULL", inputs, Kind.OPEN);
  }

  Term isNotNull() {
    return new Term(operand() + " IS NOT NULL", inputs, Kind.NOT_NULL);
  }

  Term negated() {
    return new Term("NOT " + operand(), inputs, Kind.OPEN);
  }

  Term cast(String function, String type) {
    return new Term(function + "(" + text + " AS " + type + ")", inputs, Kind.CLOSED);
  }

  String operand() {
    return kind == Kind.STORED || kind == Kind.CLOSED ? text : "(" + text + ")";
  }

  /** Any one of them. It has its brackets, so that it can stand among other conditions. */
  static Term anyOf(List<Term> conditions) {
    return of(infix("OR", conditions).operand(), Kind.CLOSED, conditions);
  }
}
