package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.Listener;
import dev.cadastre.Report;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.Casts;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.engine.Encoding;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.engine.StructFields;
import dev.cadastre.internal.engine.Target;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.load.NewRows;
import dev.cadastre.internal.query.Binding;
import dev.cadastre.internal.session.Session;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.text.Units;
import dev.cadastre.internal.write.Arrangement;
import dev.cadastre.internal.write.FileWriter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** INSERT INTO, INSERT OVERWRITE and TRUNCATE, on either kind of table. */
record Inserter(Workspace workspace, LakeTable table) {
  /** A query's rows in a temporary table, followed by the hash of DISTRIBUTE BY if there is one. */
  record Staged(String table, List<Duck.Column> columns, boolean distributed) {}

  static Staged stage(
      Workspace workspace, String query, List<String> distributeBy, List<String> sortBy) {
    String sql = query;
    if (!distributeBy.isEmpty() || !sortBy.isEmpty()) {
      String hash = distributeBy.isEmpty() ? "" : ", hash(" + String.join(", ", distributeBy) + ")";
      sql =
          "SELECT *"
              + hash
              + " FROM ("
              + query
              + "\n)"
              + (sortBy.isEmpty() ? "" : " ORDER BY " + String.join(", ", sortBy));
    }
    String staged = Binding.keep(workspace, sql, true);
    List<Duck.Column> columns = workspace.duck().describe(staged);
    return new Staged(
        staged,
        columns.subList(0, columns.size() - (distributeBy.isEmpty() ? 0 : 1)),
        !distributeBy.isEmpty());
  }

  Report insert(Statement.Insert insert) {
    Map<NestedField, Optional<Object>> fixed = staticPartition(insert.partition());
    List<String> names = insert.columns();
    if (names.isEmpty()) {
      names =
          table.schema().columns().stream()
              .filter(column -> !fixed.containsKey(column))
              .map(NestedField::name)
              .toList();
    }
    List<NestedField> filled =
        names.stream().map(name -> Columns.find(table.schema(), name)).toList();
    String query =
        ValuesList.parse(insert.query())
            .filter(values -> !insert.byName())
            .map(values -> values.castTo(workspace, filled))
            .orElse(insert.query());
    Staged staged = stage(workspace, query, insert.distributeBy(), insert.sortBy());
    if (insert.byName()) {
      names = staged.columns().stream().map(Duck.Column::name).toList();
    }
    Rows rows = fit(staged, names, fixed);
    // With every partition value given, the partition is replaced even by no rows.
    boolean onlyWritten =
        table.spec().isPartitioned()
            && fixed.size() < table.spec().fields().size()
            && workspace.session().get(Session.Setting.OVERWRITE_MODE).equals("dynamic");
    if (insert.overwrite() && (onlyWritten || !fixed.isEmpty())) {
      refuseEarlierPartitioning();
    }
    TableWriter writer = TableWriter.of(table);
    List<TableFile> files =
        writer.append(rows, table.schema(), arrange(insert, rows, writer.stored()));
    Change change = Change.of("insert", new FileChange.Append(files));
    if (insert.overwrite()) {
      change =
          Change.of(
              "overwrite",
              onlyWritten
                  ? new FileChange.ReplacePartitions(files)
                  : new FileChange.Overwrite(files, filter(fixed)));
    }
    table.forWriting().commit(change);
    return new NewRows(table.name().toString(), false, rows.count(), files.size())
        .describe(Report.builder(), insert.overwrite() ? "Overwrote" : "Inserted into")
        .build();
  }

  private void refuseEarlierPartitioning() {
    if (table.specs().size() > 1
        && table.files(Filter.all(), List.of()).stream()
            .anyMatch(file -> file.spec().specId() != table.spec().specId())) {
      throw badInput(
          "Some files follow an earlier partitioning, so partitions cannot be replaced one by one. Run OPTIMIZE "
              + table.name().sql()
              + " first.");
    }
  }

  /** The staged rows as the table's, given the column that each of the query's fills. */
  Rows fit(Staged staged, List<String> names, Map<NestedField, Optional<Object>> fixed) {
    if (names.size() != staged.columns().size()) {
      throw badInput(
          "The query gives %s, but %s expected: %s."
              .formatted(
                  Units.count(staged.columns().size(), "column"),
                  names.size() + (names.size() == 1 ? " is" : " are"),
                  String.join(", ", names)));
    }
    Map<NestedField, String> values = new HashMap<>();
    fixed.forEach(
        (column, value) ->
            values.put(column, DuckValues.literal(column.type(), value.orElse(null))));
    for (int i = 0; i < names.size(); i++) {
      NestedField column = Columns.find(table.schema(), names.get(i));
      StructFields.refuseExtra(column, staged.columns().get(i).type());
      if (values.put(column, "x" + i) != null) {
        throw badInput("Column '" + names.get(i) + "' is given twice.");
      }
    }
    String select =
        table.schema().columns().stream()
            .map(
                column ->
                    Casts.to(column, values.getOrDefault(column, Casts.absent(column)))
                        + " AS "
                        + Rows.column(column))
            .collect(joining(", "));
    String aliases = IntStream.range(0, names.size()).mapToObj(i -> "x" + i).collect(joining(", "));
    String lane = staged.distributed() ? ", lane" : "";
    return new Rows(
        "SELECT %s%s, rowid AS pos FROM %s AS staged(%s%s)"
            .formatted(select, lane, staged.table(), aliases, lane),
        workspace.duck().rowsOf("FROM " + staged.table()));
  }

  /** The statement's own clauses take the place of the table's layout. */
  private Arrangement arrange(Statement.Insert insert, Rows rows, StoredLayout stored) {
    Layout inQueryOrder =
        new Layout("statement", Layout.Strategy.PACK, List.of(), List.of(), Node.leaf());
    Layout layout = insert.sortBy().isEmpty() ? stored.layout() : inQueryOrder;
    if (insert.distributeBy().isEmpty() || rows.count() == 0) {
      return Arrangement.of(layout, stored.target());
    }
    long lanes = workspace.session().number(Session.Setting.REDUCERS);
    if (lanes < 0) {
      long fileRows =
          new FileWriter(workspace.duck(), table.schema(), Encoding.DEFAULT, Listener.SILENT)
              .sizes(rows, stored.target())
              .fileRows();
      lanes = Math.max(1, Math.round((double) rows.count() / fileRows));
    }
    Layout undivided =
        new Layout("statement", layout.strategy(), layout.keys(), layout.queries(), Node.leaf());
    return Arrangement.of(undivided, Target.UNLIMITED)
        .dividedBy(
            List.of(
                new Arrangement.Divider(
                    "DISTRIBUTE BY",
                    "CAST(lane % " + lanes + " AS BIGINT)",
                    Types.LongType.get())));
  }

  private Map<NestedField, Optional<Object>> staticPartition(
      List<Statement.PartitionValue> values) {
    Map<NestedField, Optional<Object>> fixed = new LinkedHashMap<>();
    for (Statement.PartitionValue value : values) {
      NestedField column = Columns.find(table.schema(), value.column());
      if (!table.spec().identitySourceIds().contains(column.fieldId())) {
        throw badInput(
            "Table '"
                + table.name()
                + "' is not partitioned by the value of '"
                + column.name()
                + "'. Leave it out of PARTITION (...).");
      } else if (value.expression() != null) {
        fixed.put(
            column,
            Optional.ofNullable(
                DuckValues.evaluate(workspace.duck(), column.type(), value.expression())));
      }
    }
    return fixed;
  }

  private static Filter filter(Map<NestedField, Optional<Object>> fixed) {
    return Filter.and(
        fixed.entrySet().stream()
            .map(entry -> Filter.equalTo(entry.getKey().fieldId(), entry.getValue().orElse(null)))
            .toList());
  }
}
