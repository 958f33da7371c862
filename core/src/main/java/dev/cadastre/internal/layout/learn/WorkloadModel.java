package dev.cadastre.internal.layout.learn;

import static java.util.Objects.requireNonNull;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;

/**
 * Guesses the queries to come from those logged, so that a layout fits their habits and not their
 * literals. What recurs in the log is expected again. What occurs once stands for something new of
 * the same shape, as in the Good-Turing estimate.
 */
final class WorkloadModel {
  /** A shape with fewer queries than this says nothing about how its literals vary. */
  private static final int EVIDENCE = 4;

  private final Map<Filter, Shape> shapes = new HashMap<>();
  private final List<Query> log;

  private record Shape(List<Query> queries, Map<Integer, Literals> literals) {}

  WorkloadModel(List<Query> log, Sample sample) {
    this.log = Digest.merged(log);
    for (List<Query> queries : byShape(this.log)) {
      Map<Integer, Literals> literals = new TreeMap<>();
      for (int column : Digest.columns(queries)) {
        if (sample.has(column) && queries.size() >= EVIDENCE) {
          literals.put(column, new Literals(queries, column, sample.column(column)));
        }
      }
      Shape shape = new Shape(queries, literals);
      queries.forEach(query -> shapes.put(query.filter(), shape));
    }
  }

  /** Groups the queries that differ only in their literals. */
  static Collection<List<Query>> byShape(List<Query> log) {
    Map<String, List<Query>> groups = new LinkedHashMap<>();
    for (Query query : log) {
      groups.computeIfAbsent(shape(query.filter()), key -> new ArrayList<>()).add(query);
    }
    return groups.values();
  }

  static String shape(Filter filter) {
    StringBuilder shape = new StringBuilder();
    describe(filter, shape);
    return shape.toString();
  }

  private static void describe(Filter filter, StringBuilder shape) {
    if (filter instanceof Filter.Term term) {
      shape.append(term.column());
      shape.append(term instanceof Filter.Compare c ? c.operator() : term.getClass().getName());
    } else {
      shape.append(filter instanceof Filter.And ? '&' : '|');
      (filter instanceof Filter.And and ? and.parts() : ((Filter.Or) filter).parts())
          .forEach(part -> describe(part, shape));
      shape.append(')');
    }
    if (filter instanceof Filter.And and) {
      for (int i = 1; i < and.parts().size(); i++) {
        shape.append(magnitude(and.parts().get(i - 1), and.parts().get(i)));
      }
    }
  }

  /** A month and a year are different habits, so a range's shape has its length's power of 16. */
  private static String magnitude(Filter first, Filter second) {
    if (first instanceof Filter.Compare low
        && second instanceof Filter.Compare high
        && low.column() == high.column()
        && low.value() instanceof Long from) {
      return "~" + Long.numberOfLeadingZeros((Long) high.value() - from) / 4;
    }
    return "";
  }

  /** Equally likely future queries. */
  List<Filter> imagine(int count, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    List<Filter> imagined = new ArrayList<>();
    for (Query query : Digest.draw(log, count)) {
      imagined.add(vary(query.filter(), random));
    }
    return imagined;
  }

  private Filter vary(Filter filter, SplittableRandom random) {
    Shape shape = requireNonNull(shapes.get(filter));
    Map<Integer, Iterator<Filter.Term>> fresh = new HashMap<>();
    boolean first = true;
    for (Map.Entry<Integer, Literals> entry : shape.literals().entrySet()) {
      Filter donor =
          first ? filter : shape.queries().get(random.nextInt(shape.queries().size())).filter();
      fresh.put(entry.getKey(), entry.getValue().vary(donor, random).iterator());
      first = false;
    }
    return filter.map(
        term -> {
          Iterator<Filter.Term> terms = fresh.get(term.column());
          return terms == null ? term : terms.next();
        });
  }
}
