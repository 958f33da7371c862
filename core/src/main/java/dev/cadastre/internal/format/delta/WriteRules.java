package dev.cadastre.internal.format.delta;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.engine.Fields;
import dev.cadastre.internal.engine.Rows;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.FileChange;
import dev.cadastre.internal.table.TableFile;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a table asks of changes to its rows. Each rule is checked, or the write is refused by its
 * name. A rewrite changes no value, and so passes them all.
 */
record WriteRules(DeltaTable table) {
  /** These hold expressions in Spark's SQL, whose meaning differs from DuckDB's in places. */
  private static final Map<String, String> EXPRESSIONS =
      Map.of(
          "delta.invariants",
          "has an invariant",
          "delta.generationExpression",
          "is a generated column",
          "delta.identity.start",
          "is an identity column",
          "CURRENT_DEFAULT",
          "has a default value");

  private static final Pattern VARCHAR = Pattern.compile("varchar\\((\\d+)\\)");

  void check(Change change, boolean removes) {
    DeltaProtocol protocol = table.protocol();
    if (removes && protocol.isOn("delta.appendOnly")) {
      throw badInput(
          "'%s' sets delta.appendOnly, so its rows cannot be updated or deleted. Set that to false first."
              .formatted(table.name()));
    }
    if (protocol.isOn("delta.enableChangeDataFeed")
        && change.files() instanceof FileChange.ChangeRows rows
        && removes
        && !rows.added().isEmpty()) {
      throw badInput(
          "'%s' has a change data feed, whose files for updates and rewritten rows are not written here. Appends, overwrites and deletes by deletion vectors are possible; use Spark for the rest."
              .formatted(table.name()));
    }
    // What a delete writes is rows that the table had.
    if (!change.files().added().isEmpty() && !change.command().matches("delete|erase")) {
      checkValues(change.files().added());
    }
  }

  private void checkValues(List<TableFile> files) {
    table.protocol().configuration().keySet().stream()
        .filter(key -> key.toLowerCase(Locale.ROOT).startsWith("delta.constraints."))
        .findFirst()
        .ifPresent(
            key -> {
              throw unchecked(
                  "it has the CHECK constraint " + key.substring("delta.constraints.".length()));
            });
    table
        .columns()
        .fields()
        .forEach(
            (id, field) -> {
              String name = Columns.name(table.schema(), id);
              EXPRESSIONS.forEach(
                  (key, what) -> {
                    if (field.metadata().has(key)) {
                      throw unchecked("'" + name + "' " + what);
                    }
                  });
              String type =
                  field.metadata().path("__CHAR_VARCHAR_TYPE_STRING").asText(field.type());
              Matcher varchar = VARCHAR.matcher(type);
              if (!type.matches("byte|short|.*char\\(.*")) {
                return;
              } else if (!Fields.isKey(table.schema(), id)
                  || !(varchar.matches() || type.matches("byte|short"))) {
                throw unchecked("'" + name + "' has the type " + type);
              }
              if (!(varchar.matches()
                  ? fitsLength(files, id, varchar.group(1))
                  : fitsRange(files, id, type.equals("byte") ? Byte.MAX_VALUE : Short.MAX_VALUE))) {
                throw badInput(
                    "Column '%s' is a %s, and a value does not fit it. Correct the value, or widen the column with Spark."
                        .formatted(name, type));
              }
            });
  }

  private CadastreException unchecked(String rule) {
    return badInput(
        "Rows of '%s' cannot be added or updated here, since %s. Use Spark for that; deletes, optimize and maintain work."
            .formatted(table.name(), rule));
  }

  private boolean fitsLength(List<TableFile> files, int id, String most) {
    String rows = table.scan(files, Columns.among(table.schema(), List.of(id)), Filter.all());
    return table
            .host()
            .duck()
            .rowsOf(
                "FROM (%s) WHERE length(%s) > %s"
                    .formatted(rows, Rows.value(table.schema(), id), most))
        == 0;
  }

  /** By the bounds, since a read of the narrow type would wrap a larger value around. */
  private boolean fitsRange(List<TableFile> files, int id, long most) {
    Filter outside =
        Filter.or(
            List.of(
                new Filter.Compare(id, Filter.Operator.GREATER, most),
                new Filter.Compare(id, Filter.Operator.LESS, -most - 1)));
    return files.stream().noneMatch(file -> Bounds.mayMatch(outside, file.bounds(table.schema())));
  }
}
