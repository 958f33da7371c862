package dev.cadastre.internal.load.text;

import dev.cadastre.internal.text.Sql;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Builds the SQL that walks a shape. */
final class ShapeSql {
  private ShapeSql() {}

  /** The value with each leaf replaced, and members under their own names. */
  static String typed(Shape shape, String raw, BiFunction<Shape.Leaf, String, String> leaves) {
    if (shape instanceof Shape.Leaf leaf) {
      return leaves.apply(leaf, raw);
    } else if (shape instanceof Shape.Struct struct) {
      StringJoiner members = new StringJoiner(", ", "struct_pack(", ")");
      for (int i = 0; i < struct.members().size(); i++) {
        String member = typed(struct.members().get(i), member(raw, i), leaves);
        members.add(Sql.name(struct.names().get(i)) + " := " + member);
      }
      return "CASE WHEN " + raw + " IS NOT NULL THEN " + members + " END";
    }
    Shape.Items items = (Shape.Items) shape;
    String list = transform(raw, typed(items.element(), "item", leaves));
    return items.isMap() ? "map_from_entries(" + list + ")" : list;
  }

  /** A list of the texts that one row of a file holds for a leaf. */
  static String texts(Shape.Struct columns, Shape.Leaf leaf) {
    int column = holder(columns, leaf);
    return texts(columns.members().get(column), "c" + column, leaf);
  }

  private static String texts(Shape shape, String raw, Shape.Leaf leaf) {
    if (shape instanceof Shape.Struct struct) {
      int index = holder(struct, leaf);
      String texts = texts(struct.members().get(index), member(raw, index), leaf);
      return "CASE WHEN " + raw + " IS NOT NULL THEN " + texts + " END";
    } else if (shape instanceof Shape.Items items) {
      return "flatten(" + transform(raw, texts(items.element(), "item", leaf)) + ")";
    }
    return "[" + raw + "]";
  }

  /** The Iceberg type of a shape. Field ids mean nothing. */
  static Type type(Shape shape, Function<Shape.Leaf, Type> leaves) {
    if (shape instanceof Shape.Leaf leaf) {
      return leaves.apply(leaf);
    } else if (shape instanceof Shape.Struct struct) {
      return Types.StructType.of(
          IntStream.range(0, struct.members().size())
              .mapToObj(
                  i ->
                      NestedField.optional(
                          i, struct.names().get(i), type(struct.members().get(i), leaves)))
              .toList());
    }
    Shape.Items items = (Shape.Items) shape;
    Type element = type(items.element(), leaves);
    if (!items.isMap()) {
      return Types.ListType.ofOptional(0, element);
    }
    List<NestedField> entry = element.asStructType().fields();
    return Types.MapType.ofOptional(0, 1, entry.get(0).type(), entry.get(1).type());
  }

  private static int holder(Shape.Struct struct, Shape.Leaf leaf) {
    return IntStream.range(0, struct.members().size())
        .filter(i -> struct.members().get(i).leaves().anyMatch(leaf::equals))
        .findFirst()
        .orElseThrow();
  }

  private static String member(String struct, int index) {
    return "struct_extract(" + struct + ", 'c" + index + "')";
  }

  private static String transform(String list, String ofItem) {
    return "list_transform(" + list + ", lambda item: " + ofItem + ")";
  }
}
