package dev.cadastre.internal.parquet;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.FileReader;
import dev.cadastre.internal.engine.IcebergValues;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.IntPredicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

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
    return ofOwn(columns, id -> true);
  }

  /** The same, for a file that is known to have only some of the fields. */
  public static ParquetReader ofOwn(List<NestedField> columns, IntPredicate has) {
    String selected =
        columns.stream()
            .map(
                column ->
                    (mayLackStruct(column, has) ? "try(%1$s) AS %1$s" : "%s")
                        .formatted(Rows.column(column)))
            .collect(joining(", "));
    String schema =
        columns.stream()
            .map(column -> definition(asItIs(column), Rows.column(column)))
            .collect(joining(", "));
    return new ParquetReader(schema, selected, "can_have_nan = false");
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
      Optional<String> obstacle =
          Optional.ofNullable(stored).flatMap(found -> Inspection.obstacle(file, found));
      if (obstacle.isPresent()) {
        throw badInput(obstacle.get() + " Leave the column out, or write the file again.");
      }
      // DuckDB cannot see through TRY, so it neither skips rows nor answers by the statistics.
      Schema alone = new Schema(column);
      boolean blind =
          (stored != null && Inspection.mayMislead(file, stored))
              || mayLackStruct(column, id -> file.field(alone, id, names).isPresent());
      Conversion.Member member =
          conversion.column(column, stored, blind ? "try(" + name + ")" : name);
      String value = member.step().value();
      schema.add(definition(member, name));
      selected.add(value.equals(name) ? name : value + " AS " + name);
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
        .column(column, stored, name)
        .step()
        .value()
        .equals(name);
  }

  @Override
  public String select(List<Path> files) {
    return "SELECT %s, file_index, file_row_number FROM read_parquet(%s, schema = MAP {%s}, hive_partitioning = false, %s)"
        .formatted(selected, Sql.paths(files), schema, options);
  }

  /**
   * DuckDB fails, and its database with it, when it reads one field of a struct that a file lacks.
   * Under TRY it reads the struct whole.
   */
  private static boolean mayLackStruct(NestedField field, IntPredicate has) {
    if (!field.type().isStructType()) {
      return false;
    }
    Types.StructType struct = field.type().asStructType();
    return TypeUtil.indexById(struct).keySet().stream().noneMatch(has::test)
        || struct.fields().stream().anyMatch(member -> mayLackStruct(member, has));
  }

  private static Conversion.Member asItIs(NestedField field) {
    List<NestedField> fields =
        field.type().isNestedType() ? field.type().asNestedType().fields() : List.of();
    return new Conversion.Member(
        Integer.toString(field.fieldId()),
        field,
        new Conversion.Step(
            DuckTypes.sql(field.type()), "", fields.stream().map(ParquetReader::asItIs).toList()));
  }

  private static String definition(Conversion.Member member, String name) {
    String children =
        member.step().members().stream()
            .map(inner -> definition(inner, inner.field().name()))
            .collect(joining(", "));
    Type type = member.field().type();
    Object fallback = member.field().initialDefault();
    return "%s: {name: %s, type: %s, default_value: %s, children: %s}"
        .formatted(
            member.key(),
            Sql.string(name),
            Sql.string(member.step().readAs()),
            fallback == null
                ? "NULL"
                : "CAST(" + DuckValues.literal(type, IcebergValues.from(fallback)) + " AS VARCHAR)",
            children.isEmpty() ? "NULL" : "MAP {" + children + "}");
  }
}
