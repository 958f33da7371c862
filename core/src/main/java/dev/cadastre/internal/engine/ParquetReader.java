package dev.cadastre.internal.engine;

import java.util.Optional;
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
 * @param options further arguments of the read
 */
public record ParquetReader(String schema, String selected, String options) implements FileReader {
  /** For files that Cadastre wrote, which have ids and no bounds beside a NaN. */
  public static ParquetReader ofOwn(List<NestedField> columns) {
    String schema =
        columns.stream()
            .map(
                column ->
                    column.fieldId() + ": " + byId(column, Rows.column(column), asItIs(column)))
            .collect(joining(", "));
    return new ParquetReader(schema, Rows.columns(columns), "can_have_nan = false");
  }

  /** For any file of an Iceberg table. */
  public static ParquetReader of(List<NestedField> columns, ParquetFile file, NameMapping names) {
    return of(columns, file, names, Conversion.Mode.AS_ICEBERG);
  }

  /** For any file, which is refused if these columns cannot be read exactly. */
  public static ParquetReader of(
      List<NestedField> columns, ParquetFile file, NameMapping names, Conversion.Mode mode) {
    Inspection.check(file);
    Conversion conversion = new Conversion(file, names, mode);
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
      Conversion.Step step = asItIs(column);
      if (stored != null) {
        Optional<String> obstacle = Inspection.obstacle(file, stored);
        if (obstacle.isPresent()) {
          throw badInput(obstacle.get() + " Leave the column out, or write the file again.");
        }
        // DuckDB cannot see through TRY, so it neither skips rows nor answers by the statistics.
        String value = Inspection.mayMislead(file, stored) ? "try(" + name + ")" : name;
        step = conversion.of(stored, column.type(), value, column.name());
      }
      schema.add(
          ids
              ? column.fieldId() + ": " + byId(column, name, step)
              : key(column, stored) + ": " + byName(column, name, step, stored, names));
      selected.add(step.value().equals(name) ? name : step.value() + " AS " + name);
    }
    return new ParquetReader(
        schema.toString(),
        selected.toString(),
        "can_have_nan = true" + (conversion.splitsInt96() ? ", int96_as = 'struct'" : ""));
  }

  /** Whether only a read of a column's values can show that they are what this type says. */
  public static boolean isInDoubt(
      NestedField column, FileColumn stored, ParquetFile file, NameMapping names) {
    String name = Rows.column(column);
    return !new Conversion(file, names, Conversion.Mode.EXACT)
        .of(stored, column.type(), name, column.name())
        .value()
        .equals(name);
  }

  @Override
  public String select(List<Path> files) {
    return "SELECT %s, file_index, file_row_number FROM read_parquet(%s, schema = MAP {%s}, hive_partitioning = false, %s)"
        .formatted(selected, Sql.paths(files), schema, options);
  }

  private static Conversion.Step asItIs(NestedField column) {
    return new Conversion.Step(DuckTypes.sql(column.type()), Rows.column(column));
  }

  private static String byId(NestedField field, String name, Conversion.Step step) {
    StringJoiner children = new StringJoiner(", ");
    List<NestedField> members = members(field.type());
    for (int i = 0; i < members.size(); i++) {
      NestedField inner = members.get(i);
      children.add(inner.fieldId() + ": " + byId(inner, inner.name(), step.part(i, inner.type())));
    }
    return definition(field, name, step, children.toString());
  }

  private static String byName(
      NestedField field,
      String name,
      Conversion.Step step,
      @Nullable FileColumn stored,
      NameMapping names) {
    Type type = field.type();
    StringJoiner children = new StringJoiner(", ");
    List<NestedField> members = holdsStruct(type) ? members(type) : List.of();
    for (int i = 0; stored != null && i < members.size(); i++) {
      NestedField inner = members.get(i);
      FileColumn child = stored.part(type.asNestedType(), i, names).orElse(null);
      String key =
          type.isStructType()
              ? key(inner, child)
              : Sql.string(type.isListType() ? "list" : inner.name());
      children.add(
          key + ": " + byName(inner, inner.name(), step.part(i, inner.type()), child, names));
    }
    return definition(field, name, step, children.toString());
  }

  private static String key(NestedField field, @Nullable FileColumn stored) {
    return Sql.string(stored == null ? "cadastre$absent_" + field.fieldId() : stored.name());
  }

  private static String definition(NestedField field, String name, Conversion.Step step, String children) {
 Type type = field.type();
    Object fallback = field.initialDefault();
    return "{name: %s, type: %s, default_value: %s, children: %s}"
        .formatted(
            Sql.string(name),
            Sql.string(step.readAs()),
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
