package dev.cadastre.internal.advise.dialect;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The table that statements are written for.
 *
 * @param keepsPartitions whether its writers depend on its present partitions
 */
public record Subject(
    TableName name,
    TableDefinition definition,
    String location,
    long bytes,
    long fileBytes,
    boolean keepsPartitions) {
  Schema schema() {
    return definition.schema();
  }

  boolean is(String format) {
    return definition.format().equals(format);
  }

  /** Whether a catalog names it, and not a path. */
  boolean isNamed() {
    return !name.namespace().isEmpty();
  }

  /** The parts of its name, or a name made of its path. */
  List<String> parts() {
    return inNamespace(
        isNamed()
            ? name.name()
            : plain(Locations.fileName(location).replaceFirst("\\.parquet$", "")));
  }

  /** The name of its copy, which metastores take only in letters, digits and underscores. */
  List<String> copy() {
    return inNamespace(plain(parts().get(parts().size() - 1)) + "_new");
  }

  private List<String> inNamespace(String table) {
    List<String> parts =
        new ArrayList<>(
            isNamed() ? List.of(TableName.levels(name.namespace()).levels()) : List.of());
    parts.add(table);
    return parts;
  }

  /** What Spark's SQL reads it by. */
  String inSpark() {
    if (isNamed() || is(TableDefinition.DEFAULT_FORMAT)) {
      return Names.backticks(parts());
    }
    return (is(TableDefinition.DELTA_FORMAT) ? "delta." : "parquet.")
        + Names.backticks(List.of(location));
  }

  List<String> path(int column) {
    return Fields.path(schema(), column).stream().map(NestedField::name).toList();
  }

  boolean isNested(int column) {
    return path(column).size() > 1;
  }

  Type.TypeID type(int column) {
    return schema().findType(column).typeId();
  }

  /** The names of all columns, and of the fields inside them. */
  Stream<String> fieldNames() {
    return new TreeMap<>(TypeUtil.indexById(schema().asStruct()))
        .values().stream().map(NestedField::name);
  }

  /** A column in the SQL of Spark and Hive. */
  String column(int id) {
    return Names.backticks(path(id));
  }

  String columns(List<Key> keys) {
    return keys.stream().map(key -> column(key.column())).collect(joining(", "));
  }

  static String plain(String name) {
    return name.replaceAll("\\W", "_");
  }
}
