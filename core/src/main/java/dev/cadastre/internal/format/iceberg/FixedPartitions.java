package dev.cadastre.internal.format.iceberg;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.table.TableName;
import java.util.Arrays;
import java.util.Collection;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Iceberg's Java library expects a length before a partition value of the type fixed. Avro has none
 * there, and so the library cannot decode the manifests of writers such as PyIceberg.
 */
final class FixedPartitions {
  private FixedPartitions() {}

  /** A refusal if that is why a table's manifests could not be read, or else the error itself. */
  static RuntimeException explain(
      RuntimeException error, TableName table, Collection<PartitionSpec> specs) {
    NestedField fixed =
        specs.stream()
            .flatMap(spec -> spec.partitionType().fields().stream())
            .filter(field -> field.type().typeId() == Type.TypeID.FIXED)
            .findFirst()
            .orElse(null);
    if (fixed == null || !aroseInDecoding(error)) {
      return error;
    }
    return new CadastreException(
        CadastreException.Kind.BAD_INPUT,
        "Table '%s' is partitioned by '%s', of the type %s, and Iceberg's Java library cannot read such values as its writer stored them. Copy the table with that writer, making the column binary."
            .formatted(table, fixed.name(), fixed.type()),
        error);
  }

  /** A fault of the storage passes through the decoder too, but does not start there. */
  private static boolean aroseInDecoding(Throwable error) {
    if (error.getCause() != null) {
      return aroseInDecoding(error.getCause());
    }
    return Arrays.stream(error.getStackTrace())
        .map(StackTraceElement::getClassName)
        .filter(name -> !name.startsWith("java."))
        .limit(1)
        .anyMatch(name -> name.contains(".avro."));
  }
}
