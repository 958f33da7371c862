package dev.cadastre.internal.scan;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Checksum;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.types.Types.NestedField;

/** Finds the damaged file behind a failed read. DuckDB does not say which it was. */
public final class Damage {
  private Damage() {}

  /** Runs work that reads these files. */
  public static <T> T blaming(LakeTable table, List<TableFile> files, Supplier<T> work) {
    try {
      return table.unlessExpired(work);
    } catch (CadastreException e) {
      if (e.getCause() instanceof SQLException
          && !e.getMessage().matches("(?s)Out of memory.*|Cancelled.*|.*(write|space).*")) {
        files.forEach(file -> readThrough(table, file));
      }
      throw e;
    }
  }

  private static void readThrough(LakeTable table, TableFile file) {
    Duck duck = table.host().duck();
    List<NestedField> columns = table.schema().columns();
    try {
      duck.scoped(
          () -> Checksum.of(duck, table.scan(List.of(file), columns, Filter.all()), columns));
    } catch (CadastreException e) {
      if (e.getCause() instanceof SQLException && e.kind() != CadastreException.Kind.CANCELLED) {
        throw failure(
            "The data file %s of table '%s' is damaged (%s). Restore it from a copy."
                .formatted(
                    file.location(), table.name(), e.getMessage().lines().findFirst().orElse("")));
      }
      throw e;
    }
  }
}
