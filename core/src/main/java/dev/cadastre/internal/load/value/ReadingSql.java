package dev.cadastre.internal.load.value;

import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.text.TextFiles;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.types.Type;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;

/** Applies readings inside DuckDB, calling back into Java only for values in an unusual form. */
public final class ReadingSql {
  private final Duck duck;

  public ReadingSql(Duck duck) {
    this.duck = duck;
  }

  /** The typed value of {@code text}; {@code failure} is evaluated for one that does not fit. */
  public String value(Reading reading, String text, String failure) {
    if (reading.type().typeId() == Type.TypeID.STRING) {
      return text;
    }
    boolean unknown = reading.type().typeId() == Type.TypeID.UNKNOWN;
    return "CAST(CASE WHEN %2$s THEN %1$s WHEN %3$s THEN NULL ELSE coalesce(%4$s(%1$s), %5$s) END AS %6$s)"
        .formatted(
            text,
            reading.isUsual(text),
            isBlank(reading, text),
            function(reading),
            failure,
            unknown ? "VARCHAR" : DuckTypes.sql(reading.type()));
  }

  /** A condition that is true where {@link #value} would fail. */
  public String misfits(Reading reading, String text) {
    return "CASE WHEN %2$s OR %3$s THEN false ELSE %4$s(%1$s) IS NULL END"
        .formatted(text, reading.isUsual(text), isBlank(reading, text), function(reading));
  }

  /** A condition that is true where {@link #value} is null. */
  public static String isBlank(Reading reading, String text) {
    return reading.type().typeId() == Type.TypeID.STRING
        ? text + " IS NULL"
        : "(%1$s IS NULL OR regexp_full_match(%1$s, '[\\s\\p{Zs}]*'))".formatted(text);
  }

  private String function(Reading reading) {
    String name = "cadastre_" + reading.toString().toLowerCase(Locale.ROOT).replaceAll("\\W+", "_");
    duck.function(
        name,
        List.of(DuckDBColumnType.VARCHAR),
        DuckDBColumnType.VARCHAR,
        (input, output) -> apply(reading, input.vector(0), output));
    return name;
  }

  private static void apply(Reading reading, DuckDBReadableVector in, DuckDBWritableVector out) {
    for (long row = 0; row < in.rowCount(); row++) {
      String value = in.isNull(row) ? null : reading.canonical(TextFiles.strip(in.getString(row)));
      if (value == null) {
        out.setNull(row);
      } else {
        out.setString(row, value);
      }
    }
  }
}
