package dev.cadastre.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cadastre.CadastreException;
import dev.cadastre.Fuzz;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ParserFuzzTest {
  private static final List<String> STATEMENTS =
      List.of(
          "CREATE EXTERNAL TABLE IF NOT EXISTS a.b (id DECIMAL(9, 2) NOT NULL, m MAP<STRING, STRUCT<a: INT[]>>) PARTITIONED BY (bucket(4, id), d DATE) CLUSTERED BY (id) SORTED BY (id DESC) INTO 3 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' TBLPROPERTIES ('a' = 'b') AS SELECT 1",
          "WITH x AS (SELECT 1) INSERT OVERWRITE TABLE t PARTITION (a = 1, b) SELECT * FROM x DISTRIBUTE BY a SORT BY b",
          "ALTER TABLE t DROP IF EXISTS PARTITION (a < 1, b = 'x'), PARTITION (a = 2)",
          "MERGE INTO t x USING (VALUES (1)) s(id) ON x.id = s.id WHEN MATCHED AND a THEN UPDATE SET a.b = 1, c = 2 WHEN NOT MATCHED THEN INSERT (a) VALUES (1)",
          "UPDATE t SET a = b IS DISTINCT FROM c WHERE d",
          "CALL c.system.rollback_to_snapshot('a.b', 5)",
          "OPTIMIZE t WHERE a = 1 ZORDER BY (a, b)");

  @Property(tries = 5000, seed = "1")
  void aMangledStatementParsesOrIsRefusedPlainly(@ForAll long seed) {
    Random random = new Random(seed);
    String sql = Fuzz.mangle(STATEMENTS.get(random.nextInt(STATEMENTS.size())), random);
    Throwable failure =
        catchThrowable(
            () -> {
              if (StatementParser.parse(sql) instanceof Statement.RowChange change) {
                RowChangeParser.parse(change.sql());
              }
            });
    assertThat(failure == null || failure instanceof CadastreException)
        .as("%s: %s", sql, failure)
        .isTrue();
  }
}
