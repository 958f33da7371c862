package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.advise.Design;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.maintain.MaintenancePolicy;
import dev.cadastre.internal.optimize.Keys;
import dev.cadastre.internal.parquet.BloomFilters;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Props;
import dev.cadastre.internal.table.state.StoredLayout;
import dev.cadastre.internal.text.TokenCursor;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types.NestedField;

/** Turns the clauses of CREATE and ALTER into partition specs, layouts and checked properties. */
public final class Declarations {
  private static final Pattern CREDENTIAL =
      Pattern.compile(
          "(?i).*(secret|password|access[._-]key|session[._-]token|(^|\\.)(token|credential)$).*");

  private Declarations() {}

  /** The design that clauses such as {@code PARTITIONED BY (days(ts)) CLUSTER BY (id)} describe. */
  public static Design design(Schema schema, String text) {
    TokenCursor in = new TokenCursor(text);
    TableClauses clauses = new CreateParser(in).clauses();
    return new Design(
        spec(schema, clauses),
        layout(schema, clauses),
        new Props(properties(schema, clauses.properties)).bloomFilters(schema).keySet());
  }

  static PartitionSpec spec(Schema schema, TableClauses clauses) {
    List<Statement.Transformed> fields = new ArrayList<>(clauses.partitioning);
    if (clauses.buckets != null) {
      if (clauses.buckets.columns().size() > 1) {
        throw badInput(
            "Iceberg buckets one column at a time. Use PARTITIONED BY (bucket(n, a), bucket(m, b)), or STORED AS PARQUET for Hive's buckets.");
      }
      fields.add(
          new Statement.Transformed(
              clauses.buckets.columns().get(0), "bucket[" + clauses.buckets.count() + "]"));
    }
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    try {
      for (Statement.Transformed field : fields) {
        String column = Columns.name(schema, source(schema, field).fieldId());
        int width =
            field.transform().contains("[")
                ? Integer.parseInt(field.transform().replaceAll("\\D", ""))
                : 0;
        switch (field.transform().replaceFirst("\\[.*", "")) {
          case "year" -> spec.year(column);
          case "month" -> spec.month(column);
          case "day" -> spec.day(column);
          case "hour" -> spec.hour(column);
          case "bucket" -> spec.bucket(column, width);
          case "truncate" -> spec.truncate(column, width);
          default -> spec.identity(column);
        }
      }
      return spec.build();
    } catch (IllegalArgumentException | ValidationException e) {
      throw badInput("This partitioning is not possible: " + e.getMessage() + ".");
    }
  }

  /** The column of a partition field, if its transform suits it. */
  static NestedField source(Schema schema, Statement.Transformed field) {
    NestedField column = Columns.key(schema, field.column());
    if (!Transforms.fromString(field.transform()).canTransform(column.type())) {
      throw badInput(
          "Column '%s' is a %s, which cannot be partitioned by %s."
              .formatted(
                  column.name(), column.type(), field.transform().replaceFirst("\\[.*", "")));
    }
    return column;
  }

  static Layout layout(Schema schema, TableClauses clauses) {
    List<Statement.Ordering> order =
        clauses.buckets != null && clauses.order.isEmpty()
            ? clauses.buckets.order()
            : clauses.order;
    if (clauses.clustering != null && !order.isEmpty()) {
      throw badInput("A table has one order: give CLUSTER BY or a sort order, not both.");
    }
    return clauses.clustering != null
        ? Keys.clusterBy(schema, clauses.clustering.keys())
        : Keys.layout(Layout.Strategy.SORT, keys(schema, order), schema);
  }

  static List<Key> keys(Schema schema, List<Statement.Ordering> order) {
    return order.stream()
        .map(
            key ->
                new Key(
                    Columns.key(schema, key.column()).fieldId(),
                    key.descending(),
                    key.nullsFirst()))
        .toList();
  }

  /**
   * The properties as every engine reads them. A wrong one is refused now, and not at the next
   * write.
   */
  static Map<String, String> properties(Schema schema, Map<String, String> typed) {
    Map<String, String> properties = new LinkedHashMap<>();
    String bloom = TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX;
    typed.forEach(
        (key, value) -> {
          if (CREDENTIAL.matcher(key).matches() && !key.startsWith("write.")) {
            throw badInput(
                "'"
                    + key
                    + "' looks like a credential, and anyone who reads the table could see it. Put it in the catalog's configuration.");
          } else if (key.startsWith(bloom)) {
            NestedField column = Columns.key(schema, key.substring(bloom.length()));
            if (!BloomFilters.suits(column.type())) {
              throw badInput(
                  "Column '"
                      + column.name()
                      + "' is a "
                      + column.type()
                      + ", which cannot have a bloom filter.");
            }
            properties.put(bloom + Columns.name(schema, column.fieldId()), value);
          } else {
            properties.put(
                key,
                key.equals(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES)
                    ? Long.toString(Units.parseBytes(value))
                    : value);
          }
        });
    Props props = new Props(properties);
    props.encoding(schema);
    props.choice(TableProperties.FORMAT_VERSION, "2", "1", "2", "3");
    props.choice(TableProperties.DEFAULT_FILE_FORMAT, "parquet", "parquet");
    List.of(TableProperties.MERGE_MODE, TableProperties.UPDATE_MODE, TableProperties.DELETE_MODE)
        .forEach(key -> props.choice(key, "", "copy-on-write", "merge-on-read"));
    StoredLayout.target(properties);
    MaintenancePolicy.check(props);
    return properties;
  }
}
