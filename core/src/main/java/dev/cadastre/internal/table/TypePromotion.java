package dev.cadastre.internal.table;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.engine.DuckTypes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds the columns that can hold the rows of several files. */
public final class TypePromotion {
  private static final Pattern GAPS = Pattern.compile("(?<=\\w)[\\s_-]+");

  /** The remedy for a new column in which only some times have a zone. */
  public static final String MIXED_ZONES =
      "Give every time its zone, or declare the column first, with CREATE TABLE or ALTER TABLE: as"
          + " TIMESTAMPTZ if the times without one are in UTC, or as STRING.";

  /** What becomes of such times in a column that a table declares. */
  public static final String ASSUMED_ZONE =
      "Times without one were taken as UTC, or as the session's timezone if that is set.";

  private TypePromotion() {}

  /**
   * The columns of both lists, matched by name, each with a type that holds both sides' values.
   *
   * @param convertible whether values will be converted, and not just read as Iceberg promotes them
   */
  public static List<NestedField> union(
      List<NestedField> known, List<NestedField> more, String file, boolean convertible) {
    List<NestedField> all = new ArrayList<>(known);
    Map<String, Integer> byName = new HashMap<>();
    Map<String, Integer> byLetters = new HashMap<>();
    for (int i = 0; i < known.size(); i++) {
      byName.putIfAbsent(lower(known.get(i).name()), i);
      byLetters.putIfAbsent(letters(known.get(i).name()), i);
    }
    for (NestedField column : more) {
      int loose = convertible ? byLetters.getOrDefault(letters(column.name()), -1) : -1;
      int place = byName.getOrDefault(lower(column.name()), loose);
      if (place < 0) {
        all.add(NestedField.optional(all.size(), column.name(), column.type()));
      } else {
        all.set(
            place,
            NestedField.optional(
                place,
                all.get(place).name(),
                common(all.get(place).type(), column.type(), column.name(), file, convertible)));
      }
    }
    return all;
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  private static String letters(String name) {
    return lower(GAPS.matcher(name).replaceAll(""));
  }

  private static Type common(Type a, Type b, String name, String file, boolean convertible) {
    if (a.typeId() == Type.TypeID.UNKNOWN || b.typeId() == Type.TypeID.UNKNOWN) {
      return a.typeId() == Type.TypeID.UNKNOWN ? b : a;
    } else if (a.isStructType() && b.isStructType()) {
      return Types.StructType.of(
          union(a.asStructType().fields(), b.asStructType().fields(), file, convertible));
    } else if (a.isListType() && b.isListType()) {
      return Types.ListType.ofOptional(
          0,
          common(
              a.asListType().elementType(), b.asListType().elementType(), name, file, convertible));
    } else if (a.isMapType() && b.isMapType()) {
      return Types.MapType.ofOptional(
          0,
          1,
          common(a.asMapType().keyType(), b.asMapType().keyType(), name, file, convertible),
          common(a.asMapType().valueType(), b.asMapType().valueType(), name, file, convertible));
    }
    if (convertible && differInZone(a, b)) {
      throw badInput(
          "%s has column '%s' as %s, but it came earlier as %s, so the zone of some times is unknown. %s"
              .formatted(file, name, b, a, MIXED_ZONES));
    }
    Type wider = a.isPrimitiveType() && b.isPrimitiveType() ? primitive(a, b, convertible) : null;
    if (wider == null) {
      throw badInput(
          "%s has column '%s' as %s, but an earlier file has it as %s. Use the files separately."
              .formatted(file, name, b, a));
    }
    return wider;
  }

  private static boolean differInZone(Type a, Type b) {
    return EnumSet.of(Type.TypeID.DATE, Type.TypeID.TIMESTAMP)
            .containsAll(EnumSet.of(a.typeId(), b.typeId()))
        && DuckTypes.hasZone(a) != DuckTypes.hasZone(b);
  }

  private static @Nullable Type primitive(Type a, Type b, boolean convertible) {
    if (TypeUtil.isPromotionAllowed(a, b.asPrimitiveType())
        || TypeUtil.isPromotionAllowed(b, a.asPrimitiveType())) {
      return TypeUtil.isPromotionAllowed(a, b.asPrimitiveType()) ? b : a;
    } else if (!convertible) {
      return null;
    }
    Set<Type.TypeID> ids = EnumSet.of(a.typeId(), b.typeId());
    if (EnumSet.of(
            Type.TypeID.INTEGER,
            Type.TypeID.LONG,
            Type.TypeID.FLOAT,
            Type.TypeID.DOUBLE,
            Type.TypeID.DECIMAL)
        .containsAll(ids)) {
      int scale =
          Stream.of(a, b)
              .mapToInt(type -> type instanceof Types.DecimalType decimal ? decimal.scale() : 0)
              .max()
              .orElse(0);
      return ids.contains(Type.TypeID.DECIMAL)
          ? Types.DecimalType.of(38, scale > 0 || !ids.contains(Type.TypeID.DOUBLE) ? scale : 9)
          : Types.DoubleType.get();
    } else if (EnumSet.of(Type.TypeID.DATE, Type.TypeID.TIMESTAMP).containsAll(ids)) {
      return Types.TimestampType.withoutZone();
    }
    return Types.StringType.get();
  }
}
