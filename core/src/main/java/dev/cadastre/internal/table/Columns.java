package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.text.NearMatch;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Finds columns by the names that users type. */
public final class Columns {
  private Columns() {}

  /** A top-level column, in any case. */
  public static NestedField find(Schema schema, String name) {
    NestedField exact = schema.asStruct().field(name);
    NestedField found = exact != null ? exact : schema.asStruct().caseInsensitiveField(name);
    if (found == null) {
      throw badInput(
          "There is no column '"
              + name
              + "'."
              + NearMatch.hint(name, schema.columns().stream().map(NestedField::name).toList()));
    }
    return found;
  }

  /** A column that rows can be ordered by. */
  public static NestedField orderable(Schema schema, String name) {
    NestedField column = find(schema, name);
    if (!column.type().isPrimitiveType()) {
      throw badInput(
          "Column '"
              + column.name()
              + "' is a "
              + column.type().typeId().name().toLowerCase(Locale.ROOT)
              + ", which has no min and max to skip by. Use a plain column.");
    }
    return column;
  }

  /** The top-level columns among these ids, in the table's order. */
  public static List<NestedField> among(Schema schema, Collection<Integer> ids) {
    return schema.columns().stream().filter(column -> ids.contains(column.fieldId())).toList();
  }

  public static String name(Schema schema, int id) {
    NestedField column = schema.findField(id);
    return column == null ? "(dropped)" : column.name();
  }
}
