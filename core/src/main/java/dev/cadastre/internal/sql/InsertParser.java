package dev.cadastre.internal.sql;

import dev.cadastre.internal.text.TokenCursor;
import java.util.List;

/** Reads what follows {@code INSERT}, with Hive's clauses after the query. */
final class InsertParser {
  private static final String[] TAIL = {"DISTRIBUTE BY", "SORT BY", "CLUSTER BY"};
  private static final String[] SUBQUERY = {"( SELECT", "( WITH", "( FROM", "( VALUES", "( ("};

  private final TokenCursor in;
  private final ClauseParser clauses;

  InsertParser(TokenCursor in) {
    this.in = in;
    this.clauses = new ClauseParser(in);
  }

  /** {@code with} is the WITH clause that came before INSERT, or empty. */
  Statement parse(String with) {
    boolean overwrite = in.at("OVERWRITE");
    in.expect("INTO", "OVERWRITE");
    in.accept("TABLE");
    List<String> table = clauses.table();
    List<Statement.PartitionValue> partition =
        in.accept("PARTITION") ? clauses.partitionValues() : List.of();
    List<String> columns =
        in.at("(") && !in.at(SUBQUERY) ? in.parenthesized(clauses::columnName) : List.of();
    boolean byName = columns.isEmpty() && in.accept("BY NAME");
    String query = clauses.query(TAIL);
    if (!with.isEmpty()) {
      query = with + "\nSELECT * FROM (" + query + ")";
    }
    List<String> distributeBy = List.of();
    List<String> sortBy = List.of();
    if (in.accept("CLUSTER BY")) {
      distributeBy = expressions();
      sortBy = distributeBy;
    } else {
      distributeBy = in.accept("DISTRIBUTE BY") ? expressions() : distributeBy;
      sortBy = in.accept("SORT BY") ? expressions() : sortBy;
    }
    return new Statement.Insert(
        table, overwrite, partition, columns, byName, query, distributeBy, sortBy);
  }

  private List<String> expressions() {
    return in.list(() -> in.textUntil("an expression", ",", "SORT BY"));
  }
}
