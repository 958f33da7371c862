package dev.cadastre.internal.adopt;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.parquet.Inspection;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.parquet.ParquetReader;
import dev.cadastre.internal.parquet.StoredTypes;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.format.CompressionCodec;

/**
 * Checks that Iceberg's other readers will find in a file what Cadastre does. They know only the
 * part of Parquet that Iceberg's specification uses, and convert nothing.
 *
 * @param leftOut hears of each column of a file that the table lacks
 */
record Portability(Schema schema, NameMapping names, Consumer<String> leftOut) {
  private static final long MICROS = 1_000_000;

  /** Refuses a file that they would misread, and returns the columns whose values need a look. */
  Set<Integer> check(ParquetFile file) {
    Inspection.check(file);
    Set<Integer> inDoubt = new HashSet<>();
    for (FileColumn column : file.root().children()) {
      NestedField field = schema.asStruct().caseInsensitiveField(column.name());
      if (field == null) {
        checkUnused(file, column, column.name());
        continue;
      }
      Optional<String> obstacle = Inspection.obstacle(file, column);
      if (obstacle.isPresent()) {
        throw badInput(obstacle.get() + " Copy the other columns with cadastre load --ignore.");
      }
      Optional<String> codec = Inspection.codec(file, column, CompressionCodec.BROTLI);
      if (codec.isPresent()) {
        throw misread(file, column.name(), "has " + codec.get());
      }
      check(file, column, field, true, column.name());
      if (ParquetReader.isInDoubt(field, column, file, names)) {
        inDoubt.add(field.fieldId());
      }
    }
    return inDoubt;
  }

  private void check(
      ParquetFile file, FileColumn column, NestedField field, boolean named, String path) {
    Type type = field.type();
    if (file.root().hasIds() && column.element().getField_id() != field.fieldId()) {
      // Every engine reads a file by its ids if it has any, so these would swap columns.
      throw misread(file, path, "has another field id than the table would give it");
    } else if (!file.root().hasIds() && column.element().isSetField_id()) {
      throw misread(file, path, "has a field id, though the columns around it have none");
    } else if (!file.root().hasIds() && named && !field.name().equals(column.name())) {
      throw misread(file, path, "is in another case than the table's '" + field.name() + "'");
    } else if (column.kind() == FileColumn.Kind.BARE_LIST) {
      throw misread(file, path, "is repeated without being marked as a list");
    } else if (column.isRepeated()) {
      throw misread(file, path, "lies in a list of the old form, with two levels");
    } else if (!column.isShapedAs(type)) {
      throw misread(file, path, "is not stored as " + type);
    } else if (column.kind() == FileColumn.Kind.VALUE) {
      Optional<String> fault = fault(file, column, type);
      if (fault.isPresent()) {
        throw misread(file, path, fault.get());
      }
    }
    List<FileColumn> children = column.children();
    for (int i = 0; i < children.size(); i++) {
      FileColumn child = children.get(i);
      NestedField inner =
          type.isStructType()
              ? type.asStructType().caseInsensitiveField(child.name())
              : type.asNestedType().fields().get(i);
      if (inner == null) {
        checkUnused(file, child, path + "." + child.name());
      } else {
        check(file, child, inner, type.isStructType(), path + "." + inner.name());
      }
    }
  }

  /** A column that the table leaves out would still be read, if its id were another column's. */
  private void checkUnused(ParquetFile file, FileColumn column, String path) {
    if (column.element().isSetField_id()) {
      throw misread(file, path, "has a field id, but is no column of the table");
    }
    leftOut.accept(path);
  }

  private static Optional<String> fault(ParquetFile file, FileColumn leaf, Type type) {
    Type stored = StoredTypes.inPlace(leaf, file.producer());
    long units = leaf.unitsPerSecond();
    if (stored.typeId() == Type.TypeID.UNKNOWN) {
      return Optional.of("was written without a type, being null throughout");
    } else if (units != 0 && units != MICROS) {
      return Optional.of("counts " + (units < MICROS ? "milliseconds" : "nanoseconds"));
    } else if (leaf.unsignedBits() > 0) {
      return Optional.of("is unsigned");
    } else if (leaf.annotation().equals("FLOAT16")) {
      return Optional.of("has half precision");
    } else if (leaf.annotation().equals("JSON") || leaf.annotation().equals("BSON")) {
      return Optional.of("is marked as " + leaf.annotation());
    } else if (!isReadAs(stored, type)) {
      return Optional.of("is stored as " + stored + ", not as " + type);
    } else if (file.groups().stream()
        .anyMatch(group -> group.statistics(leaf).misleadsEveryReader())) {
      return Optional.of("has a minimum above its maximum in the footer");
    }
    return Optional.empty();
  }

  private static boolean isReadAs(Type stored, Type type) {
    return TypeUtil.isPromotionAllowed(stored, type.asPrimitiveType())
        || (stored.typeId() == Type.TypeID.TIMESTAMP && type.typeId() == Type.TypeID.TIMESTAMP)
        // Impala and early Hive did not mark their texts.
        || (stored.equals(Types.BinaryType.get()) && type.equals(Types.StringType.get()));
  }

  private static CadastreException misread(ParquetFile file, String column, String why) {
    return badInput(
        "%s: column '%s' %s, so Iceberg's other readers would misread it or fail. Copy the files with cadastre load instead."
            .formatted(file.source().name(), column, why));
  }
}
