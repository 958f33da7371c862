package dev.cadastre.internal.engine;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Decides how often a write scans its rows. To spill them while they are sorted into row groups
 * costs as much as some twenty scans, so each pass keeps only as many as fit in memory.
 */
final class Passes {
  private static final int MOST = 16;
  private static final double USABLE_MEMORY = 0.85;
  private static final int TRIAL_ROWS = 4096;

  /** Rows that would fit even at this width are not measured. */
  private static final int WIDE_ROW_BYTES = 4096;

  /** A text, a list or any other value whose content lies elsewhere takes this much in its row. */
  private static final int REFERENCE_BYTES = 16;

  private Passes() {}

  /** It is 1 where the rows fit, and also where so many passes would cost more than spilling. */
  static int needed(Duck duck, Rows rows, List<NestedField> columns) {
    if (rows.count() <= duck.memory() / WIDE_ROW_BYTES) {
      return 1;
    }
    String width = columns.stream().map(Passes::width).collect(joining(", ", "list_sum([", "])"));
    long rowBytes =
        duck.count(
            "SELECT CAST(avg(%s) AS BIGINT) FROM (FROM (%s) LIMIT %s)"
                .formatted(width, rows.sql(), TRIAL_ROWS));
    double passes =
        Math.ceil(
            (double) rows.count() * (Long.BYTES + rowBytes) / (USABLE_MEMORY * duck.memory()));
    return passes > MOST ? 1 : (int) passes;
  }

  private static String width(NestedField column) {
    String name = Rows.column(column);
    return switch (column.type().typeId()) {
      case STRING, LIST, MAP, STRUCT ->
          REFERENCE_BYTES + " + coalesce(strlen(CAST(" + name + " AS VARCHAR)), 0)";
      case BINARY, FIXED -> REFERENCE_BYTES + " + coalesce(octet_length(" + name + "), 0)";
      default -> Integer.toString(Long.BYTES);
    };
  }
}
