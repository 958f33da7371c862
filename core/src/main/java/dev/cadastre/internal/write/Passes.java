package dev.cadastre.internal.write;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.Rows;
import java.util.List;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Decides how often a write scans its rows. To spill them while they are sorted into row groups
 * costs as much as some twenty scans, so each pass keeps only as many as fit in memory.
 */
final class Passes {
  private static final int MOST = 16;
  private static final double USABLE_MEMORY = 0.85;

  /** Rows that would fit even at this width are not measured. */
  private static final int WIDE_ROW_BYTES = 4096;

  private Passes() {}

  /** It is 1 where the rows fit, and also where so many passes would cost more than spilling. */
  static int needed(Duck duck, Rows rows, List<NestedField> columns) {
    if (rows.count() <= duck.memory() / WIDE_ROW_BYTES) {
      return 1;
    }
    int passes = toFit(duck, rows, RowWidth.ofFirst(duck, rows.sql(), columns).mean());
    return passes > MOST ? 1 : passes;
  }

  /** The passes after which no rows of this width need to spill. */
  static int toFit(Duck duck, Rows rows, long rowBytes) {
    return (int)
        Math.ceil(
            (double) rows.count() * (Long.BYTES + rowBytes) / (USABLE_MEMORY * duck.memory()));
  }
}
