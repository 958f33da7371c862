package dev.cadastre.internal.load.text;

import static java.util.stream.Collectors.joining;

import dev.cadastre.internal.load.value.Evidence;
import dev.cadastre.internal.load.value.Origin;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The structure of a file's values before they are typed. In DuckDB every leaf is text, and the
 * members of a struct are named by position: {@code c0}, {@code c1} and so on.
 */
public sealed interface Shape {
  /** The leaves at or below this shape. */
  Stream<Leaf> leaves();

  /** The type in DuckDB, with text at the leaves. */
  String rawType();

  /** A scalar. Its {@code evidence} gives it an identity, since two paths can read alike. */
  record Leaf(String path, boolean required, Evidence evidence) implements Shape {
    /** A leaf for a table's field, or with null, for a new one. */
    public static Leaf of(String path, @Nullable NestedField field, Origin origin) {
      return new Leaf(
          path,
          field != null && field.isRequired(),
          new Evidence(field == null ? null : field.type(), origin));
    }

    @Override
    public Stream<Leaf> leaves() {
      return Stream.of(this);
    }

    @Override
    public String rawType() {
      return "VARCHAR";
    }
  }

  record Struct(List<String> names, List<Shape> members) implements Shape {
    @Override
    public Stream<Leaf> leaves() {
      return members.stream().flatMap(Shape::leaves);
    }

    @Override
    public String rawType() {
      return IntStream.range(0, members.size())
          .mapToObj(i -> "c" + i + " " + members.get(i).rawType())
          .collect(joining(", ", "STRUCT(", ")"));
    }

    /** The members as the {@code columns} option of DuckDB's readers. */
    String asColumns() {
      return IntStream.range(0, members.size())
          .mapToObj(i -> "c" + i + ": '" + members.get(i).rawType() + "'")
          .collect(joining(", ", "{", "}"));
    }
  }

  /** A list; or a map, as a list of structs that hold a key and a value. */
  record Items(Shape element, boolean isMap) implements Shape {
    @Override
    public Stream<Leaf> leaves() {
      return element.leaves();
    }

    @Override
    public String rawType() {
      return element.rawType() + "[]";
    }
  }
}
