package dev.cadastre;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one statement: rows that stream, or a report. Read it once, and close it before the
 * next statement.
 */
public interface Result extends AutoCloseable {
  /** Column names; empty for a statement that returns no rows. */
  List<String> columns();

  /** The SQL type of each column. */
  List<String> types();

  /** Moves to the next row, and returns false after the last. */
  boolean next();

  /**
   * A value of the current row, counting columns from 0: a boxed primitive, {@code String}, {@code
   * BigDecimal}, {@code BigInteger}, {@code UUID}, {@code byte[]}, a {@code java.time} value, a
   * {@code List} or, for structs and maps, a {@code Map}.
   */
  @Nullable Object get(int column);

  /** What the statement did, when it is not a query. */
  Optional<Report> report();

  @Override
  void close();

  /** Reads the remaining rows into memory and closes the result. */
  default List<List<@Nullable Object>> toList() {
    try (Result rows = this) {
      List<List<@Nullable Object>> all = new ArrayList<>();
      while (rows.next()) {
        List<@Nullable Object> row = new ArrayList<>();
        for (int column = 0; column < columns().size(); column++) {
          row.add(rows.get(column));
        }
        all.add(row);
      }
      return all;
    }
  }
}
