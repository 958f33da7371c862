package dev.cadastre.internal.engine;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.CadastreException;
import dev.cadastre.internal.text.NearMatch;
import dev.cadastre.internal.text.Tokens;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** DuckDB casts a struct by its fields' names, and silently drops those that the target lacks. */
public final class StructFields {
  private StructFields() {}

  public static boolean holdsStruct(NestedField column) {
    return TypeUtil.find(column.type(), Type::isStructType) != null;
  }

  /** Refuses a value, of a type as DuckDB spells it, with a field that the column would lose. */
  public static void refuseExtra(NestedField column, String valueType) {
    if (holdsStruct(column)) {
      Tokens tokens = new Tokens(valueType);
      check(column.name(), column.type(), tokens, new Tokens.Span(0, tokens.size()));
    }
  }

  private static void check(String path, Type target, Tokens tokens, Tokens.Span type) {
    int from = type.from();
    if (target.isListType()) {
      check(path, target.asListType().elementType(), tokens, type);
      return;
    } else if (!target.isNestedType() || !tokens.is(from + 1, "(")) {
      return;
    }
    List<NestedField> fields = target.asNestedType().fields();
    List<Tokens.Span> members = tokens.items(new Tokens.Span(from + 2, tokens.closing(from + 1)));
    for (int i = 0; i < members.size(); i++) {
      Tokens.Span member = members.get(i);
      if (tokens.is(from, "STRUCT") && target.isStructType()) {
        String name = tokens.get(member.from()).text();
        NestedField field =
            fields.stream()
                .filter(known -> known.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> unknown(path, name, fields));
        check(
            path + "." + name,
            field.type(),
            tokens,
            new Tokens.Span(member.from() + 1, member.to()));
      } else if (tokens.is(from, target.isMapType() ? "MAP" : "TUPLE") && i < fields.size()) {
        check(path, fields.get(i).type(), tokens, member);
      }
    }
  }

  private static CadastreException unknown(String path, String name, List<NestedField> fields) {
    return badInput(
        "Column '%s' has no field '%s', whose values would be lost.%s Leave it out, or add it with ALTER TABLE ... ADD COLUMN."
            .formatted(
                path, name, NearMatch.hint(name, fields.stream().map(NestedField::name).toList())));
  }
}
