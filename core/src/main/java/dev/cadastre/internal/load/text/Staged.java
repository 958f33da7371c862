package dev.cadastre.internal.load.text;

import java.util.List;
import org.apache.iceberg.types.Types;

/**
 * Typed rows in a temporary table, in the order of their file.
 *
 * @param columns a column that was null throughout has the unknown type, and is text in the table
 * @param notices what the user should know about how the file was read
 */
public record Staged(String table, Types.StructType columns, List<String> notices) {}
