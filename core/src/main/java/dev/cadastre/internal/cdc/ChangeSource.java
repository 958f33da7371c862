package dev.cadastre.internal.cdc;

import dev.cadastre.internal.load.Input;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Changes that are ready to be read.
 *
 * @param reader reads them, given the columns whose types are known
 * @param events whether they are Debezium's
 * @param declared the columns that their schemas declare
 * @param skipped how many records beside them were no change to the table
 */
record ChangeSource(
    Function<List<NestedField>, Input> reader,
    boolean events,
    List<NestedField> declared,
    long skipped) {
  static ChangeSource plain(Function<List<NestedField>, Input> reader) {
    return new ChangeSource(reader, false, List.of(), 0);
  }
}
