package dev.cadastre.bench;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;

/** Generates TPC-H's lineitem table once, and keeps it for later runs. */
record Lineitem(Duck duck, Path folder, double scale) {
  private static final String COLUMNS =
      """
      {l_orderkey: BIGINT, l_partkey: BIGINT, l_suppkey: BIGINT, l_linenumber: INTEGER,
       l_quantity: 'DECIMAL(12,2)', l_extendedprice: 'DECIMAL(12,2)', l_discount: 'DECIMAL(12,2)',
       l_tax: 'DECIMAL(12,2)', l_returnflag: VARCHAR, l_linestatus: VARCHAR, l_shipdate: DATE,
       l_commitdate: DATE, l_receiptdate: DATE, l_shipinstruct: VARCHAR, l_shipmode: VARCHAR,
       l_comment: VARCHAR}
      """;

  private static final String ORDER_COLUMNS =
      """
    {o_orderkey: BIGINT, o_custkey: BIGINT, o_orderstatus: VARCHAR, o_totalprice: 'DECIMAL(12,2)',
     o_orderdate: DATE, o_orderpriority: VARCHAR, o_clerk: VARCHAR, o_shippriority: INTEGER,
     o_comment: VARCHAR}
    """;

  Path file() throws IOException {
    return generated(io.trino.tpch.TpchTable.LINE_ITEM, COLUMNS);
  }

  /** The orders that its rows belong to. */
  Path orders() throws IOException {
    return generated(io.trino.tpch.TpchTable.ORDERS, ORDER_COLUMNS);
  }

  /** The table several times over, each copy with order keys of its own. */
  Path repeated(int times) throws IOException {
    Path file = folder.resolve("lineitem-" + scale + "-x" + times + ".parquet");
    if (Files.notExists(file)) {
      String copy = "SELECT * REPLACE (l_orderkey + %s AS l_orderkey) FROM read_parquet(%s)";
      String source = Sql.path(file());
      save(
          LongStream.range(0, times)
              .mapToObj(number -> copy.formatted(number * 1_000_000_000, source))
              .collect(joining(" UNION ALL ")),
          file);
    }
    return file;
  }

  /** A small scale takes the first rows of scale factor 1, so the workloads' keys stay in range. */
  private Path generated(io.trino.tpch.TpchTable<?> table, String columns) throws IOException {
    Path file = folder.resolve(table.getTableName() + "-" + scale + ".parquet");
    if (Files.notExists(file)) {
      Path text = folder.resolve("rows.tbl");
      try (Writer out = Files.newBufferedWriter(text)) {
        for (io.trino.tpch.TpchEntity row :
            table.createGenerator(
                Math.max(1, scale), 1, (int) Math.max(1, Math.round(1 / scale)))) {
          String line = row.toLine();
          out.append(line, 0, line.length() - 1).append('\n');
        }
      }
      save(
          "FROM read_csv(%s, delim = '|', header = false, auto_detect = false, columns = %s)"
              .formatted(Sql.path(text), columns),
          file);
      Files.delete(text);
    }
    return file;
  }

  private void save(String query, Path file) throws IOException {
    Path partial = folder.resolve("partial.parquet");
    duck.execute(
        "COPY (" + query + ") TO " + Sql.string(partial.toString()) + " (COMPRESSION zstd)");
    Files.move(partial, file);
  }
}
