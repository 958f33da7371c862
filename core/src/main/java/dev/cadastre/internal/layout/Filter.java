package dev.cadastre.internal.layout;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A condition that every row a query needs must meet. Columns are field ids, and values are those
 * of {@link Values}. There is no negation: it is already pushed into the comparisons.
 */
public sealed interface Filter {
  /** Keeps every row. */
  Filter ALL = new And(List.of());

  /** Keeps no row. */
  Filter NONE = new Or(List.of());

  /** How a column compares with a value. */
  enum Operator {
    LESS("<"),
    AT_MOST("<="),
    EQUAL("="),
    NOT_EQUAL("<>"),
    AT_LEAST(">="),
    GREATER(">");

    private final String symbol;

    Operator(String symbol) {
      this.symbol = symbol;
    }

    public String symbol() {
      return symbol;
    }
  }

  /** A condition on one column. */
  sealed interface Term extends Filter {
    int column();
  }

  record Compare(int column, Operator operator, Object value) implements Term {}

  record In(int column, List<Object> values) implements Term {}

  record IsNull(int column) implements Term {}

  record NotNull(int column) implements Term {}

  record And(List<Filter> parts) implements Filter {}

  record Or(List<Filter> parts) implements Filter {}

  static Filter and(List<Filter> parts) {
    Set<Filter> flat = new LinkedHashSet<>();
    parts.forEach(part -> flat.addAll(part instanceof And and ? and.parts() : List.of(part)));
    if (flat.contains(NONE)) {
      return NONE;
    }
    return flat.size() == 1 ? flat.iterator().next() : new And(List.copyOf(flat));
  }

  static Filter or(List<Filter> parts) {
    Set<Filter> flat = new LinkedHashSet<>();
    parts.forEach(part -> flat.addAll(part instanceof Or or ? or.parts() : List.of(part)));
    if (flat.contains(ALL)) {
      return ALL;
    }
    return flat.size() == 1 ? flat.iterator().next() : new Or(List.copyOf(flat));
  }

  default Stream<Term> terms() {
    if (this instanceof Term term) {
      return Stream.of(term);
    }
    return (this instanceof And and ? and.parts() : ((Or) this).parts())
        .stream().flatMap(Filter::terms);
  }

  /** This filter with each term replaced. */
  default Filter map(Function<Term, Filter> replacement) {
    if (this instanceof Term term) {
      return replacement.apply(term);
    } else if (this instanceof And and) {
      return and(and.parts().stream().map(part -> part.map(replacement)).toList());
    }
    return or(((Or) this).parts().stream().map(part -> part.map(replacement)).toList());
  }

  /** Whether the filter holds, given which of its terms do. */
  default boolean holds(Predicate<Term> termHolds) {
    if (this instanceof Term term) {
      return termHolds.test(term);
    }
    boolean all = this instanceof And;
    for (Filter part : this instanceof And and ? and.parts() : ((Or) this).parts()) {
      if (part.holds(termHolds) != all) {
        return !all;
      }
    }
    return all;
  }
}
