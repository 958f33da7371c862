package dev.cadastre.internal.merge;

import static dev.cadastre.CadastreException.badInput;
import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.engine.Casts;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.StructFields;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.text.Sql;
import dev.cadastre.internal.text.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** The value that an UPDATE or INSERT clause gives each column. */
final class ClauseValues {
  private final Schema schema;
  private final Merge merge;
  private List<String> sourceColumns = List.of();

  ClauseValues(Schema schema, Merge merge) {
    this.schema = schema;
    this.merge = merge;
  }

  void sourceHas(List<String> columns) {
    sourceColumns = columns;
  }

  boolean sourceHas(String column) {
    return sourceColumns.stream().anyMatch(column::equalsIgnoreCase);
  }

  /** An expression for each column; {@code otherwise} gives those that the clause leaves out. */
  Map<NestedField, String> of(Merge.Clause clause, Function<NestedField, String> otherwise) {
    Map<NestedField, String> assigned = new HashMap<>();
    List<Merge.Assignment> assignments =
        clause.assignments().isEmpty() ? star() : clause.assignments();
    if (assignments.get(0).path().isEmpty() && assignments.size() != schema.columns().size()) {
      throw badInput(
          "INSERT gives %s, but the table has %s."
              .formatted(
                  Units.count(assignments.size(), "value"),
                  Units.count(schema.columns().size(), "column")));
    }
    for (Merge.Assignment assignment : assignments) {
      List<String> path = withoutAlias(assignment.path());
      NestedField column =
          path.isEmpty()
              ? schema.columns().get(assigned.size())
              : Columns.find(schema, path.get(0));
      if (path.size() <= 1 && assigned.containsKey(column)) {
        throw badInput("Column '" + column.name() + "' is set twice.");
      }
      String value =
          assignment.expression().equalsIgnoreCase("DEFAULT")
              ? Casts.absent(column)
              : assignment.expression() + "\n";
      assigned.put(
          column,
          withMember(
              assigned.getOrDefault(column, otherwise.apply(column)),
              column.type(),
              path.isEmpty() ? path : path.subList(1, path.size()),
              value));
    }
    Map<NestedField, String> row = new LinkedHashMap<>();
    for (NestedField column : schema.columns()) {
      boolean untouched = clause.action() == Merge.Action.UPDATE && !assigned.containsKey(column);
      row.put(
          column,
          untouched
              ? otherwise.apply(column)
              : Casts.to(column, assigned.getOrDefault(column, otherwise.apply(column))));
    }
    return row;
  }

  /** A value, with the column or the member of a struct that takes it. */
  record Given(NestedField field, String expression) {}

  /** The values that a clause gives to whatever holds a struct. */
  List<Given> structs(Merge.Clause clause) {
    if (clause.action() != Merge.Action.UPDATE && clause.action() != Merge.Action.INSERT) {
      return List.of();
    }
    List<Merge.Assignment> all = clause.assignments().isEmpty() ? star() : clause.assignments();
    List<Given> given = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      List<String> path = withoutAlias(all.get(i).path());
      if (path.isEmpty() && i < schema.columns().size()) {
        path = List.of(schema.columns().get(i).name());
      }
      String expression = all.get(i).expression();
      Fields.find(schema, path)
          .filter(
              field -> StructFields.holdsStruct(field) && !expression.equalsIgnoreCase("DEFAULT"))
          .ifPresent(field -> given.add(new Given(field, expression)));
    }
    return given;
  }

  private List<String> withoutAlias(List<String> path) {
    if (path.size() > 1 && path.get(0).equalsIgnoreCase(merge.alias())) {
      return path.subList(1, path.size());
    }
    return path;
  }

  private List<Merge.Assignment> star() {
    List<Merge.Assignment> all = new ArrayList<>();
    for (NestedField column : schema.columns()) {
      if (!sourceHas(column.name())) {
        throw badInput(
            "* takes every column from the source, which has no '"
                + column.name()
                + "'. Name the columns to set.");
      }
      all.add(
          new Merge.Assignment(
              List.of(column.name()),
              Sql.name(merge.sourceAlias()) + "." + Sql.name(column.name())));
    }
    return all;
  }

  private static String withMember(String whole, Type type, List<String> path, String value) {
    if (path.isEmpty()) {
      return value;
    } else if (!type.isStructType()) {
      throw badInput(
          "Only a struct's members can be set one by one, and '" + path.get(0) + "' is not one.");
    }
    NestedField member = Columns.find(type.asStructType().asSchema(), path.get(0));
    return type.asStructType().fields().stream()
        .map(
            field -> {
              String old = "struct_extract(" + whole + ", " + Sql.string(field.name()) + ")";
              return Sql.name(field.name())
                  + " := "
                  + (field.equals(member)
                      ? withMember(old, field.type(), path.subList(1, path.size()), value)
                      : old);
            })
        .collect(joining(", ", "struct_pack(", ")"));
  }
}
