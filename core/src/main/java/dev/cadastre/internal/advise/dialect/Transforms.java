package dev.cadastre.internal.advise.dialect;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Iceberg's partition fields, and what stands for them where partitions are plain columns. */
final class Transforms {
  private static final Map<String, String> TIME_PATTERNS =
      Map.of("hour", "yyyy-MM-dd-HH", "day", "yyyy-MM-dd", "month", "yyyy-MM", "year", "yyyy");

  private Transforms() {}

  /** Such as {@code bucket}, for {@code bucket[16]}. */
  static String kind(PartitionField field) {
    return field.transform().toString().replaceFirst("\\[.*", "");
  }

  /** The count of buckets or the width of a truncation, and otherwise empty. */
  static String width(PartitionField field) {
    return field.transform().toString().replaceAll("\\D", "");
  }

  static boolean isTime(PartitionField field) {
    return TIME_PATTERNS.containsKey(kind(field));
  }

  /** Without the fields that a table of format version 1 keeps when they are dropped. */
  static List<PartitionField> live(PartitionSpec spec) {
    return spec.fields().stream().filter(field -> !field.transform().isVoid()).toList();
  }

  static PartitionSpec only(PartitionSpec spec, Schema schema, Predicate<PartitionField> kept) {
    if (spec.fields().stream().allMatch(kept)) {
      return spec;
    }
    PartitionSpec.Builder builder = PartitionSpec.builderFor(schema);
    for (PartitionField field : live(spec).stream().filter(kept).toList()) {
      String source = schema.findColumnName(field.sourceId());
      switch (kind(field)) {
        case "hour" -> builder.hour(source, field.name());
        case "day" -> builder.day(source, field.name());
        case "month" -> builder.month(source, field.name());
        case "year" -> builder.year(source, field.name());
        case "bucket" -> builder.bucket(source, Integer.parseInt(width(field)), field.name());
        case "truncate" -> builder.truncate(source, Integer.parseInt(width(field)), field.name());
        default -> builder.identity(source);
      }
    }
    return builder.build();
  }

  /** Whether a column of the table, or the grain of a time, can stand for it. */
  static boolean isFolder(PartitionField field, Subject table) {
    return isTime(field) || (field.transform().isIdentity() && !table.isNested(field.sourceId()));
  }

  /** The column that stands for it. */
  static String folder(PartitionField field, Subject table) {
    return isTime(field)
        ? Names.backticks(List.of(Subject.plain(field.name())))
        : table.column(field.sourceId());
  }

  /** The table's columns that are not partitions. */
  static List<NestedField> dataColumns(List<PartitionField> folders, Subject table) {
    return table.schema().columns().stream()
        .filter(
            column ->
                folders.stream()
                    .noneMatch(field -> !isTime(field) && field.sourceId() == column.fieldId()))
        .toList();
  }

  /** A query for the table's rows, with the partition columns last. */
  static String select(List<PartitionField> folders, Subject table, String from) {
    List<String> items = new ArrayList<>();
    if (folders.stream().allMatch(Transforms::isTime)) {
      items.add("*");
    } else {
      dataColumns(folders, table).forEach(column -> items.add(table.column(column.fieldId())));
    }
    for (PartitionField field : folders) {
      String source = table.column(field.sourceId());
      items.add(
          isTime(field)
              ? "date_format(%s, '%s') AS %s"
                  .formatted(source, TIME_PATTERNS.get(kind(field)), folder(field, table))
              : source);
    }
    return "SELECT " + String.join(", ", items) + " FROM " + from;
  }

  static List<String> notes(List<PartitionField> folders, Subject table) {
    return folders.stream()
        .filter(Transforms::isTime)
        .map(
            field ->
                folder(field, table)
                    + " is a new column. Writers must fill it, and queries must filter it to skip whole folders.")
        .toList();
  }
}
