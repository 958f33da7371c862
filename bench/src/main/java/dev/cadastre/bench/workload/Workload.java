package dev.cadastre.bench.workload;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A fixed mix of filter shapes. Two seeds give the same habits with other values. */
public enum Workload {
  /** The lineitem filters of TPC-H's queries 6, 12, 14, 15 and 19. */
  TPCH("lineitem", "l_shipdate,l_shipmode", "l_shipinstruct,l_shipdate"),
  /** Keys of high cardinality beside a date. */
  LOOKUPS("lineitem", "l_partkey,l_shipdate", "l_shipdate"),
  /** A dashboard over real, skewed data. */
  FLIGHTS("flights", "date,delay,origin", "date");

  private static final int QUERIES = 200;

  private final String table;
  private final String curveKeys;
  private final String sortKeys;

  Workload(String table, String curveKeys, String sortKeys) {
    this.table = table;
    this.curveKeys = curveKeys;
    this.sortKeys = sortKeys;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public String table() {
    return table;
  }

  /** The columns that suit a peer's curve best, separated by commas. */
  public String curveKeys() {
    return curveKeys;
  }

  public String sortKeys() {
    return sortKeys;
  }

  /** The filters that a layout may learn from. */
  public List<List<Term>> training() {
    return filters(1, QUERIES);
  }

  /** The filters that it is scored on. */
  public List<List<Term>> test() {
    return filters(2, QUERIES);
  }

  public String query(String select, List<Term> filter) {
    String where = filter.stream().map(Term::sql).collect(joining(" AND "));
    return "SELECT " + select + " FROM " + table + " WHERE " + where;
  }

  public List<List<Term>> filters(int seed, int count) {
    Shapes shapes = new Shapes(new Draws(seed));
    List<List<Term>> filters = new ArrayList<>();
    for (int number = 0; number < count; number++) {
      filters.add(
          switch (this) {
            case TPCH -> shapes.tpch(number);
            case LOOKUPS -> shapes.lookups(number);
            case FLIGHTS -> shapes.flights(number);
          });
    }
    return filters;
  }
}
