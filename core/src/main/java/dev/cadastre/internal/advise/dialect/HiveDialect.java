package dev.cadastre.internal.advise.dialect;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;

/** A copy in Hive. Its CREATE TABLE AS takes no partitions before Hive 3.2, so it is not used. */
record HiveDialect(Subject table) implements SystemDialect {
  private static final int PARTITIONS_A_NODE = 100;

  @Override
  public PartitionSpec partitions(PartitionSpec advised) {
    Optional<PartitionField> bucket =
        advised.fields().stream()
            .filter(field -> isBucket(field) && !table.isNested(field.sourceId()))
            .findFirst();
    return Transforms.only(
        advised,
        table.schema(),
        field -> Transforms.isFolder(field, table) || bucket.equals(Optional.of(field)));
  }

  private static boolean isBucket(PartitionField field) {
    return Transforms.kind(field).equals("bucket");
  }

  @Override
  public Optional<Layout.Strategy> curve(PartitionSpec spec) {
    return Optional.empty();
  }

  @Override
  public boolean takes(Layout.Strategy strategy, int column) {
    return !table.isNested(column);
  }

  @Override
  public Reach reach() {
    return Reach.ROW_GROUPS;
  }

  @Override
  public Script script(PartitionSpec spec, Layout layout, long partitions) {
    Optional<String> odd = table.fieldNames().filter(name -> !name.matches("[^.:,]+")).findFirst();
    if (odd.isPresent()) {
      return Script.impossible(
          "Hive takes no dot, colon or comma in a column's name. Rename '"
              + odd.get()
              + "' first.");
    }
    List<PartitionField> folders =
        spec.fields().stream().filter(field -> !isBucket(field)).toList();
    Optional<PartitionField> bucket =
        spec.fields().stream().filter(HiveDialect::isBucket).findFirst();
    String copy = Names.backticks(table.copy());
    String source = Names.backticks(table.parts());
    String keys = table.columns(layout.keys());
    String names =
        folders.stream().map(field -> Transforms.folder(field, table)).collect(joining(", "));
    List<String> statements =
        new ArrayList<>(
            List.of(create(copy, folders, bucket.map(field -> buckets(field, keys)).orElse(""))));
    if (!folders.isEmpty()) {
      statements.add("SET hive.exec.dynamic.partition.mode=nonstrict");
    }
    if (partitions > PARTITIONS_A_NODE && !folders.isEmpty()) {
      // The count comes from a sample, which may lack small partitions.
      statements.add("SET hive.exec.max.dynamic.partitions=" + 10 * partitions);
      statements.add("SET hive.exec.max.dynamic.partitions.pernode=" + 10 * partitions);
    }
    statements.add(
        "INSERT OVERWRITE TABLE %s%s %s%s"
            .formatted(
                copy,
                folders.isEmpty() ? "" : " PARTITION (" + names + ")",
                Transforms.select(folders, table, source),
                bucket.isPresent() ? "" : order(names, keys)));
    List<String> notes =
        new ArrayList<>(
            List.of(
                "This makes a copy, in which Hive writes one file for each partition or bucket."));
    notes.addAll(Transforms.notes(folders, table));
    if (!table.isNamed() || table.is(TableDefinition.DELTA_FORMAT)) {
      notes.add("First give Hive a table " + source + " that reads " + table.location() + ".");
    }
    return new Script(statements, notes);
  }

  private String create(String name, List<PartitionField> folders, String buckets) {
    String columns =
        Transforms.dataColumns(folders, table).stream()
            .map(column -> table.column(column.fieldId()) + " " + type(column.type()))
            .collect(joining(", "));
    String partitions =
        folders.stream()
            .map(
                field ->
                    Transforms.folder(field, table)
                        + " "
                        + (Transforms.isTime(field)
                            ? "STRING"
                            : type(table.schema().findType(field.sourceId()))))
            .collect(joining(", ", " PARTITIONED BY (", ")"));
    return "CREATE TABLE %s (%s)%s%s STORED AS PARQUET"
        .formatted(name, columns, folders.isEmpty() ? "" : partitions, buckets);
  }

  private String buckets(PartitionField field, String keys) {
    return " CLUSTERED BY (%s)%s INTO %s BUCKETS"
        .formatted(
            table.column(field.sourceId()),
            keys.isEmpty() ? "" : " SORTED BY (" + keys + ")",
            Transforms.width(field));
  }

  private static String order(String folders, String keys) {
    if (folders.isEmpty()) {
      return keys.isEmpty() ? "" : " ORDER BY " + keys;
    }
    return " DISTRIBUTE BY "
        + folders
        + " SORT BY "
        + folders
        + (keys.isEmpty() ? "" : ", " + keys);
  }

  private static String type(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, FLOAT, DOUBLE, DATE -> type.typeId().name();
      case INTEGER -> "INT";
      case LONG -> "BIGINT";
      case DECIMAL -> type.toString().toUpperCase(Locale.ROOT).replace(" ", "");
      case TIMESTAMP, TIMESTAMP_NANO -> "TIMESTAMP";
      case BINARY, FIXED -> "BINARY";
      case LIST -> "ARRAY<" + type(type.asListType().elementType()) + ">";
      case MAP ->
          "MAP<"
              + type(type.asMapType().keyType())
              + ", "
              + type(type.asMapType().valueType())
              + ">";
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(field -> Names.backticks(List.of(field.name())) + ": " + type(field.type()))
              .collect(joining(", ", "STRUCT<", ">"));
      default -> "STRING";
    };
  }
}
