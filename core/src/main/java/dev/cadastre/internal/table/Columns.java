package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.text.NearMatch;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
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

  /** A top-level column that rows can be ordered by. */
  public static NestedField orderable(Schema schema, String name) {
    return plain(find(schema, name));
  }

  /** A column or, written as {@code user.id}, a field of a struct, that rows can be ordered by. */
  public static NestedField key(Schema schema, String name) {
    NestedField found = member(schema, name).orElse(null);
    if (found != null) {
      return plain(found);
    }
    List<String> parts = List.of(name.split("\\.", -1));
    for (int end = parts.size() - 1; end > 0; end--) {
      NestedField outer = Fields.find(schema, parts.subList(0, end)).orElse(null);
      if (outer != null && (outer.type().isListType() || outer.type().isMapType())) {
        return plain(outer);
      }
    }
    List<String> known =
        Fields.keys(schema).stream().map(key -> name(schema, key.fieldId())).toList();
    throw badInput("There is no column '" + name + "'." + NearMatch.hint(name, known));
  }

  /** The column with this name or, if there is none, the field that its dotted parts lead to. */
  public static Optional<NestedField> member(Schema schema, String name) {
    return Fields.find(schema, List.of(name))
        .or(() -> Fields.find(schema, List.of(name.split("\\.", -1))));
  }

  private static NestedField plain(NestedField column) {
    if (!column.type().isPrimitiveType()) {
      throw badInput(
          "Column '"
              + column.name()
              + "' is a "
              + column.type().typeId().name().toLowerCase(Locale.ROOT)
              + ", which has no min and max to skip by. Use a plain column"
              + (column.type().isStructType() ? ", or one of its fields." : "."));
    }
    return column;
  }

  /** The top-level columns that are, or hold, the fields with these ids, in the table's order. */
  public static List<NestedField> among(Schema schema, Collection<Integer> ids) {
    Set<NestedField> roots =
        ids.stream().flatMap(id -> Fields.path(schema, id).stream().limit(1)).collect(toSet());
    return schema.columns().stream().filter(roots::contains).toList();
  }

  /** A column's name, or a field's with dots, as in {@code user.id}. */
  public static String name(Schema schema, int id) {
    return requireNonNullElse(schema.findColumnName(id), "(dropped)");
  }

  /** The same, with the quotes that SQL needs. */
  public static String sqlName(Schema schema, int id) {
    return Fields.path(schema, id).stream()
        .map(field -> Sql.nameIfNeeded(field.name()))
        .collect(joining("."));
  }

  /** The top-level columns that the table is partitioned by, in the table's order. */
  public static List<NestedField> partitioning(Schema schema, PartitionSpec spec) {
    return among(schema, spec.fields().stream().map(PartitionField::sourceId).toList());
  }

  /** The other top-level columns. */
  public static List<NestedField> besidePartitioning(Schema schema, PartitionSpec spec) {
    List<NestedField> others = new ArrayList<>(schema.columns());
    others.removeAll(partitioning(schema, spec));
    return others;
  }
}
