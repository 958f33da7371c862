package dev.cadastre.bench.workload;

import dev.cadastre.internal.text.Sql;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The filters of the workloads: each takes its shapes in turn, and draws their values. */
record Shapes(Draws draws) {
  private static final List<String> MODES =
      List.of("REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB");
  private static final List<String> AIRPORTS =
      List.of(
          """
          ORD DFW ATL LAX PHX STL DTW MSP LAS DEN IAH EWR BOS PHL SFO CLT LGA MCO SEA BWI
          PIT DCA SLC SAN TPA MIA SJC MCI OAK HOU IAD CLE BNA PDX CVG FLL MSY JFK MEM MDW
          """
              .split("\\s+"));

  public List<Term> tpch(int number) {
    return switch (number % 5) {
      case 0 -> {
        int discount = draws.between(2, 9);
        yield and(
            year("l_shipdate"),
            Term.of("l_discount", ">=", BigDecimal.valueOf(discount - 1L, 2)),
            Term.of("l_discount", "<=", BigDecimal.valueOf(discount + 1L, 2)),
            Term.of("l_quantity", "<", draws.between(24, 25)));
      }
      case 1 -> and(Term.in("l_shipmode", draws.pair(MODES)), year("l_receiptdate"));
      case 2 -> shipped(30);
      case 3 -> shipped(91);
      default ->
          List.of(
              Term.in("l_shipmode", "AIR", "AIR REG"),
              Term.of("l_shipinstruct", "=", "'DELIVER IN PERSON'"),
              Term.of("l_quantity", ">=", draws.between(1, 10)),
              Term.of("l_quantity", "<=", draws.between(30, 40)));
    };
  }

  List<Term> lookups(int number) {
    return switch (number % 3) {
      case 0 -> List.of(Term.of("l_partkey", "=", draws.between(1, 200_000)));
      case 1 -> and(Term.of("l_suppkey", "=", draws.between(1, 10_000)), shipped(91));
      default -> shipped(7);
    };
  }

  public List<Term> flights(int number) {
    return switch (number % 5) {
      case 0 -> and(airport("origin"), flown(7));
      case 1 -> List.of(airport("origin"), airport("destination"));
      case 2 -> List.of(Term.of("delay", ">", 120 + 60 * draws.below(3)));
      case 3 -> flown(1);
      default -> {
        int miles = 100 + 50 * draws.below(48);
        yield and(
            Term.of("distance", ">=", miles),
            and(Term.of("distance", "<", miles + 100), flown(30)));
      }
    };
  }

  private Term airport(String column) {
    return Term.of(column, "=", Sql.string(draws.skewed(AIRPORTS)));
  }

  private List<Term> year(String column) {
    return span(column, "DATE '@'", LocalDate.of(draws.between(1993, 1997), 1, 1), 365);
  }

  private List<Term> shipped(int days) {
    LocalDate start = LocalDate.of(draws.between(1993, 1997), draws.between(1, 12), 1);
    return span("l_shipdate", "DATE '@'", start, days);
  }

  private List<Term> flown(int days) {
    LocalDate start = LocalDate.of(2001, 1, 1).plusDays(draws.below(181 - days));
    return span("date", "TIMESTAMP '@ 00:00:00'", start, days);
  }

  private static List<Term> span(String column, String literal, LocalDate start, int days) {
    return List.of(
        Term.of(column, ">=", literal.replace("@", start.toString())),
        Term.of(column, "<", literal.replace("@", start.plusDays(days).toString())));
  }

  private static List<Term> and(Term first, List<Term> rest) {
    return and(List.of(first), rest.toArray(Term[]::new));
  }

  private static List<Term> and(List<Term> first, Term... rest) {
    return Stream.concat(first.stream(), Arrays.stream(rest)).toList();
  }
}
