package dev.cadastre.internal.layout.learn;

import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Query;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Bounded summaries of a query log. */
public final class Digest {
  private static final int QUERIES = 256;
  private static final int COLUMNS = 12;
  private static final int TERMS = 48;
  private static final int LONGEST_LIST = 128;

  private Digest() {}

  /** The columns that a log filters, the most used first. */
  public static List<Integer> columns(List<Query> log) {
    Map<Integer, Double> use = new TreeMap<>();
    for (Query query : log) {
      query
          .filter()
          .terms()
          .map(Filter.Term::column)
          .distinct()
          .forEach(column -> use.merge(column, query.weight(), Double::sum));
    }
    return use.entrySet().stream()
        .sorted(Map.Entry.<Integer, Double>comparingByValue().reversed())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The same text for all filters that differ only in their literals. */
  public static String shape(Filter filter) {
    return WorkloadModel.shape(filter);
  }

  /** The log with each filter once. */
  static List<Query> merged(List<Query> log) {
    Map<Filter, Double> weights = new LinkedHashMap<>();
    for (Query query : log) {
      if (query.weight() > 0) {
        weights.merge(query.filter(), query.weight(), Double::sum);
      }
    }
    return weights.entrySet().stream().map(e -> new Query(e.getKey(), e.getValue())).toList();
  }

  /** A few hundred small queries with the habits of the log, on its most used sampled columns. */
  public static List<Query> of(List<Query> log, Sample sample) {
    List<Integer> kept = columns(log).stream().filter(sample::has).limit(COLUMNS).toList();
    // Weights count the draws, so that a query is only taken as recurring if it weighs that much.
    return merged(
        atMost(log, QUERIES).stream()
            .map(q -> new Query(small(q.filter(), kept), q.weight()))
            .toList());
  }

  /** Queries in proportion to their weights, evenly over the shapes. */
  static List<Query> draw(List<Query> log, int count) {
    List<Query> byShape = WorkloadModel.byShape(log).stream().flatMap(List::stream).toList();
    double step = byShape.stream().mapToDouble(Query::weight).sum() / count;
    List<Query> drawn = new ArrayList<>();
    double reached = 0;
    for (Query query : byShape) {
      reached += query.weight();
      while (drawn.size() < count && (drawn.size() + 0.5) * step < reached) {
        drawn.add(query);
      }
    }
    return drawn;
  }

  /** The log with long lists cut down to evenly spaced items, which span the same ranges. */
  static List<Query> shortened(List<Query> log) {
    return log.stream().map(query -> new Query(shortened(query.filter()), query.weight())).toList();
  }

  private static Filter shortened(Filter filter) {
    if (filter instanceof Filter.In in && in.values().size() > LONGEST_LIST) {
      return new Filter.In(in.column(), spaced(in.values(), LONGEST_LIST));
    } else if (filter instanceof Filter.And and) {
      return Filter.and(spaced(and.parts(), LONGEST_LIST).stream().map(Digest::shortened).toList());
    } else if (filter instanceof Filter.Or or) {
      return Filter.or(spaced(or.parts(), LONGEST_LIST).stream().map(Digest::shortened).toList());
    }
    return filter;
  }

  private static Filter small(Filter filter, List<Integer> columns) {
    return thinned(
        filter.map(term -> columns.contains(term.column()) ? term : Filter.all()), TERMS);
  }

  /** Keeps evenly spaced alternatives of a long list, which touch much the same files as all. */
  private static Filter thinned(Filter filter, int budget) {
    if (filter instanceof Filter.In in) {
      return in.values().size() <= Box.LIMIT
          ? in
          : new Filter.In(in.column(), spaced(in.values(), Box.LIMIT));
    } else if (filter instanceof Filter.Term) {
      return filter;
    }
    List<Filter> parts =
        filter instanceof Filter.And and ? and.parts() : ((Filter.Or) filter).parts();
    if (budget < 2 && !parts.isEmpty()) {
      return Filter.all();
    }
    List<Filter> kept = spaced(parts, Math.min(budget, Box.LIMIT));
    int spare = filter.terms().count() <= budget ? budget : budget / Math.max(1, kept.size());
    List<Filter> smaller = kept.stream().map(part -> thinned(part, spare)).toList();
    return filter instanceof Filter.And ? Filter.and(smaller) : Filter.or(smaller);
  }

  private static <T> List<T> spaced(List<T> all, int limit) {
    return all.size() <= limit
        ? all
        : IntStream.range(0, limit)
            .mapToObj(i -> all.get((int) ((long) i * (all.size() - 1) / (limit - 1))))
            .toList();
  }

  /** The log itself or, if it has more different filters than this, a fair draw from it. */
  public static List<Query> atMost(List<Query> log, int limit) {
    List<Query> distinct = merged(log);
    if (distinct.size() <= limit) {
      return distinct;
    }
    // A costly query is drawn many times, but must not then seem to have run as often.
    double each = Math.min(1, distinct.stream().mapToDouble(Query::weight).sum() / limit);
    return merged(
        draw(distinct, limit).stream().map(query -> new Query(query.filter(), each)).toList());
  }
}
