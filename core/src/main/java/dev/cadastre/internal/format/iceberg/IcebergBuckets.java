package dev.cadastre.internal.format.iceberg;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.JavaFunctions;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.table.Buckets;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** The bucket transform in files and in SQL. */
final class IcebergBuckets {
  private IcebergBuckets() {}

  static List<Buckets> of(LakeTable table) {
    List<Buckets> all = new ArrayList<>();
    for (PartitionField field : table.spec().fields()) {
      NestedField column = table.schema().asStruct().field(field.sourceId());
      String transform = field.transform().toString();
      if (column != null && transform.startsWith("bucket[")) {
        // Iceberg hashes an int as a long, so the two can be joined.
        Type hashed =
            column.type().typeId() == Type.TypeID.INTEGER ? Types.LongType.get() : column.type();
        all.add(
            new Buckets(
                "Iceberg's hash of " + hashed,
                List.of(column),
                Integer.parseInt(transform.replaceAll("\\D", "")),
                file -> bucket(file, field)));
      }
    }
    return all;
  }

  private static int bucket(TableFile file, PartitionField wanted) {
    List<PartitionField> fields = file.spec().fields();
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i).sourceId() == wanted.sourceId()
          && fields.get(i).transform().toString().equals(wanted.transform().toString())) {
        return requireNonNullElse(file.partition().get(i, Integer.class), Buckets.NULLS);
      }
    }
    return Buckets.UNKNOWN;
  }

  static String sql(Duck duck, List<NestedField> key, int count) {
    if (key.size() != 1 || !Transforms.bucket(count).canTransform(key.get(0).type())) {
      throw badInput(
          "Iceberg hashes one column, which is no boolean, floating-point number or nested value.");
    }
    return "coalesce("
        + JavaFunctions.transform(
            duck, Transforms.bucket(count), key.get(0).type(), Rows.column(key.get(0)))
        + ", 0)";
  }
}
