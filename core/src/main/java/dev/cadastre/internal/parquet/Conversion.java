package dev.cadastre.internal.parquet;

import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.engine.DuckValues;
import dev.cadastre.internal.layout.Bounds;
import dev.cadastre.internal.text.Sql;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Turns the values of another writer's column into a table's type. DuckDB's own casts would round
 * them, escape their bytes or shift them by the session's zone. These keep them, or fail by name.
 */
public final class Conversion {
  /** How much is asked of a file's times. */
  public enum Mode {
    /** They mean what Iceberg's readers take them for. */
    AS_ICEBERG,
    /** They mean what their writer meant, to the last digit. */
    EXACT,
    /** The same, but rounded down to the microsecond. */
    ROUND_NANOS
  }

  /**
   * @param readAs the type to ask DuckDB for
   * @param value the expression that makes the wanted value of it
   * @param members how DuckDB finds the parts of a nested value, unless they are as stored
   */
  record Step(String readAs, String value, List<Member> members) {
    Step(String readAs, String value) {
      this(readAs, value, List.of());
    }
  }

  /** A field, with the SQL literal of the id or the name under which the file has it. */
  record Member(String key, NestedField field, Step step) {}

  private static final long MICROS_PER_DAY = 86_400_000_000L;
  private static final LocalDate FIRST_GREGORIAN_DAY = LocalDate.of(1582, 10, 15);

  /** Before this, the old calendar's zones had other offsets too. */
  private static final LocalDate FIRST_STANDARD_TIME = LocalDate.of(1900, 1, 1);

  private final ParquetFile file;
  private final NameMapping names;
  private final Mode mode;

  Conversion(ParquetFile file, NameMapping names, Mode mode) {
    this.file = file;
    this.names = names;
    this.mode = mode;
  }

  /** Whether INT96 is read as a day and a time, which is the only way to see all its digits. */
  boolean splitsInt96() {
    return mode != Mode.AS_ICEBERG && !file.producer().isSpark();
  }

  /** How to read one of the table's columns, which the file may lack. */
  Member column(NestedField field, @Nullable FileColumn stored, String value) {
    return member(field, stored, stored == null ? null : stored.name(), value, field.name());
  }

  private Member member(
      NestedField field,
      @Nullable FileColumn stored,
      @Nullable String name,
      String value,
      String path) {
    if (stored == null) {
      return new Member(key(field, null), field, new Step(DuckTypes.sql(field.type()), value));
    } else if (stored.isRepeated()
        && stored.children().size() == 1
        && field.type().isStructType()) {
      return soleField(field, stored, name, value, path);
    }
    return new Member(key(field, name), field, of(stored, field.type(), value, path));
  }

  private String key(NestedField field, @Nullable String name) {
    if (file.root().hasIds()) {
      return Integer.toString(field.fieldId());
    }
    return Sql.string(name == null ? "cadastre$absent_" + field.fieldId() : name);
  }

  /** In an old writer's list, DuckDB takes a struct of one field for that field. */
  private Member soleField(
      NestedField element, FileColumn stored, @Nullable String name, String value, String path) {
    FileColumn only = stored.children().get(0);
    NestedField read =
        NestedField.optional(
            only.element().getField_id(), only.name(), StoredTypes.of(only, file.producer()));
    Step step = new Step(DuckTypes.sql(read.type()), value);
    StringJoiner values = new StringJoiner(", ", "struct_pack(", ")");
    for (NestedField field : element.type().asStructType().fields()) {
      boolean held = stored.member(field.fieldId(), names).isPresent();
      if (held) {
        read = field;
        step = of(only, field.type(), value, path + "." + field.name());
      }
      values.add(
          Sql.name(field.name())
              + " := "
              + (held ? step.value() : DuckValues.literal(field.type(), null)));
    }
    return new Member(
        key(read, name), element, new Step(step.readAs(), values.toString(), step.members()));
  }

  /** {@code path} names the column in errors. A value that needs no work is returned as it is. */
  private Step of(FileColumn stored, Type wanted, String value, String path) {
    if (!stored.isShapedAs(wanted)) {
      return new Step(DuckTypes.sql(wanted), value);
    } else if (!wanted.isNestedType()) {
      return leaf(stored, wanted, value, path);
    }
    List<NestedField> fields = wanted.asNestedType().fields();
    String item = "item" + path.length();
    List<Member> members = new ArrayList<>();
    boolean unchanged = true;
    boolean asStored = !file.root().hasIds() && fields.size() == stored.children().size();
    for (int i = 0; i < fields.size(); i++) {
      NestedField field = fields.get(i);
      FileColumn child = stored.part(wanted.asNestedType(), i, names).orElse(null);
      String name = child == null ? null : child.name();
      String inner =
          "struct_extract(%s, %s)"
              .formatted(wanted.isMapType() ? item : value, Sql.string(field.name()));
      if (wanted.isListType()) {
        name = stored.entryName();
        inner = item;
      }
      members.add(member(field, child, name, inner, path + "." + field.name()));
      unchanged &= members.get(i).step().value().equals(inner);
      asStored =
          asStored
              && members.get(i).step().members().isEmpty()
              && (!wanted.isStructType()
                  || (stored.children().get(i).equals(child) && field.name().equals(name)));
    }
    Step rebuilt = nested(wanted, members.stream().map(Member::step).toList(), value, item);

    return new Step(
        rebuilt.readAs(), unchanged ? value : rebuilt.value(), asStored ? List.of() : members);
  }

  private static Step nested(Type wanted, List<Step> steps, String value, String item) {
    Step first = steps.get(0);
    if (wanted.isListType()) {
      return new Step(
          first.readAs() + "[]",
          "list_transform(%s, lambda %s: %s)".formatted(value, item, first.value()));
    } else if (wanted.isMapType()) {
      return new Step(
          "MAP(%s, %s)".formatted(first.readAs(), steps.get(1).readAs()),
          "map_from_entries(list_transform(map_entries(%s), lambda %s: {key: %s, value: %s}))"
              .formatted(value, item, first.value(), steps.get(1).value()));
    }
    StringJoiner types = new StringJoiner(", ", "STRUCT(", ")");
    StringJoiner values = new StringJoiner(", ", "struct_pack(", ")");
    for (int i = 0; i < steps.size(); i++) {
      String name = Sql.name(wanted.asStructType().fields().get(i).name());
      types.add(name + " " + steps.get(i).readAs());
      values.add(name + " := " + steps.get(i).value());
    }
    return new Step(
        types.toString(), "CASE WHEN " + value + " IS NOT NULL THEN " + values + " END");
  }

  private Step leaf(FileColumn stored, Type wanted, String value, String path) {
    Type type = StoredTypes.value(stored, false);
    Step step = new Step(DuckTypes.sql(type), value);
    if (StoredTypes.hasNanos(stored) || (stored.isInt96() && splitsInt96())) {
      if (wanted.typeId() == Type.TypeID.TIMESTAMP_NANO && type.typeId() == Type.TypeID.TIMESTAMP) {
        return keepingNanos(stored, type, value);
      }
      step = withoutNanos(stored, type, value, path);
    }
    String checked = inOurCalendar(stored, type, step.value(), path);
    if (checked.equals(value) && isPlainCast(type, wanted)) {
      return new Step(DuckTypes.sql(wanted), value);
    }
    return new Step(step.readAs(), cast(type, wanted, checked, path));
  }

  private static Step keepingNanos(FileColumn stored, Type type, String value) {
    if (stored.isInt96()) {
      return new Step(
          nanoType(stored, type),
          "make_timestamp_ns(epoch_ns(%s) + epoch_ns(%s))".formatted(day(value), time(value)));
    } else if (DuckTypes.hasZone(type)) {
      return new Step(nanoType(stored, type), "make_timestamp_ns(epoch_ns(" + value + "))");
    }
    return new Step(nanoType(stored, type), value);
  }

  private Step withoutNanos(FileColumn stored, Type type, String value, String path) {
    String nanos = "epoch_ns(" + (stored.isInt96() ? time(value) : value) + ")";
    String micros = "(%1$s // 1000 - CAST(%1$s %% 1000 < 0 AS INTEGER))".formatted(nanos);
    String rounded;
    if (stored.isInt96()) {
      rounded = "make_timestamp(epoch_us(%s) + %s)".formatted(day(value), micros);
    } else if (type.typeId() == Type.TypeID.TIME) {
      rounded = "(TIME '00:00:00' + to_microseconds(" + micros + "))";
    } else {
      rounded = timestamp(type, micros);
    }
    if (mode != Mode.ROUND_NANOS) {
      rounded =
          unless(
              nanos + " % 1000 <> 0",
              rounded,
              stored.isInt96()
                  ? "concat_ws(' ', %s, %s)".formatted(day(value), time(value))
                  : value,
              path,
              "has nanoseconds, but the table keeps microseconds. Round them down with cadastre load --round-nanos, or keep them in a TIMESTAMP_NS column, which an Iceberg table has with TBLPROPERTIES ('format-version'='3').");
    }
    return new Step(nanoType(stored, type), rounded);
  }

  private static String nanoType(FileColumn stored, Type type) {
    if (stored.isInt96()) {
      return "STRUCT(\"date\" DATE, \"time\" TIME_NS)";
    } else if (type.typeId() == Type.TypeID.TIME) {
      return "TIME_NS";
    }
    return DuckTypes.hasZone(type) ? "TIMESTAMPTZ_NS" : "TIMESTAMP_NS";
  }

  private static String day(String int96) {
    return "struct_extract(" + int96 + ", 'date')";
  }

  private static String time(String int96) {
    return "struct_extract(" + int96 + ", 'time')";
  }

  private static String timestamp(Type type, String micros) {
    return (DuckTypes.hasZone(type) ? "make_timestamptz(" : "make_timestamp(") + micros + ")";
  }

  private String inOurCalendar(FileColumn stored, Type type, String value, String path) {
    boolean date = type.typeId() == Type.TypeID.DATE;
    if (mode == Mode.AS_ICEBERG
        || !(date || type.typeId() == Type.TypeID.TIMESTAMP)
        || !file.producer().usesJulianDays(stored)) {
      return value;
    }
    long first =
        date ? FIRST_GREGORIAN_DAY.toEpochDay() : FIRST_STANDARD_TIME.toEpochDay() * MICROS_PER_DAY;
    if (file.groups().stream().allMatch(group -> startsAt(group.bounds(stored, type), first))) {
      return value;
    }
    return unless(
        value + " < " + DuckValues.literal(type, first),
        value,
        value,
        path,
        "was written in the old calendar of Spark 2 and Hive, in which it is another "
            + (date ? "day" : "time")
            + ". Write the file again with Spark 3.1 or later, with its rebase modes for writing set to CORRECTED.");
  }

  private static boolean startsAt(Bounds bounds, long first) {
    return !bounds.mayHaveValue() || (bounds.min() instanceof Long least && least >= first);
  }

  /** Whether DuckDB's own cast keeps every value. */
  private static boolean isPlainCast(Type from, Type to) {
    boolean bytes = from.typeId() == Type.TypeID.BINARY;
    return from.typeId() == Type.TypeID.UNKNOWN
        || TypeUtil.isPromotionAllowed(from, to.asPrimitiveType())
        || (bytes && (to.typeId() == Type.TypeID.FIXED || to.typeId() == Type.TypeID.UUID))
        // Too large a number is an error, not another number.
        || (from.equals(Types.LongType.get()) && to.equals(Types.IntegerType.get()));
  }

  private static String cast(Type from, Type to, String value, String path) {
    String cast = "CAST(%s AS %s)".formatted(value, DuckTypes.sql(to));
    if (isPlainCast(from, to)) {
      return cast;
    } else if (to.typeId() == Type.TypeID.TIMESTAMP
        && (from.typeId() == Type.TypeID.TIMESTAMP || from.typeId() == Type.TypeID.DATE)) {
      return timestamp(to, "epoch_us(" + value + ")");
    } else if (from.typeId() == Type.TypeID.BINARY && to.typeId() == Type.TypeID.STRING) {
      String text = "try(decode(" + value + "))";
      return unless(
          value + " IS NOT NULL AND " + text + " IS NULL",
          text,
          value,
          path,
          "is not UTF-8 text. Declare the column as BINARY.");
    } else if (from.typeId() == Type.TypeID.STRING && DuckTypes.sql(to).equals("BLOB")) {
      return "encode(" + value + ")";
    }
    return unless(
        "TRY_CAST(TRY_%s AS %s) IS DISTINCT FROM %s".formatted(cast, DuckTypes.sql(from), value),
        cast,
        value,
        path,
        "does not fit type %s exactly. Declare the column as %s, as the file does."
            .formatted(to, DuckTypes.sql(from)));
  }

  private static String unless(
      String fault, String value, String shown, String path, String complaint) {
    return "CASE WHEN %s THEN error(concat(filename, %s, left(CAST(%s AS VARCHAR), 80), %s)) ELSE %s END"
        .formatted(
            fault,
            Sql.string(", column '" + path + "': '"),
            shown,
            Sql.string("' " + complaint),
            value);
  }
}
