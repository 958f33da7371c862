package dev.cadastre.internal.load.text;

import dev.cadastre.internal.load.value.Mark;
import java.util.function.LongFunction;

/**
 * A file's rows with text at the leaves.
 *
 * @param sql a query whose columns are the members of {@code shape}, in the file's row order
 * @param mark the decimal mark to assume until the values show one
 * @param place names the file and line of a row, counting rows from 0
 */
public record RawRows(String sql, Shape.Struct shape, Mark mark, LongFunction<String> place) {}
