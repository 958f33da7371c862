package dev.cadastre.internal.advise.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.AdviseOptions;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.table.TableName;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The statements of the systems that no test can run. */
class SystemDialectTest {
  private static final Schema SCHEMA =
      new Schema(
          NestedField.optional(1, "Date", Types.DateType.get()),
          NestedField.optional(2, "ts", Types.TimestampType.withoutZone()),
          NestedField.optional(3, "money", Types.DecimalType.of(9, 2)),
          NestedField.optional(
              4, "user", Types.StructType.of(NestedField.optional(5, "id", Types.LongType.get()))));
  private static final Layout BY_MONEY =
      Layout.declared(Layout.Strategy.SORT, List.of(Key.ascending(3)));
  private static final PartitionSpec ADVISED =
      PartitionSpec.builderFor(SCHEMA)
          .identity("Date")
          .month("ts")
          .truncate("user.id", 30)
          .bucket("money", 8)
          .build();

  private static SystemDialect dialect(
      AdviseOptions.Dialect dialect, String format, Schema schema) {
    TableDefinition definition =
        new TableDefinition(format, schema, PartitionSpec.unpartitioned(), Map.of(), null, null);
    return SystemDialect.of(
        dialect,
        new Subject(
            new TableName("sales", "events"), definition, "/lake/events", 1000, 500, false));
  }

  private static List<String> statements(AdviseOptions.Dialect dialect, String format) {
    SystemDialect system = dialect(dialect, format, SCHEMA);
    return system.script(system.partitions(ADVISED), BY_MONEY, 10).statements();
  }

  @Test
  void trinoChangesIcebergInPlaceAndCopiesOtherFormats() {
    assertThat(statements(AdviseOptions.Dialect.TRINO, "iceberg"))
        .containsExactly(
            "ALTER TABLE \"sales\".\"events\" SET PROPERTIES partitioning = ARRAY['\"Date\"', 'month(ts)', 'truncate(\"user.id\", 30)', 'bucket(money, 8)'], sorted_by = ARRAY['money']",
            "ALTER TABLE \"sales\".\"events\" EXECUTE optimize(file_size_threshold => '1TB')");
    assertThat(statements(AdviseOptions.Dialect.TRINO, "delta"))
        .singleElement()
        .asString()
        .startsWith(
            "CREATE TABLE iceberg.\"sales\".\"events_new\" WITH (partitioning = ARRAY['date', ")
        .endsWith("AS SELECT * FROM delta.\"sales\".\"events\"");
  }

  @Test
  void hiveDeclaresItsColumnsAndThenFillsThem() {
    assertThat(statements(AdviseOptions.Dialect.HIVE, "hive"))
        .containsExactly(
            "CREATE TABLE `sales`.`events_new` (`ts` TIMESTAMP, `money` DECIMAL(9,2), `user` STRUCT<`id`: BIGINT>) PARTITIONED BY (`Date` DATE, `ts_month` STRING) CLUSTERED BY (`money`) SORTED BY (`money`) INTO 8 BUCKETS STORED AS PARQUET",
            "SET hive.exec.dynamic.partition.mode=nonstrict",
            "INSERT OVERWRITE TABLE `sales`.`events_new` PARTITION (`Date`, `ts_month`) SELECT `ts`, `money`, `user`, `Date`, date_format(`ts`, 'yyyy-MM') AS `ts_month` FROM `sales`.`events`");
  }

  @Test
  void hudisProcedureGetsBareNames() {
    assertThat(statements(AdviseOptions.Dialect.HUDI, "iceberg"))
        .satisfiesExactly(
            create ->
                assertThat(create).contains("USING hudi PARTITIONED BY (`Date`, `ts_month`) AS"),
            call ->
                assertThat(call)
                    .startsWith(
                        "CALL run_clustering(table => 'sales.events_new', order => 'money', order_strategy => 'linear'"));
    assertThat(
            dialect(AdviseOptions.Dialect.HUDI, "hive", SCHEMA).takes(Layout.Strategy.HILBERT, 2))
        .isFalse();
  }

  @ParameterizedTest
  @EnumSource(names = {"TRINO", "HIVE", "HUDI"})
  void someOrderByNoNestedKey(AdviseOptions.Dialect dialect) {
    assertThat(dialect(dialect, "iceberg", SCHEMA).takes(Layout.Strategy.SORT, 5)).isFalse();
  }

  @ParameterizedTest
  @EnumSource(names = {"HIVE", "HUDI"})
  void aNameThatTheSystemCannotHaveGivesAReasonAndNoStatement(AdviseOptions.Dialect dialect) {
    Schema odd = new Schema(NestedField.optional(1, "a:b", Types.LongType.get()));
    SystemDialect.Script script =
        dialect(dialect, "iceberg", odd).script(PartitionSpec.unpartitioned(), Layout.PACKED, 1);
    assertThat(script.statements()).isEmpty();
    assertThat(script.notes()).singleElement().asString().contains("Rename 'a:b'");
  }
}
