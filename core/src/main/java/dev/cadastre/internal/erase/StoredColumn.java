package dev.cadastre.internal.erase;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Reads a table's column from a file as it is stored, whichever schema the file was written under.
 * It serves the search after an erasure alone, and so shares nothing with the table's own reader.
 */
final class StoredColumn {
  private final NameMapping names;
  private final List<String> misfits = new ArrayList<>();
  private boolean lacking;
  private boolean former;

  StoredColumn(NameMapping names) {
    this.names = names;
  }

  /** Whether some field that was asked for is not in the file. */
  boolean lacksAny() {
    return lacking;
  }

  /** Whether the file also has a field that the table has no more, which it may have become. */
  boolean mayHoldUnderAnotherName() {
    return former;
  }

  /** Conditions that hold for a stored value that has no form in the column's present type. */
  List<String> misfits() {
    return misfits;
  }

  /** By id or, once the id is no longer the table's, by name: a replace numbers columns anew. */
  Optional<FileColumn> find(FileColumn parent, Types.StructType struct, NestedField field) {
    return parent.children().stream()
        .filter(column -> owner(column, struct).filter(field::equals).isPresent())
        .min(Comparator.comparing(column -> column.element().getField_id() != field.fieldId()));
  }

  /** SQL for a field's value. {@code path} names the parent, and is empty for a whole row. */
  String value(FileColumn parent, String path, Types.StructType struct, NestedField field) {
    FileColumn stored = find(parent, struct, field).orElse(null);
    if (stored == null) {
      lacking = true;
      former |= parent.children().stream().anyMatch(column -> isFormer(column, struct));
      Object fallback = field.initialDefault();
      return DuckValues.literal(
          field.type(), fallback == null ? null : IcebergValues.from(fallback));
    }
    return converted(
        stored, "struct_extract(" + path + ", " + Sql.string(stored.name()) + ")", field.type(), 0);
  }

  private String converted(FileColumn stored, String value, Type type, int depth) {
    List<FileColumn> inner = stored.children();
    if (type.isStructType() && !inner.isEmpty()) {
      StringJoiner fields = new StringJoiner(", ");
      for (NestedField field : type.asStructType().fields()) {
        fields.add(
            Sql.string(field.name()) + ": " + value(stored, value, type.asStructType(), field));
      }
      return "CASE WHEN " + value + " IS NOT NULL THEN {" + fields + "} END";
    } else if (type.isListType() && inner.size() == 1) {
      return each(value, inner.get(0), type.asListType().elementType(), depth);
    } else if (type.isMapType() && inner.size() == 2) {
      return "map(%s, %s)"
          .formatted(
              each("map_keys(" + value + ")", inner.get(0), type.asMapType().keyType(), depth),
              each("map_values(" + value + ")", inner.get(1), type.asMapType().valueType(), depth));
    }
    String cast = "TRY_CAST(" + value + " AS " + DuckTypes.sql(type) + ")";
    misfits.add("(" + value + " IS NOT NULL AND " + cast + " IS NULL)");
    return cast;
  }

  private String each(String list, FileColumn stored, Type type, int depth) {
    String item = "cadastre_item" + depth;
    int before = misfits.size();
    String converted = converted(stored, item, type, depth + 1);
    misfits
        .subList(before, misfits.size())
        .replaceAll(test -> "len(list_filter(%s, lambda %s: %s)) > 0".formatted(list, item, test));
    return "list_transform(%s, lambda %s: %s)".formatted(list, item, converted);
  }

  private boolean isFormer(FileColumn column, Types.StructType struct) {
    return owner(column, struct).isEmpty()
        && !MetadataColumns.metadataFieldIds().contains(column.element().getField_id());
  }

  private Optional<NestedField> owner(FileColumn column, Types.StructType struct) {
    if (column.element().isSetField_id()) {
      NestedField byId = struct.field(column.element().getField_id());
      if (byId != null) {
        return Optional.of(byId);
      }
    } else {
      for (NestedField field : struct.fields()) {
        MappedField mapped = names.find(field.fieldId());
        if (mapped != null && mapped.names().stream().anyMatch(column.name()::equalsIgnoreCase)) {
          return Optional.of(field);
        }
      }
    }
    return struct.fields().stream()
        .filter(
            field ->
                column.name().equalsIgnoreCase(field.name())
                    || column
                        .name()
                        .equalsIgnoreCase(AvroSchemaUtil.makeCompatibleName(field.name())))
        .findFirst();
  }
}
