package dev.cadastre.internal.advise.dialect;

import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.types.Type;

/** Spark with Iceberg's extensions. A table of another format is copied into an Iceberg table. */
record SparkDialect(Subject table) implements SystemDialect {
  @Override
  public PartitionSpec partitions(PartitionSpec advised) {
    return advised;
  }

  @Override
  public Optional<Layout.Strategy> curve(PartitionSpec spec) {
    return Optional.of(Layout.Strategy.ZORDER);
  }

  /** Iceberg's Z-order looks each key up among the top-level columns, and by its unquoted name. */
  @Override
  public boolean takes(Layout.Strategy strategy, int column) {
    return strategy == Layout.Strategy.SORT
        || (!table.isNested(column)
            && table.type(column) != Type.TypeID.DECIMAL
            && table.path(column).get(0).matches("[^.`]+"));
  }

  @Override
  public Script script(PartitionSpec spec, Layout layout, long partitions) {
    List<String> statements = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    boolean inPlace = table.is(TableDefinition.DEFAULT_FORMAT);
    String name = Names.backticks(inPlace ? table.parts() : table.copy());
    String alter = "ALTER TABLE " + name;
    List<String> fields = fields(spec);
    if (inPlace) {
      List<String> present = fields(table.definition().spec());
      present.stream()
          .filter(field -> !fields.contains(field))
          .forEach(field -> statements.add(alter + " DROP PARTITION FIELD " + field));
      fields.stream()
          .filter(field -> !present.contains(field))
          .forEach(field -> statements.add(alter + " ADD PARTITION FIELD " + field));
    } else {
      String partitioned =
          fields.isEmpty() ? "" : " PARTITIONED BY (" + String.join(", ", fields) + ")";
      statements.add(
          "CREATE TABLE %s USING iceberg%s AS SELECT * FROM %s"
              .formatted(name, partitioned, table.inSpark()));
      notes.add("This makes a copy in Iceberg's format.");
    }
    String order = table.columns(layout.keys());
    if (layout.strategy() == Layout.Strategy.SORT) {
      statements.add(alter + " WRITE ORDERED BY " + order);
    } else if (layout.strategy() == Layout.Strategy.ZORDER) {
      order = "zorder(" + order + ")";
      notes.add("It may read more, since Iceberg's Z-order works on raw bytes and not on ranks.");
    }
    statements.add(
        "CALL system.rewrite_data_files(table => %s, %soptions => map('rewrite-all', 'true', 'target-file-size-bytes', '%s'))"
            .formatted(
                Names.sparkString(name),
                order.isEmpty()
                    ? ""
                    : "strategy => 'sort', sort_order => " + Names.sparkString(order) + ", ",
                table.fileBytes()));
    if (inPlace && !table.isNamed()) {
      notes.add("For " + name + ", write the name that the table has in its catalog.");
    }
    return new Script(statements, notes);
  }

  private List<String> fields(PartitionSpec spec) {
    return Transforms.live(spec).stream().map(this::field).toList();
  }

  private String field(PartitionField field) {
    String column = table.column(field.sourceId());
    if (field.transform().isIdentity()) {
      return column;
    }
    return Transforms.kind(field)
        + (Transforms.isTime(field) ? "s(" : "(" + Transforms.width(field) + ", ")
        + column
        + ")";
  }
}
