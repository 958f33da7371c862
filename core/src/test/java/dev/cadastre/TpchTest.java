package dev.cadastre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** TPC-H on partitioned, clustered tables must answer as plain DuckDB does on the source files. */
class TpchTest extends OnLake {
  private static final Map<String, String> LAYOUTS =
      Map.of(
          "lineitem", "PARTITIONED BY (years(l_shipdate)) CLUSTER BY (l_shipmode, l_quantity)",
          "orders",
              "PARTITIONED BY (o_orderstatus, bucket(4, o_orderkey)) CLUSTER BY (o_orderdate)",
          "customer", "PARTITIONED BY (c_mktsegment)",
          "part", "PARTITIONED BY (truncate(10, p_size)) CLUSTER BY (p_brand, p_type)");

  @Test
  void all22QueriesAgree() throws IOException, SQLException {
    try (Connection plain = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = plain.createStatement()) {
      for (TpchTable<?> table : TpchTable.getTables()) {
        Path file = generate(table);
        String name = table.getTableName();
        lake.run(
            "CREATE TABLE %s %s TBLPROPERTIES ('cadastre.target-file-rows' = '2000') AS FROM '%s'",
            name, LAYOUTS.getOrDefault(name, ""), file);
        statement.execute("CREATE VIEW " + name + " AS FROM '" + file + "'");
      }
      int answered = 0;
      for (int number = 1; number <= 22; number++) {
        List<String> parts = Cadastre.split(query(number));
        for (String part : parts) {
          List<String> expected = new ArrayList<>();
          for (ResultSet rows = statement.execute(part) ? statement.getResultSet() : null;
              rows != null && rows.next(); ) {
            List<Object> row = new ArrayList<>();
            for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
              row.add(rows.getObject(column));
            }
            expected.add(rounded(row));
          }
          assertThat(cadastre.sql(part).toList().stream().map(TpchTest::rounded))
              .as("query " + number)
              .containsExactlyInAnyOrderElementsOf(expected);
          answered += expected.isEmpty() ? 0 : 1;
        }
      }
      assertThat(answered).isGreaterThanOrEqualTo(20);
    }
  }

  private static String rounded(List<Object> row) {
    return row.stream()
        .map(
            value ->
                value instanceof Double number ? "%.8g".formatted(number) : String.valueOf(value))
        .collect(joining(" "));
  }

  private static String query(int number) throws IOException {
    try (InputStream in = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private <E extends TpchEntity> Path generate(TpchTable<E> table) {
    StringBuilder text = new StringBuilder();
    table
        .createGenerator(0.02, 1, 1)
        .forEach(row -> text.append(row.toLine(), 0, row.toLine().length() - 1).append('\n'));
    String columns =
        table.getColumns().stream()
            .map(column -> column.getColumnName() + ": '" + type(column) + "'")
            .collect(joining(", "));
    Path csv = lake.write(table.getTableName() + ".tbl", text.toString());
    return lake.parquet(
        table.getTableName() + ".parquet",
        "FROM read_csv('" + csv + "', sep = '|', header = false, columns = {" + columns + "})");
  }

  private static String type(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "BIGINT";
      case DOUBLE -> "DECIMAL(12,2)";
      default -> column.getType().getBase().name();
    };
  }
}
