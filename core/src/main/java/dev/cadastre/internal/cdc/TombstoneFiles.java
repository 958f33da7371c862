package dev.cadastre.internal.cdc;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.CadastreException;
import dev.cadastre.Listener;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.state.TombstonePage;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.write.Arrangement;
import dev.cadastre.internal.write.FileWriter;
import dev.cadastre.internal.write.WrittenFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.LocationUtil;

/** Reads and writes the pages of a table's {@link Tombstones}. */
public record TombstoneFiles(LakeTable table) {
  /** A page's columns, as it was written, and a query that names them after their ids. */
  public record Content(List<NestedField> columns, String sql) {}

  private String folder() {
    return LocationUtil.stripTrailingSlash(table.location()) + "/_cadastre";
  }

  public Content read(TombstonePage page) {
    if (!table.storage().exists(page.location())) {
      throw missing(page);
    }
    Duck duck = table.host().duck();
    String path =
        Sql.path(table.storage().whole(page.location(), page.size(), duck.newFolder("ledger")));
    String rows = "FROM read_parquet(" + path + ", hive_partitioning = false)";
    List<Integer> ids =
        duck.list(
            "SELECT field_id FROM parquet_schema(" + path + ") WHERE field_id IS NOT NULL",
            row -> row.getInt(1));
    List<NestedField> columns = new ArrayList<>();
    for (Duck.Column column : duck.describe(rows)) {
      columns.add(NestedField.optional(ids.get(columns.size()), column.name(), typeOf(column)));
    }
    return new Content(columns, rows + " AS page(" + Rows.columns(columns) + ")");
  }

  static Type typeOf(Duck.Column column) {
    boolean nanos = column.type().equals("TIMESTAMP_NS");
    return nanos ? Types.TimestampNanoType.withoutZone() : DuckTypes.toIceberg(column);
  }

  private CadastreException missing(TombstonePage page) {
    if (!table.refreshed().properties().containsKey(page.property())) {
      return new CadastreException(
          CadastreException.Kind.CONFLICT,
          "Rows of '" + table.name() + "' were erased meanwhile. Nothing was committed.",
          null);
    }
    return failure(
        "%s, which remembers deleted keys, is missing. Restore it, or forget them with ALTER TABLE %s UNSET TBLPROPERTIES ('%s')."
            .formatted(page.location(), table.name().sql(), page.property()));
  }

  /** Writes a query's rows as a page that takes the place of others. With no row, it has none. */
  public Change write(Content content, String heading, long written, List<TombstonePage> retired) {
    Duck duck = table.host().duck();
    Rows rows = Rows.of(duck, duck.keep("ledger", content.sql()));
    Map<Path, String> locations = new HashMap<>();
    Map<String, String> added = new HashMap<>();
    for (WrittenFile file :
        new FileWriter(duck, new Schema(content.columns()), Encoding.DEFAULT, Listener.SILENT)
            .write(rows, Arrangement.of(Layout.PACKED, Target.UNLIMITED), 1)
            .files()) {
      UUID id = UUID.randomUUID();
      String location = folder() + "/ledger-" + id + ".parquet";
      locations.put(file.path(), location);
      added.put(
          TombstonePage.PREFIX + id,
          "%s %s %s %s".formatted(heading, written, file.parquet().source().length(), location));
    }
    table.storage().publish(locations);
    if (added.isEmpty() && retired.isEmpty()) {
      return Change.NONE;
    }
    return Change.of(
            new Edit.SetProperties(added, retired.stream().map(TombstonePage::property).toList()))
        .owning(locations.values());
  }
}
