package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Reads Parquet files by field id or, for a file without ids, by the names that it really has.
 *
 * @param schema the argument that tells DuckDB which column is which
 * @param selected the select list
 */
public record ParquetReader(String schema, String selected, boolean foreign) implements FileReader {
  /** For files that Cadastre wrote, which have ids and no bounds beside a NaN. */
  public static ParquetReader ofOwn(List<NestedField> columns) {
    String schema =
        columns.stream()
            .map(
                column ->
                    column.fieldId() + ": " + byId(column, Rows.column(column), column.type()))
            .collect(joining(", "));
    return new ParquetReader(schema, Rows.columns(columns), false);
  }

  /** For any file. */
  public static ParquetReader of(List<NestedField> columns, ParquetFile file, NameMapping names) {
    boolean ids = file.root().hasIds();
    if (!ids && names.asMappedFields().size() == 0) {
      throw badInput(
          file.source().name()
              + " has no field ids, and its table has no name mapping. Set the table's property schema.name-mapping.default.");
    }
    StringJoiner schema = new StringJoiner(", ");
    StringJoiner selected = new StringJoiner(", ");
    for (NestedField column : columns) {
      FileColumn stored = file.column(column, names).orElse(null);
      String name = Rows.column(column);
      // DuckDB's own cast would take an old-style timestamp for local time.
      boolean addZone =
          stored != null && DuckTypes.hasZone(column.type()) && stored.isLocalTimestamp();
      Type type = addZone ? Types.TimestampType.withoutZone() : column.type();
      schema.add(
          ids
              ? column.fieldId() + ": " + byId(column, name, type)
              : key(column, stored) + ": " + byName(column, name, type, stored, names));
      selected.add(addZone ? "make_timestamptz(epoch_us(" + name + ")) AS " + name : name);
    }
    return new ParquetReader(schema.toString(), selected.toString(), true);
  }

  @Override
  public String select(List<Path> files) {
    return "SELECT %s, file_index, file_row_number FROM read_parquet(%s, schema = MAP {%s}, hive_partitioning = false, can_have_nan = %s)"
        .formatted(selected, Sql.paths(files), schema, foreign);
  }

  private static String byId(NestedField field, String name, Type type) {
    StringJoiner children = new StringJoiner(", ");
    for (NestedField inner : members(type)) {
      children.add(inner.fieldId() + ": " + byId(inner, inner.name(), inner.type()));
    }
    return definition(field, name, type, children.toString());
  }

  private static String byName(
      NestedField field, String name, Type type, @Nullable FileColumn stored, NameMapping names) {
    StringJoiner children = new StringJoiner(", ");
    List<NestedField> members = stored == null || !holdsStruct(type) ? List.of() : members(type);
    for (int i = 0; stored != null && i < members.size(); i++) {
      NestedField inner = members.get(i);
      FileColumn child =
          type.isStructType()
              ? stored.member(inner.fieldId(), names).orElse(null)
              : i < stored.children().size() ? stored.children().get(i) : stored;
      String key =
          type.isStructType()
              ? key(inner, child)
              : Sql.string(type.isListType() ? "list" : inner.name());
      children.add(key + ": " + byName(inner, inner.name(), inner.type(), child, names));
    }
    return definition(field, name, type, children.toString());
  }

  private static String key(NestedField field, @Nullable FileColumn stored) {
    return Sql.string(stored == null ? "cadastre$absent_" + field.fieldId() : stored.name());
  }

  private static String definition(NestedField field, String name, Type type, String children) {
    Object fallback = field.initialDefault();
    return "{name: %s, type: %s, default_value: %s, children: %s}"
        .formatted(
            Sql.string(name),
            Sql.string(DuckTypes.sql(type)),
            fallback == null
                ? "NULL"
                : "CAST(" + DuckValues.literal(type, IcebergValues.from(fallback)) + " AS VARCHAR)",
            children.isEmpty() ? "NULL" : "MAP {" + children + "}");
  }

  private static List<NestedField> members(Type type) {
    return type.isNestedType() ? type.asNestedType().fields() : List.of();
  }

  private static boolean holdsStruct(Type type) {
    return type.isStructType()
        || members(type).stream().anyMatch(inner -> holdsStruct(inner.type()));
  }
}
