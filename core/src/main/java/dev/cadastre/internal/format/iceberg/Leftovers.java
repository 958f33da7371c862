package dev.cadastre.internal.format.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.parquet.ByteSource;
import dev.cadastre.internal.parquet.FileColumn;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.storage.Locations;
import dev.cadastre.internal.table.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.io.FileInfo;
import org.apache.parquet.format.SchemaElement;

/** Tells what a table's writers left behind from what somebody else put in its folder. */
public final class Leftovers {
  /** Every Iceberg writer puts one in the names of its files. */
  private static final Pattern HAS_UUID =
      Pattern.compile(".*\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}.*");

  private Leftovers() {}

  public static boolean isOf(IcebergTable table, FileInfo file) {
    String name = Locations.fileName(file.location());
    if (TableName.isMetadataFile(name)) {
      // Its content has already shown whose it is.
      return true;
    } else if (!HAS_UUID.matcher(name).matches()) {
      return false;
    } else if (!name.endsWith(".parquet") || name.startsWith("ledger-")) {
      return true;
    }
    try {
      ByteSource source = table.storage().source(file.location(), file.size());
      return isCutShort(source) || hasColumnsOf(table, ParquetFile.open(source));
    } catch (IOException | CadastreException e) {
      return false;
    }
  }

  /** A writer that was stopped has not written the footer, without which nobody can read a row. */
  private static boolean isCutShort(ByteSource source) throws IOException {
    return source.length() < 12
        || !new String(source.read(source.length() - 4, 4), UTF_8).startsWith("PAR");
  }

  /** Whether each column has the id and the name that one of the table's has had. */
  private static boolean hasColumnsOf(IcebergTable table, ParquetFile file) {
    List<Schema> schemas = new ArrayList<>(table.iceberg().schemas().values());
    return file.root().children().stream()
        .map(FileColumn::element)
        .allMatch(column -> column.isSetField_id() && isKnown(column, schemas));
  }

  private static boolean isKnown(SchemaElement column, List<Schema> schemas) {
    int id = column.getField_id();
    // Iceberg keeps the last 200 ids for row lineage and the columns of delete files.
    return id > Integer.MAX_VALUE - 200
        || schemas.stream()
            .map(schema -> schema.asStruct().field(id))
            .filter(Objects::nonNull)
            .anyMatch(
                field ->
                    column.getName().equals(field.name())
                        || column
                            .getName()
                            .equals(AvroSchemaUtil.makeCompatibleName(field.name())));
  }
}
