package dev.cadastre.internal.advise.dialect;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.table.TableDefinition;
import dev.cadastre.internal.text.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;

/**
 * Trino's Iceberg connector. Trino drops the ORDER BY of a query that is written to a table, so
 * only partitions part the files.
 */
record TrinoDialect(Subject table) implements SystemDialect {
  private static final int PARTITIONS_A_WRITER = 100;

  @Override
  public PartitionSpec partitions(PartitionSpec advised) {
    return advised;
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
    return Reach.EACH_FILE;
  }

  @Override
  public Script script(PartitionSpec spec, Layout layout, long partitions) {
    List<String> statements = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    List<String> properties = new ArrayList<>();
    boolean inPlace = table.is(TableDefinition.DEFAULT_FORMAT);
    if (spec.isPartitioned() || (inPlace && table.definition().spec().isPartitioned())) {
      properties.add("partitioning = " + array(Transforms.live(spec).stream().map(this::field)));
    }
    if (!layout.keys().isEmpty()) {
      properties.add(
          "sorted_by = " + array(layout.keys().stream().map(key -> column(key.column()))));
      notes.add(
          "Trino sorts each file by itself. That may skip more row groups, but no more files.");
    }
    String name = Names.doubleQuotes(table.parts());
    if (inPlace) {
      if (!properties.isEmpty()) {
        statements.add("ALTER TABLE " + name + " SET PROPERTIES " + String.join(", ", properties));
      }
      statements.add("ALTER TABLE " + name + " EXECUTE optimize(file_size_threshold => '1TB')");
    } else {
      String schema = table.isNamed() ? "" : "\"default\".";
      String catalog = table.is(TableDefinition.DELTA_FORMAT) ? "delta" : "hive";
      statements.add(
          "CREATE TABLE iceberg.%s%s AS SELECT * FROM %s.%s"
              .formatted(
                  schema + Names.doubleQuotes(table.copy()),
                  properties.isEmpty() ? "" : " WITH (" + String.join(", ", properties) + ")",
                  catalog,
                  schema + name));
      notes.add(
          "This makes a copy in Iceberg's format. For iceberg and "
              + catalog
              + ", write the names of your catalogs.");
    }
    if (!table.isNamed()) {
      notes.add("Trino reads no path: first register " + table.location() + " as " + name + ".");
    }
    if (partitions > PARTITIONS_A_WRITER) {
      notes.add(
          "A writer may open only 100 partitions, unless iceberg.max-partitions-per-writer is raised.");
    }
    return new Script(statements, notes);
  }

  private static String array(Stream<String> items) {
    return items.map(Sql::string).collect(joining(", ", "ARRAY[", "]"));
  }

  private String field(PartitionField field) {
    String column = column(field.sourceId());
    if (field.transform().isIdentity()) {
      return column;
    }
    return Transforms.kind(field)
        + "("
        + column
        + (Transforms.isTime(field) ? "" : ", " + Transforms.width(field))
        + ")";
  }

  /** Inside a property no word is reserved, and a nested field is one name with dots. */
  private String column(int id) {
    String name = String.join(".", table.path(id));
    // Trino gives the columns of a new table names in lower case.
    String stored = table.is(TableDefinition.DEFAULT_FORMAT) ? name : name.toLowerCase(Locale.ROOT);
    return stored.matches("[a-z_][a-z0-9_]*") ? stored : Sql.name(stored);
  }
}
