package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNullElse;

import dev.cadastre.Report;
import dev.cadastre.Result;
import dev.cadastre.internal.engine.Arrangement;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Commit;
import dev.cadastre.internal.table.FolderValues;
import dev.cadastre.internal.table.HiveDefinition;
import dev.cadastre.internal.table.HiveHash;
import dev.cadastre.internal.table.HiveTable;
import dev.cadastre.internal.table.HiveWriter;
import dev.cadastre.internal.table.IcebergTable;
import dev.cadastre.internal.table.Locations;
import dev.cadastre.internal.table.NewTable;
import dev.cadastre.internal.table.StoredLayout;
import dev.cadastre.internal.table.TableName;
import dev.cadastre.internal.table.TableWriter;
import dev.cadastre.internal.table.Warehouse;
import dev.cadastre.internal.table.Workspace;
import dev.cadastre.internal.text.Folders;
import dev.cadastre.internal.text.Units;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** CREATE TABLE, with or without a query. The table and its first rows appear together. */
record Creator(Workspace workspace, Statement.CreateTable statement) {
  Result create() {
    Warehouse warehouse = workspace.warehouse();
    TableName typed = warehouse.name(statement.table());
    TableName.checkNew(typed.name());
    Optional<Warehouse.Entry> taken = warehouse.find(typed);
    boolean iceberg = clauses().storageOrDefault() == TableClauses.Storage.ICEBERG;
    if (taken.isPresent() && statement.ifExists() == Statement.IfExists.SKIP) {
      return ListResult.done("'" + typed + "' already exists.");
    } else if (taken.isPresent()
        && (statement.ifExists() == Statement.IfExists.FAIL
            || taken.get().kind() != Warehouse.Kind.ICEBERG
            || !iceberg)) {
      throw badInput(
          "'"
              + typed
              + "' already exists. Drop it first or, for an Iceberg table, use CREATE OR REPLACE TABLE.");
    }
    Inserter.Staged rows =
        statement.query() == null
            ? null
            : Inserter.stage(workspace, statement.query(), List.of(), List.of());
    List<Statement.Column> columns = columns(rows);
    TableName name = taken.map(Warehouse.Entry::name).orElse(typed);
    List<String> queryOrder = columns.stream().map(Statement.Column::name).toList();
    long count =
        iceberg
            ? iceberg(name, schema(columns), rows, taken.isPresent())
            : hive(name, columns, rows, queryOrder);
    String message =
        "Created table " + name + (rows == null ? "." : " with " + Units.count(count, "row") + ".");
    return ListResult.of(
        Report.builder().line(message).put("message", message).put("rows", count).build());
  }

  private List<Statement.Column> columns(Inserter.@Nullable Staged rows) {
    List<Statement.Column> columns = new ArrayList<>(statement.columns());
    if (columns.isEmpty() && rows != null) {
      for (Duck.Column column : rows.columns()) {
        Type type = DuckTypes.toIceberg(column);
        if (clauses().partitionColumns.stream()
            .noneMatch(declared -> declared.name().equalsIgnoreCase(column.name()))) {
          columns.add(new Statement.Column(List.of(column.name()), type, "", false, null));
        }
      }
    }
    columns.addAll(clauses().partitionColumns);
    return columns;
  }

  private static Schema schema(List<Statement.Column> columns) {
    return DuckTypes.newSchema(
        columns.stream()
            .map(
                column ->
                    NestedField.builder()
                        .withId(0)
                        .withName(column.name())
                        .ofType(column.type())
                        .isOptional(!column.required())
                        .withDoc(column.comment())
                        .build())
            .toList());
  }

  /**
   * The columns that a query fills, in its order. Without a list of columns it gives their names
   * itself.
   */
  private List<String> filled(Inserter.Staged rows, List<String> declared) {
    return statement.columns().isEmpty()
        ? rows.columns().stream().map(Duck.Column::name).toList()
        : declared;
  }

  private long iceberg(
      TableName name, Schema schema, Inserter.@Nullable Staged rows, boolean replace) {
    Map<String, String> properties = Declarations.properties(schema, clauses().properties);
    if (clauses().clustering != null && clauses().clustering.automatic()) {
      properties.put(StoredLayout.AUTO, "true");
    }
    if (!"3".equals(properties.get(TableProperties.FORMAT_VERSION))
        && TypeUtil.find(schema, type -> type.typeId() == Type.TypeID.TIMESTAMP_NANO) != null) {
      throw badInput("TIMESTAMP_NS needs TBLPROPERTIES ('format-version'='3').");
    }
    PartitionSpec spec = Declarations.spec(schema, clauses());
    Declarations.layout(schema, clauses());
    IcebergTable table =
        new NewTable(name, schema, spec, properties, clauses().location).begin(workspace, replace);
    // The catalog numbers the columns anew.
    StoredLayout stored =
        new StoredLayout(
            Declarations.layout(table.schema(), clauses()), StoredLayout.target(properties));
    List<String> declared = schema.columns().stream().map(NestedField::name).toList();
    Rows fitted =
        rows == null
            ? null
            : new Inserter(workspace, table).fit(rows, filled(rows, declared), Map.of());
    List<DataFile> files =
        fitted == null ? List.of() : new TableWriter(table, stored).append(fitted, table.schema());
    new Commit(table)
        .owning(files)
        .run(
            transaction -> {
              if (!stored.layout().keys().isEmpty()) {
                stored.store(transaction);
              }
              Commit.append(transaction, files, "create");
            });
    return fitted == null ? 0 : fitted.count();
  }

  private long hive(
      TableName typed,
      List<Statement.Column> declared,
      Inserter.@Nullable Staged rows,
      List<String> declaredOrder) {
    List<Statement.Column> columns = partitionsLast(declared);
    Schema schema = schema(columns);
    TableName name = workspace.warehouse().prepare(typed);
    String location = clauses().location;
    Path folder =
        location != null
            ? Locations.path(location).toAbsolutePath().normalize()
            : workspace
                .warehouse()
                .newFolder(name)
                .orElseThrow(() -> badInput("In a named catalog, a Hive table needs a LOCATION."));
    Map<String, String> properties = new TreeMap<>(clauses().rowFormat);
    properties.putAll(Declarations.properties(schema, clauses().properties));
    TableClauses.Buckets buckets =
        requireNonNullElse(clauses().buckets, new TableClauses.Buckets(List.of(), List.of(), 0));
    HiveDefinition definition =
        new HiveDefinition(
            HiveDefinition.VERSION,
            folder.toString(),
            clauses().external || location != null,
            clauses().storageOrDefault() == TableClauses.Storage.HIVE_TEXT,
            SchemaParser.toJson(schema),
            columns.stream().map(Creator::hiveType).toList(),
            clauses().partitioning.size(),
            buckets.columns().stream().map(column -> Columns.find(schema, column).name()).toList(),
            Declarations.keys(schema, buckets.order()),
            buckets.count(),
            properties);
    HiveTable table = new HiveTable(workspace, name, definition);
    if (table.dataColumns().isEmpty() || !table.dataColumns().containsAll(table.bucketColumns())) {
      throw badInput(
          "A Hive table needs a column that is no partition column, and its buckets must be on such columns.");
    } else if (rows != null && !table.files().isEmpty()) {
      throw badInput(folder + " already holds files. Attach them without AS SELECT, then INSERT.");
    }
    definition.hashVersion();
    table.inspect();
    Rows fitted =
        rows == null
            ? null
            : new Inserter(workspace, table).fit(rows, filled(rows, declaredOrder), Map.of());
    if (fitted != null) {
      new HiveWriter(table)
          .write(
              fitted,
              Arrangement.of(Layout.PACKED, StoredLayout.target(properties)),
              (partition, written) -> false);
    }
    Folders.create(folder);
    definition.store(workspace.state(), name);
    return fitted == null ? 0 : fitted.count();
  }

  private List<Statement.Column> partitionsLast(List<Statement.Column> declared) {
    if (clauses().clustering != null
        || !clauses().order.isEmpty()
        || clauses().partitioning.stream()
            .anyMatch(field -> !field.transform().equals("identity"))) {
      throw badInput(
          "CLUSTER BY, sort orders and partition transforms need an Iceberg table. Leave out STORED AS.");
    }
    List<Statement.Column> columns = new ArrayList<>(declared);
    Schema schema = schema(declared);
    for (Statement.Transformed field : clauses().partitioning) {
      Statement.Column column =
          declared.get(schema.columns().indexOf(Columns.find(schema, field.column())));
      if (!FolderValues.supports(column.type())) {
        throw badInput(
            "Column '"
                + column.name()
                + "' is a "
                + column.type()
                + ", which cannot name a Hive folder.");
      }
      columns.remove(column);
      columns.add(column);
    }
    return columns;
  }

  private static String hiveType(Statement.Column column) {
    return switch (column.spelling()) {
      case "tinyint", "byte" -> "tinyint";
      case "smallint", "short", "int2" -> "smallint";
      case "varchar", "char" -> column.spelling();
      default -> HiveHash.typeName(column.type());
    };
  }

  private TableClauses clauses() {
    return statement.clauses();
  }
}
