package dev.cadastre.internal.sql;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.toSet;

import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.Partition;
import dev.cadastre.internal.table.WritableTable;
import dev.cadastre.internal.text.NearMatch;
import dev.cadastre.internal.text.Units;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** {@code ALTER TABLE ... DROP PARTITION}. On an Iceberg table it changes metadata only. */
record PartitionDrop(Workspace workspace, LakeTable table) {
  String run(Alteration.DropPartitions drop) {
    Predicate<Partition> dropped =
        drop.partitions().stream()
            .map(all -> all.stream().map(this::test).reduce(Predicate::and).orElseThrow())
            .reduce(Predicate::or)
            .orElseThrow();
    WritableTable target = table.forWriting();
    Set<Partition> partitions = table.partitions().stream().filter(dropped).collect(toSet());
    if (!partitions.isEmpty()) {
      target.commit(Change.of("drop partition", new FileChange.DropPartitions(partitions)));
    } else if (!drop.ifExists()) {
      throw badInput(
          "No partition of '"
              + table.name()
              + "' matches. SHOW PARTITIONS lists them, and IF EXISTS accepts none.");
    }
    return "Dropped " + Units.count(partitions.size(), "partition") + " of " + table.name() + ".";
  }

  private Predicate<Partition> test(Alteration.Comparison comparison) {
    List<PartitionField> fields = table.spec().fields();
    PartitionField field =
        fields.stream()
            .filter(known -> known.name().equalsIgnoreCase(comparison.field()))
            .findFirst()
            .orElseThrow(
                () ->
                    badInput(
                        "'"
                            + comparison.field()
                            + "' is no partition field of '"
                            + table.name()
                            + "'."
                            + NearMatch.hint(
                                comparison.field(),
                                fields.stream().map(PartitionField::name).toList())
                            + " DELETE takes any condition."));
    // Months, years and hours are compared as SHOW PARTITIONS writes them.
    boolean asText = field.transform().toString().matches("year|month|hour");
    Type type =
        asText ? Types.StringType.get() : Partition.type(table.spec(), fields.indexOf(field));
    Object value = DuckValues.evaluate(workspace.duck(), type, comparison.expression());
    String symbol = comparison.operator().replace("!=", "<>");
    Filter.Operator operator =
        Stream.of(Filter.Operator.values())
            .filter(known -> known.symbol().equals(symbol))
            .findFirst()
            .orElseThrow();
    if (value == null && operator != Filter.Operator.EQUAL) {
      throw badInput("Only = can name the partition of nulls.");
    } else if (asText
        && value != null
        && !value
            .toString()
            .matches(
                "\\d{4}(-\\d\\d){"
                    + List.of("year", "month", "", "hour").indexOf(field.transform().toString())
                    + "}")) {
      throw badInput(
          "Write the value of '"
              + field.name()
              + "' as SHOW PARTITIONS does, such as 2026, 2026-09 or 2026-09-13-08.");
    }
    Filter.Term term =
        value == null ? new Filter.IsNull(0) : new Filter.Compare(0, operator, value);
    return partition -> {
      int place =
          partition.spec().fields().stream()
              .map(PartitionField::fieldId)
              .toList()
              .indexOf(field.fieldId());
      if (place < 0 || partition.spec().fields().get(place).transform().isVoid()) {
        throw badInput(
            "Some files were written before the table was partitioned by '"
                + field.name()
                + "'. Use DELETE, or OPTIMIZE first.");
      }
      Object own = partition.values().get(place);
      return Bounds.only(own != null && asText ? partition.text(place) : own).mayMatch(term);
    };
  }
}
