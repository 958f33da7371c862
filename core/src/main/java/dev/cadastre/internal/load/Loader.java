package dev.cadastre.internal.load;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.LoadOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.engine.Arrangement;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.HiveWriter;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.NewColumns;
import dev.cadastre.internal.table.NewTable;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.types.Types.NestedField;

/** Creates a table from files, or appends them to one, in one commit. */
public final class Loader {
  private Loader() {}

  public static Report load(
      Workspace workspace, TableName name, List<Path> files, LoadOptions options) {
    Optional<LakeTable> existing =
        workspace.warehouse().find(name).map(workspace.warehouse()::load);
    if (existing.isEmpty()) {
      TableName.checkNew(name.name());
    }
    Input input =
        Input.read(
            workspace,
            files,
            existing.map(table -> table.schema().columns()).orElse(List.of()),
            options);
    existing.ifPresent(table -> check(workspace, table, input, options));
    if (existing.isEmpty() && input.extra().isEmpty()) {
      throw badInput("The files have no column to load.");
    }
    LakeTable table =
        existing.orElseGet(
            () -> NewTable.plain(name, DuckTypes.newSchema(input.extra())).begin(workspace, false));
    Rows rows;
    long written;
    if (table instanceof HiveTable hive) {
      rows = input.as(hive.schema().columns());
      written =
          new HiveWriter(hive)
              .write(
                  rows,
                  Arrangement.of(Layout.PACKED, StoredLayout.target(hive.properties())),
                  (partition, all) -> false);
    } else {
      NewColumns added = new NewColumns(existing.isPresent() ? input.extra() : List.of());
      IcebergTable wider = added.preview((IcebergTable) table);
      rows = input.as(wider.schema().columns());
      List<DataFile> data = TableWriter.of(wider).append(rows, wider.schema());
      written = data.size();
      new Commit(wider)
          .owning(data)
          .run(
              transaction -> {
                added.add(transaction, wider.schema());
                Commit.append(transaction, data, "load");
              });
    }
    return Report.builder()
        .line(
            "%s %s: %s in %s."
                .formatted(
                    existing.isPresent() ? "Appended to" : "Created",
                    table.name(),
                    Units.count(rows.count(), "row"),
                    Units.count(written, "file")))
        .put("table", table.name().toString())
        .put("created", existing.isEmpty())
        .put("rows", rows.count())
        .put("files", written)
        .build();
  }

  private static void check(
      Workspace workspace, LakeTable table, Input input, LoadOptions options) {
    if (!input.extra().isEmpty() && !options.addColumns()) {
      throw input.unknown(input.extra().get(0), table);
    } else if (!input.extra().isEmpty() && table instanceof HiveTable hive) {
      throw hive.refusal("--add-columns");
    }
    List<String> missing =
        table.schema().columns().stream()
            .filter(column -> !input.lacks(column).equals("false"))
            .map(NestedField::name)
            .toList();
    if (!missing.isEmpty()) {
      workspace
          .listener()
          .notice(
              "Not every file has " + String.join(", ", missing) + "; those rows get null there.");
    }
  }
}
